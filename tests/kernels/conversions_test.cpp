// Nothing is lost on the way into a kernel's parameters, or left behind in them.

#include <array>
#include <cfloat>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

template <class T>
void keep(View<double> out, T value) {
  out[0] = static_cast<double>(value);
}

template <class T>
std::optional<double> received(auto value) {
  const Array<double> out(1);
  try {
    launch<keep<T>>({}, out, value);
  } catch (const LaunchError&) {
    return std::nullopt;
  }
  return out.to_vector()[0];
}

TEST(Conversions, KeepWholeNumbersOrRefuseThem) {
  EXPECT_EQ(received<std::int8_t>(-128), -128);
  EXPECT_EQ(received<std::int8_t>(127.0), 127);
  EXPECT_EQ(received<unsigned>(Index{UINT32_MAX}), UINT32_MAX);
  for (const int value : {128, -129}) EXPECT_FALSE(received<std::int8_t>(value)) << value;
  for (const double value : {2.5, 128.0, double{NAN}, double{INFINITY}}) {
    EXPECT_FALSE(received<std::int8_t>(value)) << value;
  }
  EXPECT_FALSE(received<unsigned>(-1));
  EXPECT_FALSE(received<Index>(UINT64_MAX));
  EXPECT_FALSE(received<Index>(0x1p63));
  EXPECT_FALSE(received<bool>(2));
  EXPECT_FALSE(received<unsigned>(half(0.5)));
  enum Old : std::uint16_t { large = 300 };
  EXPECT_FALSE(received<std::int8_t>(large));
  EXPECT_FALSE(received<int>(detail::Int128{1} << 40));
  EXPECT_FALSE(received<detail::Int128>(detail::Uint128{1} << 127));
  EXPECT_EQ(received<int>(detail::Int128{-5}), -5);
  const Index wide = 300;
  EXPECT_FALSE(received<std::int8_t>(std::cref(wide)));
  EXPECT_EQ(received<short>(std::cref(wide)), 300);
}

