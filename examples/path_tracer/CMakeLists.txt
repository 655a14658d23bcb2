# With no multiply and add fused, every device rounds alike and draws the very same picture.
add_compile_options(-ffp-contract=off)

# The library's source knows nothing of Ingot. Linking to it only brings in the compiler's plugin,
# which lets kernels in other files call the library's functions.
add_library(example_scene STATIC scene/still_life.cpp scene/trace.cpp)
target_link_libraries(example_scene PRIVATE ingot::ingot)

add_executable(example_path_tracer main.cpp)
target_include_directories(example_path_tracer PRIVATE ..)
target_link_libraries(example_path_tracer PRIVATE example_scene ingot::ingot PNG::PNG)
ingot_add_device_test(example.path_tracer example_path_tracer 120 20)
