#include <cuda_fp16.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "arrays/peers.hpp"

namespace nvcc {
namespace {

constexpr unsigned threads = 256;
constexpr std::size_t scratch_bytes = 16 << 20;

struct alignas(16) Halves {
  __half2 pairs[4];
};

__device__ float4 plus(float4 x, float4 y) { return {x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w}; }

__device__ Halves plus(Halves x, Halves y) {
  for (int i = 0; i < 4; ++i) x.pairs[i] += y.pairs[i];
  return x;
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
  add<Halves>(out, a, b, count / 8);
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
