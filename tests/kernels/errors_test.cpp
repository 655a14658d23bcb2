#include <array>
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/expect.hpp"

using namespace ingot;

using test::throws;

[[gnu::weak]] int replaceable() { return 1; }  // NOLINT(misc-use-internal-linkage)

namespace {

void write_own(View<int> v) { v[thread_position_in_grid().x] = 7; }

TEST(Failures, OutOfBoundsRetiresOnlyThatThread) {
  const auto whole = zeros<int>(8);
  EXPECT_TRUE(throws<KernelException>([&] { launch<write_own>({.threads = 5}, whole.slice(0, 4)); },
                                      {"write_own", "4"}));
  EXPECT_EQ(whole.to_vector(), (std::vector<int>{7, 7, 7, 7, 0, 0, 0, 0}));
  launch<write_own>({.threads = 8}, whole);
  EXPECT_EQ(whole.to_vector(), std::vector<int>(8, 7));
}

TEST(Failures, EachDimensionIsChecked) {
  const auto grid = zeros<int>(4, 4);
  EXPECT_TRUE(throws<KernelException>(
      [&] { parallel_for(1, [=](Index i) { grid(i, i + 5) = 1; }); }, {"5", "4"}));
  EXPECT_TRUE(throws<KernelException>(
      [&] { parallel_for(1, [=](Index i) { grid(i - 1, i) = 1; }); }, {"-1"}));
  EXPECT_TRUE(throws<KernelException>(
      [&] { parallel_for(1, [=](Index i) { grid.view().slice(0, i + 9)(0, 0) = 1; }); }, {"9"}));
  EXPECT_EQ(grid.to_vector(), std::vector<int>(16, 0));
}

struct Diverged {};

TEST(Failures, CarryTheAssertionOrTheThrownTypeAndMessage) {
  const auto out = zeros<int>(4);
  const auto fails = [&](auto kernel, std::initializer_list<std::string_view> phrases) {
    return throws<KernelException>([&] { parallel_for(4, kernel); }, phrases);
  };
  EXPECT_TRUE(fails([](Index i) { assert(i != 2); }, {"i != 2", "errors_test.cpp"}));
  EXPECT_TRUE(fails([](Index) { throw std::domain_error("negative mass"); },
                    {"std::domain_error", "negative mass"}));
  EXPECT_TRUE(fails(
      [](Index i) {
        if (i == 3) throw Diverged();
      },
      {"Diverged"}));
  EXPECT_TRUE(fails(
      [](Index i) {
        if (i == 1) throw std::runtime_error("bad cell " + std::to_string(i));
      },
      {"std::runtime_error", "bad cell"}));
  EXPECT_TRUE(fails(
      [](Index i) {
        if (i < 3) return;
        std::ostringstream text;
        text << "cell " << i;
        throw std::logic_error(text.str());
      },
      {"std::logic_error"}));
  EXPECT_TRUE(fails([=](Index i) { out[i] = std::array{1, 2}.at(i); }, {"std::out_of_range"}));
  EXPECT_TRUE(fails([=](Index i) { out[i] = (i < 2 ? std::optional(1) : std::nullopt).value(); },
                    {"bad_optional_access"}));  // NOLINT
  EXPECT_TRUE(fails(
      [](Index i) {
        if (i == 0) std::abort();
      },
      {"abort"}));
  EXPECT_TRUE(fails(
      [](Index i) {
        if (i != 0) return;
        std::fprintf(stderr, "index %ld is bad\n", i);
        std::exit(3);
      },
      {"exit"}));
}

TEST(Failures, IntegerDivisionIsChecked) {
  const auto divide = [](int a, int b) {
    const auto v = to_device(std::vector{a, b});
    launch({}, [=] { v[0] /= v[1]; });
    return v.to_vector()[0];
  };
  EXPECT_EQ(divide(-7, 2), -3);
  EXPECT_TRUE(throws<KernelException>([&] { divide(1, 0); }, {"division by zero"}));
  EXPECT_TRUE(
      throws<KernelException>([&] { divide(std::numeric_limits<int>::min(), -1); }, {"overflows"}));
}

int load_weights() {
  std::FILE* file = std::fopen("weights", "r");
  return file == nullptr ? 0 : std::fclose(file);
}
void blur(View<int> out) { out[0] = load_weights(); }

TEST(Refusals, NameEveryHostCallAndItsChain) {
  const auto out = zeros<int>(1);
  EXPECT_TRUE(throws<CompileError>(
      [&] { launch<blur>({}, out); },
      {"'blur'", "fopen", "fclose", "in load_weights (errors_test.cpp:", "called from blur"}));
}

int checked(int x) {
  if (x < 0) throw Diverged();
  return x;
}

TEST(Refusals, CoverAFunctionThatTheLinkerMayReplace) {
  const auto out = zeros<int>(1);
  EXPECT_TRUE(throws<CompileError>([&] { launch({}, [=] { out[0] = replaceable(); }); },
                                   {"weak function", "replaceable"}));
}

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wgnu-label-as-value"
/// The table is a constant of the kernel, or a variable that lives on the host.
template <class Label>
void jump(View<int> a) {
  static Label labels[] = {&&first, &&second};
  goto* labels[a[1]];
first:
  a[0] = 2;
second:
  a[0] += 3;
}
#pragma clang diagnostic pop

TEST(Refusals, CoverAComputedGoto) {
  const auto a = full(1, 4);
  EXPECT_TRUE(
      throws<CompileError>([&] { launch<jump<void*>>({}, a); }, {"computed goto", "switch"}));
  EXPECT_TRUE(
      throws<CompileError>([&] { launch<jump<void* const>>({}, a); }, {"computed goto", "switch"}));
}

TEST(Refusals, CoverWhatAGpuCannotDo) {
  const auto out = zeros<int>(1);
  const auto refused = [&](auto kernel, std::initializer_list<std::string_view> phrases) {
    return throws<CompileError>([&] { launch({}, kernel); }, phrases);
  };
  EXPECT_TRUE(refused(
      [=] {
        try {
          out[0] = checked(out[0]);
        } catch (const Diverged&) {
          out[0] = 1;
        }
      },
      {"try block"}));
  EXPECT_TRUE(refused([] { asm volatile("pause"); }, {"inline assembly"}));
  EXPECT_TRUE(refused(
      [=] {
        std::array<int, 200'000> huge{};
        huge[out[0]] = 1;
        out[0] = huge[out[0] + 1];
      },
      {"800000 bytes", "limit"}));
  launch<write_own>({}, out);
  EXPECT_EQ(out.to_vector()[0], 7);
}

}  // namespace
