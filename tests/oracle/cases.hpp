#pragma once

// What the host's program and Ingot's have in common: the list of cases, and their arrays.

#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace oracle {

using i8 = std::int8_t;
using u8 = std::uint8_t;
using i16 = std::int16_t;
using u16 = std::uint16_t;
using i32 = std::int32_t;
using u32 = std::uint32_t;
using i64 = std::int64_t;
using u64 = std::uint64_t;
using f32 = float;
using f64 = double;
using Index = std::int64_t;

/// A case makes its arrays and launches one kernel.
bool add_cases(const char* family, u64 first_seed, std::initializer_list<void (*)()> list);

enum class Fill { small, edges, noise };

struct Contents {
  Index count;
  std::size_t element_bytes;
  bool is_real;
  Fill fill;
};

/// Memory on the side that is running, which lasts as long as the case.
void* allocate(const Contents& contents);

struct Options {
  int opt_level = 2;
  bool bounds_checks = true;
};

}  // namespace oracle
