#pragma once

/// The same kernels in CUDA, with run-time values. Each takes device pointers, and does not wait.
namespace nvcc {

/// `out` is `side` square, and `in` has a margin of `radius` all round.
void convolve(float* out, const float* in, const float* weights, int side, int radius);
void multiply(float* c, const float* a, const float* b, int count, int n);
void polynomial(float* y, const float* x, const float* coefficients, int count, int degree);

}  // namespace nvcc
