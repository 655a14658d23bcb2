#include <cstdint>
#include <stdexcept>

#include "runtime/peers.hpp"

namespace nvcc {
namespace {

__global__ void empty_kernel() {}
__global__ void increment_kernel(int* counts) { counts[threadIdx.x] += 1; }

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

cudaStream_t stream() {
  static const cudaStream_t stream = [] {
    cudaMemPool_t pool = nullptr;
    std::uint64_t keep = UINT64_MAX;
    check(cudaDeviceGetDefaultMemPool(&pool, 0));
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
    cudaStream_t created = nullptr;
    check(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking));
    return created;
  }();
  return stream;
}

}  // namespace

void launch_empty() { empty_kernel<<<1, 1, 0, stream()>>>(); }

void launch_increment(int* counts, int threads) {
  increment_kernel<<<1, threads, 0, stream()>>>(counts);
}

void wait() { check(cudaStreamSynchronize(stream())); }

void allocate_and_free(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocAsync(&memory, bytes, stream()));
  check(cudaFreeAsync(memory, stream()));
}

void copy(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
  check(cudaDeviceSynchronize());
}

}  // namespace nvcc
