# Each file is a program, example_<name>, and a test that it succeeds on every device.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
find_package(CUDAToolkit QUIET)
if(NOT TARGET CUDA::cublas)
  list(FILTER sources EXCLUDE REGEX "/cuda_interop\\.cpp$")
endif()
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE ingot::ingot)
  ingot_add_device_test(example.${name} example_${name})
endforeach()

ingot_add_older_gpu_tests(example.tile_attention example_tile_attention)
foreach(name tiled_matmul tile_matmul tile_attention)
  ingot_add_spill_test(example.${name})
endforeach()

find_package(PNG REQUIRED)
target_link_libraries(example_mandelbrot PRIVATE PNG::PNG)
# With no multiply and add fused, every device rounds alike and draws the very same picture.
target_compile_options(example_mandelbrot PRIVATE -ffp-contract=off)

if(TARGET example_cuda_interop)
  target_link_libraries(example_cuda_interop PRIVATE CUDA::cublas CUDA::cudart)
endif()

# Larger programs have a folder each.
ingot_add_folders()
