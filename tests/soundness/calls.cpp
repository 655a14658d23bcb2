// Calls through pointers are judged by the functions that they can reach.

#include <any>
#include <array>
#include <cmath>
#include <cstdio>
#include <new>
#include <typeinfo>
#include <vector>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

void expect_as_on_the_host(auto f) {
  const auto out = zeros<int>(6);
  parallel_for(6, [=](Index i) { out[i] = f(i); });
  EXPECT_EQ(out.to_vector(), tabulate(6, f));
}

// NOLINTBEGIN(cppcoreguidelines-virtual-class-destructor, misc-multiple-inheritance)
struct Base {
  [[nodiscard]] virtual int first() const { return extra; }
  [[nodiscard]] virtual int second() const { return -extra; }
  int extra = 10;
};
struct Left : virtual Base {
  [[nodiscard]] int first() const override { return extra + own; }
  int own = 3;
};
struct Right : virtual Base {
  [[nodiscard]] int second() const override { return 4; }
};
struct Both : Left, Right {
  [[nodiscard]] int first() const override { return Left::first() + second(); }
};

/// Its first entry has the type of `Base::first`.
struct Log {
  [[nodiscard]] virtual int flush() const { return std::fflush(nullptr); }
  [[nodiscard]] virtual int level() const { return 1; }
};
struct LoudLog : Log {
  [[nodiscard]] int level() const override { return 2; }
};
// NOLINTEND(cppcoreguidelines-virtual-class-destructor, misc-multiple-inheritance)

int call_base(Index i, auto call) {
  const Left left;
  const Right right;
  const Both both;
  const std::array<const Base*, 3> objects{&left, &right, &both};
  return call(*objects[i % 3]);
}

int call_log(Index i, auto call) {
  const Log log;
  const LoudLog loud;
  const std::array<const Log*, 2> logs{&log, &loud};
  return call(*logs[i % 2]);
}

TEST(VirtualCalls, WorkThroughVirtualBases) {
  expect_as_on_the_host([](Index i) {
    return call_base(i, [](const Base& base) { return (100 * base.first()) + base.second(); });
  });
  expect_as_on_the_host([](Index i) {
    const auto method = i < 3 ? &Base::first : &Base::second;
    return call_base(i, [&](const Base& base) { return (base.*method)(); });
  });
}

TEST(VirtualCalls, IgnoreWhatTheyCannotReach) {
  expect_as_on_the_host([](Index i) {
    return call_base(i, [](const Base& base) { return base.first(); }) +
           call_log(i, [](const Log& log) { return log.level(); });
  });
}

TEST(VirtualCalls, AreRefusedForWhatTheyCanReach) {
  const auto out = zeros<int>(2);
  const auto flush = [=](Index i) {
    out[i] = call_log(i, [](const Log& log) { return log.flush(); });
  };
  EXPECT_TRUE(throws<CompileError>([&] { parallel_for(2, flush); }, {"fflush"}));
}

TEST(VirtualCalls, OnObjectsInMemoryFailOnlyWhereTheyReachTheHost) {
  const auto out = zeros<int>(2);
  const auto kernel = [=](bool flush) {
    const auto room = threadgroup_array<std::array<void*, 8>, 2>();
    const auto t = thread_index_in_threadgroup();
    if (t == 0) {
      new (room.data()) Left;
      new (&room[1]) LoudLog;
    }
    threadgroup_barrier(mem_flags::threadgroup);
    const auto* log = std::launder(reinterpret_cast<const LoudLog*>(&room[1]));
    if (t == 0) out[t] = std::launder(reinterpret_cast<const Left*>(room.data()))->first();
    if (t == 1) out[t] = flush ? log->flush() : log->level();
  };
  launch({.threads = 2}, kernel, false);
  EXPECT_EQ(out.to_vector(), (std::vector{13, 2}));
  EXPECT_TRUE(throws<KernelException>([&] { launch({.threads = 2}, kernel, true); }, {"fflush"}));
}

using Function = int (*)(int);
int twice(int x) { return 2 * x; }
int thrice(int x) { return 3 * x; }
int only_on_the_host(int x) { return std::fflush(nullptr) + x; }

TEST(FunctionPointers, CompareAsOnTheHost) {
  for (const Function wanted : {Function{twice}, Function{thrice}, Function{}}) {
    expect_as_on_the_host([=](Index i) { return int{(i % 2 == 0 ? twice : thrice) == wanted}; });
    expect_as_on_the_host([=](Index i) {
      static constexpr std::array<Function, 3> table{twice, thrice, nullptr};
      return int{wanted != table[i % 3]};
    });
    expect_as_on_the_host([both = std::array{wanted, Function{twice}}](Index i) {
      return both[1](1) + int{both[i % 2] == both[1]};
    });
  }
}

TEST(FunctionPointers, ThatAreOnlyComparedMayBeTheHosts) {
  expect_as_on_the_host([mode = Function{only_on_the_host}](Index i) {
    return (i % 2 == 0 ? twice : thrice)(5) + int{mode == only_on_the_host};
  });
}

TEST(FunctionPointers, MayLeadToTheMathsLibrary) {
  expect_as_on_the_host([](Index i) {
    static constexpr std::array<double (*)(double), 3> table{::floor, ::ceil, ::fabs};
    return static_cast<int>(table[i % 3](-2.5));
  });
}

TEST(TypeInformation, TellsBuiltInTypesApart) {
  expect_as_on_the_host(
      [](Index i) { return int{(i % 2 == 0 ? typeid(int) : typeid(float)) == typeid(int)}; });
  expect_as_on_the_host([](Index i) {
    const std::any held = i % 2 == 0 ? std::any(7) : std::any(2.5F);
    const int* number = std::any_cast<int>(&held);
    return number == nullptr ? -1 : *number;
  });
}

TEST(FunctionPointers, ThatTheHostStoredInAnArrayCannotBeCompared) {
  const auto table = to_device(std::vector<Function>{twice});
  const auto out = zeros<int>(1);
  EXPECT_TRUE(throws<KernelException>([&] { launch({}, [=] { out[0] = int{table[0] == twice}; }); },
                                      {"pass the pointer as an argument"}));
}

}  // namespace
}  // namespace ingot::test
