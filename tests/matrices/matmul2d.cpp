#include "matrices/reference.hpp"

namespace ingot::test {
namespace {

template <Matmul2DDescriptor d, int simdgroups, class A, class B, class Out>
void by_tiles(Tensor<Out> c, Tensor<const A> a, Tensor<const B> b) {
  const Index row = Index{threadgroup_position_in_grid().y} * d.m;
  const Index column = Index{threadgroup_position_in_grid().x} * d.n;
  const Index all = 1 << 20;
  Matmul2D<d, simdgroups>{}(
      d.transpose_left ? a.tile({0, row}, {all, d.m}) : a.tile({row, 0}, {d.m, all}),
      d.transpose_right ? b.tile({column, 0}, {d.n, all}) : b.tile({0, column}, {all, d.n}),
      c.tile({row, column}, {d.m, d.n}));
}

/// Over shapes whose tiles overhang, with lines that are aligned and lines that are not.
template <Matmul2DDescriptor d, int simdgroups, class A, class Out = A, class B = A>
void check(int threads = 32 * simdgroups) {
  const Index whole = d.k > 0 ? d.k : 328;
  const Shape<3> shapes[] = {{d.m + 24, d.n + 8, whole}, {d.m + 3, 37, std::min<Index>(whole, 67)}};
  for (const auto [m, n, k] : shapes) {
    const auto a =
        random_matrix<A>(m, k, d.transpose_left ? Layout::column_major : Layout::row_major);
    const auto b =
        random_matrix<B>(k, n, d.transpose_right ? Layout::column_major : Layout::row_major);
    const auto c = random_matrix<Out>(m, n);
    const Matrix old = c;
    launch<by_tiles<d, simdgroups, A, B, Out>>(
        {.groups = {ceil_div(n, d.n), ceil_div(m, d.m)}, .threads = threads}, c,
        d.transpose_left ? a.transpose() : a, d.transpose_right ? b.transpose() : b);
    Bound allowed = bound<panels::Common<A, B>, Out>;
    allowed.cut = d.relaxed_precision ? 0x1p-9 : 0;
    EXPECT_TRUE(is_product(c, a, b, allowed, 1, d.mode == matmul2d_multiply ? 0 : 1, &old));
  }
}

constexpr auto accumulate = matmul2d_multiply_accumulate;

TEST(Matmul2D, TakesTheDepthFromItsOperands) {
  check<matmul2d_descriptor(64, 32), 4, half>();
  check<{128, 256}, 8, bfloat16, float>();
}

TEST(Matmul2D, Transposes) {
  check<{.m = 128, .n = 64, .transpose_left = true}, 4, half, float>();
  check<{.m = 64, .n = 128, .transpose_right = true}, 8, bfloat16>();
  check<{.m = 32, .n = 48, .transpose_left = true, .transpose_right = true}, 2, half>();
}

TEST(Matmul2D, AccumulatesOverAFixedDepth) {
  check<{.m = 64, .n = 16, .k = 32, .mode = accumulate}, 4, half, float>();
  check<{.m = 64, .n = 32, .k = 8, .mode = accumulate}, 8, bfloat16>();
}

TEST(Matmul2D, KeepsFloatsWholeUnlessRelaxed) {
  check<{64, 64}, 4, float>();
  check<{.m = 32, .n = 64, .transpose_right = true, .relaxed_precision = true}, 4, float>();
}

TEST(Matmul2D, TakesDoublesAndMixedTypes) {
  check<{32, 32}, 2, double>();
  check<{64, 64}, 4, double>();
  check<{.m = 24, .n = 40, .transpose_left = true}, 3, half, float, float>();
}

TEST(Matmul2D, TakesSeveralBlocksAndLeavesSpareSimdgroupsIdle) {
  check<{200, 136}, 2, half, float>(128);
  check<{64, 128}, 4, half>(1024);
}

TEST(Matmul2D, RunsOnOneSimdgroup) {
  check<{.m = 16, .n = 40, .mode = accumulate}, 1, half, float>();
  check<{.m = 8, .n = 8, .transpose_left = true}, 1, float>();
}

TEST(Matmul2D, GivesEachSingleSimdgroupItsOwnProduct) {
  const auto a = random_matrix<bfloat16>(29, 19);
  const auto b = random_matrix<bfloat16>(19, 11);
  const auto c = spoilt<float>(29, 11);
  launch({.threads = 128}, [=] {
    const auto row = 8 * simdgroup_index_in_threadgroup();
    Matmul2D<{8, 16}>{}(Tensor(a).tile({row, 0}, {8, 19}), b, Tensor(c).tile({row, 0}, {8, 16}));
  });
  EXPECT_TRUE(is_product(c, a, b, bound<bfloat16, float>));
}

TEST(Matmul2D, LoopsOverDepthAConstantNumberOfTimesThroughThreadgroupMemory) {
  const auto a = random_matrix<half>(64, 90);
  const auto b = random_matrix<half>(90, 32);
  const auto c = spoilt<float>(64, 32);
  launch({.threads = 128}, [=] {
    const auto sums = threadgroup_array<float, 64 * 32>();
    const auto right = threadgroup_array<half, 90, 32>();
    for (Index i = thread_index_in_threadgroup(); i < sums.size(); i += 128) sums[i] = 0;
    for (Index i = thread_index_in_threadgroup(); i < right.size(); i += 128) right[i] = b[i];
    const Matmul2D<{.m = 64, .n = 32, .k = 32, .mode = accumulate}, 4> op;
    for (int k = 0; k < 96; k += 32) {
      op(Tensor(a).tile({0, k}, {64, 32}), Tensor(right).tile({k, 0}, {32, 32}),
         Tensor(sums, {64, 32}));
    }
    for (Index i = thread_index_in_threadgroup(); i < sums.size(); i += 128) c[i] = sums[i];
  });
  EXPECT_TRUE(is_product(c, a, b, bound<half, float>));
}

constexpr auto small_product = [](Tensor<float> c, Tensor<float> a, Tensor<float> b, Index absent) {
  if (Index{thread_index_in_threadgroup()} != absent) Matmul2D<{16, 16}, 2>{}(a, b, c);
};

TEST(Matmul2D, WritesOneTileOfAMatrixFromOthers) {
  const auto all = random_matrix<float>(32, 32);
  const auto tile = [&](Index row, Index column) {
    return all.slice(0, row, row + 16).slice(1, column, column + 16);
  };
  launch({.threads = 64}, small_product, tile(16, 16), tile(16, 0), tile(0, 16), -1);
  EXPECT_TRUE(is_product(tile(16, 16), tile(16, 0), tile(0, 16), bound<float>));
  EXPECT_TRUE(throws<KernelException>(
      [&] { launch({.threads = 64}, small_product, tile(16, 15), tile(1, 0), tile(0, 16), -1); },
      {"overlaps an operand"}));
}

TEST(Matmul2D, RefusesWrongShapesAndMissingThreads) {
  const auto run = [](int threads, Index depth, Index rows, Index absent) {
    return [=] {
      launch({.threads = threads}, small_product, zeros<float>(rows, 7), zeros<float>(5, 6),
             zeros<float>(depth, 7), absent);
    };
  };
  EXPECT_TRUE(throws<KernelException>(run(64, 9, 5, -1), {"5 x 6 by 9 x 7"}));
  EXPECT_TRUE(throws<KernelException>(run(64, 6, 4, -1), {"is 5 x 7", "destination is 4 x 7"}));
  EXPECT_TRUE(throws<KernelException>(run(32, 6, 5, -1), {"too few SIMD-groups"}));
  EXPECT_TRUE(throws<KernelException>(run(64, 6, 5, 40), {"did not reach it"}));
}

TEST(Matmul2D, FitsBesideTheKernelsOwnMemory) {
  const auto kernel = [](Tensor<half> a, View<float> out) {
    const auto sums = threadgroup_array<float, 128, 128>();
    Matmul2D<{128, 128}, 4>{}(a, a, sums);
    out[thread_index_in_threadgroup()] = sums(thread_index_in_threadgroup(), 0);
  };
  const auto small =
      compile({.target = CudaTarget{86}}, kernel, zeros<half>(128, 128), zeros<float>(1));
  EXPECT_GT(small.threadgroup_memory(), 64 * 1024);
  EXPECT_LE(small.threadgroup_memory(), 99 * 1024);
}

/// What the primitives and the plain code need of a schedule.
bool is_sound(const panels::Schedule& s, int simdgroups, int limit) {
  const panels::Blocking& b = s.blocking;
  return s.scratch_bytes() <= limit && s.depth * s.element_bytes >= 32 && s.depth >= 8 &&
         b.threads() <= 32 * simdgroups && b.bands() >= 1 && b.bands() <= 8 &&
         b.share() % 16 == 0 && b.count() * std::max(s.element_bytes, 4) <= 512;
}

TEST(Matmul2D, EveryDescriptorHasASoundSchedule) {
  for (int round = 0; round < 5000; ++round) {
    const auto size = [] { return static_cast<int>(1 + (dice()() % 300)); };
    const panels::Wish wish{static_cast<panels::MatrixElement>(round % 4),
                            size(),
                            size(),
                            round % 5 == 0 ? -1 : size(),
                            1 + (size() % 32),
                            size() > 150,
                            size() > 200};
    const int limit = 1024 * panels::Schedules::kibibytes[size() % 6];
    const auto schedule = schedule_for(wish, static_cast<panels::MatrixUnit>(round % 3), limit);
    ASSERT_TRUE(is_sound(schedule, wish.simdgroups, limit)) << "round " << round;
  }
}

TEST(Tensor, FollowsItsArraysLayoutAndStaysInside) {
  float numbers[24] = {};
  const View<float, 2> by_columns(numbers, {4, 6}, Layout::column_major);
  EXPECT_EQ(Tensor(by_columns, {3, 8}).strides(), (Shape<2>{1, 3}));
  EXPECT_EQ(Tensor(View(numbers, 24), {3, 8}).strides(), (Shape<2>{8, 1}));
  EXPECT_EQ(&Tensor(View(numbers, 24), Shape<3>{2, 3, 4}).select(1)(2, 1), numbers + 21);
  const Tensor strided(View(numbers, 24), {3, 4}, {7, 3});
  const auto corner = strided.tile({1, 2}, {8, 8});
  EXPECT_EQ(corner.extents(), (Shape<2>{2, 2}));
  EXPECT_EQ(&corner(1, 1), numbers + 23);

  EXPECT_TRUE(throws<Error>([&] { Tensor(by_columns, {5, 5}); }, {"index 24", "extent 24"}));
  EXPECT_TRUE(throws<Error>([&] { Tensor(by_columns, {2, 2}, {-1, 2}); }, {"outside its array"}));
  EXPECT_TRUE(throws<Error>([&] { Tensor(by_columns.slice(0, 0, 2), {2, 2}); }, {"contiguous"}));
  EXPECT_TRUE(throws<Error>([&] { (void)strided.tile({4, 0}, {1, 1}); }, {"index 4", "extent 3"}));
}

}  // namespace
}  // namespace ingot::test
