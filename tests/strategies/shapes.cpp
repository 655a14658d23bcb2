// Each body runs as a kernel, and as a host loop whose subscripts throw where the kernel's fail.

#include <sys/mman.h>

#include <cmath>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <utility>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

using Ints = std::vector<int>;

struct Checked {
  Ints* values;
  int& operator[](Index i) const { return values->at(static_cast<std::size_t>(i)); }
};

Ints scattered(Index count, int limit) {
  return tabulate(count, [&](Index i) { return static_cast<int>(i * 7919 % 10007 % limit); });
}

/// `body(i, in, out)`. The threads that do not fail must do all their work, and the others all that
/// comes before their failure.
void check(Index threads, Ints in, Index outputs, auto body) {
  Ints wanted(static_cast<std::size_t>(outputs), -1);
  const Array<int> out = to_device(wanted);
  bool fails = false;
  for (Index i = 0; i < threads; ++i) {
    try {
      body(static_cast<int>(i), Checked{&in}, Checked{&wanted});
    } catch (const std::out_of_range&) {
      fails = true;
    }
  }
  const auto run = [&] {
    parallel_for(threads, [=, from = to_device(in)](int i) { body(i, from, out); });
  };
  EXPECT_EQ(static_cast<bool>(throws<KernelException>(run, {})), fails);
  EXPECT_EQ(out.to_vector(), wanted);
}

TEST(Shapes, RowsOfUnevenLength) {
  const auto body = [](int i, const auto& in, const auto& out) {
    int total = 0;
    for (int k = i; k < i + (in[i] % 9); ++k) total += in[in[k]];
    out[i] = total;
  };
  check(1000, scattered(1100, 1100), 1000, body);
  check(1000, scattered(1100, 1110), 1000, body);
}

TEST(Shapes, NeighboursWithTestsAtTheEdges) {
  const auto body = [](int i, const auto& in, const auto& out) {
    int least = in[i];
    if (i > 0) least = std::min(least, in[i - 1]);
    out[2 * i] = least;
    if (i < 989) least = std::min(least, in[i + 1]);
    out[(2 * i) + 1] = least;
  };
  check(990, scattered(990, 500), 1980, body);
  check(990, scattered(900, 500), 1701, body);
}

TEST(Shapes, LoopsThatEachThreadStartsAtItsOwnPlace) {
  const auto body = [](int i, const auto& in, const auto& out) {
    int carried = i;
    for (int k = i; k < i + 1000; k += 200) out[k] = carried += in[k];
    for (int k = i + 600; k >= i; k -= 200) out[k] -= out[k + 200];
  };
  check(200, scattered(1000, 50), 1000, body);
  check(200, scattered(777, 50), 1000, body);
}

TEST(Shapes, ATriangle) {
  const auto body = [](int i, const auto& in, const auto& out) {
    int best = 0;
    for (int j = 0; j < i; ++j) {
      if (in[j] == i) break;
      out[i] = best = (best * 3 % 1001) + in[j];
    }
  };
  check(333, scattered(333, 900), 333, body);
  check(333, scattered(301, 900), 333, body);
}

TEST(Shapes, FailuresWhileOtherLanesWaitElsewhere) {
  const auto body = [](int i, const auto& in, const auto& out) {
    out[3 * i] = i;
    int step = i;
    for (int round = 0; round < in[0] + 4; ++round) {
      if (in[i + round] % 3 == 0) {
        out[(3 * i) + 1] = step += in[in[i + round]];
      } else if (i + round < 150) {
        step -= in[i + (2 * round)];
        continue;
      }
      out[(3 * i) + 2] = step;
    }
  };
  check(300, scattered(400, 400), 900, body);
  check(300, scattered(400, 430), 900, body);
}

TEST(Shapes, PrivateArraysOutliveALostBet) {
  const auto body = [](int i, const auto& in, const auto& out) {
    int counts[40] = {};
    for (int k = 0; k < 30; ++k) ++counts[in[i + k] % 40];
    out[i] = 0;
    for (int k = 0; k < i % 37; ++k) out[i] += counts[k] * in[k + i];
  };
  check(200, scattered(240, 99), 200, body);
  check(200, scattered(215, 99), 200, body);
}

TEST(Shapes, RowsWhoseLengthIsAPowerOfTwo) {
  const auto body = [](int i, const auto& in, const auto& out) {
    for (int k = 0; k < 256; ++k) out[(i * 256) + k] = in[(i * 256) + k] - in[k];
  };
  check(300, scattered(Index{300} * 256, 99), Index{300} * 256, body);
  check(300, scattered((Index{290} * 256) + 77, 99), Index{300} * 256, body);
}

