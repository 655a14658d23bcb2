// Static locals that are initialised at run time. Each belongs to one test, which may be the first
// to reach it.

#include <array>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <stdexcept>

#include "agree.hpp"

namespace ingot::test {
namespace {

double pi() {
  static const double value = 4 * std::atan(1.0);
  return value;
}

double from_tables(Index i) {
  static const auto sines = [] {
    std::array<double, 4096> table{};
    for (std::size_t k = 0; k < table.size(); ++k)
      table[k] = std::sin(pi() * static_cast<double>(k) / 4096);
    return table;
  }();
  if (i % 3 != 0) return sines.at(static_cast<std::size_t>(i));
  static const double tau = 2 * pi();
  return tau;
}

double from_the_heap(Index i) {
  static const double total = [] {
    const std::vector<double> terms(1000, 0.1);
    double sum = 0;
    for (const double term : terms) sum += term;
    return sum;
  }();
  return total * static_cast<double>(i);
}

double from_an_owner(Index i) {
  static const double value = *std::make_shared<double>(std::atan(2.0));
  return value * static_cast<double>(i);
}

TEST(StaticLocals, HaveTheHostsBitsBeforeTheHostHasCalled) {
  expect_as_on_host<from_tables>(1000);
  expect_as_on_host<from_the_heap>(10);
  expect_as_on_host<from_an_owner>(10);
}

Index first_argument(Index i) {
  static const Index first = i;
  return first + i;
}

TEST(StaticLocals, ThatUseAnArgumentNeedACallOnTheHost) {
  EXPECT_TRUE(throws<KernelException>([] { in_kernel<first_argument>(4); },
                                      {"static local 'first'", "an argument", "once on the host"}));
  first_argument(70);
  EXPECT_EQ(in_kernel<first_argument>(2), (std::vector<Index>{70, 71}));
}

int setting = 1;

int always_latches(Index /*i*/) {
  static const int latched = setting;
  return latched;
}

int sometimes_latches(Index i) {
  if (i < 5) return 0;
  static const int latched = setting;
  return latched;
}

TEST(StaticLocals, KeepWhatAGlobalWasAtTheFirstPass) {
  setting = 2;
  in_kernel<always_latches>(0);
  setting = 3;
  EXPECT_EQ(in_kernel<always_latches>(2)[1], 3);
  EXPECT_EQ(in_kernel<sometimes_latches>(5)[4], 0);
  setting = 4;
  EXPECT_EQ(in_kernel<always_latches>(2)[1], 3);
  EXPECT_EQ(always_latches(0), 3);
  EXPECT_TRUE(throws<KernelException>([] { in_kernel<sometimes_latches>(6); },
                                      {"'latched'", "setting', which may change"}));
  EXPECT_EQ(sometimes_latches(5), 4);
  setting = 5;
  EXPECT_EQ(in_kernel<sometimes_latches>(6)[5], 4);
}

int tickets = 0;

int takes_a_ticket(Index /*i*/) {
  static const int ticket = ++tickets;
  return ticket;
}

bool asks_the_host(Index /*i*/) {
  static const bool has_path = std::getenv("PATH") != nullptr;
  return has_path;
}

TEST(StaticLocals, WithEffectsAreLeftToTheProgram) {
  EXPECT_TRUE(throws<KernelException>([] { in_kernel<takes_a_ticket>(4); }, {"tickets'"}));
  EXPECT_EQ(tickets, 0);
  takes_a_ticket(0);
  expect_as_on_host<takes_a_ticket>(4);
  EXPECT_EQ(tickets, 1);
  EXPECT_TRUE(throws<KernelException>([] { in_kernel<asks_the_host>(4); }, {"calls getenv"}));
  asks_the_host(0);
  expect_as_on_host<asks_the_host>(4);
}

struct Checked {
  explicit Checked(double x) : value(x < 0 ? std::array<double, 1>{}.at(1) : x) {}
  double value;
};

double throws_late(Index i) {
  if (i < 5) return 0;
  static const Checked bad(-1);
  return bad.value;
}

TEST(StaticLocals, ThatThrowFailOnlyTheThreadsThatReachThem) {
  expect_as_on_host<throws_late>(5);
  EXPECT_TRUE(throws<KernelException>([] { in_kernel<throws_late>(6); }, {"'bad'", "throws"}));
  EXPECT_THROW(throws_late(5), std::out_of_range);
}

double accumulates(Index i) {
  static double total = pi();
  return total += static_cast<double>(i);
}

TEST(StaticLocals, AreNoPlaceForASum) {
  EXPECT_TRUE(throws<LaunchError>([] { in_kernel<accumulates>(4); }, {"race", "total"}));
}

}  // namespace
}  // namespace ingot::test
