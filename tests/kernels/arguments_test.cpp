#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "support/expect.hpp"

using namespace ingot;
using test::tabulate;
using test::throws;

namespace {

__extension__ using Int128 = __int128;

struct TwoInts {
  int a, b;
  bool operator==(const TwoInts&) const = default;
};
struct Wide {
  std::int64_t a;
  Int128 b;
  bool operator==(const Wide&) const = default;
};
struct ThreeFloats {
  float x, y, z;
  bool operator==(const ThreeFloats&) const = default;
};
struct Padded {
  char c;
  double d;
  bool operator==(const Padded&) const = default;
};
struct Empty {};

template <class T>
void store(Empty /*unused*/, T value, View<T> out) {
  out[thread_position_in_grid().x] = value;
}

template <class T>
void expect_arrives(T value) {
  const Array<T> out(80);
  launch<store<T>>({.threads = 40}, Empty{}, value, out);
  parallel_for(40, [=](Index i) { out[40 + i] = value; });
  EXPECT_TRUE(out.to_vector() == std::vector<T>(80, value));
}

TEST(Arguments, StructsArriveWithTheHostsLayout) {
  expect_arrives(TwoInts{1, -2});
  expect_arrives(Wide{-3, (Int128{5} << 100) + 7});
  expect_arrives(ThreeFloats{1.5F, 2.5F, 3.5F});
  expect_arrives(Padded{'x', 1e300});
  expect_arrives(std::optional<int>(4));
  expect_arrives(std::variant<int, double>(2.5));
}

void look_up(std::array<int, 256> table, View<int> out) {
  const auto i = thread_position_in_grid().x;
  out[i] = table[255 - i];
}

TEST(Arguments, ATableIsNotCopiedIntoEachThread) {
  std::array<int, 256> table{};
  std::iota(table.begin(), table.end(), 0);
  const Array<int> out(256);
  launch<look_up>({.threads = 256}, table, out);
  EXPECT_EQ(out.to_vector(), tabulate(256, [](Index i) { return 255 - static_cast<int>(i); }));
  const std::string ptx =
      compile<look_up>({.target = CudaTarget{90}}, table, out).code(Stage::native);
  EXPECT_EQ(ptx.find(".local"), std::string::npos) << ptx;
}

TEST(Arguments, MayBeLargerThanTheDriversLimit) {
  const auto table = std::make_unique<std::array<int, 20'000>>();
  std::iota(table->begin(), table->end(), 7);
  const Array<int> out(20'000);
  parallel_for(
      out.size(), [=](Index i, const std::array<int, 20'000>& t) { out[i] = t[i]; }, *table);
  EXPECT_EQ(out.to_vector(), std::vector<int>(table->begin(), table->end()));
}

struct Particles {
  Array<float> position;
  View<const float> speed;
};

TEST(Arguments, MayHoldArraysViewsAndPointersAnywhere) {
  const auto speed = full(2.0F, 8);
  const Particles particles{zeros<float>(8), speed.view()};
  const std::array<Array<float>, 3> parts{full(1.0F, 8), full(10.0F, 8), full(100.0F, 8)};
  const float* raw = speed.data();
  const std::span<const float> tail(speed.data() + 4, 4);
  const std::optional<View<const float>> absent;
  const std::optional<View<const float>> present = speed.view();
  parallel_for(8, [=](Index i) {
    particles.position[i] = particles.speed[i] + parts[i % 3][i] + raw[i] + *(tail.end() - 1) +
                            (absent ? (*absent)[i] : 0) + (present ? (*present)[i] : 0);
  });
  EXPECT_EQ(particles.position.to_vector(),
            tabulate(8, [](Index i) { return 8 + std::array{1.0F, 10.0F, 100.0F}[i % 3]; }));
}

TEST(Arguments, MayAliasFromOneLaunchToTheNext) {
  const auto write_then_read = [](View<int> to, View<const int> from, View<int> seen) {
    const int before = from[0];
    to[0] = before + 1;
    seen[0] = from[0];
  };
  const auto a = zeros<int>(1);
  const auto b = zeros<int>(1);
  const auto seen = zeros<int>(1);
  launch({}, write_then_read, a, b, seen);
  EXPECT_EQ(seen.to_vector()[0], 0);
  launch({}, write_then_read, a, a, seen);
  EXPECT_EQ(seen.to_vector()[0], 2);

  std::array<int, 4> host{};
  const auto first = wrap(std::span(host).first(3));
  const auto second = wrap(std::span(host).last(2));
  launch({}, write_then_read, first.slice(2, 3), second, seen);
  EXPECT_EQ(seen.to_vector()[0], 1);
}

TEST(Arguments, ReachOtherArraysThroughResources) {
  const auto target = zeros<int>(4);
  const auto views = to_device(std::vector{target.view()});
  parallel_for({.resources = {target}}, 4, [=](Index i) { views[0][i] = 9; });
  EXPECT_EQ(target.to_vector(), std::vector<int>(4, 9));
}

TEST(Arguments, ReadOnlyViewsReadTheSameValues) {
  const auto both = to_device(tabulate(64, [](Index i) { return static_cast<int>(i); }));
  parallel_for(
      32, [](Index i, View<int> to, View<int> from) { to[i] = read_only(from)[i]; },
      both.slice(0, 32), both.slice(32, 64));
  EXPECT_EQ(both.to_vector(),
            tabulate(64, [](Index i) { return static_cast<int>(32 + (i % 32)); }));
}

struct Simulation {
  Array<float> field = zeros<float>(4);
  void step_through_this() const {
    parallel_for(4, [this](Index i) { field[i] = 1; });
  }
  void step() const {
    parallel_for(4, [*this](Index i) { field[i] = 2; });
  }
};

TEST(HostPointers, AreBorrowedIfTheyHaveAnExtent) {
  const Simulation simulation;
  simulation.step_through_this();
  EXPECT_EQ(simulation.field.to_vector(), std::vector<float>(4, 1));
  simulation.step();
  EXPECT_EQ(simulation.field.to_vector(), std::vector<float>(4, 2));

  const auto out = zeros<int>(4);
  const std::function<void(Index)> erased = [=](Index i) { out[i] = 10; };
  parallel_for(4, erased);
  const std::optional<std::vector<int>> table = std::vector{1, 2, 3, 4};
  parallel_for(4, [=](Index i) { out[i] += table ? (*table)[i] : 0; });
  EXPECT_EQ(out.to_vector(), (std::vector{11, 12, 13, 14}));
}

TEST(HostPointers, AreRefusedWithTheFix) {
  std::vector<float> host(4, 1);
  EXPECT_TRUE(throws<LaunchError>(
      [&] { parallel_for(4, [](Index i, float* p) { p[i] = 0; }, host.data()); },
      {"argument 1", "std::span"}));
  const View<float> dangling = zeros<float>(1 << 16).view();
  EXPECT_TRUE(
      throws<LaunchError>([&] { parallel_for(4, [=](Index i) { dangling[i] = 1; }); }, {"freed"}));
}

TEST(HostPointers, InAUnionFailTheThreadThatUsesThem) {
  const auto out = zeros<int>(4);
  const std::vector host{1, 2, 3, 4};
  const union {
    long number;
    const int* table;
  } either{.table = host.data()};
  EXPECT_TRUE(
      throws<KernelException>([&] { parallel_for(4, [=](Index i) { out[i] = either.table[i]; }); },
                              {"union", "host memory"}));
  EXPECT_EQ(out.to_vector(), std::vector<int>(4, 0));
}

TEST(Arguments, AnEndPointerMayBeTheStartOfOtherWrappedMemory) {
  std::array<int, 16> host{};
  const auto first = wrap(std::span(host).first(8));
  const auto second = wrap(std::span(host).last(8));
  const auto seen = zeros<int>(1);
  launch({}, [=, end = first.data() + 8] {
    first[7] = 1;
    end[-1] = 2;
    seen[0] = first[7];
  });
  EXPECT_EQ(seen.to_vector()[0], 2);
}

TEST(Arguments, AreWaitedForWhenThePointerGoesThroughAShuffle) {
  const Array<int> out(1, Storage::shared);
  out[0] = 0;
  launch(
      {.threads = 32},
      [](View<int> v) {
        int* own = thread_index_in_simdgroup() == 0 ? v.data() : nullptr;
        int* first = simd_shuffle(own, 0);
        if (thread_index_in_simdgroup() == 5) *first = 7;
      },
      out);
  EXPECT_EQ(out[0], 7);
}

TEST(HostPointers, MayComeAlongUnused) {
  struct Labelled {
    const char* label;
    View<int> values;
  };
  const auto out = zeros<int>(2);
  parallel_for(
      2, [](Index i, Labelled l) { l.values[i] = l.label == nullptr ? 1 : 5; },
      Labelled{"name", out});
  EXPECT_EQ(out.to_vector(), std::vector<int>(2, 5));
}

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables,
// bugprone-throwing-static-initialization)
const double time_step = std::sqrt(0.25);
int gain = 1;
std::array<int, 4> weights{1, 2, 3, 4};
std::optional<Array<int>> maybe_global;
View<int> global_view;
std::vector<int> host_table{1, 2};
thread_local int per_thread = 1;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables,
// bugprone-throwing-static-initialization)

TEST(Globals, AreCopiedAtEachLaunch) {
  const Array<double, 2> out(2, 4);
  for (const int row : {0, 1}) {
    gain = 10 + row;
    weights[3] = 40 + row;
    parallel_for(4, [=](Index i) { out(row, i) = time_step * gain * weights[i]; });
  }
  gain = 0;
  EXPECT_EQ(out.to_vector(), (std::vector<double>{5, 10, 15, 200, 5.5, 11, 16.5, 225.5}));
}

TEST(Globals, MayBeViewsAndArrays) {
  maybe_global = zeros<int>(4);
  const auto other = full(3, 4);
  global_view = other.view();
  parallel_for(4, [](Index i) { (*maybe_global)[i] = global_view[i]; });
  EXPECT_EQ(std::exchange(maybe_global, std::nullopt).value_or(other).to_vector(),
            std::vector<int>(4, 3));
}

TEST(Globals, AreWrittenAndLeadToTheHost) {
  const auto out = zeros<int>(1);
  const auto before = weights;
  parallel_for(4, [=](Index i) {
    std::array<int, 4> own{};
    (i % 2 == 0 ? own : weights)[i] = 9;
    if (i == 0) out[0] = own[out[0]] + host_table[1];
  });
  EXPECT_EQ(std::exchange(weights, before), (std::array{before[0], 9, before[2], 9}));
  EXPECT_EQ(out.to_vector()[0], 9 + host_table[1]);
  EXPECT_TRUE(throws<CompileError>([&] { launch({}, [=] { out[0] = per_thread; }); },
                                   {"thread_local", "per_thread"}));
}

}  // namespace
