// Ingot inside a CUDA program. The program's own stream and memory and Ingot's arrays meet in one
// cuBLAS call, with no copy and no wait between the steps.

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include <ingot/ingot.hpp>

using namespace ingot;

namespace {

constexpr int n = 256;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

// Small integers, so that the product is exact.
float left(Index row, Index column) { return static_cast<float>((row + (2 * column)) % 7) - 3; }
float right(Index row, Index column) { return static_cast<float>(((3 * row) + column) % 5) - 2; }

/// Leaves `max(left * right, 0)` in `memory`, once `stream` has run.
void rectified_product(float* memory, cudaStream_t stream, cublasHandle_t blas) {
  const Queue before = global_queue();
  set_global_queue(Queue::adopt(device(), stream));

  const Array<float, 2> a(n, n);
  const Array<float, 2> b(n, n);
  const Array<float, 2> c = wrap_device(View(memory, n, n));
  parallel_for({n, n}, [=](Index row, Index column) {
    a(row, column) = left(row, column);
    b(row, column) = right(row, column);
  });

  // Asking for the stream also hands it any work that the queue has batched.
  check(cublasSetStream(blas, static_cast<cudaStream_t>(global_queue().native_handle())));
  // cuBLAS is column-major, so it sees each matrix transposed, and the factors swap.
  const float one = 1;
  const float zero = 0;
  check(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b.data(), n, a.data(), n, &zero,
                    c.data(), n));

  parallel_for(c.size(), [=](Index i) { c[i] = fmax(c[i], 0.0f); });
  set_global_queue(before);
}

bool is_right(const std::vector<float>& product) {
  for (int i = 0; i < n * n; ++i) {
    float sum = 0;
    for (int k = 0; k < n; ++k) sum += left(i / n, k) * right(k, i % n);
    if (product[i] != fmax(sum, 0.0f)) return false;
  }
  return true;
}

}  // namespace

int main() {
  if (!device().is_gpu()) {
    std::puts("skipped: this example needs an NVIDIA GPU");
    return 77;
  }
  // The CUDA runtime and Ingot both use this GPU's primary context.
  check(cudaSetDevice(std::stoi(device().id().substr(sizeof("cuda")))));
  cudaStream_t stream = nullptr;
  void* memory = nullptr;
  cublasHandle_t blas = nullptr;
  std::vector<float> product(std::size_t{n} * n);
  const std::size_t bytes = product.size() * sizeof(float);
  check(cudaStreamCreate(&stream));
  check(cudaMalloc(&memory, bytes));
  check(cublasCreate(&blas));

  rectified_product(static_cast<float*>(memory), stream, blas);
  check(cudaMemcpyAsync(product.data(), memory, bytes, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));

  check(cublasDestroy(blas));
  check(cudaFree(memory));
  check(cudaStreamDestroy(stream));
  const bool correct = is_right(product);
  std::puts(correct ? "the product is right" : "the product is wrong");
  return correct ? 0 : 1;
}
