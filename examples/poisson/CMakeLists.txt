add_executable(example_poisson main.cpp)
target_include_directories(example_poisson PRIVATE ..)
target_link_libraries(example_poisson PRIVATE ingot::ingot)
ingot_add_device_test(example.poisson example_poisson 150)
