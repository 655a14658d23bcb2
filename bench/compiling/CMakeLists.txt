ingot_add_benchmark(compiling)

# Each kernel is compiled in a process of its own, which has no cache.
add_executable(long_kernel programs/long_kernel.cpp)
target_link_libraries(long_kernel PRIVATE ingot::ingot)
# The host's copies of the kernels only check the results.
target_compile_options(long_kernel PRIVATE -O0)
add_dependencies(bench_compiling long_kernel)
