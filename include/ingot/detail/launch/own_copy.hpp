#pragma once

// What a kernel may change, it gets a copy of in each thread. Nothing comes back from that copy, so
// a thread that leaves it changed fails, if the caller may look for the change in the original.
// Where nothing writes it, the test compiles to nothing.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

namespace ingot::detail {

/// A generator or a distribution. Drawing changes it, but its results are the numbers.
template <class T>
concept RandomSource = requires(T& source) {
  typename T::result_type;
  source.min();
  source.max();
};

/// Which of a launch's callable, at position 0, and arguments are variables of the caller's. It is
/// a value in the block, so that one compiled kernel serves every caller.
struct Variables {
  std::uint64_t bits = 0;

  static constexpr std::uint64_t bit(std::size_t position) {
    return std::uint64_t{1} << (position < 63 ? position : 63);
  }
  [[nodiscard]] constexpr bool has(std::size_t position) const {
    return (bits & bit(position)) != 0;
  }
};

/// In place of `Variables`, for a kernel that can change no copy.
struct NoVariables {
  constexpr NoVariables(Variables /*variables*/ = {}) {}
  static constexpr bool has(std::size_t /*position*/) { return false; }
};

template <class T>
inline constexpr bool is_variable = false;
template <class T>
inline constexpr bool is_variable<T&> = !std::is_const_v<T>;

/// `Ts` are as forwarding references deduce them.
template <class... Ts>
inline constexpr Variables variables_among = [] {
  Variables variables;
  std::size_t position = 0;
  for (const bool is : {is_variable<Ts>...})
    variables.bits |= Variables::bit(position++) * (is ? 1 : 0);
  return variables;
}();

template <class T>
class OwnCopy {
 public:
  /// As bytes, which is how it reached the device, so that its padding is the original's too.
  explicit OwnCopy(const T& original) : original_(__builtin_addressof(original)) {
    __builtin_memcpy(bytes_, original_, sizeof(T));
  }

  T& get() { return *reinterpret_cast<T*>(bytes_); }

  [[nodiscard]] bool holds_a_result() const {
    if constexpr (RandomSource<T>) {
      return false;
    } else {
      bool changed = false;
      for (std::size_t at = 0; at < sizeof(T); at += sizeof(Word)) {
        changed |= word_at(bytes_, at) != word_at(original_, at);
      }
      return changed;
    }
  }

 private:
  // What may be a pointer is read as one, or the compiler would lose track of where it points.
  using Wide = std::conditional_t<std::is_arithmetic_v<T>, std::uint64_t, const void*>;
  using Narrow = std::conditional_t<alignof(T) == 2, std::uint16_t, std::uint8_t>;
  using Word = std::conditional_t<alignof(T) >= 8, Wide,
                                  std::conditional_t<alignof(T) == 4, std::uint32_t, Narrow>>;

  static Word word_at(const void* start, std::size_t at) {
    Word word;
    __builtin_memcpy(static_cast<void*>(&word), static_cast<const std::byte*>(start) + at,
                     sizeof(Word));
    return word;
  }

  const void* original_;
  alignas(T) std::byte bytes_[sizeof(T)];
};

/// Its size is not known, so threads share the original.
template <class T>
  requires std::is_polymorphic_v<T>
class OwnCopy<T> {
 public:
  explicit OwnCopy(const T& original) : original_(const_cast<T&>(original)) {}

  T& get() { return original_; }
  [[nodiscard]] static bool holds_a_result() { return false; }

 private:
  T& original_;
};

}  // namespace ingot::detail
