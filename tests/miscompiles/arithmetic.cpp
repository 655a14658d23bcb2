// Expressions and loops of the shapes that LLVM 22.1 is reported to get wrong.

#include <cstdint>
#include <limits>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

using std::int16_t, std::int64_t, std::uint32_t, std::uint64_t, std::uint8_t;

/// Compares `f(a, b)` in a kernel and on the host, for every pair of `values`.
template <class T, class F>
void check_pairs(const std::vector<T>& values, F f) {
  const auto count = std::ssize(values);
  const auto left = tabulate(count * count, [&](Index i) { return values[i / count]; });
  const auto right = tabulate(count * count, [&](Index i) { return values[i % count]; });
  const auto expected = tabulate(count * count, [&](Index i) { return f(left[i], right[i]); });
  const auto out = zeros<std::invoke_result_t<F, T, T>>(count * count);
  parallel_for(out.size(),
               [=, a = to_device(left), b = to_device(right)](Index i) { out[i] = f(a[i], b[i]); });
  EXPECT_EQ(out.to_vector(), expected);
}

template <class Wide, int shift, class Narrow = int16_t>
Narrow shifted_product(int16_t a, int16_t b) {
  return static_cast<Narrow>(static_cast<Wide>(int64_t{a} * b) >> shift);
}

// llvm-project#218844
TEST(Arithmetic, TheHighPartOfAWideProductKeepsItsSign) {
  const std::vector<int16_t> values{-32768, -12345, -102, -1, 0, 20, 4097, 32767};
  check_pairs(values, shifted_product<int64_t, 29>);
  check_pairs(values, shifted_product<int64_t, 40>);
  check_pairs(values, shifted_product<uint64_t, 55>);
  check_pairs(values, shifted_product<int64_t, 35, std::int8_t>);
  check_pairs(values, [](int16_t a, int16_t) { return shifted_product<int64_t, 33>(a, 1000); });
  check_pairs(values, [](int16_t a, int16_t b) {
    return static_cast<int16_t>((int64_t{a} * b >> 36) + b);
  });
}

// llvm-project#200924
TEST(Arithmetic, AShiftIntoTheSignBitWidensToANegativeNumber) {
  check_pairs(std::vector{-2, -1, 0, 1}, [](int a, int b) {
    if (a < -1 || a > 0) return int64_t{b} * b / (a | 1);
    return int64_t{a << 31};
  });
}

// llvm-project#198197, with AVX-512
TEST(Arithmetic, AMaskOfSignsOutlastsItsFirstUse) {
  check_pairs(std::vector<std::int8_t>{-128, -9, -1, 0, 1, 5, 127},
              [](std::int8_t a, std::int8_t b) {
                if (a >= 0) return 1;
                return b > 3 ? 1000 / a : a * b;
              });
}

// llvm-project#218569
TEST(Arithmetic, AnOffsetOfTheLeastIntegerImpliesNothingFalse) {
  constexpr int64_t least = std::numeric_limits<int64_t>::min();
  check_pairs(std::vector<int64_t>{least, least + 9, -5, 0, 3, 7},
              [](int64_t a, int64_t b) -> int64_t {
                if (a < 0) return 1;
                if (a + least > b) return 2;
                return a < b ? a / (b | 1) : b % (a + 1);
              });
  check_pairs(std::vector<int64_t>{0, 3, 7, 100}, [](int64_t a, int64_t b) -> int64_t {
    if (a + least <= b + least + 4) return a > b ? a / (b + 1) : 5;
    return a > 50 ? 77 / a : 9;
  });
}

// llvm-project#200344
TEST(Loops, AnOffsetThatLeavesAComparisonChangesNoSign) {
  check_pairs(std::vector<uint32_t>{0, 5, 200, 255}, [](uint32_t a, uint32_t b) {
    const uint32_t offset = 0x7FFFFF00U + (a & 0xFFU);
    uint32_t steps = 0;
    for (uint32_t k = 0x80000000U; k < 0x80000200U; k += (steps & 1U) + 1) {
      if (k - offset < (b & 0x1FFU)) steps += 3;
    }
    return steps;
  });
}

// llvm-project#199274
TEST(Arithmetic, TwoScalingsDoNotWrapRound) {
  const Array<float> x = to_device({1.0F});
  launch({}, [=] {
    x[0] = __builtin_elementwise_ldexp(__builtin_elementwise_ldexp(x[0], 2'000'000'000),
                                       2'000'000'000);
  });
  EXPECT_EQ(x.to_vector()[0], std::numeric_limits<float>::infinity());
}

TEST(Arithmetic, AVectorIsReducedInEachThread) {
  using Four [[clang::ext_vector_type(4)]] = int;
  const Array<int> x = to_device(tabulate(64, [](int i) { return i - 20; }));
  parallel_for(64, [=](Index i) { x[i] = __builtin_reduce_max(Four{x[i], 1, 2, 3 * x[i]}); });
  EXPECT_EQ(x.to_vector(), tabulate(64, [](int i) { return std::max(2, 3 * (i - 20)); }));
}

// LLVM's own vectoriser takes the loops of a group that has one thread.

// llvm-project#191382 and #215690
TEST(Loops, AnIndexThatWrapsRoundIsNotTakenToRise) {
  const auto bytes = tabulate(300, [](Index i) { return static_cast<uint8_t>(i * 7); });
  const Array<uint8_t> text = to_device(bytes);
  const Array<uint8_t> key = to_device<uint8_t>({3, 40, 77, 201});
  launch({}, [=, size = bytes.size()] {
    for (uint32_t k = 0; k < size; ++k) text.data()[k] += key.data()[k % 4];
  });
  const auto added = key.to_vector();
  EXPECT_EQ(text.to_vector(),
            tabulate(300, [&](Index i) { return static_cast<uint8_t>(bytes[i] + added[i % 4]); }));
}

// llvm-project#213979
TEST(Loops, ASwitchSeesOnlyTheLowHalfOfANarrowedValue) {
  const auto interpret = [](const uint64_t* code, uint64_t* totals) {
    for (uint32_t bias = 1;;) {
      const uint64_t word = *code++;
      switch ((static_cast<uint32_t>(word) + bias) % 5) {
        case 0:
          totals[0] += word;
          bias = 0;
          break;
        case 1:
          bias = totals[1] ^= word;
          break;
        case 2:
          bias = totals[2] *= word;
          break;
        case 3:
          bias = totals[3] -= word;
          break;
        case 4:
          if (++totals[4] == 9) return;
          break;
        default:
          break;
      }
    }
  };
  const auto code = tabulate(200, [](Index i) { return (i + 1) * uint64_t{0x9E3779B97F4A7C15}; });
  std::vector<uint64_t> expected(5, 1);
  const Array<uint64_t> totals = to_device(expected);
  const Array<uint64_t> device_code = to_device(code);
  launch({}, interpret, device_code.data(), totals.data());
  interpret(code.data(), expected.data());
  EXPECT_EQ(totals.to_vector(), expected);
}

// llvm-project#219211
TEST(Loops, TheLastMatchIsScaledOnce) {
  const Array<int> marks = to_device(tabulate(200, [](Index i) { return i == 9 ? 1 : 0; }));
  launch({}, [=] {
    int last = -1;
    for (int k = 0; k < marks.size(); ++k) last = marks.data()[k] == 1 ? k * 4 : last;
    marks[0] = last;
  });
  EXPECT_EQ(marks.to_vector()[0], 36);
}

}  // namespace
}  // namespace ingot::test
