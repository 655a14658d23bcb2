#include <cublas_v2.h>
#include <cusparse.h>

#include <cstring>
#include <stdexcept>
#include <string>
#include <utility>

#include "annotated/trace.cpp"
#include "applications/peers.hpp"

namespace nvcc {
namespace {

__global__ void expose_kernel(annotated::Vector* __restrict__ film, int width, int height,
                              annotated::Scene scene, int first, int count) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column >= width || row >= height) return;
  annotated::Vector& light = film[row * width + column];
  light = light + annotated::trace_pixel(scene, row, column, first, count);
}

/// Writes `a / b`, and its negation after it.
__global__ void divide(double* out, const double* a, const double* b) {
  out[0] = *a / *b;
  out[1] = -out[0];
}

template <class Status>
void require(Status status) {
  if (status != Status{})
    throw std::runtime_error("a CUDA library failed: " + std::to_string(status));
}

}  // namespace

void expose(void* film, int width, int height, const void* scene, int first, int count) {
  annotated::Scene same;
  std::memcpy(static_cast<void*>(&same), scene, sizeof(same));
  // A warp takes a patch of 8 x 4 pixels, whose paths stay together better than those of a row.
  expose_kernel<<<dim3((width + 7) / 8, (height + 7) / 8), dim3(8, 8)>>>(
      static_cast<annotated::Vector*>(film), width, height, same, first, count);
}

void copy(void* to, const void* from, std::size_t bytes) {
  cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice);
}

struct ConjugateGradients::State {
  static constexpr double one = 1;
  static constexpr double zero = 0;

  int rows;
  cublasHandle_t blas;
  cusparseHandle_t sparse;
  cusparseSpMatDescr_t matrix;
  cusparseDnVecDescr_t input;
  cusparseDnVecDescr_t output;
  double* residual;
  double* direction;
  double* image;
  double* scalars;
  void* scratch;

  /// cuSPARSE's three calls for a product take the same arguments, but for the last.
  template <class Call, class Last>
  void product(Call call, Last last) {
    require(call(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, input, &zero, output,
                 CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, last));
  }
};

ConjugateGradients::ConjugateGradients(int rows, int entries, int* starts, int* columns,
                                       double* values)
    : state_(std::make_unique<State>()) {
  State& s = *state_;
  s.rows = rows;
  for (double** vector : {&s.residual, &s.direction, &s.image}) {
    require(cudaMalloc(vector, rows * sizeof(double)));
  }
  const double scalars[6] = {1};
  require(cudaMalloc(&s.scalars, sizeof(scalars)));
  require(cudaMemcpy(s.scalars, scalars, sizeof(scalars), cudaMemcpyHostToDevice));
  require(cublasCreate(&s.blas));
  require(cublasSetPointerMode(s.blas, CUBLAS_POINTER_MODE_DEVICE));
  require(cusparseCreate(&s.sparse));
  require(cusparseCreateCsr(&s.matrix, rows, rows, entries, starts, columns, values,
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                            CUDA_R_64F));
  require(cusparseCreateDnVec(&s.input, rows, s.direction, CUDA_R_64F));
  require(cusparseCreateDnVec(&s.output, rows, s.image, CUDA_R_64F));
  std::size_t bytes = 0;
  s.product(cusparseSpMV_bufferSize, &bytes);
  require(cudaMalloc(&s.scratch, bytes));
  s.product(cusparseSpMV_preprocess, s.scratch);
}

ConjugateGradients::~ConjugateGradients() {
  State& s = *state_;
  cusparseDestroyDnVec(s.input);
  cusparseDestroyDnVec(s.output);
  cusparseDestroySpMat(s.matrix);
  cusparseDestroy(s.sparse);
  cublasDestroy(s.blas);
  for (double* memory : {s.residual, s.direction, s.image, s.scalars}) cudaFree(memory);
  cudaFree(s.scratch);
}

void ConjugateGradients::solve(double* x, const double* b, int steps) {
  State& s = *state_;
  const int n = s.rows;
  const double* one = s.scalars;
  double* square = s.scalars + 1;
  double* before = s.scalars + 2;
  double* curvature = s.scalars + 3;
  double* ratio = s.scalars + 4;

  require(cudaMemsetAsync(x, 0, n * sizeof(double)));
  copy(s.residual, b, n * sizeof(double));
  copy(s.direction, b, n * sizeof(double));
  require(cublasDdot(s.blas, n, b, 1, b, 1, square));
  for (int step = 0; step < steps; ++step) {
    s.product(cusparseSpMV, s.scratch);
    require(cublasDdot(s.blas, n, s.direction, 1, s.image, 1, curvature));
    divide<<<1, 1>>>(ratio, square, curvature);
    require(cublasDaxpy(s.blas, n, ratio, s.direction, 1, x, 1));
    require(cublasDaxpy(s.blas, n, ratio + 1, s.image, 1, s.residual, 1));
    std::swap(square, before);
    require(cublasDdot(s.blas, n, s.residual, 1, s.residual, 1, square));
    divide<<<1, 1>>>(ratio, square, before);
    require(cublasDscal(s.blas, n, ratio, s.direction, 1));
    require(cublasDaxpy(s.blas, n, one, s.residual, 1, s.direction, 1));
  }
}

}  // namespace nvcc
