find_package(GTest REQUIRED)

# Each folder is one program, run once per device. Without a GPU the cuda runs report a skip.
add_library(ingot_test_main OBJECT support/main.cpp)
target_include_directories(ingot_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ingot_test_main PUBLIC ingot::ingot GTest::gtest GTest::gmock)
# The JIT optimises kernels itself, so host optimisation would only slow the build.
target_compile_options(ingot_test_main PUBLIC -O0 -UNDEBUG)

function(ingot_add_suite name)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*.cpp)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE ingot_test_main)
  foreach(device cpu cuda)
    add_test(NAME ${name}.${device} COMMAND test_${name})
    set_tests_properties(${name}.${device} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
      ENVIRONMENT "INGOT_DEVICE=${device};INGOT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache")
  endforeach()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
