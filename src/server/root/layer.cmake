retort_layer(server/root USES mcp WITHOUT preload/)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/server/root/canvas ${share}/canvas SYMBOLIC)

# It is loaded into any Python, so it must not need a sanitizer's library, nor one of ours.
add_library(retort_file_guard MODULE ${PROJECT_SOURCE_DIR}/src/server/root/preload/file_guard.c)
target_compile_options(retort_file_guard PRIVATE -fno-sanitize=all)
target_link_options(retort_file_guard PRIVATE -fno-sanitize=all)
target_link_libraries(retort_file_guard ${CMAKE_DL_LIBS})
set_target_properties(retort_file_guard PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${share}/preload)
add_dependencies(root retort_file_guard)
install(TARGETS retort_file_guard DESTINATION share/retort/preload)
