// The host's lists, sets and maps.

#include <forward_list>
#include <list>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

template <class Map>
void expect_found_and_changed(int size) {
  Map map;
  for (int key = 0; key < size; ++key) map[3 * key].assign(1 + (key % 3), key);
  Map expected = map;
  const auto visit = [](Map& in, int key) {
    const auto found = in.find(key);
    return found == in.end() ? -1 : found->second.back()++;
  };
  std::vector<int> out(300);
  parallel_for(300, [&](int i) { out[i] = visit(map, i); });
  EXPECT_EQ(out, tabulate(300, [&](Index i) { return visit(expected, static_cast<int>(i)); }));
  EXPECT_EQ(map, expected);
}

TEST(BorrowedNodes, MapsAreSearchedAndTheirValuesChanged) {
  for (const int size : {0, 1, 70}) {
    expect_found_and_changed<std::map<int, std::vector<int>>>(size);
    expect_found_and_changed<std::unordered_map<int, std::vector<int>>>(size);
  }
}

template <class Row>
void expect_rows_summed() {
  const std::vector<Row> rows{{}, {5}, {3, 1, 4, 15, 9, 2, 6}};
  std::vector<int> sums(3);
  parallel_for(3, [&](Index i) {
    for (const int each : rows[i]) sums[i] += each;
  });
  EXPECT_EQ(sums, (std::vector{0, 5, 40}));
}

TEST(BorrowedNodes, InsideAVector) {
  expect_rows_summed<std::list<int>>();
  expect_rows_summed<std::forward_list<int>>();
  expect_rows_summed<std::set<int>>();
  expect_rows_summed<std::unordered_set<int>>();
}

TEST(BorrowedNodes, WithStringsAsKeys) {
  const std::vector<std::string> words{"a", "b", std::string(40, 'c')};
  const std::map<std::string, int> ordered{{words[0], 1}, {words[2], 2}};
  const std::unordered_map<std::string, int> hashed{{words[1], 10}, {words[2], 20}};
  std::vector<int> out(3);
  parallel_for(3, [&](Index i) {
    if (ordered.contains(words[i])) out[i] += ordered.at(words[i]);
    if (hashed.contains(words[i])) out[i] += hashed.at(words[i]);
  });
  EXPECT_EQ(out, (std::vector{1, 10, 22}));
}

}  // namespace
}  // namespace ingot::test
