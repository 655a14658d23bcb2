#pragma once

// Where in an object a pointer may point.

#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/Operator.h>

#include <cstdint>

namespace ingot::compiler {

inline constexpr std::int64_t word_bytes = sizeof(void*);

/// `first + n * step`, for every whole n. A step of 0 leaves one offset.
struct Offsets {
  std::int64_t first = 0;
  std::int64_t step = 0;

  static constexpr Offsets any() { return {0, 1}; }

  [[nodiscard]] bool exact() const { return step == 0; }
  /// Whether they lie too close together to be those of an array of pointers.
  [[nodiscard]] bool blurred() const { return step % word_bytes != 0; }
  [[nodiscard]] Offsets plus(const Offsets& other) const;
  [[nodiscard]] Offsets times(std::int64_t factor) const;
  [[nodiscard]] bool includes(const Offsets& other) const;
  /// The fewest offsets that include both.
  [[nodiscard]] Offsets merged(const Offsets& other) const;
  friend bool operator==(const Offsets&, const Offsets&) = default;
};

/// Some bytes of an object.
struct Bytes {
  Offsets at;
  std::int64_t size = 0;

  /// More than any object has.
  static constexpr std::int64_t any_size = std::int64_t{1} << 40U;

  [[nodiscard]] bool may_overlap(const Bytes& other) const;
  /// Where these bytes start, counted from the start of `other`, if they overlap it.
  [[nodiscard]] Offsets within(const Bytes& other) const;
  friend bool operator==(const Bytes&, const Bytes&) = default;
};

/// What `address` may add to its pointer.
llvm::SmallVector<Offsets, 2> offsets_of(const llvm::GEPOperator& address,
                                         const llvm::DataLayout& layout);

}  // namespace ingot::compiler
