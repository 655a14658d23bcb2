#include <algorithm>

#include "matrices/reference.hpp"

namespace ingot::test {
namespace {

Index random_extent() { return pick({0, 1, 2, 7, 16, 31, 64, 97, 136, 257}); }

/// Dense either way round, or with gaps, an odd start, or backwards.
template <class T>
Array<T, 2> random_operand(Index rows, Index columns, Index layout) {
  if (layout == 0) return random_matrix<T>(rows, columns);
  if (layout == 1) return random_matrix<T>(rows, columns, Layout::column_major);
  if (layout == 2)
    return random_matrix<T>(rows + 1, columns + 8).slice(0, 1, rows + 1).slice(1, 1, columns + 1);
  const auto wide = random_matrix<T>(rows, 2 * columns).slice(1, 0, 2 * columns, 2);
  return rows > 0 ? wide.flip(0) : wide;
}

template <class T, class Out = T>
void check_random_shapes(int count, Index layouts) {
  for (int round = 0; round < count; ++round) {
    const Index m = random_extent();
    const Index n = random_extent();
    const Index k = random_extent();
    const auto a = random_operand<T>(m, k, round % layouts);
    const auto b = random_operand<T>(k, n, (round + (round / layouts % 2)) % layouts);
    const auto c = random_operand<Out>(m, n, round % 5 == 4 ? round % layouts : 0);
    const Matrix old = c;
    const double beta = round % 2 == 0 ? 0 : 0.5;
    if (beta == 0) c.fill(Out(NAN));
    matmul(c, a, b, {.alpha = -2, .beta = beta});
    EXPECT_TRUE(is_product(c, a, b, bound<T, Out>, -2, beta, &old)) << "round " << round;
  }
}

TEST(Matmul, HalvesOfRandomShapes) { check_random_shapes<half>(24, 4); }
TEST(Matmul, Bfloat16sOfRandomShapes) { check_random_shapes<bfloat16, float>(12, 2); }
TEST(Matmul, FloatsOfRandomShapes) { check_random_shapes<float>(24, 4); }
TEST(Matmul, DoublesOfRandomShapes) { check_random_shapes<double>(12, 2); }

TEST(Matmul, LongDepthsAndLargeResults) {
  const auto a = random_matrix<half>(20, 5003);
  const auto b = random_matrix<half>(5003, 24);
  const auto c = matmul(a, b);
  EXPECT_TRUE(is_product(c, a, b, bound<half>));
  EXPECT_EQ(Matrix(matmul(a, b)).values, Matrix(c).values);

  // Three rows stand for the rest, which would take the host too long.
  const auto tall = random_matrix<half>(2200, 264);
  const auto wide = random_matrix<half>(264, 1800);
  EXPECT_TRUE(is_product(matmul(tall, wide).slice(0, 199, 2200, 1000),
                         tall.slice(0, 199, 2200, 1000), wide, bound<half>));
}

/// Every 61st row and the last, since all would take the host too long.
template <class T, class Out>
void check_large(const Array<Out, 2>& c, const Array<T, 2>& a, const Array<T, 2>& b) {
  c.fill(Out(NAN));
  matmul(c, a, b, {.alpha = 0.5});
  const Index rows = c.extent(0);
  const auto some = [&](const auto& x) { return x.slice(0, (rows - 1) % 61, rows, 61); };
  EXPECT_TRUE(is_product(some(c), some(a), b, bound<T, Out>, 0.5));
}

// On Hopper, groups share such lines in pairs, and here the last pair has one block too many.
TEST(Matmul, LinesThatStartInsideSectors) {
  const auto check = [](Index rows, Layout left, Index columns, Layout right) {
    check_large(Array<half, 2>(rows, columns), random_matrix<half>(rows, 456, left),
                random_matrix<half>(456, columns, right));
  };
  check(904, Layout::row_major, 912, Layout::row_major);
  check(904, Layout::column_major, 912, Layout::row_major);
  check(912, Layout::column_major, 904, Layout::row_major);
  check(912, Layout::column_major, 904, Layout::column_major);
}

// Blocks of `double`s have a loop of their own for where they are whole.
TEST(Matmul, LargeProductsOfDoubles) {
  const auto c = spoilt<double>(1400, 1400);
  for (const Layout layout : {Layout::row_major, Layout::column_major}) {
    check_large(c, random_matrix<double>(1400, 138, layout),
                random_matrix<double>(138, 1400, layout));
  }
}

TEST(Matmul, LeavesWhatLiesAroundItsDestination) {
  const auto a = random_array<half, 3>({3, 150, 40});
  const auto b = random_array<half, 3>({3, 40, 200});
  const auto check = [&]<class Out>(Out mark) {
    // The matrices are interleaved, as the heads of attention are.
    const auto all = full(mark, 152, 3, 216);
    const auto c = all.permute(1, 0, 2).slice(1, 1, 151).slice(2, 8, 208);
    matmul(c, a, b);
    for (Index i = 0; i < 3; ++i) {
      EXPECT_TRUE(is_product(c.select(0, i), a.select(0, i), b.select(0, i), bound<half, Out>));
    }
    EXPECT_EQ(std::ranges::count(all.to_vector(), mark), all.size() - c.size());
  };
  check(half(1000));
  check(1000.0);
}

// On Hopper each starts before the one in front of it has ended.
TEST(Matmul, ProductsInARowSeeEachOther) {
  constexpr Index size = 2048;
  const auto mean = full(half(1.0f / size), size, size);
  auto x = full(half(0x1p-10f), 64, size);
  auto y = zeros<half>(64, size);
  const auto double_8_times = [&] {
    for (int round = 0; round < 8; ++round, std::swap(x, y)) matmul(y, x, mean, {.alpha = 2});
  };
  double_8_times();
  EXPECT_EQ(x.to_vector(), std::vector<half>(64 * size, 0.25));
  CommandBuffer recorded;
  recorded.encode(double_8_times);
  recorded.replay(2);
  EXPECT_EQ(x.to_vector(), std::vector<half>(64 * size, 16'384));
}

TEST(Matmul, RelaxedPrecisionStaysWithinItsBound) {
  const auto a = random_matrix<float>(70, 132);
  const auto b = random_matrix<float>(132, 36);
  const auto c = spoilt<float>(70, 36);
  matmul(c, a, b, {.relaxed_precision = true});
  EXPECT_TRUE(is_product(c, a, b, {rounding<float>, rounding<float>, 0x1p-9}));
}

TEST(Matmul, Vectors) {
  const auto a = random_matrix<float>(37, 101);
  const auto x = random_array<float, 1>({101});
  const auto y = random_array<float, 1>({37});
  EXPECT_TRUE(is_product(matmul(a, x).expand_dims(1), a, x.expand_dims(1), bound<float>));
  EXPECT_TRUE(is_product(matmul(y, a).expand_dims(0), y.expand_dims(0), a, bound<float>));
  EXPECT_TRUE(is_product(matmul(x, x).expand_dims(0).expand_dims(0), x.expand_dims(0),
                         x.expand_dims(1), bound<float>));
}

TEST(Matmul, LongVectorsTakeScalesAndEpilogues) {
  const auto a = full(0.5f, 300, 5000);
  const auto y = ones<float>(300, 1);
  const auto z = ones<float>(1, 5000);
  const auto number = [](float sum, Index row, Index column) {
    return sum + static_cast<float>(row - column);
  };
  matmul(y, a, z.transpose(), {.alpha = 2, .beta = 3}, number);
  EXPECT_EQ(y.to_vector(), tabulate(300, [](Index i) { return static_cast<float>(5003 + i); }));
  matmul(z, ones<float>(1, 300), a, {.alpha = 2, .beta = 3}, number);
  EXPECT_EQ(z.to_vector(), tabulate(5000, [](Index i) { return static_cast<float>(303 - i); }));
}

TEST(Matmul, LongSumsKeepTheirSmallTerms) {
  constexpr Index depth = 17'000'000;
  const auto one = ones<float>(1, 2);
  const auto sums = matmul(one.slice(1, 0, 1).broadcast(1, depth), one.broadcast(depth, 2));
  EXPECT_EQ(sums.to_vector(), std::vector<float>(2, depth));
}

TEST(Matmul, TakesExpressionsAndOptions) {
  const auto a = ones<float>(5, 6);
  EXPECT_EQ(matmul(a * 2.0f, a.transpose() + 2.0f, {.alpha = 2}).to_vector(),
            std::vector(25, 72.0f));
}

TEST(Matmul, BatchesBroadcast) {
  const auto a = random_array<half, 4>({2, 1, 70, 40});
  const auto b = random_array<half, 3>({3, 40, 72});
  const auto x = random_array<half, 1>({40});
  const auto c = matmul(a, b);
  const auto shared = matmul(a.select(0, 0).select(0, 0), b);
  const auto rows = matmul(x, b);
  ASSERT_EQ(c.extents(), (Shape<4>{2, 3, 70, 72}));
  for (Index j = 0; j < 3; ++j) {
    const auto right = b.select(0, j);
    for (Index i = 0; i < 2; ++i) {
      EXPECT_TRUE(
          is_product(c.select(0, i).select(0, j), a.select(0, i).select(0, 0), right, bound<half>));
    }
    EXPECT_TRUE(is_product(shared.select(0, j), a.select(0, 0).select(0, 0), right, bound<half>));
    EXPECT_TRUE(is_product(rows.slice(j, j + 1), x.expand_dims(0), right, bound<half>));
  }
}

TEST(Matmul, AnEpilogueMayFail) {
  const auto a = ones<half>(1500, 8);
  const auto b = ones<half>(8, 3208);
  const Array<half, 2> c(1500, 3208);
  const auto add = [&](const Array<float>& bias) {
    matmul(c, a, b, [=](float sum, Index, Index column) { return sum + bias[column]; });
  };
  EXPECT_TRUE(throws<KernelException>([&] { add(ones<float>(13)); }, {"extent 13"}));
  add(ones<float>(3208));
  EXPECT_EQ(c.select(0, 1499).to_vector(), std::vector<half>(3208, 9));
}

TEST(Matmul, EpiloguesSeeValuesAndPlaces) {
  const auto a = full(1.0f, 2, 3, 4);
  const auto b = full(0.5f, 4, 5);
  const auto bias = to_device(std::vector<float>{-4, -3, -2, -1, 0});
  const Array<float, 3> c(2, 3, 5);
  matmul(c, a, b, {}, [=](float sum, Index matrix, Index row, Index column) {
    return fmax(sum + bias[column], 0.0f) + static_cast<float>((100 * matrix) + (10 * row));
  });
  EXPECT_EQ(c.to_vector(), tabulate(30, [](Index i) {
              const Index whole =
                  (std::max<Index>((i % 5) - 2, 0) + (i / 15 * 100) + (i / 5 % 3 * 10));
              return static_cast<float>(whole);
            }));

  const Array<float, 2> by_columns(3, 5, Layout::column_major);
  matmul(by_columns, a.select(0, 0), b, {.alpha = 3}, [](float sum, Index row, Index column) {
    return sum + static_cast<float>((5 * row) + column);
  });
  EXPECT_EQ(by_columns.to_vector(),
            tabulate(15, [](Index i) { return static_cast<float>(6 + i); }));
}

TEST(Matmul, TheDestinationMayBeAnOperand) {
  const auto a = random_matrix<float>(150, 150);
  const auto x = random_matrix<float>(150, 1);
  const Matrix old = a;
  const Matrix old_x = x;
  matmul(x, a, x);
  EXPECT_TRUE(is_product(x, old, old_x, bound<float>));
  matmul(a, a, a, {.beta = 1});
  EXPECT_TRUE(is_product(a, old, old, bound<float>, 1, 1, &old));
}

TEST(Matmul, KeepsInfinitiesAndNansInTheirRows) {
  const auto a = to_device(std::vector<float>{1, INFINITY, NAN, 1, 1, 1}).reshape(3, 2);
  const std::vector<float> c = matmul(a, ones<float>(2, 2)).to_vector();
  EXPECT_EQ(c[1], INFINITY);
  EXPECT_TRUE(std::isnan(c[3]));
  EXPECT_EQ(c[5], 2);
}

TEST(Matmul, RefusalsShowTheShapes) {
  const auto a = zeros<float>(3, 4);
  const auto b = zeros<float>(4, 5);
  EXPECT_TRUE(throws<Error>([&] { matmul(b, a); }, {"4 x 5 by 3 x 4", "5 and 3"}));
  EXPECT_TRUE(throws<Error>([&] { matmul(a, a, b); }, {"is 3 x 5", "destination is 3 x 4"}));
  EXPECT_TRUE(throws<Error>([&] { matmul(zeros<float>(2, 3, 4), zeros<float>(3, 4, 5)); },
                            {"2 x 3 x 4 by 3 x 4 x 5", "in front"}));
  const View<float, 2> repeating(a.data(), {3, 5}, Shape<2>{0, 1});
  EXPECT_TRUE(throws<Error>([&] { matmul(repeating, a, b); }, {"repeats its elements"}));
}

/// The CPU can run a GPU's kernels too, so these check their indexing on any machine.
template <class T, int N, class Multiply>
void multiply_as_on_gpu(const Array<T, N>& c, const Array<T, N>& a, const Array<T, N>& b,
                        Multiply multiply) {
  using namespace panels;
  const Problem p = describe_product(detail::Erased(a.view()), detail::Erased(b.view()),
                                     detail::Erased(c.view()), device());
  multiply(p, Stack<T>{(p.swapped ? b : a).data(), p.rows, p.depth, p.batch, p.left},
           Stack<T>{(p.swapped ? a : b).data(), p.columns, p.depth, p.batch, p.right},
           Destination<T, T, Unchanged>{
               c.data(), p.rows, p.columns, p.batch, p.result, 1, 0, {}, {p.swapped}});
}

template <class T, int N>
void multiply_vector_as_on_gpu(const Array<T, N>& c, const Array<T, N>& a, const Array<T, N>& b) {
  multiply_as_on_gpu(c, a, b,
                     [](const auto&... all) { panels::multiply_vector(all..., device()); });
}

template <class T>
void check_vector_kernel(Index layouts) {
  for (const auto [rows, depth] : {Shape<2>{1100, 136}, Shape<2>{37, 131}, Shape<2>{4, 9000}}) {
    for (Index layout = 0; layout < layouts; ++layout) {
      const auto a = random_operand<T>(rows, depth, layout);
      const auto x = random_operand<T>(depth, 1, layout);
      const auto column = spoilt<T>(rows, 1);
      const auto row = spoilt<T>(1, rows);
      multiply_vector_as_on_gpu(column, a, x);
      multiply_vector_as_on_gpu(row, x.transpose(), a.transpose());
      EXPECT_TRUE(is_product(column, a, x, bound<T>)) << "layout " << layout;
      EXPECT_TRUE(is_product(row.transpose(), a, x, bound<T>)) << "layout " << layout;
    }
  }
}

TEST(Matmul, TheGpuKernelForFloatVectors) { check_vector_kernel<float>(4); }
TEST(Matmul, TheGpuKernelForDoubleVectors) { check_vector_kernel<double>(2); }

TEST(Matmul, TheGpuKernelForBatchesOfVectors) {
  const auto a = random_array<float, 3>({3, 1, 100});
  const auto b = random_array<float, 3>({3, 100, 132});
  const Array<float, 3> c(3, 1, 132);
  multiply_vector_as_on_gpu(c, a, b);
  for (Index i = 0; i < 3; ++i) {
    EXPECT_TRUE(is_product(c.select(0, i), a.select(0, i), b.select(0, i), bound<float>));
  }
}

TEST(Matmul, BlocksAndSplitsOfTheGpuKernel) {
  using namespace panels;
  const auto a = random_matrix<float>(45, 139);
  const auto b = random_matrix<float>(139, 70, Layout::column_major);
  for (const Index splits : {1, 3}) {
    const auto c = spoilt<float>(45, 70);
    const Schedule schedule =
        schedule_for({MatrixElement::float32, 32, 32, 16, 2, false}, MatrixUnit::none, 1 << 16);
    multiply_as_on_gpu(c, a, b, [&](const Problem& problem, const auto&... rest) {
      multiply_on_gpu(problem, {schedule, splits, 144 / splits, false}, rest..., device());
    });
    EXPECT_TRUE(is_product(c, a, b, bound<float>));
  }
}

}  // namespace
}  // namespace ingot::test
