# Seeded race-free kernels, compared with a host model on the CPU's two paths and on the GPU.
# test_fuzz is the quick slice. scripts/fuzz builds and runs test_fuzz_full.
set(INGOT_FUZZ_KERNELS 10000 CACHE STRING "Kernels in test_fuzz_full")

add_library(fuzz_model OBJECT collectives.cpp control.cpp expressions.cpp memory.cpp program.cpp)
target_include_directories(fuzz_model PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(fuzz_model PUBLIC -O0)
add_executable(fuzz_write write.cpp)
target_link_libraries(fuzz_write PRIVATE fuzz_model)
add_library(fuzz_run OBJECT run.cpp)
target_link_libraries(fuzz_run PUBLIC ingot_test_main)

function(add_fuzz_program name total per_file)
  math(EXPR last "${total} - 1")
  foreach(first RANGE 0 ${last} ${per_file})
    set(file ${CMAKE_CURRENT_BINARY_DIR}/${name}_${first}.cpp)
    math(EXPR count "${total} - ${first}")
    if(count GREATER per_file)
      set(count ${per_file})
    endif()
    add_custom_command(OUTPUT ${file} COMMAND fuzz_write ${first} ${count} ${file}
      DEPENDS fuzz_write VERBATIM)
    list(APPEND files ${file})
  endforeach()
  set_source_files_properties(${files} PROPERTIES COMPILE_OPTIONS -w)
  add_executable(${name} ${ARGN} ${files})
  target_link_libraries(${name} PRIVATE fuzz_model fuzz_run ingot_test_main)
endfunction()

add_fuzz_program(test_fuzz 100 100)
add_fuzz_program(test_fuzz_full ${INGOT_FUZZ_KERNELS} 500 EXCLUDE_FROM_ALL)

ingot_add_device_test(fuzz test_fuzz)
ingot_add_resumable_test(fuzz test_fuzz)
