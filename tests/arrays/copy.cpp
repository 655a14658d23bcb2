#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <deque>
#include <numeric>
#include <random>
#include <span>

#include <gmock/gmock.h>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

using testing::ElementsAre;

std::vector<int> count_up(Index n) {
  std::vector<int> values(static_cast<std::size_t>(n));
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST(Copy, HostRangesGoBothWays) {
  const Array<int, 2> a(2, 2, Layout::column_major);
  copy(std::array{1, 2, 3, 4}, a);
  std::deque<int> out(4);
  copy(a, out);
  EXPECT_THAT(out, ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(a.with_view(View(a.data(), 4)).to_vector(), ElementsAre(1, 3, 2, 4));
}

TEST(Copy, TheHostRangeIsFreeOnReturn) {
  // On both sides of each size at which a transfer takes another path.
  for (const Index n : {5, 262'144, 262'145, 1'048'577, 3'000'001, 33'554'439}) {
    if (n > 4'000'000 && !device().is_gpu()) continue;
    const std::vector<int> expected = count_up(n);
    for (const Storage storage : {Storage::device, Storage::shared}) {
      std::vector<int> values = expected;
      const auto a = to_device(values, storage);
      std::memset(values.data(), 0xff, values.size() * sizeof(int));
      copy(a, values);
      EXPECT_TRUE(values == expected) << n;
    }
  }
}

TEST(Copy, OverlapActsAsIfReadFirst) {
  const Index n = 300'000;
  const auto a = to_device(count_up(n));
  copy(a.slice(0, n - 1), a.slice(1, n));
  EXPECT_TRUE(a.to_vector() == tabulate(n, [](Index i) { return std::max(int(i) - 1, 0); }));

  const auto m = to_device({1, 2, 3, 4}).reshape(2, 2);
  copy(View(m.data(), Shape<2>{2, 2}, Layout::column_major), m);
  EXPECT_THAT(m.to_vector(), ElementsAre(1, 3, 2, 4));
}

/// A view of `extents` in a buffer of 4096, with dimensions permuted, spaced out and reversed.
template <class T>
View<T, 4> random_view(T* buffer, const Shape<4>& extents, std::mt19937& random) {
  std::array<std::size_t, 4> order{0, 1, 2, 3};
  if (random() % 2 == 0) std::shuffle(order.begin(), order.end(), random);
  Shape<4> strides{};
  Index step = 1;
  buffer += random() % 8;
  for (std::size_t k = 4; k-- > 0;) {
    const std::size_t d = order[k];
    step += random() % 4 == 0 ? step / 2 + 1 : 0;
    strides[d] = random() % 5 == 0 ? -step : step;
    if (strides[d] < 0) buffer += (extents[d] - 1) * step;
    step *= extents[d];
  }
  return {buffer, extents, strides};
}

template <class T>
void copies_and_fills_match_a_host_loop() {
  std::mt19937 random(sizeof(T));  // NOLINT(bugprone-random-generator-seed): repeatable.
  std::vector<T> model(4096);
  for (std::byte& byte : std::as_writable_bytes(std::span(model))) byte = std::byte(random());
  const auto a = to_device(model);
  const auto on_device = [&](const View<T, 4>& view) {
    return a.with_view(
        View(a.data() + (view.data() - model.data()), view.extents(), view.strides()));
  };
  for (int round = 0; round < 40; ++round) {
    Shape<4> extents{};
    for (Index& extent : extents) extent = 1 + static_cast<Index>(random() % 3);
    const View<T, 4> from = random_view(model.data() + (random() % 2 * 2000), extents, random);
    const View<T, 4> to = random_view(model.data(), extents, random);
    const std::vector<T> read(from.begin(), from.end());
    ASSERT_TRUE(on_device(from).to_vector() == read) << "round " << round;
    if (round % 4 == 0) {
      on_device(to).fill(read[0]);
      std::fill(to.begin(), to.end(), read[0]);
    } else {
      copy(on_device(from), on_device(to));
      std::copy(read.begin(), read.end(), to.begin());
    }
    ASSERT_TRUE(a.to_vector() == model) << "round " << round;
  }
}

TEST(Copy, AnyStridesOfWords) { copies_and_fills_match_a_host_loop<std::uint32_t>(); }
TEST(Copy, AnyStridesOfOddElements) { copies_and_fills_match_a_host_loop<std::array<char, 3>>(); }
TEST(Copy, AnyStridesOfWideElements) { copies_and_fills_match_a_host_loop<std::array<Index, 4>>(); }

TEST(Copy, GoesBetweenDevices) {
  for (const Device other : devices()) {
    const auto here = to_device(count_up(6)).reshape(2, 3);
    const auto there = to_device(here, other, Layout::column_major);
    EXPECT_EQ(there.device(), other);
    EXPECT_EQ(to_device(there).to_vector(), count_up(6));
    EXPECT_EQ(to_device(to_device(here, other)).to_vector(), count_up(6));
  }
}

TEST(Copy, AnArrayOnAnotherDeviceIsRefusedWithTheFix) {
  if (!device().is_gpu()) GTEST_SKIP() << "needs a GPU";
  const auto a = zeros<int>(1, Device());
  EXPECT_TRUE(throws<LaunchError>([&] { launch({}, [=] { a[0] = 1; }); }, {"cpu", "to_device"}));
}

TEST(Copy, RefusesWhatDoesNotFit) {
  const auto a = zeros<int>(2, 3);
  std::vector<int> host(5);
  EXPECT_TRUE(throws<Error>([&] { copy(host, a); }, {"5 elements", "2 x 3"}));
  EXPECT_TRUE(throws<Error>([&] { copy(a, host); }, {"5 elements", "2 x 3"}));
  EXPECT_TRUE(throws<Error>([&] { copy(a, zeros<int>(3, 2)); }, {"2 x 3", "3 x 2"}));
  EXPECT_TRUE(throws<Error>([&] { copy(View(host.data(), 5), zeros<int>(5)); }, {"std::span"}));
  EXPECT_TRUE(
      throws<Error>([&] { copy(View(a.data(), 9999), zeros<int>(9999)); }, {"reaches outside"}));
  EXPECT_TRUE(throws<Error>([&] { to_device(std::span(a.data(), 6)); }, {"not host memory"}));
}

constexpr Index past_32_bits = (Index{1} << 32) + 77;

TEST(Copy, StridesMayPassFourGibibytes) {
  if (device().memory().free < 2 * past_32_bits) GTEST_SKIP() << "needs 8 GiB";
  const Array<std::uint8_t> a(past_32_bits);
  const auto ends = a.with_view(View(a.data(), Shape<1>{2}, Shape<1>{a.size() - 1}));
  ends.fill(7);
  EXPECT_THAT(a.slice(a.size() - 1, a.size()).to_vector(), ElementsAre(7));
  a.slice(0, 1).fill(6);
  EXPECT_THAT(ends.to_vector(), ElementsAre(6, 7));
}

TEST(Copy, SizesMayPassFourGibibytes) {
  if (device().memory().free < 8 * past_32_bits) GTEST_SKIP() << "needs a device with 32 GiB";
  const Index n = past_32_bits;
  const auto a = full(std::uint8_t{7}, n);
  a.slice(n - 1, n).fill(8);
  EXPECT_THAT(to_device(a).slice(n - 2, n).to_vector(), ElementsAre(7, 8));
}

TEST(Copy, ATallStridedFillPassesTheGridLimit) {
  const Index rows = 20'000'000;
  const auto a = zeros<std::uint8_t>(rows, 5);
  a.slice(1, 1, 4).fill(1);
  EXPECT_THAT(a.slice(0, 1).to_vector(), ElementsAre(0, 1, 1, 1, 0));
  EXPECT_THAT(a.slice(rows - 1, rows).to_vector(), ElementsAre(0, 1, 1, 1, 0));
}

}  // namespace
}  // namespace ingot::test
