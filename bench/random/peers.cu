#include "random/peers.hpp"

#include <curand.h>
#include <stdexcept>
#include <string>

namespace nvcc {
namespace {

__global__ void store_kernel(uint4* out, unsigned count) {
  constexpr unsigned word = constant_byte * 0x01010101U;
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = {word, word, word, word};
}

void check(curandStatus_t status) {
  if (status != CURAND_STATUS_SUCCESS) {
    throw std::runtime_error("cuRAND failed with status " + std::to_string(status));
  }
}

curandGenerator_t philox() {
  static const curandGenerator_t generator = [] {
    curandGenerator_t made = nullptr;
    check(curandCreateGenerator(&made, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    check(curandSetGeneratorOrdering(made, CURAND_ORDERING_PSEUDO_BEST));
    return made;
  }();
  return generator;
}

}  // namespace

void store_constant(void* out, std::int64_t bytes) {
  constexpr unsigned threads = 256;
  const auto count = static_cast<unsigned>(bytes / sizeof(uint4));
  store_kernel<<<(count + threads - 1) / threads, threads>>>(static_cast<uint4*>(out), count);
}

void philox_uniform(double* out, std::int64_t count) {
  check(curandGenerateUniformDouble(philox(), out, count));
}

void philox_normal(float* out, std::int64_t count) {
  check(curandGenerateNormal(philox(), out, count, 0, 1));
}

void philox_normal(double* out, std::int64_t count) {
  check(curandGenerateNormalDouble(philox(), out, count, 0, 1));
}

}  // namespace nvcc
