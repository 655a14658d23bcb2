#include <cuda_fp16.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "arrays/peers.hpp"

namespace nvcc {
namespace {

constexpr unsigned threads = 256;
constexpr std::size_t scratch_bytes = 16 << 20;

__device__ float4 plus(float4 x, float4 y) { return {x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w}; }

__device__ unsigned plus_pairs(unsigned x, unsigned y) {
  const __half2 sum = reinterpret_cast<__half2&>(x) + reinterpret_cast<__half2&>(y);
  return reinterpret_cast<const unsigned&>(sum);
}

/// Eight halves. nvcc would load a struct of `__half2`s four bytes at a time.
__device__ uint4 plus(uint4 x, uint4 y) {
  return {plus_pairs(x.x, y.x), plus_pairs(x.y, y.y), plus_pairs(x.z, y.z), plus_pairs(x.w, y.w)};
}

template <class V>
__global__ void add_kernel(V* __restrict__ out, const V* __restrict__ a, const V* __restrict__ b,
                           unsigned count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = plus(a[i], b[i]);
}

template <class V>
void add(void* out, const void* a, const void* b, unsigned count) {
  add_kernel<<<(count + threads - 1) / threads, threads>>>(
      static_cast<V*>(out), static_cast<const V*>(a), static_cast<const V*>(b), count);
}

struct Positive {
  __device__ bool operator()(float x) const { return x > 0; }
};

void* scratch() {
  static void* memory = nullptr;
  if (memory == nullptr) cudaMalloc(&memory, scratch_bytes);
  return memory;
}

template <class T>
T* pinned() {
  static T* memory = nullptr;
  if (memory == nullptr) cudaMallocHost(&memory, sizeof(T));
  return memory;
}

}  // namespace

void add_floats(float* out, const float* a, const float* b, std::int64_t count) {
  add<float4>(out, a, b, count / 4);
}

void add_halves(void* out, const void* a, const void* b, std::int64_t count) {
  add<uint4>(out, a, b, count / 8);
}

void copy(float* out, const float* a, std::int64_t count) {
  cudaMemcpyAsync(out, a, count * sizeof(float), cudaMemcpyDeviceToDevice);
}

void sum(float* out, const float* a, int count) {
  std::size_t bytes = scratch_bytes;
  cub::DeviceReduce::Sum(scratch(), bytes, a, out, count);
}

float sum(const float* a, int count) {
  sum(pinned<float>(), a, count);
  cudaStreamSynchronize(nullptr);
  return *pinned<float>();
}

void inclusive_sum(float* out, const float* a, int count) {
  std::size_t bytes = scratch_bytes;
  cub::DeviceScan::InclusiveSum(scratch(), bytes, a, out, count);
}

int copy_positive(float* out, const float* a, int count) {
  std::size_t bytes = scratch_bytes;
  cub::DeviceSelect::If(scratch(), bytes, a, out, pinned<int>(), count, Positive{});
  cudaStreamSynchronize(nullptr);
  return *pinned<int>();
}

}  // namespace nvcc
