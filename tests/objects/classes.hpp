#pragma once

// Classes with every kind of base, and a way to hand a kernel objects that the host has made.

#include <array>
#include <tuple>
#include <utility>

#include "support/expect.hpp"

namespace ingot::test {

// NOLINTBEGIN(cppcoreguidelines-virtual-class-destructor, misc-multiple-inheritance)
struct Root {
  [[nodiscard]] virtual int first() const { return root; }
  [[nodiscard]] virtual int second() const { return -root; }
  [[nodiscard]] int plain() const { return 2 * root; }
  int root = 10;
};
struct Left : virtual Root {
  [[nodiscard]] int first() const override { return root + left; }
  int left = 3;
};
struct Right : virtual Root {
  [[nodiscard]] int second() const override { return right; }
  int right = 4;
};
struct Side {
  [[nodiscard]] virtual int aside() const { return side; }
  int side = 5;
};
struct Diamond final : Side, Left, Right {
  [[nodiscard]] int first() const override { return Left::first() + second() + side; }
  [[nodiscard]] int aside() const override { return root * left; }
};
// NOLINTEND(cppcoreguidelines-virtual-class-destructor, misc-multiple-inheritance)

/// The one of `objects` at `index`, as a `Base`.
template <class Base, class... Objects>
const Base& pick(const std::tuple<Objects...>& objects, Index index) {
  return std::apply(
      [&](const auto&... each) -> const Base& {
        const std::array<const Base*, sizeof...(Objects)> all{&each...};
        return *all[index % sizeof...(Objects)];
      },
      objects);
}

void expect_as_on_the_host(auto f, const Launch& config = {}) {
  constexpr Index count = 40;
  const auto out = zeros<int>(count);
  parallel_for(config, count, [=](Index i) { out[i] = f(i); });
  EXPECT_EQ(out.to_vector(), tabulate(count, f));
}

/// Applies `f` to each of the objects as a `Base`, once made by the host and once by the kernel.
template <class Base, class... Objects>
void expect_whoever_makes(auto f) {
  expect_as_on_the_host(
      [=, objects = std::tuple<Objects...>()](Index i) { return f(pick<Base>(objects, i)); });
  expect_as_on_the_host([=](Index i) { return f(pick<Base>(std::tuple<Objects...>(), i)); });
}

}  // namespace ingot::test