TEST(Conversions, RoundRealsWithinTheirRange) {
  EXPECT_EQ(received<float>(0.1), 0.1F);
  EXPECT_EQ(received<float>(3.4028235e38), FLT_MAX);
  EXPECT_EQ(received<float>(double{INFINITY}), INFINITY);
  EXPECT_EQ(received<float>(16'777'217), 16'777'216);
  EXPECT_EQ(received<half>(65'519), 65'504);
  EXPECT_FALSE(received<float>(-1e39));
  EXPECT_FALSE(received<half>(65'520));
}

TEST(Conversions, AreCheckedByEveryWayToLaunch) {
  const auto out = zeros<double>(1);
  const auto plain = [](View<double> to, std::int8_t x) { to[0] = x; };
  const auto generic = [](auto to, const std::int8_t& x) { to[0] = x; };
  const auto indexed = [](auto i, auto to, std::int8_t x) { to[i] = x; };
  const auto kernel = compile<keep<std::int8_t>>();
  const auto refused = [](auto action) {
    return throws<LaunchError>(action, {"argument 2 is 300", "from -128 to 127"});
  };
  EXPECT_TRUE(refused([&] { launch<keep<std::int8_t>>({}, out, specialize(300)); }));
  EXPECT_TRUE(refused([&] { launch({}, keep<std::int8_t>, out, 300); }));
  EXPECT_TRUE(refused([&] { launch({}, plain, out, 300); }));
  EXPECT_TRUE(refused([&] { launch({}, generic, out, specialize(300)); }));
  EXPECT_TRUE(refused([&] { launch<generic>({}, out, 300); }));
  EXPECT_TRUE(refused([&] { parallel_for(1, indexed, out, 300); }));
  EXPECT_TRUE(refused([&] { launch({}, generic, out, std::integral_constant<int, 300>{}); }));
  EXPECT_TRUE(refused([&] { kernel({}, out, 300); }));
  EXPECT_TRUE(refused([&] { compile({}, generic, out, 3)({}, out, 300); }));
  EXPECT_TRUE(refused([&] { tile::launch(1, plain, out, 300); }));
  EXPECT_TRUE(refused([&] { launch({}, [](int, std::optional<std::int8_t>) {}, 0, 300); }));
  EXPECT_TRUE(refused(
      [&] { launch({}, [](int, std::pair<int, std::int8_t>) {}, 0, std::pair(1000, 300)); }));
  EXPECT_TRUE(throws<LaunchError>([&] { launch({}, [](auto, half) {}, 0, 1e6); }, {"1000000"}));
  EXPECT_EQ(out.to_vector()[0], 0);
  parallel_for(1, indexed, out, -100);
  EXPECT_EQ(out.to_vector()[0], -100);
}

void by_short(short /*i*/) {}

TEST(Conversions, OfIndicesAreExactOrRefused) {
  const auto refused = [](auto action, std::string_view most) {
    return throws<LaunchError>(action, {most, "Take an Index"});
  };
  constexpr Index two_31 = Index{1} << 31;
  EXPECT_TRUE(refused([] { parallel_for(two_31 + 1, [](int) {}); }, "2147483647"));
  EXPECT_TRUE(
      refused([] { parallel_for((2 * two_31) + 1, [](const unsigned&) {}); }, "4294967295"));
  EXPECT_TRUE(refused([] { parallel_for(32'769, by_short); }, "32767"));
  EXPECT_TRUE(refused([] { parallel_for((1 << 24) + 2, [](float, auto) {}, 0); }, "16777216"));
  EXPECT_TRUE(refused([] { parallel_for({2, 257, 2}, [](auto, std::uint8_t, auto...) {}); },
                      "parameter 2 holds indices only up to 255"));

  const auto out = zeros<int>(256);
  const auto store = [=](std::uint8_t i, auto /*j*/) { out[i] = i; };
  parallel_for({300, 0}, store);
  parallel_for({256, 1}, store);
  EXPECT_EQ(out.to_vector(), tabulate(256, [](Index i) { return static_cast<int>(i); }));
}

struct Tally {
  View<int> values;
  char label = 'x';
  int count = 0;

  void operator()(Index i) {
    if (values[i] > 0) ++count;
    values[i] -= 1;
  }
};

void double_and_keep(View<int> out, int& scratch) {
  scratch *= 2;
  out[0] = scratch;
}

TEST(OwnCopies, ThatHoldAResultFail) {
  const auto lost = [](auto action) {
    return throws<KernelException>(action, {"result is lost", "std::as_const"});
  };
  const auto values = to_device({0, 0, 30, 0});
  int total = 1;
  Tally tally{values};
  std::array<int, 100> bins{};
  EXPECT_TRUE(lost([&] { parallel_for(4, [](int i, int& sum) { sum += i; }, total); }));
  EXPECT_TRUE(lost([&] { parallel_for(4, tally); }));
  EXPECT_TRUE(lost([&] { parallel_for(4, [](Index i, Tally& t) { t(i); }, tally); }));
  EXPECT_TRUE(lost([&] { compile({}, tally)({}, 2); }));
  EXPECT_TRUE(lost(
      [&] { parallel_for(4, [](Index i, std::array<int, 100>& own) { ++own[9 * i]; }, bins); }));
  EXPECT_TRUE(lost([&] { launch<double_and_keep>({}, values, total); }));
  EXPECT_TRUE(lost([&] { tile::launch(1, double_and_keep, values, total); }));
  EXPECT_TRUE(lost([&] { compile<double_and_keep>({}, values, 1)({}, values, total); }));
}

TEST(OwnCopies, OfTemporariesAndConstantsAreScratchSpace) {
  auto values = to_device({9, 9});
  Tally tally{values};
  parallel_for(2, Tally{values});
  parallel_for(2, std::as_const(tally));
  compile({}, Tally{values})({}, 1);
  EXPECT_EQ(values.to_vector(), (std::vector{7, 6}));

  int number = 3;
  launch<double_and_keep>({}, values, std::as_const(number));
  EXPECT_EQ(values.to_vector()[0], 6);
  tile::launch(1, double_and_keep, values, 4);
  EXPECT_EQ(values.to_vector()[0], 8);
  const auto variants = [&](auto&& sample) {
    return capture_code([&] {
             compile<double_and_keep>({}, values, std::forward<decltype(sample)>(sample))(
                 {}, values, 5);
           })
        .size();
  };
  EXPECT_EQ(variants(number), variants(3));
  EXPECT_EQ(values.to_vector()[0], 10);
}

TEST(OwnCopies, MayBeReadOrDrawnFrom) {
  const auto values = zeros<int>(4);
  Tally tally{values};
  parallel_for(4, tally);
  const auto look_up = [](Index i, View<int>& out, std::array<int, 100>& table, int (*&f)(int)) {
    out[i] += f(table[9 * i]);
  };
  std::array<int, 100> table{5};
  parallel_for(4, look_up, values, table, +[](int x) { return x + 2; });
  EXPECT_EQ(values.to_vector(), (std::vector{6, 1, 1, 1}));

  const auto draw = [](Index i, View<int> out, Tandem& own) {
    own = own.split(i);
    out[i] = own.next<int>();
  };
  Tandem generator(1);
  parallel_for(4, draw, values, generator);
  EXPECT_EQ(values.to_vector(),
            tabulate(4, [](Index i) { return Tandem(1).split(i).next<int>(); }));
}

}  // namespace
}  // namespace ingot::test
