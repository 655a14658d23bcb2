ingot_add_benchmark(matrices LIBRARIES ${CMAKE_DL_LIBS} CUDA_LIBRARIES CUDA::cublas)
target_include_directories(bench_matrices PRIVATE ${PROJECT_SOURCE_DIR}/examples)
