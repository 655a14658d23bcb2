#include "matrices/peers.hpp"

#include <cublas_v2.h>
#include <stdexcept>

namespace nvcc {
namespace {

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

cublasHandle_t handle() {
  static const cublasHandle_t made = [] {
    cublasHandle_t fresh = nullptr;
    check(cublasCreate(&fresh));
    return fresh;
  }();
  return made;
}

}  // namespace

// cuBLAS is column-major, so it computes the transpose, from the operands in the other order.
void cublas(const Product& shape, ingot::detail::MatrixElement element, void* c, const void* a,
            const void* b) {
  constexpr cudaDataType types[] = {CUDA_R_16F, CUDA_R_16BF, CUDA_R_32F, CUDA_R_64F};
  static constexpr float floats[] = {1, 0};
  static constexpr double doubles[] = {1, 0};
  const cudaDataType type = types[static_cast<int>(element)];
  const bool wide = type == CUDA_R_64F;
  const void* one = wide ? static_cast<const void*>(doubles) : floats;
  const void* zero = wide ? static_cast<const void*>(doubles + 1) : floats + 1;
  const cublasComputeType_t sums = wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
  const auto [m, n, k, batches, transposed] = shape;
  const cublasOperation_t turn = transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  const int pitch = transposed ? k : n;
  if (batches == 1) {
    check(cublasGemmEx(handle(), turn, CUBLAS_OP_N, n, m, k, one, b, type, pitch, a, type, k, zero,
                       c, type, n, sums, CUBLAS_GEMM_DEFAULT));
    return;
  }
  check(cublasGemmStridedBatchedEx(handle(), turn, CUBLAS_OP_N, n, m, k, one, b, type, pitch,
                                   1LL * k * n, a, type, k, 1LL * m * k, zero, c, type, n,
                                   1LL * m * n, batches, sums, CUBLAS_GEMM_DEFAULT));
}

}  // namespace nvcc
