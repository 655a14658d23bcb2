#include <omp.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "arrays/peers.hpp"

using std::int64_t;

namespace {

constexpr int64_t block = 64;

/// Calls `work(first, length)` on each thread, with that thread's share of `count`.
template <class Work>
void share_out(int64_t count, Work work) {
#pragma omp parallel
  {
    const int64_t first = count * omp_get_thread_num() / omp_get_num_threads();
    work(first, (count * (omp_get_thread_num() + 1) / omp_get_num_threads()) - first);
  }
}

/// Column sums. Threads share out the columns of a wide matrix, and the rows of any other.
/// `add(totals, first, rows, length)` adds up `rows` runs that are `columns` apart.
template <class Add>
void sum_columns(float* out, const float* a, int64_t rows, int64_t columns, Add add) {
  if (columns > rows) {
    constexpr int64_t run = 2048;
#pragma omp parallel for
    for (int64_t first = 0; first < columns; first += run) {
      const int64_t length = std::min(run, columns - first);
      std::fill_n(out + first, length, 0.0f);
      add(out + first, a + first, rows, length);
    }
    return;
  }
  std::fill_n(out, columns, 0.0f);
  share_out(rows, [&](int64_t first, int64_t length) {
    Eigen::ArrayXf totals = Eigen::ArrayXf::Zero(columns);
    add(totals.data(), a + (first * columns), length, columns);
#pragma omp critical
    Eigen::ArrayXf::Map(out, columns) += totals;
  });
}

}  // namespace

namespace eigen {

using Eigen::ArrayXf;

void add(float* out, const float* a, const float* b, int64_t count) {
  share_out(count, [&](int64_t at, int64_t n) {
    ArrayXf::Map(out + at, n) = ArrayXf::Map(a + at, n) + ArrayXf::Map(b + at, n);
  });
}

void product_plus_sine(float* out, const float* a, const float* b, int64_t count) {
  share_out(count, [&](int64_t at, int64_t n) {
    const auto x = ArrayXf::Map(a + at, n);
    ArrayXf::Map(out + at, n) = x * ArrayXf::Map(b + at, n) + x.sin();
  });
}

float sum(const float* a, int64_t count) {
  float total = 0;
  share_out(count, [&](int64_t at, int64_t n) {
    const float part = ArrayXf::Map(a + at, n).sum();
#pragma omp atomic
    total += part;
  });
  return total;
}

void sum_axis(float* out, const float* a, int64_t rows, int64_t columns, int axis) {
  if (axis == 0) {
    sum_columns(out, a, rows, columns,
                [=](float* totals, const float* first, int64_t runs, int64_t n) {
                  for (int64_t r = 0; r < runs; ++r)
                    ArrayXf::Map(totals, n) += ArrayXf::Map(first + (r * columns), n);
                });
    return;
  }
#pragma omp parallel for
  for (int64_t row = 0; row < rows; ++row)
    out[row] = ArrayXf::Map(a + (row * columns), columns).sum();
}

void transpose(float* out, const float* a, int64_t side) {
  auto to = Eigen::MatrixXf::Map(out, side, side);
  const auto from = Eigen::MatrixXf::Map(a, side, side);
#pragma omp parallel for collapse(2)
  for (int64_t j = 0; j < side; j += block) {
    for (int64_t i = 0; i < side; i += block) {
      to.block<block, block>(i, j) = from.block<block, block>(j, i).transpose();
    }
  }
}

}  // namespace eigen

namespace openmp {

void add(float* out, const float* a, const float* b, int64_t count) {
#pragma omp parallel for simd
  for (int64_t i = 0; i < count; ++i) out[i] = a[i] + b[i];
}

void product_plus_sine(float* out, const float* a, const float* b, int64_t count) {
#pragma omp parallel for
  for (int64_t i = 0; i < count; ++i) out[i] = a[i] * b[i] + std::sin(a[i]);
}

float sum(const float* a, int64_t count) {
  float total = 0;
#pragma omp parallel for simd reduction(+ : total)
  for (int64_t i = 0; i < count; ++i) total += a[i];
  return total;
}

void sum_axis(float* out, const float* a, int64_t rows, int64_t columns, int axis) {
  if (axis == 0) {
    sum_columns(out, a, rows, columns,
                [=](float* totals, const float* first, int64_t runs, int64_t n) {
                  for (int64_t r = 0; r < runs; ++r) {
#pragma omp simd
                    for (int64_t i = 0; i < n; ++i) totals[i] += first[(r * columns) + i];
                  }
                });
    return;
  }
#pragma omp parallel for
  for (int64_t row = 0; row < rows; ++row) {
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (int64_t i = 0; i < columns; ++i) total += a[(row * columns) + i];
    out[row] = total;
  }
}

void transpose(float* out, const float* a, int64_t side) {
#pragma omp parallel for collapse(2)
  for (int64_t top = 0; top < side; top += block) {
    for (int64_t left = 0; left < side; left += block) {
      for (int64_t i = top; i < top + block; ++i) {
        for (int64_t j = left; j < left + block; ++j) out[(i * side) + j] = a[(j * side) + i];
      }
    }
  }
}

}  // namespace openmp
