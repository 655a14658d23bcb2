#pragma once

// libingot is built for any x86-64, yet the maps want wide vectors and a hardware `fma`.

#include <cstdint>

namespace ingot::detail::tandem {

enum class Isa : std::uint8_t { baseline, avx2, avx512 };

inline Isa best_isa() {
  static const Isa best = [] {
    __builtin_cpu_init();
    if (__builtin_cpu_supports("x86-64-v4")) return Isa::avx512;
    return __builtin_cpu_supports("x86-64-v3") ? Isa::avx2 : Isa::baseline;
  }();
  return best;
}

template <class Work>
[[gnu::target("arch=x86-64-v3")]] auto with_avx2(const Work& work) {
  return work();
}

template <class Work>
[[gnu::target("arch=x86-64-v4")]] auto with_avx512(const Work& work) {
  return work();
}

/// Runs `work` as compiled for `isa`. That reaches only what is inlined into it, which is why this
/// folder says `always_inline` so often.
template <class Work>
auto run_with(Isa isa, const Work& work) {
  if (isa == Isa::avx512) return with_avx512(work);
  return isa == Isa::avx2 ? with_avx2(work) : work();
}

}  // namespace ingot::detail::tandem
