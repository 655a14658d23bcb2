#pragma once

#include <cstdint>

/// Hand-written CUDA and CUB. Each takes device pointers, and does not wait unless it says so.
namespace nvcc {

// A thread per 16 bytes, which must divide the arrays.
void add_floats(float* out, const float* a, const float* b, std::int64_t count);
void add_halves(void* out, const void* a, const void* b, std::int64_t count);
void copy(float* out, const float* a, std::int64_t count);

// CUB's scratch memory is allocated once. What the host needs goes straight to pinned memory.
void sum(float* out, const float* a, int count);
/// Waits.
float sum(const float* a, int count);
void inclusive_sum(float* out, const float* a, int count);
/// Waits, and returns how many it copied.
int copy_positive(float* out, const float* a, int count);

}  // namespace nvcc

/// Eigen's vector code, with a part of the work on each OpenMP thread. Matrices are row-major.
namespace eigen {

void add(float* out, const float* a, const float* b, std::int64_t count);
void product_plus_sine(float* out, const float* a, const float* b, std::int64_t count);
float sum(const float* a, std::int64_t count);
void sum_axis(float* out, const float* a, std::int64_t rows, std::int64_t columns, int axis);
void transpose(float* out, const float* a, std::int64_t side);

}  // namespace eigen

/// Loops with OpenMP's threads and vectors.
namespace openmp {

void add(float* out, const float* a, const float* b, std::int64_t count);
void product_plus_sine(float* out, const float* a, const float* b, std::int64_t count);
float sum(const float* a, std::int64_t count);
void sum_axis(float* out, const float* a, std::int64_t rows, std::int64_t columns, int axis);
void transpose(float* out, const float* a, std::int64_t side);

}  // namespace openmp