TEST(Shapes, InterleavedChannelsThatEndWithTheArray) {
  const auto body = [](int i, const auto& in, const auto& out) {
    out[i] = in[3 * i] + (2 * in[(3 * i) + 2]) + in[7 * (i / 3)] + in[(2 * i) + 1];
  };
  check(1024, scattered(3072, 99), 1024, body);
  check(1024, scattered(3001, 99), 1024, body);
}

TEST(Shapes, NeighboursThatAreChosenByPosition) {
  const auto body = [](int i, const auto& in, const auto& out) {
    int wrapped = i == 0 ? 499 : i - 1;
    int held = i + static_cast<int>(i < 499);
    const int either = in[0] == 0 ? i + 3 : i;
    out[i] = in[i < 203 ? i : 7] + in[i % 50 == 49 ? i - 49 : i + 1] + in[either];
    for (int layer = 0; layer < in[1] % 2 + 2; ++layer, wrapped += 500, held += 500)
      out[i] += in[wrapped] - (2 * in[held]);
  };
  check(500, scattered(1500, 99), 500, body);
  check(500, scattered(777, 99), 500, body);
}

TEST(Shapes, NeighboursInRingsOfAnyLength) {
  const auto body = [](Index i, const auto& in, const auto& out) {
    const Index length = in[0];
    const Index x = i % length;
    out[i] = in[x == 0 ? i + length - 1 : i - 1] - (2 * in[x == length - 1 ? i - x : i + 1]);
  };
  for (const int length : {1, 12, 200, 250}) {
    Ints in = scattered(600, 99);
    in[0] = length;
    check(600, in, 600, body);
  }
}

TEST(Shapes, QuotientsAreExactAtTheEndsOfTheirTypes) {
  Ints in{1, -1, 2, -3, 7, 255, -128, 46341, 65535, 65537, 715827883, INT32_MIN + 1, INT32_MIN};
  for (int k = 0; k < 7; ++k) in.push_back(INT32_MAX - k);
  const auto body = [](int i, const auto& numbers, const auto& out) {
    const int a = numbers[i / 20];
    const int b = numbers[i % 20];
    const auto wide = static_cast<std::uint64_t>(b) << (i % 3 * 15);
    out[i] = static_cast<int>(static_cast<unsigned>(a) / static_cast<unsigned>(b));
    out[i + 400] = static_cast<int>(static_cast<unsigned>(b) % static_cast<unsigned>(a));
    out[i + 800] = static_cast<int>((a & INT32_MAX) / static_cast<Index>(wide));
    out[i + 1200] = static_cast<int>(static_cast<std::uint64_t>(a & INT32_MAX) % wide);
    if (static_cast<std::int8_t>(b) != 0)
      out[i + 1600] = static_cast<std::int8_t>(a) / static_cast<std::int8_t>(b);
    if (a != -1) out[i + 2000] = b % a;
    if (b != -1) out[i + 2400] = a / b;
  };
  check(400, in, 2800, body);
}

TEST(Shapes, ALoopWithHundredsOfWaysToReturn) {
  const auto body = [](int i, const auto& in, const auto& out) {
    int at = i;
    const auto ends = [&](int way) {
      at = in[at + way];
      if (at % 101 != 5) return false;
      out[i + (way % 2 * 100)] = way;
      return true;
    };
    const auto any_ends = [&]<int... way>(std::integer_sequence<int, way...>) {
      return (ends(way) || ...);
    };
    for (int trip = 0; trip < in[1] % 2 + 2; ++trip) {
      if (any_ends(std::make_integer_sequence<int, 200>())) return;
    }
  };
  check(100, scattered(1200, 1000), 200, body);
}

/// Lanes that are idle point outside the text, where nothing can be read.
TEST(Shapes, BytesUnderAMaskUpToTheEdgesOfMemory) {
  if (device().is_gpu()) GTEST_SKIP() << "the text is in the host's pages";
  constexpr Index page = 4096;
  void* pages = mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(pages, MAP_FAILED);
  const std::span bytes(static_cast<std::uint8_t*>(pages) + page, page);
  ASSERT_EQ(mprotect(bytes.data(), page, PROT_READ | PROT_WRITE), 0);
  for (Index i = 0; i < page; ++i) bytes[i] = static_cast<std::uint8_t>(i * 37);
  const auto body = [](Index i, const auto& text) {
    const bool reads = i >= 5 && i < page + 5 && i % 3 != 1;
    return static_cast<std::uint8_t>(reads ? text[i - 5] + text[page + 4 - i] / 2 : 1);
  };
  const Array<std::uint8_t> out(page + 64);
  parallel_for(out.size(), [=, text = wrap(bytes)](Index i) { out[i] = body(i, text); });
  EXPECT_EQ(out.to_vector(), tabulate(out.size(), [&](Index i) { return body(i, bytes); }));
  munmap(pages, 3 * page);
}

