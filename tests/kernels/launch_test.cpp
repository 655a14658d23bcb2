#include <cstdint>
#include <limits>
#include <vector>

#include "support/expect.hpp"

using namespace ingot;
using test::tabulate;
using test::throws;

namespace {

void vadd(View<float> c, View<const float> a, View<const float> b) {
  const Index i = thread_position_in_grid().x;
  if (i < c.size()) c[i] = a[i] + b[i];
}

void count_one(View<int> out) { out[0] += 1; }

struct Scale {
  float factor;
  void operator()(View<float> v) const { v[thread_position_in_grid().x] *= factor; }
};

TEST(Launch, AddsVectorsOfAnyLength) {
  for (const Index n : {1, 31, 256, 1000, 70'001}) {
    const auto a = to_device(tabulate(n, [](Index i) { return static_cast<float>(i); }));
    const auto b = full(0.5F, n);
    const auto c = similar(a);
    launch<vadd>({.groups = ceil_div(n, 256), .threads = 256}, c, a, b);
    EXPECT_EQ(c.to_vector(), tabulate(n, [](Index i) { return static_cast<float>(i) + 0.5F; }));
  }
}

TEST(Launch, DefaultsToOneThread) {
  const auto out = zeros<int>(1);
  launch<count_one>({}, out);
  EXPECT_EQ(out.to_vector()[0], 1);
}

TEST(Launch, TakesLambdasFunctionObjectsAndFunctionPointers) {
  const auto v = ones<float>(4);
  launch({.threads = 4}, Scale{3}, v);
  launch({.threads = 4}, [=] { v[thread_position_in_grid().x] += 1; });
  launch({.threads = 4}, [](auto w, auto x) { w[thread_position_in_grid().x] *= x; }, v, 2.0F);
  const auto sum = similar(v);
  launch({.threads = 4}, vadd, sum, v, v);
  EXPECT_EQ(sum.to_vector(), std::vector<float>(4, 16));
}

TEST(Launch, GivesEachThreadItsOwnCopyOfAMutableLambda) {
  const auto out = zeros<int>(64);
  parallel_for(64, [=, total = 10](Index i) mutable {
    total += static_cast<int>(i);
    out[i] = total;
  });
  EXPECT_EQ(out.to_vector(), tabulate(64, [](Index i) { return 10 + static_cast<int>(i); }));
}

TEST(Launch, OfZeroGroupsDoesNothing) {
  const auto out = zeros<int>(1);
  launch<count_one>({.groups = 0}, out);
  launch<count_one>({.groups = {3, 0}}, out);
  parallel_for(0, [=](Index) { out[0] = 1; });
  parallel_for({0, 5}, [=](Index, Index) { out[0] = 1; });
  EXPECT_EQ(out.to_vector()[0], 0);
}

TEST(Launch, RefusesSizesOutsideTheLimits) {
  const auto out = zeros<int>(1);
  const auto refused = [&](const Launch& config, std::initializer_list<std::string_view> phrases) {
    return throws<LaunchError>([&] { launch<count_one>(config, out); }, phrases);
  };
  EXPECT_TRUE(refused({.groups = -1}, {"count_one", "groups is -1", "at least 0"}));
  EXPECT_TRUE(refused({.threads = 0}, {"threads is 0", "at least 1"}));
  EXPECT_TRUE(refused({.threads = 1025}, {"1025", "1024", "more groups"}));
  EXPECT_TRUE(refused({.threads = {64, 32}}, {"2048", "1024"}));
  EXPECT_TRUE(refused({.threads = {1, 1, 65}}, {"65 along z", "64"}));
  EXPECT_TRUE(refused({.groups = {1, 65536}}, {"65536 along y", "65535", "parallel_for"}));
  EXPECT_TRUE(refused({.groups = 1 << 24, .threads = 256}, {"4294967296", "32 bits"}));
  EXPECT_TRUE(throws<LaunchError>(
      [&] { launch<count_one>({.groups = std::numeric_limits<std::size_t>::max()}, out); },
      {"18446744073709551615"}));
  EXPECT_TRUE(throws<LaunchError>([] { parallel_for(-3, [](Index) {}); }, {"-3"}));
  EXPECT_TRUE(throws<LaunchError>(
      [] { parallel_for({Index{1} << 40, Index{1} << 40}, [](Index, Index) {}); }, {"limit"}));
  EXPECT_TRUE(throws<LaunchError>([] { parallel_for({.threads = 8}, 4, [](Index) {}); },
                                  {"chooses its own groups"}));
  EXPECT_EQ(out.to_vector()[0], 0);
}

TEST(ParallelFor, VisitsEveryIndexOnce) {
  for (const Index n : {1, 33, 1025, (1 << 20) + 777}) {
    const auto out = zeros<Index>(n);
    parallel_for(n, [](Index i, View<Index> v, int step) { v[i] += i * step; }, out, 3);
    EXPECT_EQ(out.to_vector(), tabulate(n, [](Index i) { return 3 * i; })) << n;
  }
}

TEST(ParallelFor, VisitsEveryIndexOnceWhenChecksAreConditionalOrFail) {
  constexpr Index n = (1 << 20) + 777;
  const auto visits = zeros<int>(n);
  const auto tail = zeros<int>(8);
  parallel_for(n, [=](Index i) {
    visits[i] += 1;
    if (i >= n - 8) tail[i - (n - 8)] += 1;
  });
  EXPECT_EQ(tail.to_vector(), std::vector<int>(8, 1));
  const auto first_half = visits.slice(0, n / 2);
  EXPECT_TRUE(
      throws<KernelException>([&] { parallel_for(n, [=](Index i) { first_half[i] += 1; }); }, {}));
  EXPECT_TRUE(visits.to_vector() == tabulate(n, [](Index i) { return i < n / 2 ? 2 : 1; }));
}

TEST(ParallelFor, VisitsEveryRowAndColumn) {
  for (const Shape<2> shape :
       {Shape<2>{1, 1}, {7, 3}, {5, 13}, {3, 70}, {1031, 1033}, {4'200'000, 1}}) {
    const auto out = zeros<Index>(shape[0], shape[1]);
    parallel_for(shape,
                 [=](Index row, Index col) { out(row, col) += (row * out.extent(1)) + col; });
    EXPECT_EQ(out.to_vector(), tabulate(out.size(), [](Index i) { return i; })) << shape[0];
  }
}

TEST(ParallelFor, VisitsEveryPointOfABox) {
  for (const Shape<3> shape : {Shape<3>{2, 3, 4}, {70'000, 5, 1}, {17, 67, 1001}}) {
    const auto out = zeros<Index>(shape[0], shape[1], shape[2]);
    parallel_for({shape[0], shape[1], shape[2]}, [=](Index i, Index j, Index k) {
      out(i, j, k) += (((i * shape[1]) + j) * shape[2]) + k;
    });
    EXPECT_EQ(out.to_vector(), tabulate(out.size(), [](Index i) { return i; })) << shape[0];
  }
}

TEST(ParallelFor, CountsPastThirtyTwoBits) {
  constexpr Index n = (Index{1} << 32) + 5;
  const auto tail = zeros<Index>(8);
  parallel_for(n, [=](Index i) {
    if (i >= n - 8) tail[i - (n - 8)] = i;
  });
  EXPECT_EQ(tail.to_vector(), tabulate(8, [](Index i) { return n - 8 + i; }));
}

TEST(ParallelFor, RefusesThreadPositions) {
  const auto out = zeros<unsigned>(4);
  EXPECT_TRUE(throws<CompileError>(
      [&] { parallel_for(4, [=](Index i) { out[i] = thread_position_in_grid().x; }); },
      {"parallel_for chooses its own groups", "use launch"}));
}

struct Place {
  uint3 grid, local, group, grid_size, group_size, groups, origin, size;
  std::uint32_t index, lane, quad_lane, simdgroup, quadgroup, simdgroups, quadgroups, width,
      old_width;
  bool operator==(const Place&) const = default;
};

void record_places(View<Place, 3> out, View<Place, 3> narrow) {
  const uint3 at = thread_position_in_grid();
  out(at.z, at.y, at.x) = {at,
                           thread_position_in_threadgroup(),
                           threadgroup_position_in_grid(),
                           threads_per_grid(),
                           threads_per_threadgroup(),
                           threadgroups_per_grid(),
                           grid_origin(),
                           grid_size(),
                           thread_index_in_threadgroup(),
                           thread_index_in_simdgroup(),
                           thread_index_in_quadgroup(),
                           simdgroup_index_in_threadgroup(),
                           quadgroup_index_in_threadgroup(),
                           simdgroups_per_threadgroup(),
                           quadgroups_per_threadgroup(),
                           threads_per_simdgroup(),
                           thread_execution_width()};
  const auto wide = [](ushort3 v) { return uint3{v.x, v.y, v.z}; };
  narrow(at.z, at.y, at.x) = {wide(thread_position_in_grid_i16()),
                              wide(thread_position_in_threadgroup_i16()),
                              wide(threadgroup_position_in_grid_i16()),
                              wide(threads_per_grid_i16()),
                              wide(threads_per_threadgroup_i16()),
                              wide(threadgroups_per_grid_i16()),
                              wide(grid_origin_i16()),
                              wide(grid_size_i16()),
                              thread_index_in_threadgroup_i16(),
                              thread_index_in_simdgroup_i16(),
                              thread_index_in_quadgroup_i16(),
                              simdgroup_index_in_threadgroup_i16(),
                              quadgroup_index_in_threadgroup_i16(),
                              simdgroups_per_threadgroup_i16(),
                              quadgroups_per_threadgroup_i16(),
                              threads_per_simdgroup_i16(),
                              thread_execution_width_i16()};
}

TEST(Indexing, EveryFunctionAgreesWithTheGeometry) {
  const uint3 groups{3, 2, 2};
  for (const uint3 size : {uint3{70, 1, 1}, {5, 3, 7}, {32, 2, 1}}) {
    const uint3 grid{groups.x * size.x, groups.y * size.y, groups.z * size.z};
    const Array<Place, 3> out(grid.z, grid.y, grid.x);
    const auto narrow = similar(out);
    launch<record_places>(
        {.groups = {groups.x, groups.y, groups.z}, .threads = {size.x, size.y, size.z}}, out,
        narrow);
    const auto expected = tabulate(out.size(), [&](Index flat) {
      const auto i = static_cast<std::uint32_t>(flat);
      const uint3 at{i % grid.x, i / grid.x % grid.y, i / grid.x / grid.y};
      const uint3 local{at.x % size.x, at.y % size.y, at.z % size.z};
      const std::uint32_t index = (((local.z * size.y) + local.y) * size.x) + local.x;
      const std::uint32_t count = size.x * size.y * size.z;
      return Place{at,
                   local,
                   {at.x / size.x, at.y / size.y, at.z / size.z},
                   grid,
                   size,
                   groups,
                   {0, 0, 0},
                   grid,
                   index,
                   index % 32,
                   index % 4,
                   index / 32,
                   index / 4,
                   (count + 31) / 32,
                   (count + 3) / 4,
                   32,
                   32};
    });
    EXPECT_TRUE(out.to_vector() == expected) << size.x;
    EXPECT_TRUE(narrow.to_vector() == expected) << size.x;
  }
}

TEST(Indexing, IsAnErrorOnTheHost) {
  EXPECT_TRUE(throws<Error>([] { thread_position_in_grid(); }, {"kernel"}));
}

}  // namespace
