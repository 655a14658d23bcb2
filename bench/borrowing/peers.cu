#include <cstddef>

#include "borrowing/peers.hpp"

namespace nvcc {
namespace {

constexpr int threads = 256;

template <class T>
class Buffer {
 public:
  T* reserve(std::size_t count) {
    if (count > count_) {
      cudaFree(data_);
      cudaMalloc(&data_, count * sizeof(T));
      count_ = count;
    }
    return data_;
  }
  T* upload(const std::vector<T>& values) {
    cudaMemcpy(reserve(values.size()), values.data(), values.size() * sizeof(T),
               cudaMemcpyHostToDevice);
    return data_;
  }
  void download(std::vector<T>& values) const {
    cudaMemcpy(values.data(), data_, values.size() * sizeof(T), cudaMemcpyDeviceToHost);
  }

 private:
  T* data_ = nullptr;
  std::size_t count_ = 0;
};

__global__ void triad_kernel(float* __restrict__ out, const float* __restrict__ x,
                             const float* __restrict__ y, float factor, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = factor * x[i] + y[i];
}

__global__ void smooth_kernel(float* __restrict__ next, const float* __restrict__ heat,
                              const int* __restrict__ starts, const int* __restrict__ columns,
                              int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  float total = 0;
  for (int k = starts[i]; k < starts[i + 1]; ++k) total += heat[columns[k]];
  next[i] = total / static_cast<float>(starts[i + 1] - starts[i]);
}

}  // namespace

void triad(std::vector<float>& out, const std::vector<float>& x, const std::vector<float>& y,
           float factor) {
  static Buffer<float> buffers[3];
  const int count = static_cast<int>(out.size());
  triad_kernel<<<(count + threads - 1) / threads, threads>>>(
      buffers[0].reserve(out.size()), buffers[1].upload(x), buffers[2].upload(y), factor, count);
  buffers[0].download(out);
}

void smooth(std::vector<float>& next, const std::vector<float>& heat,
            const std::vector<int>& starts, const std::vector<int>& columns) {
  static Buffer<float> reals[2];
  static Buffer<int> integers[2];
  const int count = static_cast<int>(next.size());
  smooth_kernel<<<(count + threads - 1) / threads, threads>>>(
      reals[0].reserve(count), reals[1].upload(heat), integers[0].upload(starts),
      integers[1].upload(columns), count);
  reals[0].download(next);
}

}  // namespace nvcc
