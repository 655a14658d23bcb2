// Bytes and bits that are no part of a specialised value make no new variant, and the rest do.

#include <cstring>
#include <optional>
#include <variant>

#include <gmock/gmock.h>

#include "support/expect.hpp"

namespace {

using namespace ingot;

struct Empty {};
struct Tail {
  int count = 0;
  char last = 0;
};
struct Nested : Empty, Tail {
  char first = 0;
  Empty nothing;
  alignas(16) short aligned = 0;
  Tail pair[2];
  long double wide[2];
};
struct Bits {
  unsigned low : 3;
  int : 6;
  int high : 13;
  char between;
  bool flag : 1;
};
struct Tagged {
  bool is_small : 1;
  union {
    char small;
    int large;
  };
};

/// Launches `read` on values that `set` makes of a number, in memory with differing bytes.
template <class T, class Set, class Read>
void expect_one_variant_for_each_value(Set set, Read read) {
  const auto out = zeros<int>(1);
  const auto kernel = [=](View<int> result, const T& value) { result[0] = 7001 * read(value); };
  const auto variants = [] { return cache_counts().compiled + cache_counts().from_disk; };
  for (const int number : {0, 1, 2}) {
    for (const int noise : {0, 0x5a, 0xff}) {
      Specialized<T> held{};
      std::memset(static_cast<void*>(&held), noise, sizeof(held));
      set(held.value, number);
      const int expected = 7001 * read(held.value);
      const std::size_t before = variants();
      const auto work = [&] { launch({}, kernel, out, held); };
      EXPECT_THAT(capture_code(work).back().code(Stage::optimized),
                  testing::HasSubstr("store i32 " + std::to_string(expected)));
      EXPECT_EQ(out.to_vector()[0], expected);
      EXPECT_EQ(variants() - before, noise == 0 ? 1 : 0) << number << " among " << noise;
    }
  }
}

TEST(Padding, OfBasesEmptyMembersArraysAndLongDoubles) {
  expect_one_variant_for_each_value<Nested>(
      [](Nested& x, int number) {
        x.count = x.aligned = 1;
        x.last = x.first = 2;
        for (Tail& one : x.pair) {
          one.count = number;
          one.last = static_cast<char>(number);
        }
        for (volatile long double& wide : x.wide) wide = 3;
      },
      [](const Nested& x) { return x.count + x.last + x.first + x.aligned + x.pair[1].last; });
}

TEST(Padding, BesideBitFields) {
  expect_one_variant_for_each_value<Bits>(
      [](Bits& x, int number) {
        x.low = 5;
        x.high = -number;
        x.between = 9;
        x.flag = true;
      },
      [](const Bits& x) { return x.low + x.high + x.between + (x.flag ? 1 : 0); });
}

TEST(Padding, InAUnion) {
  expect_one_variant_for_each_value<Tagged>(
      [](Tagged& x, int number) {
        x.is_small = number > 0;
        if (x.is_small) {
          x.small = static_cast<char>(number);
        } else {
          x.large = 300;
        }
      },
      [](const Tagged& x) { return x.is_small ? x.small : x.large; });
}

TEST(Padding, InAnOptionalAndAVariant) {
  using Optional = std::optional<Tail>;
  expect_one_variant_for_each_value<Optional>(
      [](Optional& x, int number) {
        new (&x) Optional;
        if (number > 0) x.emplace().count = number;
      },
      [](const Optional& x) { return x ? x->count + x->last : 9; });
  using Variant = std::variant<char, double>;
  expect_one_variant_for_each_value<Variant>(
      [](Variant& x, int number) {
        number > 0 ? new (&x) Variant(static_cast<char>(number)) : new (&x) Variant(5.0);
      },
      [](const Variant& x) { return std::visit([](auto y) { return static_cast<int>(y); }, x); });
}

}  // namespace
