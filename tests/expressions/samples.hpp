#pragma once

// Random arrays in random layouts, and the host's copy of each.

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "support/expect.hpp"

namespace ingot::test {

inline constexpr float nan = std::numeric_limits<float>::quiet_NaN();
inline constexpr float infinity = std::numeric_limits<float>::infinity();

/// A seeded source of choices.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  Index below(Index limit) {
    state_ = (state_ * 6364136223846793005U) + 1442695040888963407U;
    return static_cast<Index>(state_ >> 33U) % limit;
  }
  Index among(std::initializer_list<Index> choices) {
    return choices.begin()[below(static_cast<Index>(choices.size()))];
  }

  /// Short and long axes in any order, of a size that a host loop gets through quickly.
  Shape<3> shape() {
    Shape<3> extents{among({1, 2, 3, 5}), among({1, 4, 17, 72}), among({1, 8, 33, 64, 300})};
    std::rotate(extents.begin(), extents.begin() + below(3), extents.end());
    return extents;
  }

 private:
  std::uint64_t state_;
};

/// Small whole numbers, so that sums are exact in any order and ties are common.
template <class T>
struct Sample {
  Array<T, 3> array;
  std::vector<T> host;
  Shape<3> extents;

  /// Dense, or else permuted, and perhaps offset, stepped or reversed.
  Sample(Dice& dice, const Shape<3>& shape) : extents(shape) {
    const bool dense = dice.below(3) == 0;
    const Index turn = dense ? 0 : dice.below(3);
    const Index dim = dice.below(3);
    const Index step = dense ? 1 : dice.among({1, 1, 2, -1});
    const Index margin = dense ? 0 : dice.below(2);
    Shape<3> room = shape;
    room[dim] = (shape[dim] * abs(step)) + margin;
    array = Array<T, 3>(room[turn], room[(turn + 1) % 3], room[(turn + 2) % 3])
                .permute((3 - turn) % 3, (4 - turn) % 3, (5 - turn) % 3)
                .slice(dim, margin, room[dim], abs(step));
    if (step < 0) array = array.flip(dim);
    host = tabulate(array.size(), [&](Index) { return static_cast<T>(dice.below(19) - 9); });
    copy(host, array);
  }

  /// Broadcasts.
  [[nodiscard]] T at(const Shape<3>& index) const {
    Index flat = 0;
    for (int d = 0; d < 3; ++d) flat = (flat * extents[d]) + (index[d] % extents[d]);
    return host[flat];
  }
};

inline Shape<3> unravel(Index flat, const Shape<3>& extents) {
  return {flat / extents[2] / extents[1], flat / extents[2] % extents[1], flat % extents[2]};
}

/// Composing these is associative, and does not commute.
struct Affine {
  std::uint32_t scale;
  std::uint32_t shift;

  explicit Affine(int seed)
      : scale((2U * static_cast<std::uint32_t>(seed)) + 1), shift((scale * scale) + 7) {}
  friend bool operator==(const Affine&, const Affine&) = default;
};

inline Affine compose(Affine first, Affine second) {
  first.scale *= second.scale;
  first.shift = (first.shift * second.scale) + second.shift;
  return first;
}

template <class T>
std::string printed(const T& value) {
  return (testing::Message() << value).GetString();
}

}  // namespace ingot::test
