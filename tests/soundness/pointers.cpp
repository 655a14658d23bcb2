// Pointers that the compiler has to follow, or to admit that it cannot.

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <variant>
#include <vector>

#include "support/expect.hpp"

namespace ingot::test {
namespace {

struct Bytes {
  char skipped = 0;
  std::array<char, sizeof(int*)> held{};
};

union Overlay {
  std::array<double, 3> reals;
  struct {
    int tag;
    int* pointer;
  } tagged;
};

/// Stores 5 through the pointer that `find` gives, on another queue and behind other work.
template <class Make>
void expect_tracked(Make make) {
  const Queue other;
  const auto noise = zeros<unsigned>(1);
  const auto store_late = [&](const Array<int>& target) {
    synchronize();
    parallel_for({.queue = other}, 1, [noise, find = make(target)](Index i) {
      for (int k = 0; k < 300'000; ++k) noise[0] = (noise[0] * 1664525) + (noise[0] >> 7U) + 1;
      *find(i + (noise[0] == 1 ? 1 : 0)) = 5;
    });
  };
  const auto kept = zeros<int>(64);
  store_late(kept);
  EXPECT_EQ(kept.to_vector()[0], 5);

  store_late(zeros<int>(64));
  const auto next = zeros<int>(64);
  synchronize();
  other.synchronize();
  EXPECT_EQ(next.to_vector(), std::vector<int>(64, 0));
}

TEST(HiddenPointers, InUnionsAreTracked) {
  expect_tracked([](const Array<int>& a) {
    return [held = std::variant<double, int*>(a.data())](Index) { return std::get<1>(held); };
  });
  expect_tracked([](const Array<int>& a) {
    using Either = std::variant<std::array<double, 8>, Array<int>>;
    return [held = std::array<Either, 2>{a, a}](Index i) { return std::get<1>(held[i]).data(); };
  });
  expect_tracked([](const Array<int>& a) {
    const Overlay one{.tagged = {1, a.data()}};
    return [held = std::array{one, one}](Index i) { return held[i].tagged.pointer; };
  });
}

TEST(HiddenPointers, InBytesAndIntegersAreTracked) {
  expect_tracked([](const Array<int>& a) {
    const Bytes bytes{.held = std::bit_cast<decltype(Bytes::held)>(a.data())};
    return [bytes](Index i) {
      int* pointer = nullptr;
      for (Index k = i; k < 8; ++k) reinterpret_cast<char*>(&pointer)[k] = bytes.held[k];
      return pointer;
    };
  });
  expect_tracked([](const Array<int>& a) {
    return [address = std::bit_cast<std::uintptr_t>(a.data())](Index i) {
      return std::bit_cast<int*>(address + (i * sizeof(int)));
    };
  });
}

int growth(int* a, int* b, auto exchange) {
  int* front = a;
  int* back = b;
  exchange(front, back);
  const int before = *b;
  *front = 5;
  return *b - before;
}

void expect_aliasing(auto exchange) {
  const auto out = zeros<int>(40);
  const auto a = zeros<int>(40);
  const auto b = zeros<int>(40);
  parallel_for(40, [=](Index i) { out[i] = growth(&a[i], &b[i], exchange); });
  int x = 0;
  int y = 0;
  EXPECT_EQ(out.to_vector(), std::vector<int>(40, growth(&x, &y, exchange)));
  EXPECT_EQ(a.to_vector(), std::vector<int>(40, x));
}

TEST(HiddenPointers, AliasWhatTheyPointTo) {
  const volatile int opaque = sizeof(int*);
  const int size = opaque;
  expect_aliasing([size](int*& p, int*& q) {
    std::swap_ranges(reinterpret_cast<char*>(&p), reinterpret_cast<char*>(&p) + size,
                     reinterpret_cast<char*>(&q));
  });
  expect_aliasing([size](int*& p, int*& q) {
    std::memcpy(static_cast<void*>(&p), static_cast<void*>(&q), size);
  });
  expect_aliasing([size](int*& p, int*& q) {
    const auto distance = std::bit_cast<std::intptr_t>(q) - std::bit_cast<std::intptr_t>(p);
    p = std::bit_cast<int*>(std::bit_cast<std::intptr_t>(p) + (distance * size / 8));
  });
  expect_aliasing([](int*& p, int*& q) { std::atomic_ref(p).exchange(q); });
}

TEST(HiddenPointers, MayBeSortedWithTheirStructs) {
  const auto a = arange(9);
  const auto out = zeros<int>(3);
  launch({}, [=] {
    std::array<View<int>, 3> parts{a.slice(0, 4), a.slice(4, 6), a.slice(6, 9)};
    std::sort(parts.begin(), parts.end(),
              [](View<int> p, View<int> q) { return p.size() < q.size(); });
    for (int k = 0; k < 3; ++k) out[k] = parts[k][0];
  });
  EXPECT_EQ(out.to_vector(), (std::vector{4, 6, 0}));
}

struct Column {
  const char* title;
  View<int> values;
};

TEST(UnusedHostPointers, AreNoReasonToRefuse) {
  const auto a = zeros<int>(8);
  const auto b = zeros<int>(8);
  const Column even{"even", a};
  const Column odd{"odd", b};
  parallel_for(8, [=](Index i) { (i % 2 == 0 ? even : odd).values[i] += 1; });

  struct Table {
    std::array<int*, 2> columns;
    const char* title;
  };
  const Table table{{a.data(), b.data()}, "table"};
  parallel_for(8, [=](Index i) { table.columns[i % 2][i] += 10; });

  struct Scratch {
    const char* title;
    std::array<int, 4> counts;
    int* to;
  };
  parallel_for(
      8,
      [](Index i, Scratch own) {
        own.counts[i % 4] = 100;
        own.to[i] += own.counts[own.to[i] % 4];
      },
      Scratch{"scratch", {}, a.data()});
  EXPECT_EQ(a.to_vector(), tabulate(8, [](Index i) {
              const int before = i % 2 == 0 ? 11 : 0;
              return before + (before % 4 == i % 4 ? 100 : 0);
            }));
  EXPECT_EQ(b.to_vector(), tabulate(8, [](Index i) { return i % 2 == 1 ? 11 : 0; }));
}

TEST(UnusedHostPointers, MayShareAUnionWithAView) {
  const auto a = zeros<int>(8);
  using Either = std::variant<View<int>, Column>;
  for (const Either& target : {Either(a.view()), Either(Column{"title", a})}) {
    parallel_for(8, [=](Index i) {
      (target.index() == 0 ? std::get<0>(target) : std::get<1>(target).values)[i] += 1;
    });
  }
  EXPECT_EQ(a.to_vector(), std::vector<int>(8, 2));
}

TEST(UsedHostPointers, AreRefusedHoweverTheyAreChosen) {
  std::vector<int> host(8);
  const auto a = zeros<int>(8);
  const std::array pointers{a.data(), host.data()};
  EXPECT_TRUE(throws<LaunchError>(
      [&] { parallel_for(8, [=](Index i) { pointers[i % 2][i] = 1; }); }, {"host memory"}));
  const auto shuffled = [stray = host.data()] {
    *simd_shuffle(stray + thread_index_in_simdgroup(), 1) = 1;
  };
  EXPECT_TRUE(throws<LaunchError>([&] { launch({.threads = 2}, shuffled); }, {"host memory"}));

  const std::array<std::optional<int*>, 2> maybe{a.data(), host.data()};
  EXPECT_TRUE(throws<KernelException>(
      [&] { parallel_for(8, [=](Index i) { *(maybe[i % 2].value_or(nullptr) + i) = 1; }); },
      {"host memory"}));
  EXPECT_EQ(a.to_vector(), tabulate(8, [](Index i) { return i % 2 == 0 ? 1 : 0; }));
  EXPECT_EQ(host, std::vector<int>(8, 0));
}

TEST(PointersInArrays, MustLeadToArraysOfTheLaunch) {
  std::vector<int> host(4);
  const auto named = zeros<int>(4);
  const auto unnamed = zeros<int>(4);
  for (int* second : {host.data(), unnamed.data()}) {
    const auto pointers = to_device(std::vector{named.data(), second});
    EXPECT_TRUE(throws<KernelException>(
        [&] { parallel_for({.resources = {named}}, 4, [=](Index i) { pointers[i % 2][i] += 1; }); },
        {"Launch::resources"}));
  }
  EXPECT_EQ(named.to_vector(), (std::vector{2, 0, 2, 0}));
  EXPECT_EQ(unnamed.to_vector(), std::vector<int>(4, 0));
  EXPECT_EQ(host, std::vector<int>(4, 0));
}

TEST(PointersInArrays, MayLeadToManyArraysOrToTheirOwn) {
  std::vector<Array<int>> rows;
  Launch config;
  for (int r = 0; r < 100; ++r) config.resources.emplace_back(rows.emplace_back(full(r, 3)));
  const auto views = to_device(tabulate(100, [&](Index r) { return rows[r].view(); }));
  const auto out = zeros<int>(100);
  parallel_for(config, 100, [=](Index r) { out[r] = views[r][2]; });
  EXPECT_EQ(out.to_vector(), tabulate(100, [](int r) { return r; }));

  struct Node {
    Node* next;
    int value;
  };
  const Array<Node> list(10);
  parallel_for(10, [=](int i) { list[i] = {i < 9 ? &list[i + 1] : nullptr, i}; });
  parallel_for(10, [=](Index i) {
    out[i] = 0;
    for (const Node* node = &list[i]; node != nullptr; node = node->next) out[i] += node->value;
  });
  EXPECT_EQ(out.slice(0, 10).to_vector(),
            tabulate(10, [](int i) { return 45 - (i * (i - 1) / 2); }));
}

TEST(PointersInThreadgroupMemory, MayLeadIntoIt) {
  const auto out = zeros<int>(8);
  launch({.threads = 8}, [=] {
    const auto values = threadgroup_array<int, 8>();
    const auto pointers = threadgroup_array<int*, 8>();
    const auto t = static_cast<int>(thread_index_in_threadgroup());
    values[t] = t * t;
    pointers[t] = &values[t];
    threadgroup_barrier(mem_flags::threadgroup);
    out[t] = *pointers[7 - t];
  });
  EXPECT_EQ(out.to_vector(), tabulate(8, [](int t) { return (7 - t) * (7 - t); }));
}

TEST(Copies, HaveAddressesOfTheirOwn) {
  const std::array<int, 64> table{1, 2, 3, 4};
  const auto pick = [table](Index i) {
    const std::array<int, 64> copy = table;
    const auto* chosen = i % 2 == 1 ? &copy : &table;
    return (*chosen)[i] + (chosen == &table ? 100 : 200);
  };
  const auto out = zeros<int>(4);
  parallel_for(4, [=](Index i) { out[i] = pick(i); });
  EXPECT_EQ(out.to_vector(), tabulate(4, pick));
}

TEST(SharedStorage, MayBeChangedByTheHostUnderAKernel) {
  const auto flags = zeros<int>(2, Storage::shared);
  const auto message = zeros<int>(1, Storage::shared);
  const auto seen = zeros<int>(2);
  int* const raw_flags = flags.data();
  int* const raw_message = message.data();
  synchronize();
  launch({.submit = true}, [=] {
    seen[0] = message[0];
    atomic_store_explicit(flags.data(), 1, std::memory_order_release);
    while (atomic_load_explicit(&flags[1], std::memory_order_acquire) == 0) {
    }
    seen[1] = message[0];
  });
  while (std::atomic_ref(raw_flags[0]).load(std::memory_order_acquire) == 0) {
  }
  *raw_message = 7;
  std::atomic_ref(raw_flags[1]).store(1, std::memory_order_release);
  EXPECT_EQ(seen.to_vector(), (std::vector{0, 7}));
}

}  // namespace
}  // namespace ingot::test
