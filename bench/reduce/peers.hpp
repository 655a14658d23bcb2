#pragma once

#include <cstdint>

/// The least element, and where it first occurs.
struct Least {
  float value;
  std::int64_t index;
};

/// CUB, on device pointers. Each waits. Scratch memory is allocated once, and the result goes
/// straight to pinned memory.
namespace nvcc {

float sum(const float* a, int count);
float dot(const float* a, const float* b, int count);
Least least(const float* a, int count);

}  // namespace nvcc
