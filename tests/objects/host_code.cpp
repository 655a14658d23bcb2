// The host's data holds addresses of its code: virtual tables and functions.

#include <cstdio>
#include <cstring>
#include <functional>
#include <new>

#include "classes.hpp"

namespace ingot::test {
namespace {

// NOLINTBEGIN(cppcoreguidelines-special-member-functions)
struct Figure {
  virtual ~Figure() = default;
  [[nodiscard]] virtual int area() const = 0;
  [[nodiscard]] virtual int print() const { return 0; }
};
// NOLINTEND(cppcoreguidelines-special-member-functions)
struct Square : Figure {
  [[nodiscard]] int area() const override { return side * side; }
  int side = 3;
};
template <int width>
struct Strip : Figure {
  [[nodiscard]] int area() const override { return width * length; }
  [[nodiscard]] int print() const override { return std::fflush(nullptr); }
  int length = 7;
};
/// Its override calls others, and so may call itself.
struct Framed : Figure {
  [[nodiscard]] int area() const override {
    return 1 + pick<Figure>(inside, which).area() + (which > 9 ? std::fflush(nullptr) : 0);
  }
  std::tuple<Square, Strip<2>> inside;
  int which = 1;
};

TEST(HostObjects, AreCalledThroughEveryKindOfBase) {
  expect_whoever_makes<Root, Root, Left, Right, Diamond>(
      [](const Root& object) { return (100 * object.first()) + object.second(); });
  expect_whoever_makes<Side, Side, Diamond>([](const Side& object) { return object.aside(); });
}

TEST(HostObjects, FindTheirVirtualBases) {
  expect_whoever_makes<Right, Right, Diamond>([](const Right& object) { return object.root; });
}

TEST(HostObjects, TakePointersToMemberFunctions) {
  for (const auto method : {&Root::first, &Root::second, &Root::plain}) {
    expect_as_on_the_host([=, objects = std::tuple<Root, Diamond>()](Index i) {
      return (pick<Root>(objects, i).*method)();
    });
    expect_as_on_the_host([=](Index /*i*/) {
      // NOLINTNEXTLINE(bugprone-compare-pointer-to-member-virtual-function)
      return int{method == &Root::plain} + (2 * int{method == &Root::second});
    });
  }
}

TEST(HostObjects, MixWithTheKernelsOwn) {
  const auto area = [given = std::tuple<Square, Strip<5>>()](Index i) {
    const Strip<2> own;
    return (i % 3 == 0 ? own : pick<Figure>(given, i)).area();
  };
  expect_as_on_the_host(area);
  expect_as_on_the_host(area, {.options = {.bounds_checks = false}});
}

TEST(HostObjects, MayCallEachOther) {
  expect_as_on_the_host([objects = std::tuple<Framed, Square>()](Index i) {
    return pick<Figure>(objects, i).area();
  });
}

std::tuple<Square, Strip<4>> figures;
std::function<int(int)> transform_one;

TEST(HostObjects, MayBeGlobals) {
  for (const int side : {2, 6}) {
    std::get<Square>(figures).side = side;
    expect_as_on_the_host([](Index i) { return pick<Figure>(figures, i).area(); });
  }
}

TEST(HostObjects, MayChangeTheirClassBetweenLaunches) {
  union Either {
    Either() : square() {}
    Either(const Either& other) { std::memcpy(words.data(), other.words.data(), sizeof(words)); }
    ~Either() {}
    Square square;
    std::array<std::uintptr_t, 2> words;
  } either;
  const auto check = [&] {
    expect_as_on_the_host([either](Index /*i*/) {
      return std::launder(reinterpret_cast<const Figure*>(&either))->area();
    });
  };
  check();
  new (&either) Strip<4>;
  check();
  const std::size_t compiled = cache_counts().compiled;
  new (&either) Square;
  check();
  EXPECT_EQ(cache_counts().compiled, compiled);
}

TEST(HostObjects, FailOnlyTheThreadThatCallsWhatAKernelCannotDo) {
  const auto out = zeros<int>(2);
  const auto print = [=, objects = std::tuple<Square, Strip<2>>()](Index i) {
    out[i] = 1 + pick<Figure>(objects, i).print();
  };
  parallel_for(1, print);
  EXPECT_EQ(out.to_vector(), (std::vector{1, 0}));
  EXPECT_TRUE(throws<KernelException>([&] { parallel_for(2, print); }, {"fflush"}));
}

TEST(HostObjects, OfAClassThatTheLaunchDidNotSeeFailTheThread) {
  const Square square;
  std::vector<std::uint64_t> words(sizeof(Square) / sizeof(std::uint64_t));
  std::memcpy(words.data(), static_cast<const void*>(&square), sizeof(square));
  const auto hidden = to_device(words);
  const auto out = zeros<int>(1);
  const auto area = [=](Index i) {
    out[i] = reinterpret_cast<const Figure*>(hidden.data())->area();
  };
  EXPECT_TRUE(throws<KernelException>([&] { parallel_for(1, area); }, {"class is not embedded"}));
}

int twice(int x) { return 2 * x; }

TEST(HostFunctions, ThatTheLaunchDidNotSeeFailTheThread) {
  const auto hidden = to_device(std::vector{&twice});
  const auto out = zeros<int>(1);
  const auto call = [=](Index i) { out[i] = hidden[i](1); };
  EXPECT_TRUE(throws<KernelException>([&] { parallel_for(1, call); }, {"not embedded"}));
}

TEST(HostFunctions, AreCalledInAStdFunction) {
  for (const std::function<int(int)>& f :
       {std::function<int(int)>(twice),
        std::function<int(int)>([step = 5](int x) { return x + step; })}) {
    expect_as_on_the_host([f](Index i) { return f(static_cast<int>(i)); });
    transform_one = f;
    expect_as_on_the_host([](Index i) { return transform_one(static_cast<int>(i)); });
  }
}

}  // namespace
}  // namespace ingot::test
