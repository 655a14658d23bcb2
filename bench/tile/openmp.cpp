#include <cmath>

#include "tile/peers.hpp"

namespace openmp {

using std::int64_t;

void softmax(float* out, const float* in, int64_t rows, int64_t n) {
#pragma omp parallel for
  for (int64_t row = 0; row < rows; ++row) {
    const float* __restrict x = in + (row * n);
    float* __restrict y = out + (row * n);
    float peak = x[0];
    for (int64_t j = 0; j < n; ++j) peak = std::fmax(peak, x[j]);
    float total = 0;
    for (int64_t j = 0; j < n; ++j) total += y[j] = std::exp(x[j] - peak);
    const float scale = 1 / total;
    for (int64_t j = 0; j < n; ++j) y[j] *= scale;
  }
}

void layer_norm(float* out, float* means, float* scales, const float* in, const float* weight,
                const float* bias, int64_t rows, int64_t n) {
#pragma omp parallel for
  for (int64_t row = 0; row < rows; ++row) {
    const float* __restrict x = in + (row * n);
    float* __restrict y = out + (row * n);
    float total = 0;
    for (int64_t j = 0; j < n; ++j) total += x[j];
    const float mean = total / n;
    float squares = 0;
    for (int64_t j = 0; j < n; ++j) squares += (x[j] - mean) * (x[j] - mean);
    const float scale = 1 / std::sqrt((squares / n) + 1e-5F);
    for (int64_t j = 0; j < n; ++j) y[j] = ((x[j] - mean) * scale * weight[j]) + bias[j];
    means[row] = mean;
    scales[row] = scale;
  }
}

}  // namespace openmp
