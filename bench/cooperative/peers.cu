#include <cub/device/device_histogram.cuh>

#include "cooperative/peers.hpp"

namespace nvcc {
namespace {

__device__ float sum_into_lane_zero(float value) {
  for (unsigned delta = 16; delta > 0; delta /= 2) value += __shfl_down_sync(~0U, value, delta);
  return value;
}

__device__ float warp_scan(float value) {
  for (unsigned delta = 1; delta < 32; delta *= 2) {
    const float below = __shfl_up_sync(~0U, value, delta);
    if (threadIdx.x % 32 >= delta) value += below;
  }
  return value;
}

__global__ void shuffle_reduction_kernel(float* __restrict__ sums, const float* __restrict__ in) {
  __shared__ float partial[block_size / 32];
  const unsigned t = threadIdx.x;
  const float sum = sum_into_lane_zero(in[blockIdx.x * block_size + t]);
  if (t % 32 == 0) partial[t / 32] = sum;
  __syncthreads();
  if (t >= 32) return;
  const float total = sum_into_lane_zero(t < block_size / 32 ? partial[t] : 0);
  if (t == 0) sums[blockIdx.x] = total;
}

__global__ void transpose_kernel(float* __restrict__ out, const float* __restrict__ in,
                                 unsigned side) {
  __shared__ float tile[tile_side][tile_side + 1];
  const uint3 t = threadIdx;
  const unsigned left = blockIdx.x * tile_side;
  const unsigned top = blockIdx.y * tile_side;
  for (unsigned j = 0; j < tile_side; j += tile_rows)
    tile[t.y + j][t.x] = in[(top + t.y + j) * side + left + t.x];
  __syncthreads();
  for (unsigned j = 0; j < tile_side; j += tile_rows)
    out[(left + t.y + j) * side + top + t.x] = tile[t.x][t.y + j];
}

__global__ void shuffle_scan_kernel(float* __restrict__ out, const float* __restrict__ in) {
  __shared__ float totals[block_size / 32];
  const unsigned t = threadIdx.x;
  float sum = warp_scan(in[blockIdx.x * block_size + t]);
  if (t % 32 == 31) totals[t / 32] = sum;
  __syncthreads();
  if (t < 32) {
    const float total = warp_scan(t < block_size / 32 ? totals[t] : 0);
    if (t < block_size / 32) totals[t] = total;
  }
  __syncthreads();
  if (t >= 32) sum += totals[t / 32 - 1];
  out[blockIdx.x * block_size + t] = sum;
}

__global__ void bitonic_sort_kernel(float* __restrict__ out, const float* __restrict__ in) {
  __shared__ float keys[sort_size];
  const unsigned t = threadIdx.x;
  const unsigned first = blockIdx.x * sort_size;
  keys[t] = in[first + t];
  keys[t + sort_size / 2] = in[first + t + sort_size / 2];
  for (unsigned size = 2; size <= sort_size; size *= 2) {
    const bool descending = (t & (size / 2)) != 0;
    for (unsigned step = size / 2; step > 0; step /= 2) {
      __syncthreads();
      const unsigned low = 2 * t - (t & (step - 1));
      const float a = keys[low];
      const float b = keys[low + step];
      if ((a > b) != descending) {
        keys[low] = b;
        keys[low + step] = a;
      }
    }
  }
  __syncthreads();
  out[first + t] = keys[t];
  out[first + t + sort_size / 2] = keys[t + sort_size / 2];
}

}  // namespace

void shuffle_reduction(float* sums, const float* in, unsigned count) {
  shuffle_reduction_kernel<<<count / block_size, block_size>>>(sums, in);
}

void transpose(float* out, const float* in, unsigned side) {
  const dim3 blocks(side / tile_side, side / tile_side);
  transpose_kernel<<<blocks, dim3(tile_side, tile_rows)>>>(out, in, side);
}

void shuffle_scan(float* out, const float* in, unsigned count) {
  shuffle_scan_kernel<<<count / block_size, block_size>>>(out, in);
}

void bitonic_sort(float* out, const float* in, unsigned count) {
  bitonic_sort_kernel<<<count / sort_size, sort_size / 2>>>(out, in);
}

template <class T>
void histogram(void* scratch, std::size_t& scratch_bytes, std::uint32_t* counts, const T* samples,
               int count) {
  cub::DeviceHistogram::HistogramEven(scratch, scratch_bytes, samples, counts, 257, 0, 256, count);
}
template void histogram(void*, std::size_t&, std::uint32_t*, const std::uint8_t*, int);
template void histogram(void*, std::size_t&, std::uint32_t*, const std::uint32_t*, int);

}  // namespace nvcc