TEST(Shapes, SumsOfBytesInRowsOfEveryLength) {
  const auto text = tabulate(9000, [](Index i) { return static_cast<std::uint8_t>(i * i / 7); });
  const auto body = [](Index row, const auto& in) {
    int differences = 0;
    for (Index k = 0; k < row; ++k) differences += std::abs(in[(row * 80) + k] - in[k]);
    int rises = 0;
    bool was_high = false;
    for (Index k = 0; k < row; ++k) {
      const bool high = in[(row * 80) + k] > 99;
      rises += static_cast<int>(high && !was_high);
      was_high = high;
    }
    return (differences * 100) + rises;
  };
  const Array<int> out(100);
  parallel_for(out.size(), [=, in = to_device(text)](Index i) { out[i] = body(i, in); });
  EXPECT_EQ(out.to_vector(), tabulate(out.size(), [&](Index i) { return body(i, text); }));
}

TEST(Ranges, EveryIndexRunsOnceHoweverRowsAreShared) {
  for (const auto [depth, rows, columns] :
       {std::array<Index, 3>{1, 3000, 5}, {7, 301, 33}, {300, 2, 130}, {2, 3, 9000}}) {
    const auto visits = zeros<int>(depth * rows * columns);
    parallel_for({depth, rows, columns}, [=](Index z, Index y, Index x) {
      for (Index k = 0; k <= y % 3; ++k) visits[(((z * rows) + y) * columns) + x] += 1 + z;
    });
    EXPECT_EQ(
        visits.to_vector(), tabulate(visits.size(), [&](Index i) {
          return static_cast<int>((1 + (i / columns % rows % 3)) * (1 + (i / columns / rows)));
        }));
  }
}

template <class T>
void expect_ordered_zeros() {
  const auto values = tabulate(64, [](Index i) { return i % 3 == 0 ? T{-0.0} : T{0}; });
  const auto x = to_device(values);
  const auto signs = zeros<int>(63);
  parallel_for(63, [=](Index i) {
    const T nan = std::sqrt(x[i] - 1);
    signs[i] = std::signbit(std::fmax(std::fmax(nan, x[i]), x[i + 1])) +
               (2 * std::signbit(std::fmin(x[i], std::fmin(x[i + 1], nan)))) +
               (4 * std::signbit(std::fmax(x[i], T{-0.0})));
  });
  EXPECT_EQ(signs.to_vector(), tabulate(63, [](Index i) { return std::array{6, 0, 2}[i % 3]; }));
}

TEST(Maths, TakesMinusZeroForTheLesser) {
  expect_ordered_zeros<float>();
  expect_ordered_zeros<double>();
}

/// The first kernel suits lanes, and the second a thread at a time.
TEST(Maths, HasTheSameBitsInEveryStrategy) {
  constexpr Index count = 2000;
  const auto numbers =
      tabulate(count, [](Index i) { return 0.01 + (static_cast<double>(i) / 70); });
  const auto x = to_device(numbers);
  const auto links = to_device(scattered(count, count));
  const auto f = [](double t) { return std::exp(t / 9) + std::log(static_cast<float>(t) + 1); };
  const auto plain = similar(x);
  const auto tangled = similar(x);
  const auto ends = zeros<int>(count);
  parallel_for(count, [=](Index i) { plain[i] = f(x[i]); });
  parallel_for(count, [=](Index i) {
    int at = 0;
    for (int k = 0; k < links[i] % 50; ++k) at += links[links[k + (i / 2)]];
    ends[i] = at;
    tangled[i] = f(x[i]);
  });
  const std::vector<double> values = plain.to_vector();
  EXPECT_EQ(tangled.to_vector(), values);
  for (Index i = 0; i < count; ++i) EXPECT_NEAR(values[i], f(numbers[i]), 1e-6 * values[i]);
}

}  // namespace
}  // namespace ingot::test
