// Loops over the host's own data, against the same loops on the host.

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <tuple>
#include <valarray>
#include <variant>
#include <vector>

#include "support/expect.hpp"

namespace {

struct Buffer {
  int* values;
  std::size_t count;
  const double* weights;
};

}  // namespace

template <>
struct ingot::BorrowedMemory<Buffer> {
  static auto of(const Buffer& buffer) {
    return std::tuple(std::span(buffer.values, buffer.count), std::span(buffer.weights, 2));
  }
};

namespace ingot::test {
namespace {

using Ints = std::vector<int>;

Ints iota(std::size_t count, int first = 0) {
  Ints values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

std::vector<Ints> ragged(int rows) {
  return tabulate(rows, [](Index i) { return iota(i % 5, static_cast<int>(i)); });
}

TEST(Borrowing, VectorsOfEverySize) {
  for (const int n : {1, 1000, 1'200'000}) {
    const Ints x = iota(n, -n);
    Ints y(n + 1, 7);
    int factor = 3;
    parallel_for(n, [&](Index i) { y[i] += factor * x[i]; });
    EXPECT_EQ(y, tabulate(n + 1, [&](Index i) { return i < n ? 7 + (3 * x[i]) : 7; }));
  }
}

TEST(Borrowing, NestedVectorsAreReadAndWritten) {
  std::vector<std::vector<Ints>> cube{ragged(3000), {}, ragged(7)};
  auto expected = cube;
  const auto body = [](auto& data, Index i) {
    for (auto& plane : data) {
      if (std::cmp_less(i, plane.size())) {
        for (int& value : plane[i]) value += static_cast<int>(plane[i].size());
      }
    }
  };
  for (Index i = 0; i < 3000; ++i) body(expected, i);
  parallel_for(3000, [&](Index i) { body(cube, i); });
  EXPECT_EQ(cube, expected);
}

struct Everything {
  std::array<Ints, 20> rows;
  std::string brief = "abc";
  std::string lengthy = std::string(40, 'x');
  std::string_view text = "literal";
  std::valarray<int> lattice{4, 5, 6};
  std::unique_ptr<Ints> owned = std::make_unique<Ints>(iota(3, 10));
  std::unique_ptr<int> absent;
  std::shared_ptr<int> counted = std::make_shared<int>(20);
  std::optional<Ints> present = iota(3, 30);
  std::optional<Ints> missing;
  std::pair<char, Ints> paired{'p', iota(3, 40)};
  std::tuple<Ints, double, std::string> tupled{iota(3, 50), 0.5, "tuple"};
  std::variant<long, Ints> chosen = iota(3, 60);
  std::vector<bool> bits{true, false, true};

  int read_and_write(Index i) {
    const std::shared_ptr<int> copy = counted;
    brief[i] += 1;
    lattice[i] *= 2;
    return rows[i * 7][i] + lengthy[i] + text[i] + (*owned)[i]++ + (absent ? *absent : -1) + *copy +
           (present ? (*present)[i] : 0) + (missing ? (*missing)[i] : 0) + paired.second[i] +
           std::get<0>(tupled)[i] + std::get<2>(tupled)[i] + std::get<Ints>(chosen)[i] +
           (bits[i] ? 1000 : 0);
  }
};

TEST(Borrowing, ManyRowsEvenIfOneIsAlsoHeldByItself) {
  struct Record {
    std::string name;
    std::unique_ptr<long> length;
    Ints row;
  };
  constexpr int count = 3000;
  std::vector<Record> records;
  for (Ints& row : ragged(count)) {
    const std::size_t i = records.size();
    records.push_back({std::string(i % 40, 'a'), i % 7 == 0 ? nullptr : std::make_unique<long>(),
                       std::move(row)});
  }
  const auto measure = [&](Index i) {
    if (records[i].length) *records[i].length += std::ranges::count(records[i].name, 'a');
    for (int& each : records[i].row) ++each;
  };
  parallel_for(count, measure);
  const std::span<int> alias(records[2004].row);
  parallel_for(count, [&](Index i) {
    if (i == 2004) alias[0] = -1;
    measure(i);
    for (char& letter : records[i].name) letter = 'b';
  });
  parallel_for(count, [&](Index i) {
    if (i == 2004) alias[0] = -1;
    for (int& each : records[i].row) ++each;
  });
  for (int i = 0; i < count; ++i) {
    Ints expected = iota(i % 5, i + 3);
    if (i == 2004) expected[0] = 0;
    ASSERT_EQ(records[i].row, expected) << i;
    ASSERT_EQ(records[i].name, std::string(i % 40, 'b'));
    ASSERT_TRUE(i % 7 == 0 || *records[i].length == 2L * (i % 40)) << i;
  }
}

TEST(Borrowing, EveryListedTypeAloneAndInsideAVector) {
  std::vector<Everything> many(2);
  Everything one;
  Everything host;
  for (Everything* each : {&one, &host, &many.front(), &many.back()}) each->rows.fill(iota(3, 70));
  Ints out(6);
  parallel_for(3, [&](Index i) { out[i] = one.read_and_write(i); });
  parallel_for({2, 3}, [&](Index k, Index i) {
    const int value = many[k].read_and_write(i);
    if (k == 1) out[3 + i] = value;
  });
  for (Index i = 0; i < 3; ++i) {
    const int expected = host.read_and_write(i);
    EXPECT_EQ(out[i], expected);
    EXPECT_EQ(out[3 + i], expected);
  }
  for (const Everything* each : {&one, &many.front()}) {
    EXPECT_EQ(each->brief, "bcd");
    EXPECT_EQ(each->lattice[2], 12);
    EXPECT_EQ(*each->owned, iota(3, 11));
    EXPECT_EQ(each->counted.use_count(), 1);
  }
}

TEST(Borrowing, OverlappingObjectsStayOne) {
  Ints values = iota(8);
  const std::span<int> low(values.data(), 6);
  const std::span<int> high(values.data() + 4, 4);
  const int& fifth = values[5];
  std::vector<Ints> rows = ragged(5);
  const Ints& third = rows[3];
  const int& inner = rows[4][1];
  Ints seen(5);
  parallel_for(1, [&](Index) {
    low[5] = 50;
    seen[0] = high[1];
    seen[1] = fifth;
    seen[2] = static_cast<int>(high.data() - low.data());
    rows[3][0] = 33;
    rows[4][1] = 41;
    seen[3] = third[0];
    seen[4] = inner;
  });
  EXPECT_EQ(seen, (Ints{50, 50, 4, 33, 41}));
  EXPECT_EQ(fifth, 50);
}

TEST(Borrowing, SharedObjectsStayOne) {
  const auto counter = std::make_shared<std::atomic<int>>(0);
  const std::vector<std::shared_ptr<std::atomic<int>>> handles(500, counter);
  parallel_for(500, [&](Index i) { handles[i]->fetch_add(static_cast<int>(i)); });
  EXPECT_EQ(*counter, 500 * 499 / 2);
}

struct Node {
  int value = 0;
  std::shared_ptr<Node> next;
};

TEST(Borrowing, ListsOfAnyLengthEvenInARing) {
  constexpr int length = 20'000;
  std::vector<std::shared_ptr<Node>> nodes =
      tabulate(length, [](Index i) { return std::make_shared<Node>(static_cast<int>(i)); });
  for (int i = 0; i < length; ++i) nodes[i]->next = nodes[(i + 1) % length];
  const Node& head = *nodes[0];
  Ints out(4);
  parallel_for(4, [&](Index i) {
    const Node* node = &head;
    for (Index step = 0; step < i * 9000; ++step) node = node->next.get();
    out[i] = node->value;
  });
  EXPECT_EQ(out, (Ints{0, 9000, 18'000, 7000}));
  for (const auto& node : nodes) node->next = nullptr;
}

TEST(Borrowing, StoredAddressesComeBackAsTheHosts) {
  const Ints values = iota(6);
  std::vector<std::span<const int>> parts(3);
  parallel_for(3, [&](Index i) { parts[i] = std::span(values).subspan(2 * i, 2); });
  for (Index i = 0; i < 3; ++i) EXPECT_EQ(parts[i].size(), 2);
  std::vector<const int*> largest(3);
  parallel_for(3, [&](Index i) { largest[i] = &parts[i][parts[i][0] < parts[i][1] ? 1 : 0]; });
  EXPECT_EQ(largest, (std::vector{&values[1], &values[3], &values[5]}));
}

template <class Derived>
struct Scaler {
  void scale() {
    parallel_for(3, [this](Index i) { static_cast<Derived*>(this)->values[i] *= 2; });
  }

 private:
  Scaler() = default;
  friend Derived;
};
struct Padded {
  long padding = 0;
};
struct Scaled : Padded, Scaler<Scaled> {
  Ints values = iota(3, 1);
};

TEST(Borrowing, ABaseMayCastThisToItsTemplateArgument) {
  Scaled scaled;
  scaled.scale();
  EXPECT_EQ(scaled.values, (Ints{2, 4, 6}));
}

Ints global_vector = iota(4);
int global_array[4];

TEST(Borrowing, GlobalsAndLocalArrays) {
  int local[4] = {5, 6, 7, 8};
  parallel_for(4, [&](Index i) {
    global_vector[i] += local[i];
    global_array[i] = local[i]++;
  });
  EXPECT_EQ(global_vector, (Ints{5, 7, 9, 11}));
  EXPECT_EQ(Ints(global_array, global_array + 4), iota(4, 5));
  EXPECT_EQ(Ints(local, local + 4), iota(4, 6));
}

int square_of(Index i) {
  static const Ints squares{0, 1, 4, 9};
  return squares[i];
}

TEST(Borrowing, AStaticTable) {
  Ints out(4);
  parallel_for(4, [&](Index i) { out[i] = square_of(i); });
  EXPECT_EQ(out, (Ints{0, 1, 4, 9}));
}

TEST(Borrowing, ATypeOfOnesOwnListsItsMemory) {
  Ints values = iota(4);
  const std::array weights{2.0, 3.0};
  const std::vector<Buffer> buffers{{values.data(), 3, weights.data()},
                                    {&values[3], 1, weights.data()}};
  parallel_for(2, [&](Index k) {
    const Buffer& buffer = buffers[k];
    for (std::size_t i = 0; i < buffer.count; ++i)
      buffer.values[i] *= static_cast<int>(buffer.weights[k]);
  });
  parallel_for(3, [first = buffers[0]](Index i) { first.values[i] += 1; });
  EXPECT_EQ(values, (Ints{1, 3, 5, 9}));
}

TEST(Borrowing, ArraysAmongHostObjects) {
  const std::vector<Array<int>> arrays{to_device(iota(3)), to_device(iota(3, 10))};
  const Ints steps{1, 2};
  parallel_for({2, 3}, [&](Index k, Index i) { arrays[k][i] += steps[k]; });
  EXPECT_EQ(arrays[0].to_vector(), iota(3, 1));
  EXPECT_EQ(arrays[1].to_vector(), iota(3, 12));
}

TEST(Borrowing, WhatIsOnlyReadIsCopiedAtTheLaunch) {
  const auto out = zeros<int>(4);
  int step = 1;
  CommandBuffer recorded;
  recorded.encode([&] { parallel_for(4, [&](Index i) { out[i] += step; }); });
  step = 100;
  recorded.commit();
  EXPECT_EQ(out.to_vector(), Ints(4, 1));
}

TEST(Borrowing, ThreadsOfTheHostMayShareAVector) {
  constexpr Index half = 100'000;
  Ints values(2 * half);
  const Device on = device();
  const auto fill = [&](Index first) {
    set_device(on);
    for (int round = 0; round < 10; ++round)
      parallel_for(half, [&](Index i) { ++values[first + i]; });
  };
  std::thread other(fill, half);
  fill(0);
  other.join();
  EXPECT_EQ(values, Ints(2 * half, 10));
}

struct Shape {
  virtual ~Shape() = default;
  [[nodiscard]] virtual int area() const = 0;
};
struct Polygon : Shape {
  Ints sides;
  explicit Polygon(Ints lengths) : sides(std::move(lengths)) {}
  [[nodiscard]] int area() const override { return std::reduce(sides.begin(), sides.end()); }
};
struct Named {
  virtual ~Named() = default;
  std::string name = "a name that is too long to lie inside";
};
struct Group : Named, Shape {
  std::vector<std::shared_ptr<Shape>> parts;
  [[nodiscard]] int area() const override {
    int total = static_cast<unsigned char>(name[2]);
    for (const auto& part : parts) total += part->area();
    return total;
  }
};
template <class F>
struct Computed : Shape {
  F compute;
  explicit Computed(F f) : compute(f) {}
  [[nodiscard]] int area() const override { return compute(); }
};

TEST(Borrowing, ObjectsWithVirtualFunctions) {
  const Ints table = iota(3, 100);
  const auto inner = std::make_shared<Group>();
  inner->parts = {std::make_shared<Polygon>(iota(4)),
                  std::shared_ptr<Shape>(new Computed([&] { return table[2]; }))};
  const auto outer = std::make_shared<Group>();
  outer->parts = {inner, inner->parts[0]};
  std::vector<std::shared_ptr<Shape>> shapes{inner->parts[0]};
  for (const std::shared_ptr<Shape>& more : {inner->parts[0], std::shared_ptr<Shape>(outer)}) {
    shapes.push_back(more);
    Ints areas(shapes.size());
    parallel_for(shapes.size(), [&](Index i) { areas[i] = shapes[i]->area(); });
    EXPECT_EQ(areas, tabulate(std::ssize(shapes), [&](Index i) { return shapes[i]->area(); }));
  }
}

int twice(int x) { return 2 * x; }

TEST(Borrowing, FunctionsThatTheHostMade) {
  const Ints table = iota(3, 100);
  const std::vector<std::function<int(int)>> functions{twice, [&](int x) { return table[x]; },
                                                       [copy = table](int x) { return -copy[x]; }};
  const std::function<int(int)> by_value = functions[2];
  const std::function<int(int)>& by_reference = functions[1];
  Ints out(3);
  parallel_for(3,
               [&, by_value](int i) { out[i] = functions[i](i) + by_value(0) + by_reference(1); });
  EXPECT_EQ(out, (Ints{1, 102, -101}));
}

void add_to(Ints& values, std::span<int> doubled, const Ints& steps) {
  const Index i = thread_position_in_grid().x;
  values[i] += steps[i];
  doubled[i] *= 2;
}

TEST(Borrowing, ArgumentsAndFunctionObjects) {
  Ints values = iota(3);
  Ints doubled = iota(3);
  launch<add_to>({.threads = 3}, values, doubled, iota(3, 10));
  parallel_for(3, [](Index i, Ints& same) { same[i] += 100; }, values);
  EXPECT_EQ(values, (Ints{110, 112, 114}));
  EXPECT_EQ(doubled, (Ints{0, 2, 4}));

  struct Filler {
    std::unique_ptr<Ints> target = std::make_unique<Ints>(3);
    void operator()(int i) const { (*target)[i] = i; }
  } const filler;
  parallel_for(3, filler);
  EXPECT_EQ(*filler.target, iota(3));
}

}  // namespace
}  // namespace ingot::test
