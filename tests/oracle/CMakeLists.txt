# Generated source is built twice: by GCC for the host, which gives the expected results, and as
# kernels. These tests run a slice of the seeds, and scripts/oracle runs more.
include(../support/StrategyTests.cmake)
find_program(INGOT_GCC g++)
find_program(INGOT_CSMITH csmith)
find_path(INGOT_CSMITH_INCLUDE safe_math.h PATH_SUFFIXES csmith)
if(NOT INGOT_GCC)
  message(STATUS "No g++, so the tests against GCC are left out")
  return()
endif()

include_directories(${PROJECT_SOURCE_DIR}/tests)
add_compile_options(-O0)
file(GLOB generator CONFIGURE_DEPENDS generator/*.cpp)
add_executable(oracle_write ${generator})
add_library(oracle_host STATIC host.cpp results.cpp)
add_library(oracle_device STATIC device.cpp results.cpp)
target_link_libraries(oracle_device PUBLIC ingot::ingot)
set_target_properties(oracle_host oracle_device PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# GCC links it, whatever flags the rest is built with.
target_compile_options(oracle_host PRIVATE -fno-sanitize=all -fno-lto)

function(add_slice name writer count)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  set(expected ${PROJECT_BINARY_DIR}/bin/test_${name}.expected)
  file(GLOB headers ${CMAKE_CURRENT_SOURCE_DIR}/*.hpp)
  add_custom_command(OUTPUT ${source} COMMAND ${writer} 0 ${count} > ${source} DEPENDS ${writer})
  add_custom_command(OUTPUT ${expected}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/predict ${source} $<TARGET_FILE:oracle_host> ${expected}
    DEPENDS predict ${source} ${headers} oracle_host VERBATIM)
  add_executable(test_${name} ${source} ${expected})
  target_link_libraries(test_${name} PRIVATE oracle_device)
  # Only an optimising build tells the JIT which types may alias, and when variables die.
  target_compile_options(test_${name} PRIVATE -O1 -UNDEBUG -w -Wno-c++11-narrowing -ffp-contract=off)

  ingot_add_device_test(${name} test_${name})
  ingot_add_strategy_tests(${name} test_${name})
endfunction()

add_slice(oracle oracle_write 150)
if(INGOT_CSMITH AND INGOT_CSMITH_INCLUDE)
  add_slice(csmith ${CMAKE_CURRENT_SOURCE_DIR}/write-csmith 12)
  target_include_directories(test_csmith SYSTEM PRIVATE ${INGOT_CSMITH_INCLUDE})
else()
  message(STATUS "No Csmith, so its programs are left out of the tests")
endif()
