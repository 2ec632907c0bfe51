# By name and not through pkg-config, which would also want the development files of everything
# that cairo and pango use.
find_path(CAIRO_INCLUDE cairo-pdf.h PATH_SUFFIXES cairo REQUIRED)
find_path(PANGO_INCLUDE pango/pangocairo.h PATH_SUFFIXES pango-1.0 REQUIRED)
find_path(HARFBUZZ_INCLUDE hb.h PATH_SUFFIXES harfbuzz REQUIRED)
foreach(name cairo pango-1.0 pangocairo-1.0 gobject-2.0 turbojpeg)
  find_library(LIBRARY_${name} ${name} REQUIRED)
  list(APPEND plot_libraries ${LIBRARY_${name}})
endforeach()
retort_layer(report USES workflow PkgConfig::YAML ${plot_libraries})
target_include_directories(report SYSTEM PRIVATE ${CAIRO_INCLUDE} ${PANGO_INCLUDE} ${HARFBUZZ_INCLUDE})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/report/pages ${share}/pages SYMBOLIC)
include(${CMAKE_CURRENT_LIST_DIR}/libraries.cmake)
