#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

struct Cell {
  std::vector<int> neighbours{1};
  const double* weights = nullptr;
};
struct Mesh {
  std::vector<Cell> cells{2};
};

TEST(BorrowingRefuses, ABarePointerByItsName) {
  std::vector<double> values{1, 2};
  double* data = values.data();
  EXPECT_TRUE(throws<LaunchError>([&] { parallel_for(2, [=](Index i) { data[i] = 0; }); },
                                  {"'data'", "std::span"}));
  EXPECT_TRUE(throws<LaunchError>([&] { parallel_for(2, [&](Index i) { data[i] = 0; }); },
                                  {"'data'", "std::span"}));
  Mesh mesh;
  mesh.cells[1].weights = data;
  EXPECT_TRUE(throws<LaunchError>(
      [&] { parallel_for(2, [&](Index i) { values[i] = mesh.cells[i].weights[0]; }); },
      {"'mesh.cells[].weights'", "std::span"}));
  // One that is not followed does no harm.
  parallel_for(2, [&](Index i) { values[i] += mesh.cells[i].neighbours[0]; });
  EXPECT_EQ(values, (std::vector{2.0, 3.0}));
}

TEST(BorrowingRefuses, AContainerThatItCannotFollow) {
  const std::deque<int> queue{1, 2};
  std::vector<int> out(1);
  EXPECT_TRUE(throws<LaunchError>([&] { parallel_for(1, [&](Index i) { out[i] = queue[i]; }); },
                                  {"'queue'", "std::deque"}));
  const std::map<int, int> table{{1, 2}};
  EXPECT_TRUE(throws<LaunchError>(
      [&] { parallel_for(1, [&out, table](Index i) { out[i] = table.begin()->second; }); },
      {"'table'", "by reference"}));
}

TEST(BorrowingRefuses, ResizingAContainer) {
  Mesh mesh;
  std::string text = "abc";
  EXPECT_TRUE(throws<CompileError>(
      [&] { parallel_for(2, [&](Index i) { mesh.cells[i].neighbours.clear(); }); },
      {"resizes or replaces 'mesh.cells[].neighbours'", "before the launch"}));
  EXPECT_TRUE(throws<CompileError>(
      [&] { parallel_for(1, [&](Index) { mesh.cells[0].neighbours.push_back(1); }); },
      {"resizes"}));
  EXPECT_TRUE(
      throws<CompileError>([&] { parallel_for(1, [&](Index) { text.clear(); }); }, {"'text'"}));
  EXPECT_EQ(mesh.cells[0].neighbours, std::vector{1});

  std::map<int, int> counts;
  EXPECT_TRUE(throws<CompileError>([&] { parallel_for(1, [&](int i) { ++counts[i]; }); },
                                   {"resizes or replaces 'counts"}));
  std::vector<std::optional<std::vector<int>>> rows(1, std::vector{1});
  EXPECT_TRUE(throws<CompileError>([&] { parallel_for(1, [&](Index i) { rows[i].reset(); }); },
                                   {"resizes or replaces 'rows[]'"}));
}

TEST(BorrowingRefuses, OneVariableThatEveryThreadUpdates) {
  const std::vector<int> values{3, 1, 4, 1, 5};
  int total = 0;
  const auto refused = [&](auto body) {
    return throws<LaunchError>([&] { parallel_for(5, body); },
                               {"'total'", "parallel_reduce", "atomic"});
  };
  EXPECT_TRUE(refused([&](Index i) { total += values[i]; }));
  EXPECT_TRUE(refused([&](Index i) { total += values[i] > 2 ? 1 : 0; }));
  EXPECT_TRUE(refused([&](Index i) {
    if (values[i] > total) total = values[i];
  }));
  EXPECT_EQ(total, 0);

  parallel_for(1, [&](Index i) { total += values[i]; });
  parallel_for(5, [&](Index i) {
    if (i == 4) total += values[i];
  });
  parallel_for(5, [&](Index i) { std::atomic_ref(total) += values[i]; });
  EXPECT_EQ(total, 3 + 5 + 14);
  bool found = false;
  parallel_for(5, [&](Index i) {
    if (!found && values[i] == 4) found = true;
  });
  EXPECT_TRUE(found);
}

TEST(BorrowingRefuses, NoUpdateThatOneThreadMakes) {
  int first = 1;
  int second = 2;
  bool counting = false;
  parallel_for(9, [&](int i) {
    if (i != 0) return;
    first += 1;
  });
  parallel_for(2, [&](int i) { i == 0 ? first += 10 : second *= 2; });
  parallel_for(9, [&](int) { counting ? ++second : 0; });
  EXPECT_EQ(first, 12);
  EXPECT_EQ(second, 4);
}

