if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(src/mm/kernel_avx2.c PROPERTIES COMPILE_OPTIONS
                              "-mavx2;-mfma;-ffp-contract=fast")
  set_source_files_properties(src/mm/kernel_avx512.c PROPERTIES COMPILE_OPTIONS
                              "-mavx512f;-mfma;-ffp-contract=fast")
else()
  set(other_kernels kernel_avx)
endif()
retort_layer(mm USES chem WITHOUT ${other_kernels})
