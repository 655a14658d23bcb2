ingot_add_benchmark(building)
list(JOIN INGOT_KERNEL_FLAGS "\", \"" kernel_flags)
target_compile_definitions(bench_building PRIVATE
  INGOT_COMPILER="${CMAKE_CXX_COMPILER}" INGOT_NVCC="${CMAKE_CUDA_COMPILER}"
  INGOT_KERNEL_FLAGS="${kernel_flags}" INGOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Never built: this lets clang-tidy find the files that the benchmark compiles.
add_library(building_programs OBJECT programs/expressions.cpp programs/saxpy.cpp)
target_link_libraries(building_programs PRIVATE ingot::ingot)
target_compile_definitions(building_programs PRIVATE WHOLE_PROGRAM)
