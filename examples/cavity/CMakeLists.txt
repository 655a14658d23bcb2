add_executable(example_cavity main.cpp)
target_include_directories(example_cavity PRIVATE ..)
target_link_libraries(example_cavity PRIVATE ingot::ingot PNG::PNG)
ingot_add_device_test(example.cavity example_cavity 62 100)
