#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define HEAP_SHARED __host__ __device__
#else
#define HEAP_SHARED
#endif

/// Makes a vector of 1 to 16 elements, and sums them in another order.
template <class Vector>
HEAP_SHARED int use_vector(std::int64_t i, bool reserves) {
  const auto count = static_cast<int>(1 + (static_cast<std::uint32_t>(i) * 0x9e3779b9U >> 28U));
  Vector values;
  if (reserves) values.reserve(count);
  for (int k = 0; k < count; ++k) values.push_back(static_cast<int>(i % 1000) + k);
  int sum = 0;
  for (int k = 0; k < count; ++k) sum += values[count - 1 - k] * k;
  return sum;
}

namespace nvcc {

/// `use_vector` for each index, over CUDA's device `malloc`. It does not wait.
void use_vectors(int* out, std::int64_t count, bool reserves);

}  // namespace nvcc