TEST(BorrowingRefuses, ScratchSpaceThatAllThreadsShare) {
  std::vector<int> scratch(3);
  std::vector<int> out(100);
  const auto body = [&](int i) {
    for (int k = 0; std::cmp_less(k, scratch.size()); ++k) scratch[k] = i + k;
    for (const int each : scratch) out[i] += each;
  };
  EXPECT_TRUE(throws<Error>([&] { parallel_for(100, body); }, {"'scratch'", "inside the kernel"}));
}

TEST(BorrowingRefuses, AtTheCallThoughEveryThreadFails) {
  const std::function<int(int)> empty;
  std::vector<int> out(2);
  EXPECT_THROW(parallel_for(2, [&](int i) { out[i] = empty(i); }), KernelException);
}

TEST(BorrowingRefuses, ASubscriptPastTheEnd) {
  std::vector<std::vector<int>> rows{{1, 2}, {3}};
  EXPECT_TRUE(throws<KernelException>([&] { parallel_for(2, [&](Index i) { rows[i][1] = 9; }); },
                                      {"index 1", "extent 1"}));
  EXPECT_EQ(rows[1], std::vector{3});
  EXPECT_EQ(rows[0].size(), 2);
  int local[3] = {};
  EXPECT_TRUE(throws<KernelException>([&] { parallel_for(4, [&](Index i) { local[i] = 1; }); },
                                      {"index 3", "extent 3"}));

  struct Record {
    int numbers[3];
    std::vector<int> more{7};
  };
  std::vector<Record> records(1);
  EXPECT_TRUE(throws<KernelException>(
      [&] { parallel_for(5, [&](Index i) { records[0].numbers[i] = 1; }); }, {"extent 3"}));
  EXPECT_EQ(records[0].more, std::vector{7});
  EXPECT_TRUE(throws<KernelException>(
      [&] { parallel_for(2, [&](Index i) { std::span(rows[i]).first(2)[1] = 0; }); },
      {"extent 1"}));
}

TEST(BorrowingRefuses, ANullOwner) {
  const std::unique_ptr<int> none;
  const std::vector<std::unique_ptr<int>> nones(1);
  std::vector<int> out(1);
  EXPECT_TRUE(throws<KernelException>([&] { parallel_for(1, [&](Index i) { out[i] = *none; }); },
                                      {"null"}));
  EXPECT_TRUE(throws<KernelException>(
      [&] { parallel_for(1, [&](Index i) { out[i] = *nones[i]; }); }, {"null"}));
}

TEST(BorrowingRefuses, ASpanOfAFreedArray) {
  const std::span<int> stale(zeros<int>(4).data(), 4);
  EXPECT_TRUE(throws<LaunchError>([&] { parallel_for(4, [=](Index i) { stale[i] = 1; }); },
                                  {"'stale'", "freed"}));
}

TEST(BorrowingRefuses, ACastPastTheType) {
  struct Base {
    int first = 1;
  };
  struct Derived : Base {
    int second = 2;
  } derived;
  Base& base = derived;
  EXPECT_TRUE(throws<LaunchError>(
      [&] { parallel_for(1, [&](Index) { static_cast<Derived&>(base).second = 3; }); },
      {"'base'", "past the end of its type"}));
}

TEST(BorrowingRefuses, AnAddressThatOnlyTheKernelCanUse) {
  std::vector<const char*> labels(2);
  EXPECT_TRUE(throws<LaunchError>(
      [&] { parallel_for(2, [&](Index i) { labels[i] = i == 0 ? "hot" : "cold"; }); },
      {"'labels'", "literal"}));
}

TEST(BorrowingRefuses, AnAddressThatWouldOutliveTheLaunch) {
  const std::vector<int> values{3, 1};
  const auto address = [&](Index i) { return values[i] > 2 ? &values[i] : nullptr; };
  const auto either = [](const int* a, const int* b) { return a == nullptr ? b : a; };
  EXPECT_TRUE(throws<LaunchError>(
      [&] { return parallel_reduce(2, static_cast<const int*>(nullptr), address, either); },
      {"'values'", "index"}));
}

TEST(BorrowingRefuses, ToBeRecorded) {
  std::vector<int> values(4);
  EXPECT_TRUE(throws<LaunchError>(
      [&] { CommandBuffer().encode([&] { parallel_for(4, [&](Index i) { values[i] = 1; }); }); },
      {"recorded", "Array"}));
}

}  // namespace
}  // namespace ingot::test
