#include "specialize/peers.hpp"

namespace nvcc {
namespace {

__global__ void convolve_kernel(float* __restrict__ out, const float* __restrict__ in,
                                const float* __restrict__ weights, int side, int radius) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= side || column >= side) return;
  const int width = 2 * radius + 1;
  const int pitch = side + 2 * radius;
  float sum = 0;
  for (int y = 0; y < width; ++y) {
    for (int x = 0; x < width; ++x)
      sum += weights[y * width + x] * in[(row + y) * pitch + column + x];
  }
  out[row * side + column] = sum;
}

__global__ void multiply_kernel(float* __restrict__ c, const float* __restrict__ a,
                                const float* __restrict__ b, unsigned elements, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= elements) return;
  const unsigned row = i - i % n;
  const unsigned column = i - i % (n * n) + i % n;
  float sum = 0;
  for (unsigned k = 0; k < n; ++k) sum += a[row + k] * b[column + k * n];
  c[i] = sum;
}

__global__ void polynomial_kernel(float* __restrict__ y, const float* __restrict__ x,
                                  const float* __restrict__ coefficients, int count, int degree) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  float sum = coefficients[degree];
  for (int k = degree - 1; k >= 0; --k) sum = sum * x[i] + coefficients[k];
  y[i] = sum;
}

}  // namespace

void convolve(float* out, const float* in, const float* weights, int side, int radius) {
  convolve_kernel<<<dim3((side + 63) / 64, (side + 3) / 4), dim3(64, 4)>>>(out, in, weights, side,
                                                                           radius);
}

void multiply(float* c, const float* a, const float* b, int count, int n) {
  const int elements = count * n * n;
  multiply_kernel<<<(elements + 255) / 256, 256>>>(c, a, b, elements, n);
}

void polynomial(float* y, const float* x, const float* coefficients, int count, int degree) {
  polynomial_kernel<<<(count + 255) / 256, 256>>>(y, x, coefficients, count, degree);
}

}  // namespace nvcc
