# The Python package is put together in share/retort/python: this folder's files, and a module that
# is written from the option tables.
set(package ${share}/python/retort)
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_LIST_DIR}/retort
     ${CMAKE_CURRENT_LIST_DIR}/retort/*.py ${CMAKE_CURRENT_LIST_DIR}/retort/py.typed)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_LIST_DIR}/retort/${module} ${package}/${module} SYMBOLIC)
endforeach()

add_executable(python_commands ${PROJECT_SOURCE_DIR}/src/bin/python_commands.c)
target_link_libraries(python_commands options)
add_custom_command(TARGET python_commands POST_BUILD COMMAND python_commands > ${package}/commands.py)

install(DIRECTORY ${CMAKE_CURRENT_LIST_DIR}/retort DESTINATION share/retort/python PATTERN __pycache__ EXCLUDE)
install(FILES ${package}/commands.py DESTINATION share/retort/python/retort)

# If the environment is this copy's own, as with conda and `make install`, its Python finds the package.
install(CODE [[
  get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}" ABSOLUTE)
  if(environment STREQUAL prefix OR environment STREQUAL "${prefix}/share/retort/environment")
    file(GLOB sites "${environment}/lib/python3.*/site-packages")
    foreach(site ${sites})
      file(RELATIVE_PATH way "${site}" "${prefix}/share/retort/python")
      file(WRITE "$ENV{DESTDIR}${site}/retort.pth" "${way}\n")
    endforeach()
  endif()
]])
