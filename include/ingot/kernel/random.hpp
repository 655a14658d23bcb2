#pragma once

// Random numbers inside kernels. Each thread has a stream of its own, chosen by the seed and the
// thread's rank in the launch, so the numbers depend neither on the device nor on timing.

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <ingot/detail/kernel/box_muller.hpp>
#include <ingot/detail/kernel/combine.hpp>
#include <ingot/detail/kernel/primitives.hpp>
#include <ingot/kernel/half.hpp>

namespace ingot {
namespace detail {

inline constexpr std::uint32_t golden_ratio = 0x9e37'79b9U;

constexpr std::uint32_t low_word(std::uint64_t x) { return static_cast<std::uint32_t>(x); }
constexpr std::uint32_t high_word(std::uint64_t x) { return low_word(x >> 32U); }

/// Philox2x32 (Salmon, Moraes, Dror and Shaw, 2011). The block's first word is the low one.
template <int rounds = 10>
constexpr std::uint64_t philox_block(std::uint32_t first, std::uint32_t second, std::uint32_t key) {
  if constexpr (rounds == 0) {
    return (std::uint64_t{second} << 32U) | first;
  } else {
    const std::uint64_t product = std::uint64_t{0xd256'd193U} * first;
    return philox_block<rounds - 1>(high_word(product) ^ key ^ second, low_word(product),
                                    key + golden_ratio);
  }
}

/// A thread's stream. Words and normal deviates come in pairs, and the second is kept for later.
class ThreadRandom {
 public:
  static ThreadRandom& unseeded() { return *static_cast<ThreadRandom*>(ingot_thread_state()); }

  static ThreadRandom& seeded() {
    ThreadRandom& stream = unseeded();
    if (!stream.seeded_) stream.seed(ingot_launch_seed());
    return stream;
  }

  void seed(std::uint64_t seed) {
    // The key has only 32 bits, so the rest of the seed chooses where the counter starts.
    key_ = low_word(seed) ^ (high_word(ingot_thread_rank()) * golden_ratio);
    counter_ = high_word(seed) * golden_ratio;
    seeded_ = true;
    has_word_ = has_float_ = has_double_ = false;
  }

  std::uint64_t block() { return philox_block(counter_++, low_word(ingot_thread_rank()), key_); }

  std::uint32_t word() {
    has_word_ = !has_word_;
    if (!has_word_) return word_;
    const std::uint64_t both = block();
    word_ = high_word(both);
    return low_word(both);
  }

  /// Of a `float` or a `double`.
  template <class T>
  T normal() {
    bool& has_spare = sizeof(T) == 8 ? has_double_ : has_float_;
    has_spare = !has_spare;
    if constexpr (sizeof(T) == 8) {
      if (!has_spare) return double_;
      const std::uint64_t radius_bits = block();
      const NormalPair<T> pair = box_muller<T>(radius_bits, block());
      double_ = pair.second;
      return pair.first;
    } else {
      if (!has_spare) return float_;
      const std::uint64_t both = block();
      const NormalPair<T> pair = box_muller<T>(low_word(both), high_word(both));
      float_ = pair.second;
      return pair.first;
    }
  }

 private:
  // A thread starts with all of these zero.
  std::uint32_t key_;
  std::uint32_t counter_;
  std::uint32_t word_;
  float float_;
  double double_;
  bool seeded_;
  bool has_word_;
  bool has_float_;
  bool has_double_;
};
static_assert(sizeof(ThreadRandom) <= thread_state_bytes);

}  // namespace detail

/// Restarts this thread's stream from `seed`. Threads that use one seed still get different
/// numbers.
template <std::integral I>
void thread_seed(I seed) {
  detail::ThreadRandom::unseeded().seed(static_cast<std::uint64_t>(seed));
}

/// A uniform number: in [0, 1) for a floating-point type, and any value for an integer or `bool`.
template <class T = float>
  requires((std::integral<T> || detail::Real<T>) && sizeof(T) <= 8)
T thread_rand() {
  detail::ThreadRandom& stream = detail::ThreadRandom::seeded();
  constexpr unsigned width = sizeof(T) == 8 ? 64 : 32;
  const std::uint64_t bits = width == 64 ? stream.block() : stream.word();
  if constexpr (detail::Real<T>) {
    using Wide = std::conditional_t<width == 64, double, float>;
    constexpr int digits = std::numeric_limits<T>::digits;
    constexpr Wide step = detail::inverse_power_of_two<Wide>(digits);
    return static_cast<Wide>(bits >> (width - digits)) * step;
  } else if constexpr (std::same_as<T, bool>) {
    return (bits & 1U) != 0;
  } else {
    return static_cast<T>(bits);
  }
}

/// A normal deviate with mean 0 and variance 1.
template <detail::Real T = float>
  requires(sizeof(T) <= 8)
T thread_randn() {
  using Wide = std::conditional_t<sizeof(T) == 8, double, float>;
  return detail::ThreadRandom::seeded().normal<Wide>();
}

}  // namespace ingot
