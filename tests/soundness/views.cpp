// A view may not claim more memory than there is, and an assignment may not overtake its input.

#include <array>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

TEST(Views, OnTheHostMustFitTheirArray) {
  const auto a = zeros<int>(60);
  const auto refused = [](auto make) { return throws<Error>(make, {"reaches outside"}); };
  EXPECT_TRUE(refused([&] { View(a.data(), 61); }));
  EXPECT_TRUE(refused([&] { View(a.data() + 1, 6, 10); }));
  EXPECT_TRUE(refused([&] { View(a.data() + 60, 1); }));
  EXPECT_TRUE(refused([&] { View(a.data(), Shape<1>{31}, Shape<1>{2}); }));
  EXPECT_TRUE(refused([&] { View(a.data() + 8, Shape<1>{10}, Shape<1>{-1}); }));
  EXPECT_TRUE(refused([&] { View(a.data(), Shape<1>{5}, Shape<1>{Index{1} << 62U}); }));
  EXPECT_TRUE(refused([&] { View(reinterpret_cast<double*>(a.data()), 31); }));
  EXPECT_TRUE(refused([&] { wrap(std::span(a.data(), 61)); }));

  const View backwards(a.data() + 59, Shape<1>{30}, Shape<1>{-2});
  parallel_for(30, [=](Index i) { backwards[i] = 1; });
  EXPECT_EQ(a.to_vector(), tabulate(60, [](int i) { return i % 2; }));
}

TEST(Views, OnTheHostMustFitWrappedMemory) {
  std::vector<int> host(256);
  const auto part = wrap(std::span(host).first(64));
  const View all(host.data(), 256);
  for (const View<int> view : {all, all.slice(1, 65), all.slice(64, 68)}) {
    EXPECT_TRUE(throws<LaunchError>([&] { parallel_for(4, [=](Index i) { view[i] = 1; }); },
                                    {"reaches outside"}));
    EXPECT_TRUE(throws<Error>([&] { assign(view, 1); }, {"reaches outside"}));
    EXPECT_TRUE(throws<Error>([&] { sum(view); }, {"reaches outside"}));
  }
  EXPECT_EQ(host, std::vector<int>(256, 0));

  const auto whole = wrap(all);
  parallel_for(256, [=](Index i) { all[i] = 2; });
  EXPECT_EQ(whole.to_vector(), std::vector<int>(256, 2));
}

TEST(Views, AreCheckedWhereOnlyTheirPointerIsPassedOn) {
  std::vector<float> host(256);
  const auto part = wrap(std::span(host).first(64));
  const View square(host.data(), 16, 16);
  const auto good = ones<float>(16, 16);
  EXPECT_TRUE(throws<Error>([&] { matmul(square, good, good); }, {"reaches outside"}));
  EXPECT_TRUE(throws<Error>([&] { matmul(good, square); }, {"reaches outside"}));
  EXPECT_EQ(host, std::vector<float>(256, 0));

  const View<float, 2> freed = ones<float>(16, 16).view();
  EXPECT_TRUE(throws<LaunchError>([&] { matmul(good, freed); }, {"freed"}));
  EXPECT_TRUE(throws<LaunchError>([&] { eval(freed + 1); }, {"freed"}));
}

TEST(Views, OfWrappedMemoryAreMeasuredInTheirOwnElements) {
  std::vector<double> host(64);
  const View doubles(host.data(), 64);
  const View bytes(reinterpret_cast<char*>(host.data()), 16 * sizeof(double));
  const auto part = wrap(std::span(host).first(16));
  EXPECT_TRUE(
      throws<LaunchError>([&] { launch({}, [=] { doubles[40] = 1; }); }, {"reaches outside"}));
  launch({}, [=] { bytes[127] = 0x40; });
  EXPECT_EQ(part[15], 2);

  const std::optional hidden = View(host.data(), 64);
  const auto stored = to_device(std::vector{*hidden});
  EXPECT_TRUE(throws<LaunchError>([&] { launch({}, [=] { hidden.value()[40] = 1; }); },
                                  {"reaches outside"}));
  EXPECT_TRUE(throws<LaunchError>(
      [&] { launch({.resources = {part}}, [=] { stored[0][40] = 1; }); }, {"reaches outside"}));
  EXPECT_EQ(host[40], 0);
}

TEST(Views, BecomeArraysOnlyOfTheirOwnMemory) {
  const auto a = zeros<int>(8);
  const auto b = zeros<int>(8);
  EXPECT_TRUE(throws<Error>([&] { std::ignore = a.with_view(b.view()); }, {"own memory"}));
  a.with_view(View(a.data() + 1, Shape<1>{2}, Shape<1>{6})).fill(3);
  EXPECT_EQ(a.to_vector(), (std::vector{0, 3, 0, 0, 0, 0, 0, 3}));
}

TEST(Views, InAKernelMayEndWhereTheNextWrapStarts) {
  std::vector<int> host(16);
  const auto first = wrap(std::span(host).first(8));
  const auto second = wrap(std::span(host).last(8));
  const Queue other;
  launch({.queue = other}, [end = first.data() + 8] { View(end - 8, 8)[7] = 5; });
  EXPECT_EQ(first.to_vector()[7], 5);
}

TEST(Views, InAKernelMustFitTheirMemory) {
  const auto a = zeros<int>(8);
  const auto expect_fits = [&](int most, auto kernel) {
    const Launch config{.threadgroup_memory = {8 * sizeof(int)}};
    launch(config, kernel, most);
    EXPECT_EQ(a.to_vector()[7], most);
    EXPECT_TRUE(throws<KernelException>([&] { launch(config, kernel, most + 1); }, {"view"}));
    EXPECT_EQ(a.to_vector()[7], most);
  };
  const auto through = [a](int* data, int n) {
    const View view(data, n);
    view[n - 1] = n;
    a[7] = view[n - 1];
  };
  expect_fits(6, [=](int n) { through(a.data() + 2, n); });
  expect_fits(5, [=](int n) { through(threadgroup_array<int, 5>().data(), n); });
  expect_fits(8, [=](int n) { through(dynamic_threadgroup_array<int>(0).data(), n); });
  expect_fits(3, [=](int n) {
    std::array<int, 3> own{};
    through(own.data(), n);
  });
}

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables)
View<int> global_view;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

TEST(Assignments, ReadTheirInputFirstHoweverTheyReachIt) {
  constexpr int n = 10'000;
  const auto expect_reversed = [&](auto make_reader) {
    const Array<int> table = arange(n);
    table.assign(map([read = make_reader(table)](int i) { return read(n - 1 - i); }, arange(n)));
    EXPECT_EQ(table.to_vector(), tabulate(n, [](int i) { return n - 1 - i; }));
  };
  expect_reversed([](const Array<int>& table) {
    global_view = table;
    return [](int i) { return global_view[i]; };
  });
  expect_reversed([](const Array<int>& table) {
    return [views = to_device(std::vector{table.view()})](int i) { return views[0][i]; };
  });
  expect_reversed([](const Array<int>& table) {
    struct [[gnu::packed]] Packed {
      char tag;
      const int* data;
    };
    return [packed = Packed{'p', table.data()}](int i) { return packed.data[i]; };
  });
}

}  // namespace
}  // namespace ingot::test
