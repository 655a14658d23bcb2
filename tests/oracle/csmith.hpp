#pragma once

// What a Csmith program needs once write-csmith has made it a struct.

#include <cfloat>
#include <climits>
#include <cstdint>
#include <cstring>

#include "oracle/source.hpp"

namespace oracle {

// Csmith's arithmetic without undefined behaviour.
#define STATIC inline
#define FUNC_NAME(name) safe_##name
#define UNDEFINED(value) (value)
#define LOG_INDEX
#define LOG_EXEC
#include <safe_math.h>

/// One thread's run of a program. Csmith's analysis holds whatever values its integers start with.
struct Thread {
  u64 number;
  u32 checksum = 0;

  /// Some globals start alike in all threads, some take two values, and some many.
  [[nodiscard]] u64 vary(u64 value, int which) const {
    if (which % 4 == 0) return value;
    if (which % 4 == 1) return (number + which) % 3 == 0 ? 0 : value;
    return value ^ (which % 4 == 2 ? number % 4 : number * 0x9E3779B97F4A7C15U);
  }

  void transparent_crc(u64 value, const char* /*name*/, int /*prints*/) {
    checksum = (checksum * 33) + digest(value);
  }
};

template <class Program>
void run_csmith() {
  constexpr Index threads = 21;
  const auto out = view(array<u32>(threads, Fill::noise), threads, 1);
  in_range({}, threads, [=](Index i) {
    Program program{{static_cast<u64>(i)}};
    program.run();
    out[i] = program.checksum;
  });
}

}  // namespace oracle
