// Kernels that are long enough for the CPU to share the code of their accesses and checks.

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "support/expect.hpp"

using namespace ingot;

using test::tabulate;

namespace {

constexpr Index threads = 77;

/// Written out, with no loop.
template <int count, class Step>
void repeat(Step step) {
  [&]<int... k>(std::integer_sequence<int, k...>) {
    [[maybe_unused]] const int steps[] = {(step(k), 0)...};
  }(std::make_integer_sequence<int, count>());
}

template <class T>
std::vector<T> scrambled(Index count, unsigned below) {
  return tabulate(count, [=](Index i) {
    return static_cast<T>((static_cast<unsigned>(i) * 2654435761U >> 7U) % below);
  });
}

/// Neighbouring, strided, indirect and narrow accesses, some of them in a branch.
template <int steps>
void mix(Index i, const auto& words, const auto& bytes, auto& out) {
  unsigned total = 0;
  repeat<steps>([&](int k) {
    total = (total * 3) + words[i + k] + bytes[(i * (k % 11)) + k] + words[total % 512];
    if (total % 3 == 0) out[(k * threads) + i] = total;
  });
}

template <int steps>
void expect_mix_agrees() {
  const auto words = scrambled<unsigned>(512, 1000);
  const auto bytes = scrambled<std::uint8_t>(1024, 256);
  std::vector<unsigned> expected(steps * threads);
  for (Index i = 0; i < threads; ++i) mix<steps>(i, words, bytes, expected);
  const auto out = zeros<unsigned>(steps * threads);
  parallel_for(threads, [=, words = to_device(words), bytes = to_device(bytes)](Index i) {
    mix<steps>(i, words, bytes, out);
  });
  EXPECT_EQ(out.to_vector(), expected);
}

TEST(LongKernels, AgreeWithTheHostWhenRarePathsAreShared) { expect_mix_agrees<10>(); }

TEST(LongKernels, AgreeWithTheHostWhenAllAccessesAreShared) { expect_mix_agrees<80>(); }

TEST(LongKernels, AFailureEndsOnlyItsThreadAndIsReported) {
  constexpr int steps = 40;
  constexpr Index culprit = 21;
  constexpr int last_step = 29;
  auto places = scrambled<int>(steps * threads, 100);
  places[(last_step * threads) + culprit] = 123;
  const auto table = to_device(tabulate(100, [](Index i) { return static_cast<int>(i) + 1; }));
  const auto out = zeros<int>(steps * threads);
  try {
    parallel_for(
        {.options = {.debug_level = 2}}, threads, [=, places = to_device(places)](Index i) {
          repeat<steps>([&](int k) { out[(k * threads) + i] = table[places[(k * threads) + i]]; });
        });
    synchronize();
    ADD_FAILURE() << "nothing was thrown";
  } catch (const KernelException& error) {
    EXPECT_EQ(error.index(), 123);
    EXPECT_EQ(error.extent(), 100);
    EXPECT_EQ(error.thread(), (std::array<Index, 3>{culprit, 0, 0}));
  }
  EXPECT_EQ(out.to_vector(), tabulate(steps * threads, [&](Index at) {
              return at % threads == culprit && at / threads >= last_step ? 0 : places[at] + 1;
            }));
}

TEST(LongKernels, ALoopWithHundredsOfChecksMakesItsTripsUntilOneFails) {
  constexpr int steps = 610;
  const auto words = scrambled<unsigned>((steps * 2) + threads + 1, 1000);
  const auto walk = [](Index i, int stride, int trips, const auto& in, auto& totals) {
    unsigned total = 0;
    for (int trip = 0; trip < trips; ++trip) {
      repeat<steps>([&](int k) { total = (total * 3) + in[i + trip + (stride * k)]; });
      totals[i] = total;
    }
  };
  std::vector<unsigned> expected(threads);
  for (Index i = 0; i < threads; ++i) walk(i, 2, i + 1 < threads ? 5 : 4, words, expected);
  const auto out = zeros<unsigned>(threads);
  try {
    parallel_for(threads, [=, in = to_device(words), stride = 2, trips = 5](Index i) {
      walk(i, stride, trips, in, out);
    });
    synchronize();
    ADD_FAILURE() << "nothing was thrown";
  } catch (const KernelException& error) {
    EXPECT_EQ(error.index(), std::ssize(words));
  }
  EXPECT_EQ(out.to_vector(), expected);
}

TEST(LongKernels, ShufflesFromAnyLaneAgreeWithTheHost) {
  constexpr int steps = 70;
  auto expected = scrambled<unsigned>(32, 1000);
  const auto values = to_device(expected);
  launch({.threads = 32}, [=] {
    const Index i = thread_position_in_grid().x;
    unsigned value = values[i];
    repeat<steps>([&](int k) { value += simd_shuffle(value, (value + k) % 32); });
    values[i] = value;
  });
  for (int k = 0; k < steps; ++k) {
    expected =
        tabulate(32, [&](Index i) { return expected[i] + expected[(expected[i] + k) % 32]; });
  }
  EXPECT_EQ(values.to_vector(), expected);
}

/// Long enough that the CPU keeps its outer loop, and so indexes the arrays at run time.
unsigned unrolled(unsigned seed, const auto& from_lane) {
  alignas(8) std::array<unsigned, 160> sums{};
#pragma unroll
  for (int row = 0; row < 100; ++row) {
#pragma unroll
    for (int k = 0; k < 32; ++k) sums[(row + k) % 160] += from_lane(k % 32) * (row + seed);
  }
  const auto copy = sums;
  sums[seed % 160] = 1;
  return copy[seed % 160] + sums[seed * 7 % 160];
}

TEST(LongKernels, AHugeNestOfUnrolledLoopsAgreesWithTheHost) {
  const auto out = zeros<unsigned>(32);
  launch({.threads = 32}, [=] {
    const auto i = static_cast<unsigned>(thread_position_in_grid().x);
    out[i] = unrolled(i, [&](int lane) { return simd_shuffle(i * i, lane); });
  });
  EXPECT_EQ(out.to_vector(), tabulate(32, [](Index i) {
              return unrolled(i, [](unsigned lane) { return lane * lane; });
            }));
}

template <class T, int count>
void expect_swap_agrees() {
  using Record = std::array<T, count>;
  const auto records = [](int seed) {
    return tabulate(threads, [=](Index i) {
      Record record{};
      for (int k = 0; k < count; ++k) record[k] = static_cast<T>((i * seed) + k);
      return record;
    });
  };
  auto left = records(3);
  auto right = records(7);
  const auto step = [](Index i, auto& a, auto& b) {
    if (i % 5 == 0) return;
    std::swap(a[i], b[i]);
    if (i % 5 == 1) a[i] = Record{};
  };
  const auto a = to_device(left);
  const auto b = to_device(right);
  parallel_for(threads, [=](Index i) { step(i, a, b); });
  for (Index i = 0; i < threads; ++i) step(i, left, right);
  EXPECT_EQ(a.to_vector(), left);
  EXPECT_EQ(b.to_vector(), right);
}

TEST(LongKernels, StructsOfManyFieldsAreCopiedWhole) {
  expect_swap_agrees<char, 63>();
  expect_swap_agrees<int, 9>();
}

}  // namespace
