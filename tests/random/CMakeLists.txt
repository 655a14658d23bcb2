ingot_add_suite(random)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
target_link_libraries(test_random PRIVATE OpenSSL::Crypto)

# inside.cpp runs the library's own code in the forms that this machine would not pick.
target_include_directories(test_random PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_sources(test_random PRIVATE ${PROJECT_SOURCE_DIR}/src/random/stretch.cpp)
set_source_files_properties(inside.cpp PROPERTIES COMPILE_OPTIONS "${INGOT_RANDOM_FLAGS}")

# One program for each set of flags, so that the linker cannot mix their inline functions.
function(add_flag_test name)
  add_executable(test_random_${name} flags/draws.cpp)
  target_link_libraries(test_random_${name} PRIVATE ingot::ingot)
  target_compile_options(test_random_${name} PRIVATE ${ARGN})
  target_link_options(test_random_${name} PRIVATE ${ARGN})
  ingot_add_device_test(random.${name} test_random_${name})
endfunction()
add_flag_test(fast_math -O3 -ffast-math -march=${INGOT_MARCH})
add_flag_test(contract -O2 -ffp-contract=fast -march=${INGOT_MARCH})

find_program(INGOT_GCC g++)
if(INGOT_GCC)
  set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/test_random_gcc)
  # libingot may need a newer libstdc++ than this GCC's own.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so
    OUTPUT_VARIABLE libstdcxx OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(REAL_PATH ${libstdcxx} libstdcxx)
  cmake_path(GET libstdcxx PARENT_PATH libstdcxx_folder)
  add_custom_command(OUTPUT ${program}
    COMMAND ${INGOT_GCC} -std=c++20 -Wall -Wextra -Wpedantic $<$<BOOL:${INGOT_WERROR}>:-Werror>
      -O3 -ffast-math -march=${INGOT_MARCH} -I${PROJECT_SOURCE_DIR}/include -MD -MF gcc.d
      ${CMAKE_CURRENT_SOURCE_DIR}/flags/draws.cpp -o ${program} $<TARGET_LINKER_FILE:ingot>
      -Wl,-rpath,$<TARGET_FILE_DIR:ingot>,-rpath,${libstdcxx_folder},--allow-shlib-undefined
    DEPENDS flags/draws.cpp ingot DEPFILE gcc.d COMMAND_EXPAND_LISTS)
  add_custom_target(random_gcc ALL DEPENDS ${program})
  add_test(NAME random.gcc COMMAND ${program})
  set_tests_properties(random.gcc PROPERTIES
    ENVIRONMENT "INGOT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache")
endif()
