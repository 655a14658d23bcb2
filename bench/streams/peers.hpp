#pragma once

#include <cstdint>

/// Hand-written CUDA. Each takes device pointers, and does not wait.
namespace nvcc {

/// A thread per element.
void vadd(float* out, const float* a, const float* b, std::int64_t count, int threads);

// A thread per `float4`, so `count` is a multiple of 4.
void copy(float* out, const float* a, std::int64_t count);
void mul(float* out, const float* a, float scalar, std::int64_t count);
void add(float* out, const float* a, const float* b, std::int64_t count);
void triad(float* out, const float* a, const float* b, float scalar, std::int64_t count);

}  // namespace nvcc
