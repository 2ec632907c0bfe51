# The one layer that is shared: libretort.so, with all the engine's layers inside it.
file(GLOB library_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
add_library(library SHARED ${library_sources})
target_include_directories(library PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(library PRIVATE cli)
# Idle OpenMP threads outlive a call, so it must never be unloaded.
target_link_options(library PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map
                                    LINKER:-z,nodelete)
# A linker with a sysroot, as conda's has, would not find the libraries that it needs.
target_link_options(library INTERFACE LINKER:-rpath-link,${BLAS_LIBDIR})
set_target_properties(library PROPERTIES OUTPUT_NAME retort SOVERSION 0
                                         LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
install(TARGETS library DESTINATION lib)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/retort DESTINATION include)
