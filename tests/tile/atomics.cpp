#include <algorithm>
#include <functional>
#include <tuple>

#include "tile/blocks.hpp"

namespace ingot::test {
namespace {

enum class Op : std::uint8_t { add, xchg, cas, max, min, bit_and, bit_or, bit_xor };

constexpr Index blocks = 240;
constexpr Index orders = 4;

template <class T>
T combined(Op op, T old, T value) {
  if constexpr (std::integral<T>) {
    if (op == Op::bit_and) return old & value;
    if (op == Op::bit_or) return old | value;
    if (op == Op::bit_xor) return old ^ value;
    if (op == Op::add) return static_cast<T>(static_cast<std::uint64_t>(old) + value);
  }
  if (op == Op::max) return std::max(old, value);
  if (op == Op::min) return std::min(old, value);
  if (op == Op::cas) return old == T{1} ? value : old;
  return op == Op::xchg ? value : T(old + value);
}

/// Integers use every bit, so the sign matters. Reals are small, so that their sums are exact.
template <class T>
T operand(Index i) {
  if constexpr (std::integral<T>) {
    return static_cast<T>(static_cast<std::uint64_t>(scrambled(i, 1 << 20)) * 0x9E3779B97F4A7C15U);
  } else {
    return static_cast<T>(scrambled(i, 1));
  }
}

template <class T>
Array<T, 2> operands(Index columns) {
  return to_device(tabulate(blocks * columns, operand<T>)).reshape(blocks, columns);
}

/// How many of the operations a type has.
template <class T>
constexpr int op_count() {
  if (std::integral<T>) return 8;
  return is_float16<T> ? 1 : 3;
}

template <class T>
class TileAtomics : public testing::Test {};
using Elements = testing::Types<std::int32_t, std::uint32_t, std::int64_t, std::uint64_t, half,
                                bfloat16, float, double>;
TYPED_TEST_SUITE(TileAtomics, Elements);

/// Each row of `cells` is for one operation and order. Its first cell takes a scalar update from
/// every block, and the other two a tile of four.
template <class T>
void fetch_all(View<T, 2> cells, View<T, 3> olds, View<const T, 2> values) {
  const Index block = tile::block_index();
  const auto apply = [&](Index row, std::memory_order order, const auto& column, const auto& value,
                         Index at) {
    const auto keep = [&](Op op, const auto& fetch) {
      const Index line = (static_cast<Index>(op) * orders) + row;
      if constexpr (std::is_integral_v<std::remove_cvref_t<decltype(column)>>) {
        olds(line, block, at) = fetch(Shape<2>{line, column});
      } else {
        tile::store(olds, {line, block, at}, fetch(std::tuple(line, column)));
      }
    };
    keep(Op::add, [&](auto i) { return tile::atomic_add(cells, i, value, order); });
    if constexpr (op_count<T>() > 1) {
      keep(Op::xchg, [&](auto i) { return tile::atomic_xchg(cells, i, value, order); });
      keep(Op::cas, [&](auto i) { return tile::atomic_cas(cells, i, 1, value, order); });
    }
    if constexpr (op_count<T>() > 3) {
      keep(Op::max, [&](auto i) { return tile::atomic_max(cells, i, value, order); });
      keep(Op::min, [&](auto i) { return tile::atomic_min(cells, i, value, order); });
      keep(Op::bit_and, [&](auto i) { return tile::atomic_and(cells, i, value, order); });
      keep(Op::bit_or, [&](auto i) { return tile::atomic_or(cells, i, value, order); });
      keep(Op::bit_xor, [&](auto i) { return tile::atomic_xor(cells, i, value, order); });
    }
  };
  const auto four = tile::load<4>(values, {block, 0});
  const auto with_order = [&](Index row, std::memory_order order) {
    apply(row, order, 1 + (tile::arange<4>() / 2), four, 0);
    apply(row, order, 0, values(block, 4), 4);
  };
  with_order(0, std::memory_order_relaxed);
  with_order(1, std::memory_order_acquire);
  with_order(2, std::memory_order_release);
  with_order(3, std::memory_order_acq_rel);
}

// Updates that happened one at a time form a chain: every value that a cell held, the first one and
// each update's result, was either seen by exactly one update or is the last.
TYPED_TEST(TileAtomics, ContendedUpdatesReturnTheOldValues) {
  using T = TypeParam;
  constexpr Index lines = op_count<T>() * orders;
  const auto cells = full(T{1}, lines, 3);
  const Array<T, 3> olds(lines, blocks, 5);
  tile::launch<fetch_all<T>>(blocks, cells, olds, operands<T>(5));

  const std::vector<T> last = cells.to_vector();
  const std::vector<T> old = olds.to_vector();
  for (Index cell = 0; cell < lines * 3; ++cell) {
    const Index line = cell / 3;
    std::vector<T> held{T{1}};
    std::vector<T> seen{last[cell]};
    for (Index i = 0; i < blocks * 5; ++i) {
      if ((1 + (i % 5 / 2)) % 3 != cell % 3) continue;
      seen.push_back(old[(line * blocks * 5) + i]);
      held.push_back(combined(static_cast<Op>(line / orders), seen.back(), operand<T>(i)));
    }
    std::sort(held.begin(), held.end());
    std::sort(seen.begin(), seen.end());
    ASSERT_TRUE(held == seen) << "operation " << line / orders << ", order " << line % orders;
  }
}

/// Plane `op` of `cells` takes a row of `values` in row 0, and again, broadcast, in rows 2 and 3.
template <class T>
void store_all(View<T, 3> cells, View<const T, 2> values) {
  const auto update = tile::load<512>(values, {tile::block_index(), 0});
  const auto twice = [&](Op op, const auto& store) {
    store(cells, Shape<3>{static_cast<Index>(op), 0, 0});
    store(tile::each_tile<2, 512>(cells), Shape<3>{static_cast<Index>(op), 1, 0});
  };
  twice(Op::add, [&](auto to, auto i) { tile::atomic_store_add(to, i, update); });
  if constexpr (std::integral<T>) {
    twice(Op::max, [&](auto to, auto i) { tile::atomic_store_max(to, i, update); });
    twice(Op::min, [&](auto to, auto i) { tile::atomic_store_min(to, i, update); });
    twice(Op::bit_and, [&](auto to, auto i) { tile::atomic_store_and(to, i, update); });
    twice(Op::bit_or, [&](auto to, auto i) { tile::atomic_store_or(to, i, update); });
    twice(Op::bit_xor, [&](auto to, auto i) { tile::atomic_store_xor(to, i, update); });
  }
}

TYPED_TEST(TileAtomics, ContendedStoresStopAtTheEdge) {
  using T = TypeParam;
  // A GPU adds runs of four elements at once if the width allows.
  for (const Index width : {44, 45}) {
    const auto whole = full(T{1}, 8, 4, 48);
    // Few enough blocks that and and or do not saturate in the last columns.
    const auto rarely = [&](Index i) { return i % 48 >= 40 && i / 48 > 1 ? i % 96 : i; };
    const auto value = [&](Index i) { return operand<T>(std::integral<T> ? rarely(i) : i); };
    tile::launch<store_all<T>>(blocks, whole.slice(2, 0, width),
                               to_device(tabulate(blocks * 48, value)).reshape(blocks, 48));
    const auto expected = tabulate(whole.size(), [&](Index i) {
      const auto op = static_cast<Op>(i / (4 * 48));
      const bool used = op == Op::add || (std::integral<T> && op >= Op::max);
      T cell{1};
      if (!used || i / 48 % 4 == 1 || i % 48 >= width) return cell;
      for (Index b = 0; b < blocks; ++b) cell = combined(op, cell, value((b * 48) + (i % 48)));
      return cell;
    });
    EXPECT_TRUE(whole.to_vector() == expected) << width;
  }
}

TEST(TileAtomicForms, StatementsUpdateElementsTilesAndSelections) {
  with_each_crew(blocks, [](const Launch& config) {
    const auto a = zeros<int>(8);
    const auto m = zeros<int>(3, 4);
    const auto bins = zeros<float>(3);
    tile::launch(config, [=] {
      const auto block = static_cast<int>(tile::block_index());
      tile::atomic(a[0]) += 2;
      tile::atomic(a, 1, std::memory_order_release, thread_scope::device) -= 1;
      tile::atomic(a, 2).max(block);
      tile::atomic(a, 3, std::memory_order_acquire).min(-block);
      tile::atomic(a, 1) |= tile::full<4>(1 << (block % 3));
      const auto tiles = tile::each_tile<2, 2>(m);
      tile::atomic(tiles(0, 0)) += tile::arange<2>(1);
      tile::atomic(tiles, {1, 1}) ^= block + 1;
      tile::atomic(m, std::tuple(0, tile::arange<2>(2))) &= 0;
      tile::atomic(bins, tile::arange<8>(-2) / 2) += 0.5F;
    });
    EXPECT_EQ(a.to_vector(), (std::vector{480, -240, 239, -239, 7, 7, 7, 7}));
    EXPECT_EQ(m.to_vector(), (std::vector{240, 480, 0, 0, 240, 480, 0, 0, 0, 0, 240, 240}));
    EXPECT_EQ(bins.to_vector(), (std::vector{360.0F, 240.0F, 240.0F}));
  });
}

TEST(TileAtomicForms, ValueFormsGiveTheOldAndTheNew) {
  with_each_crew(1, [](const Launch& config) {
    const auto a = to_device(std::vector{12, 12, 12, 12, 5, 6, 7, 8});
    const auto out = zeros<int>(2, 12);
    tile::launch(config, [=] {
      const auto keep = [&](Index at, const auto& modified) {
        tile::store(out, {0, at}, modified.old_value);
        tile::store(out, {1, at}, modified.new_value);
      };
      keep(0, tile::atomic(a[0]).modify(std::minus{}, 2));
      keep(1, tile::atomic(a, 1, std::memory_order_relaxed).modify(std::bit_and{}, 6));
      keep(2, tile::atomic(a, 2).modify(std::bit_or{}, 6));
      keep(3, tile::atomic(a, 3).modify(std::bit_xor{}, 6));
      keep(1, tile::atomic(tile::each_tile<4>(a), 1).modify(Maximum{}, 7));
      keep(4, tile::atomic(a, tile::arange<2>(7, -7)).modify(std::plus{}, tile::arange<2>(1)));
      keep(5, tile::atomic(a, 0).modify(Minimum{}, tile::full<2>(9)));
    });
    EXPECT_EQ(out.to_vector(), (std::vector{12, 12, 12, 12, 5, 6, 7, 8, 8, 10, 12, 4,  //
                                            10, 4,  14, 10, 7, 7, 7, 8, 9, 12, 9,  4}));
    EXPECT_EQ(a.to_vector(), (std::vector{9, 4, 14, 10, 7, 7, 7, 9}));
  });
}

TEST(TileAtomicForms, NothingPastTheEdgeIsTouched) {
  const auto whole = zeros<int>(8);
  const auto a = whole.slice(2, 6);
  const Array<int> olds(8);
  tile::launch(1, [=] {
    tile::store(olds, 0, tile::atomic_cas(a, tile::arange<8>(-2), tile::arange<8>(-3), 9));
    tile::atomic_store_add(a, 4, 1);
    tile::atomic_store_add(a, -1, tile::full<2>(1));
  });
  EXPECT_EQ(olds.to_vector(), (std::vector{-3, -2, 0, 0, 0, 0, 3, 4}));
  EXPECT_TRUE(throws<KernelException>([&] { tile::launch(1, [=] { tile::atomic_add(a, 4, 1); }); },
                                      {"index 4", "extent 4"}));
  EXPECT_EQ(whole.to_vector(), (std::vector{0, 0, 0, 9, 0, 0, 0, 0}));
}

TEST(TileAtomicForms, AnOrderThatOnlyTheJitSeesIsCheckedToo) {
  const auto kernel = [](View<int> a, std::memory_order order) {
    tile::atomic_add(a, 0, 1, order);
  };
  const auto a = zeros<int>(1);
  EXPECT_TRUE(throws<CompileError>(
      [&] { tile::launch(1, kernel, a, specialize(std::memory_order_seq_cst)); },
      {"must be relaxed, acquire, release or acq_rel"}));
  EXPECT_TRUE(throws<CompileError>([&] { tile::launch(1, kernel, a, std::memory_order_relaxed); },
                                   {"must be a constant"}));
}

/// Reverses `total` and adds to it, so each thread reads what others wrote in the block before.
void add_under_lock(View<int> lock, View<int> total, Index failing) {
  while (tile::atomic_cas(lock, 0, 0, 1, std::memory_order_acquire) == 1) {
  }
  if (tile::block_index() == failing) throw std::runtime_error("in the critical section");
  tile::store(total, 0, tile::gather(total, 511 - tile::arange<512>()) + 1);
  tile::atomic_xchg(lock, 0, 0, std::memory_order_release);
}

TEST(TileLocks, ProtectATileUpdateFromMoreBlocksThanRunAtOnce) {
  const int count = device().is_gpu() ? 10'000 : 1000;
  with_each_crew(count, [&](const Launch& config) {
    const auto total = zeros<int>(512);
    tile::launch<add_under_lock>(config, zeros<int>(1), total, -1);
    EXPECT_EQ(total.to_vector(), std::vector(512, count));
  });
}

TEST(TileLocks, AFailureWhileOneIsHeldEndsTheLaunch) {
  with_each_crew(5000, [&](const Launch& config) {
    EXPECT_TRUE(throws<KernelException>(
        [&] { tile::launch<add_under_lock>(config, zeros<int>(1), zeros<int>(512), 7); },
        {"in the critical section"}));
  });
}

}  // namespace
}  // namespace ingot::test
