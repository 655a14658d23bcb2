#pragma once

#include <cstddef>

/// The CUDA runtime, on a non-blocking stream. Only `wait` and the copies wait.
namespace nvcc {

void launch_empty();
void launch_increment(int* counts, int threads);
void wait();

/// `cudaMallocAsync` and `cudaFreeAsync`, on a pool that keeps its memory.
void allocate_and_free(std::size_t bytes);
void copy(void* to, const void* from, std::size_t bytes);

}  // namespace nvcc
