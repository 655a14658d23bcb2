#include "heap/peers.hpp"

namespace nvcc {
namespace {

/// Grows as std::vector does, which CUDA's kernels cannot use.
class Vector {
 public:
  __device__ ~Vector() { free(data_); }

  __device__ void reserve(int capacity) {
    auto* larger = static_cast<int*>(malloc(capacity * sizeof(int)));
    for (int k = 0; k < size_; ++k) larger[k] = data_[k];
    if (data_ != nullptr) free(data_);
    data_ = larger;
    capacity_ = capacity;
  }
  __device__ void push_back(int value) {
    if (size_ == capacity_) reserve(max(1, 2 * size_));
    data_[size_++] = value;
  }
  __device__ int operator[](int k) const { return data_[k]; }

 private:
  int* data_ = nullptr;
  int size_ = 0;
  int capacity_ = 0;
};

__global__ void vectors_kernel(int* out, std::int64_t count, bool reserves) {
  const std::int64_t i = blockIdx.x * std::int64_t{blockDim.x} + threadIdx.x;
  if (i < count) out[i] = use_vector<Vector>(i, reserves);
}

}  // namespace

void use_vectors(int* out, std::int64_t count, bool reserves) {
  // The usual 8 MiB are too few, and a heap that is nearly full is slow.
  [[maybe_unused]] static const cudaError_t enlarged =
      cudaDeviceSetLimit(cudaLimitMallocHeapSize, std::size_t{1} << 30U);
  vectors_kernel<<<(count + 255) / 256, 256>>>(out, count, reserves);
}

}  // namespace nvcc
