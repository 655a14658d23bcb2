#pragma once

#include <cstddef>
#include <cstdint>

inline constexpr unsigned block_size = 256;
inline constexpr unsigned tile_side = 32;
inline constexpr unsigned tile_rows = 8;
inline constexpr unsigned product_side = 16;
inline constexpr unsigned sort_size = 1024;

/// The kernels of kernels.hpp in CUDA. Each takes device pointers, and does not wait.
namespace nvcc {

void shuffle_reduction(float* sums, const float* in, unsigned count);
void transpose(float* out, const float* in, unsigned side);
void shuffle_scan(float* out, const float* in, unsigned count);
void bitonic_sort(float* out, const float* in, unsigned count);

/// CUB's `HistogramEven`. With null `scratch`, it only sets `scratch_bytes`.
template <class T>
void histogram(void* scratch, std::size_t& scratch_bytes, std::uint32_t* counts, const T* samples,
               int count);

}  // namespace nvcc
