#pragma once

// The memory that generated kernels and the model both work on.

#include <cstdint>

namespace fuzz {

using i8 = std::int8_t;
using u8 = std::uint8_t;
using i16 = std::int16_t;
using u16 = std::uint16_t;
using i32 = std::int32_t;
using u32 = std::uint32_t;
using i64 = std::int64_t;
using u64 = std::uint64_t;

inline constexpr u32 input_size = 1U << 16U;
inline constexpr u32 private_size = 8;
inline constexpr u32 tally_size = 4;

/// The output starts with counters that all threads update. Then come regions, each with one
/// element for every thread of the grid; the last holds a digest of each thread's variables.
inline constexpr u32 counter_count = 32;
inline constexpr u32 region_count = 7;
inline constexpr u32 initial_output = 0x5eed'1235U;

constexpr u32 mix(u64 x) {
  x = (x + 0x9e37'79b9'7f4a'7c15U) * 0xbf58'476d'1ce4'e5b9U;
  return static_cast<u32>(((x ^ (x >> 31U)) * 0x94d0'49bb'1331'11ebU) >> 32U);
}

constexpr u32 input_word(u64 index) { return mix(index); }
constexpr u8 input_byte(u64 index) { return static_cast<u8>(mix(index + input_size)); }

}  // namespace fuzz
