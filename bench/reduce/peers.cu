#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_reduce.cuh>

#include "reduce/peers.hpp"

namespace nvcc {
namespace {

constexpr std::size_t scratch_bytes = 16 << 20;

/// Waits for `reduce(scratch, bytes, result)`.
template <class T, class Reduce>
T result_of(Reduce reduce) {
  static void* scratch = nullptr;
  static T* result = nullptr;
  if (scratch == nullptr) {
    cudaMalloc(&scratch, scratch_bytes);
    cudaMallocHost(&result, sizeof(T));
  }
  std::size_t bytes = scratch_bytes;
  reduce(scratch, bytes, result);
  cudaStreamSynchronize(nullptr);
  return *result;
}

struct Product {
  const float* a;
  const float* b;
  __device__ float operator()(int i) const { return a[i] * b[i]; }
};

}  // namespace

float sum(const float* a, int count) {
  return result_of<float>([&](void* scratch, std::size_t& bytes, float* result) {
    cub::DeviceReduce::Sum(scratch, bytes, a, result, count);
  });
}

float dot(const float* a, const float* b, int count) {
  return result_of<float>([&](void* scratch, std::size_t& bytes, float* result) {
    cub::DeviceReduce::TransformReduce(scratch, bytes, thrust::counting_iterator<int>(0), result,
                                       count, cuda::std::plus<>{}, Product{a, b}, 0.0f);
  });
}

Least least(const float* a, int count) {
  return result_of<Least>([&](void* scratch, std::size_t& bytes, Least* result) {
    cub::DeviceReduce::ArgMin(scratch, bytes, a, &result->value, &result->index, count);
  });
}

}  // namespace nvcc
