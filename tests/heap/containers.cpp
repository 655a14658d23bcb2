// The standard library's containers, made in a kernel, against the host's own.

#include <algorithm>
#include <array>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <queue>
#include <ranges>
#include <set>
#include <string>
#include <unordered_map>
#include <valarray>
#include <vector>

#include "heap/as_on_host.hpp"

namespace ingot::test {
namespace {

TEST(Containers, VectorsGrowNestAndSort) {
  expect_as_on_host([](Index i) {
    std::vector<std::vector<int>> rows(3);
    for (int k = 0; k < i; ++k) rows[draw(i, k, 3)].push_back(draw(k, i, 100));
    std::stable_sort(rows[0].begin(), rows[0].end(), [](int a, int b) { return a / 10 < b / 10; });
    std::sort(rows[1].begin(), rows[1].end());
    return digest(rows[0]) + (3 * digest(rows[1])) + (5 * digest(rows[2]));
  });
}

TEST(Containers, Strings) {
  expect_as_on_host([](Index i) {
    std::string text = "thread " + std::to_string(i);
    text.append(i % 40, '.');
    text.replace(2, 3, text);
    std::wstring wide(i % 7, L'w');
    wide.insert(0, L"a wide text");
    wide.erase(wide.find(L't'), wide < L"a wide textww" ? 1 : 2);
    return digest(text) + digest(wide) + text.rfind("ad") + std::hash<std::string>()(text);
  });
}

TEST(Containers, TreesKeepTheirOrderAndBalance) {
  expect_as_on_host([](Index i) {
    std::multiset<int> values;
    for (int k = 0; k < 2 * i; ++k) {
      const auto place = values.lower_bound(draw(i, k, 64));
      if (draw(k, i, 5) < 2 && place != values.end()) {
        values.erase(place);
      } else {
        values.insert(draw(i, k, 64));
      }
    }
    // The colours show whether the tree has the host's very shape.
    std::uint64_t colours = 0;
    for (auto at = values.begin(); at != values.end(); ++at)
      colours = (colours * 3) + at._M_node->_M_color;
    return digest(values) + digest(std::views::reverse(values)) + colours;
  });
}

TEST(Containers, HashTablesHaveTheHostsOrder) {
  expect_as_on_host([](Index i) {
    std::unordered_map<int, int> counts;
    if (i % 3 == 0) counts.max_load_factor(0.7f);
    if (i % 5 == 0) counts.reserve(i);
    for (int k = 0; k < i; ++k) ++counts[draw(i, k, 1000)];
    counts.erase(draw(i, 0, 1000));
    return digest(std::views::keys(counts)) + counts.bucket_count();
  });
}

TEST(Containers, Lists) {
  expect_as_on_host([](Index i) {
    std::list<int> a;
    std::list<int> b;
    for (int k = 0; k < i % 30; ++k) (draw(i, k, 3) == 0 ? a : b).push_front(draw(k, i, 50));
    a.reverse();
    a.swap(b);
    if (!b.empty()) a.splice(a.begin(), b, b.begin());
    if (!a.empty()) a.pop_back();
    return digest(a) + (3 * digest(std::views::reverse(b)));
  });
}

TEST(Containers, QueuesAndValarrays) {
  expect_as_on_host([](Index i) {
    std::deque<int> line;
    std::priority_queue<int> best;
    for (int k = 0; k < i; ++k) line.push_front(draw(i, k, 1000));
    for (; line.size() > 5; line.pop_back()) best.push(line.back());
    std::valarray<int> grid(1, 20 + (i % 9));
    grid[std::gslice(i % 3, {2, 3}, {7, 2})] = 5;
    const std::valarray<int> twice = grid + grid;
    return digest(line) + (best.empty() ? 0 : best.top()) + digest(twice);
  });
}

struct Shape {
  Shape() = default;
  Shape(const Shape&) = delete;
  Shape& operator=(const Shape&) = delete;
  virtual ~Shape() = default;
  [[nodiscard]] virtual Index area() const { return 1; }
};

struct Square final : Shape {
  explicit Square(Index length) : side(length) {}
  [[nodiscard]] Index area() const override { return side * side; }
  Index side;
};

TEST(Containers, OwnersAndFunctions) {
  expect_as_on_host([](Index i) {
    const std::unique_ptr<Shape> shape =
        i % 2 == 0 ? std::make_unique<Shape>() : std::make_unique<Square>(i);
    auto shared = std::make_shared<Index>(i);
    const std::weak_ptr<Index> weak = shared;
    const std::function<Index(Index)> large =
        [shared, more = std::array<Index, 5>{i, 2, 3}](Index k) { return *shared + more[k]; };
    shared.reset();
    return shape->area() + large(i % 5) + weak.use_count();
  });
}

TEST(Containers, LeaveALaunchKnowingWhichArraysItUses) {
  const auto in = full(3, 40);
  const auto out = zeros<int>(1);
  const auto is_blind = [](const auto& kernel) {
    return compile({}, kernel).code(Stage::specialized).find("ingot_reaches") != std::string::npos;
  };
  EXPECT_FALSE(is_blind([=] {
    std::map<int, int> counts;
    for (const int value : in) ++counts[value];
    out[0] = counts.begin()->second;
  }));
  EXPECT_FALSE(is_blind([=] {
    std::vector<const int*> places;
    for (const int& value : in) places.push_back(&value);
    out[0] = *places.back();
  }));
  EXPECT_TRUE(is_blind([=, stored = zeros<int*>(1)] { out[0] = *stored[0]; }));
}

}  // namespace
}  // namespace ingot::test
