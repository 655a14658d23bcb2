#include "tile/peers.hpp"

#include <cuda_fp16.h>

namespace nvcc {
namespace {

constexpr unsigned threads = 256;

__global__ void add_kernel(float4* __restrict__ out, const float4* __restrict__ a,
                           const float4* __restrict__ b, unsigned count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float4 x = a[i];
  const float4 y = b[i];
  out[i] = {x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w};
}

/// A block takes as many elements as a tile has, so that starting blocks costs both sides the same.
template <class T>
__global__ void count_kernel(T* out, unsigned cells) {
  T* own = out + (blockIdx.x * 4096 & (cells - 1)) + threadIdx.x;
#pragma unroll
  for (unsigned i = 0; i < 4096; i += threads) atomicAdd(own + i, T(1.0f));
}

}  // namespace

void add(float* out, const float* a, const float* b, std::int64_t count) {
  const auto vectors = static_cast<unsigned>(count / 4);
  add_kernel<<<(vectors + threads - 1) / threads, threads>>>(
      reinterpret_cast<float4*>(out), reinterpret_cast<const float4*>(a),
      reinterpret_cast<const float4*>(b), vectors);
}

void count_floats(void* out, unsigned cells, unsigned count) {
  count_kernel<<<count / 4096, threads>>>(static_cast<float*>(out), cells);
}

void count_halves(void* out, unsigned cells, unsigned count) {
  count_kernel<<<count / 4096, threads>>>(static_cast<__half*>(out), cells);
}

}  // namespace nvcc
