#pragma once

#include <cstdint>

/// Hand-written CUDA, and cuRAND's Philox4x32-10. Each takes a device pointer, and does not wait.
namespace nvcc {

/// Sets every byte to `constant_byte`, 16 of them in each thread.
void store_constant(void* out, std::int64_t bytes);
inline constexpr unsigned char constant_byte = 0x3c;

void philox_uniform(double* out, std::int64_t count);
void philox_normal(float* out, std::int64_t count);
void philox_normal(double* out, std::int64_t count);

}  // namespace nvcc
