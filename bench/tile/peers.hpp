#pragma once

#include <cstdint>

/// Hand-written CUDA. Each takes device pointers, and does not wait.
namespace nvcc {

/// A thread per `float4`, so `count` is a multiple of 4.
void add(float* out, const float* a, const float* b, std::int64_t count);

// Adds 1 to element `i % cells` for every `i` below `count`, with an `atomicAdd` for each. Both are
// powers of two, from 4,096 up.
void count_floats(void* out, unsigned cells, unsigned count);
void count_halves(void* out, unsigned cells, unsigned count);

}  // namespace nvcc

/// Vectorised loops over `rows` rows of `n` elements, on all cores.
namespace openmp {

void softmax(float* out, const float* in, std::int64_t rows, std::int64_t n);
void layer_norm(float* out, float* means, float* scales, const float* in, const float* weight,
                const float* bias, std::int64_t rows, std::int64_t n);

}  // namespace openmp
