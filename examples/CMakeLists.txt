# Each file is a program, example_<name>, and a test that it succeeds on every device.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE ingot::ingot)
  ingot_add_device_test(example.${name} example_${name})
endforeach()

find_package(PNG REQUIRED)
target_link_libraries(example_mandelbrot PRIVATE PNG::PNG)
# With no multiply and add fused, every device rounds alike and draws the very same picture.
target_compile_options(example_mandelbrot PRIVATE -ffp-contract=off)
