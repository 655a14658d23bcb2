#include <array>
#include <stdexcept>
#include <vector>

#include "support/expect.hpp"

using namespace ingot;
using test::tabulate;
using test::throws;

namespace {

int own_index() { return static_cast<int>(thread_position_in_threadgroup().x); }
auto count_up(Index n) {
  return tabulate(n, [](Index i) { return static_cast<int>(i); });
}

void reverse(View<int> v) {
  const auto tile = threadgroup_array<int, 64>();
  const auto i = thread_position_in_grid().x;
  tile[own_index()] = v[i];
  threadgroup_barrier(mem_flags::threadgroup);
  v[i] = tile[63 - own_index()];
}

TEST(Threadgroup, EachGroupHasItsOwnArray) {
  const auto v = to_device(count_up(64 * 300));
  launch<reverse>({.groups = 300, .threads = 64}, v);
  EXPECT_EQ(v.to_vector(), tabulate(v.size(), [](Index i) { return static_cast<int>(i ^ 63); }));
}

View<int> filled_with(int value) {
  const auto array = threadgroup_array<int, 8>();
  array[own_index()] = value;
  return array;
}

TEST(Threadgroup, EachCallPathHasItsOwnArray) {
  const auto out = zeros<int>(8);
  launch({.threads = 8}, [=] {
    const auto first = filled_with(1);
    const auto second = filled_with(20);
    threadgroup_barrier(mem_flags::threadgroup);
    out[own_index()] = first[7 - own_index()] + second[0];
  });
  EXPECT_EQ(out.to_vector(), std::vector<int>(8, 21));
}

TEST(Threadgroup, TransposesTiles) {
  const auto in = to_device(count_up(48 * 32)).reshape(48, 32);
  const Array<int, 2> out(32, 48);
  launch({.groups = {2, 3}, .threads = {16, 16}}, [=] {
    const auto tile = threadgroup_array<int, 16, 17>();
    const uint3 at = thread_position_in_threadgroup();
    const uint3 group = threadgroup_position_in_grid();
    tile(at.y, at.x) = in((group.y * 16) + at.y, (group.x * 16) + at.x);
    threadgroup_barrier(mem_flags::threadgroup);
    out((group.x * 16) + at.y, (group.y * 16) + at.x) = tile(at.x, at.y);
  });
  EXPECT_EQ(out.to_vector(),
            tabulate(32 * 48, [](Index i) { return static_cast<int>((i % 48 * 32) + (i / 48)); }));
}

void use_slots(View<double> out) {
  const auto fixed = threadgroup_array<char, 3>();
  const auto bytes = dynamic_threadgroup_array<char>(0);
  const auto numbers = dynamic_threadgroup_array<double>(1);
  const Index step = threads_per_threadgroup().x;
  for (Index i = own_index(); i < numbers.size(); i += step) numbers[i] = 0.5;
  for (Index i = own_index(); i < bytes.size(); i += step) bytes[i] = 2;
  if (own_index() < 3) fixed[own_index()] = 4;
  threadgroup_barrier(mem_flags::threadgroup);
  if (own_index() > 0) return;
  for (const double x : numbers) out[0] += x;
  for (const char x : bytes) out[0] += x;
  for (const char x : fixed) out[0] += x;
}

TEST(Threadgroup, DynamicSlotsAreSizedByTheLaunch) {
  for (const Index count : {0, 10, 8000}) {
    const auto out = zeros<double>(1);
    launch<use_slots>({.threads = 96, .threadgroup_memory = {5, count * 8}}, out);
    EXPECT_EQ(out.to_vector()[0], 22 + (static_cast<double>(count) / 2));
  }
}

TEST(Threadgroup, RefusesTooMuchOrMissingMemory) {
  const auto out = zeros<double>(1);
  const std::string limit = std::to_string(device().limits().threadgroup_memory);
  EXPECT_TRUE(
      throws<LaunchError>([&] { launch<use_slots>({.threadgroup_memory = {16, 1 << 20}}, out); },
                          {"1048608 bytes", limit}));
  EXPECT_TRUE(throws<LaunchError>([&] { launch<use_slots>({.threadgroup_memory = {16}}, out); },
                                  {"slot 1"}));
  EXPECT_TRUE(throws<LaunchError>([&] { launch<use_slots>({.threadgroup_memory = {-4, 8}}, out); },
                                  {"-4"}));
  EXPECT_TRUE(throws<LaunchError>(
      [&] {
        launch({},
               [=] { out[0] = threadgroup_array<double, 100'000>()[static_cast<Index>(out[0])]; });
      },
      {"800000 bytes", limit}));
}

TEST(Barriers, CountFailedAndReturnedThreadsAsArrived) {
  const auto v = to_device(count_up(63));
  EXPECT_TRUE(throws<KernelException>([&] { launch<reverse>({.threads = 64}, v); }, {"63"}));
  EXPECT_EQ(v.to_vector()[1], 62);
  EXPECT_TRUE(throws<KernelException>(
      [] {
        launch({.groups = 500, .threads = 256}, [] {
          if (own_index() < 256) throw std::runtime_error("everyone");
          threadgroup_barrier();
        });
      },
      {"everyone"}));

  const auto out = zeros<int>(40);
  launch({.threads = 100}, [=] {
    const auto shared = threadgroup_array<int, 100>();
    if (own_index() >= out.size()) {
      shared[own_index()] = own_index();
      return;
    }
    threadgroup_barrier(mem_flags::threadgroup);
    out[own_index()] = shared[own_index() + 40] - 40;
  });
  EXPECT_EQ(out.to_vector(), count_up(40));
}

TEST(Barriers, AreNotMovedByAnErrorPathThatIsNotTaken) {
  const auto in = full(5, 1);
  const auto out = zeros<int>(128);
  launch({.threads = 128}, [=] {
    const auto shared = threadgroup_array<int, 1>();
    if (own_index() == 0) {
      if (in[0] < 0) throw std::runtime_error("never");
      shared[0] = in[0];
    }
    threadgroup_barrier(mem_flags::threadgroup);
    out[own_index()] = shared[0];
  });
  EXPECT_EQ(out.to_vector(), std::vector<int>(128, 5));
}

void reload(View<int> out, int trips) {
  const auto shared = threadgroup_array<int, 5>();
  shared[own_index()] = 10 * own_index();
  int value = -1;
  for (int outer = 0; outer < trips; ++outer) {
    for (int inner = 0; inner <= outer; ++inner) {
      value = shared[own_index()];
      threadgroup_barrier(mem_flags::threadgroup);
    }
  }
  out[own_index()] = value;
}

TEST(Barriers, KeepEachThreadsValuesInLoops) {
  const auto out = zeros<int>(10);
  launch<reload>({.threads = 5}, out, 2);
  launch<reload>({.threads = 5}, out.slice(5, 10), specialize(2));
  EXPECT_EQ(out.to_vector(), (std::vector<int>{0, 10, 20, 30, 40, 0, 10, 20, 30, 40}));
}

TEST(Barriers, KeepLargePrivateArraysOffTheStack) {
  const auto out = zeros<int>(2048);
  launch({.groups = 2, .threads = 1024}, [=] {
    std::array<int, 4096> own;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    const auto i = thread_position_in_grid().x;
    for (int k = 0; k < 4096; ++k) own[k] = k + own_index();
    threadgroup_barrier();
    out[i] = own[(out[i] + i) % 4096];
  });
  EXPECT_EQ(out.to_vector(),
            tabulate(2048, [](Index i) { return static_cast<int>(i + (i % 1024)); }));
}

}  // namespace
