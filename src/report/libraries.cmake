# The browser libraries that are written into the pages, with their licences. npm fetches each once.
find_program(NPM npm REQUIRED)
set(libraries ${share}/libraries)
file(MAKE_DIRECTORY ${libraries})

# `script` is its path in the package. It becomes <name>.js, beside <name>.LICENSE.
function(retort_browser_library name package version script sha256)
  set(folder ${CMAKE_BINARY_DIR}/npm/${package}-${version})
  if(NOT EXISTS ${folder}/package/${script})
    file(MAKE_DIRECTORY ${folder})
    execute_process(COMMAND ${NPM} pack --loglevel=error --ignore-scripts ${package}@${version}
                    WORKING_DIRECTORY ${folder} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
    file(SHA256 ${folder}/${package}-${version}.tgz found)
    if(NOT found STREQUAL sha256)
      message(FATAL_ERROR "npm's ${package} ${version} has the SHA-256 ${found}, and not ${sha256}")
    endif()
    file(ARCHIVE_EXTRACT INPUT ${folder}/${package}-${version}.tgz DESTINATION ${folder}
         PATTERNS package/LICENSE package/${script})
  endif()
  file(COPY_FILE ${folder}/package/${script} ${libraries}/${name}.js ONLY_IF_DIFFERENT)
  file(COPY_FILE ${folder}/package/LICENSE ${libraries}/${name}.LICENSE ONLY_IF_DIFFERENT)
endfunction()

retort_browser_library(3dmol 3dmol 2.5.5 build/3Dmol-min.js
                       26d91c5036d4efe78fc032c22cb692fea92bbb3cb1e65d20bf3869673fb3d8f5)
retort_browser_library(plotly plotly.js-basic-dist-min 4.1.1 plotly-basic.min.js
                       ea907f854b6cec4f6a2fa71540ec019a21ed2c61e6a109ddd5c072103a96eed0)
retort_browser_library(plotly-3d plotly.js-gl3d-dist-min 4.1.1 plotly-gl3d.min.js
                       a2e13872f0102c1cf959955d5d62a534a2321e812ae34f120924b488a2cde057)
install(DIRECTORY ${libraries} DESTINATION share/retort)
