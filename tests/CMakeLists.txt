find_package(GTest REQUIRED)

# Each folder is one program, run once per device.
add_library(ingot_test_main OBJECT support/main.cpp)
target_include_directories(ingot_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ingot_test_main PUBLIC ingot::ingot GTest::gtest GTest::gmock)
# The JIT optimises kernels itself, so host optimisation would only slow the build.
target_compile_options(ingot_test_main PUBLIC -O0 -UNDEBUG)

function(ingot_add_suite name)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*.cpp)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE ingot_test_main)
  ingot_add_device_test(${name} test_${name})
endfunction()

ingot_add_folders()
