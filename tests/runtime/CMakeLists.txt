ingot_add_suite(runtime)

add_executable(fixture_runtime fixture/scenarios.cpp)
target_link_libraries(fixture_runtime PRIVATE ingot::ingot)
target_compile_options(fixture_runtime PRIVATE -O0)
add_dependencies(test_runtime fixture_runtime)
