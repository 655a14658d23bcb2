#include "matrices/reference.hpp"

namespace ingot::test {
namespace {

/// Each SIMD-group takes 8 by 8 elements, with `b` staged in threadgroup memory.
template <class T, class Sum>
void tiled_product(View<Sum, 2> c, View<const T, 2> a, View<const T, 2> b) {
  const auto staged = threadgroup_array<T, 2, 8, 8>();
  const Index which = simdgroup_index_in_threadgroup();
  const View<T, 2> own(&staged(which, 0, 0), 8, 8);
  const Index row = 8 * Index{threadgroup_position_in_grid().x};
  auto sum = SimdgroupMatrix<Sum, 8, 8>::zero();
  for (Index k = 0; k < a.extent(1); k += 8) {
    simdgroup_store(simdgroup_load(b, {k, 8 * which}), own, {}, true);
    sum = simdgroup_multiply_accumulate(simdgroup_load(a, {row, k}),
                                        simdgroup_load(own, {0, 0}, true), sum);
  }
  simdgroup_store(sum, c, {row, 8 * which});
}

template <class T>
void check_products() {
  const auto a = random_matrix<T>(24, 40);
  const auto b = random_matrix<T>(40, 16, Layout::column_major);
  const auto c = spoilt<float>(24, 16);
  launch<tiled_product<T, float>>({.groups = 3, .threads = 64}, c, a, b);
  EXPECT_TRUE(is_product(c, a, b, bound<T, float>));

  const auto square = spoilt<T>(8, 8);
  launch({.threads = 32},
         [=] { simdgroup_store(simdgroup_load(a, {3, 5}) * simdgroup_load(b, {1, 7}), square); });
  EXPECT_TRUE(is_product(square, a.slice(0, 3, 11).slice(1, 5, 13),
                         b.slice(0, 1, 9).slice(1, 7, 15), bound<T>));
}

TEST(SimdgroupMatrix, MultipliesHalves) { check_products<half>(); }
TEST(SimdgroupMatrix, MultipliesBfloat16s) { check_products<bfloat16>(); }
TEST(SimdgroupMatrix, MultipliesFloatsAtFullPrecision) { check_products<float>(); }

TEST(SimdgroupMatrix, FillsAndTransposes) {
  const auto from = random_matrix<float>(10, 12);
  const auto to = full(7.0f, 9, 24);
  launch({.threads = 32}, [=] {
    simdgroup_store(SimdgroupMatrix<float, 8, 8>(), to, {1, 0});
    simdgroup_store(SimdgroupMatrix<float, 8, 8>(2.5f), to, {1, 8});
    simdgroup_store(simdgroup_load(from, {2, 3}, true), to, {1, 16});
  });
  const Matrix source = from;
  EXPECT_EQ(Matrix(to).values, tabulate(to.size(), [&](Index i) {
              const Index row = (i / 24) - 1;
              const Index column = i % 24;
              if (row < 0) return 7.0;
              if (column < 16) return column < 8 ? 0 : 2.5;
              return source(2 + column - 16, 3 + row);
            }));
}

TEST(SimdgroupMatrix, RefusesSquaresOutsideTheArrayAndPartsOfSimdgroups) {
  const auto data = zeros<half>(12, 9);
  const auto move = [&](int threads, RowColumn from, RowColumn to) {
    return [=] {
      launch({.threads = threads}, [=] { simdgroup_store(simdgroup_load(data, from), data, to); });
    };
  };
  EXPECT_TRUE(throws<KernelException>(move(32, {5, 0}, {}), {"index 12", "extent 12"}));
  EXPECT_TRUE(throws<KernelException>(move(32, {0, -1}, {}), {"index -1", "extent 9"}));
  EXPECT_TRUE(throws<KernelException>(move(32, {}, {0, 2}), {"index 9", "extent 9"}));
  EXPECT_TRUE(throws<KernelException>(move(16, {}, {}), {"all 32 threads"}));
}

}  // namespace
}  // namespace ingot::test
