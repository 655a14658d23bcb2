// AIR's built-ins, each against a plain host loop.

#include <climits>

#include "metal/metallib.hpp"
#include "support/expect.hpp"

namespace ingot::test {
namespace {

using std::vector;
using Floats = vector<float>;
using Ints = vector<int>;

constexpr float infinity = std::numeric_limits<float>::infinity();

/// The kernel `k` of `text`. Its buffers are untyped, and the last parameter is its position.
LibraryFunction kernel_of(const std::string& text, int buffers) {
  vector<std::string> parameters;
  parameters.reserve(buffers + 1);
  for (int i = 0; i < buffers; ++i) parameters.push_back(air_buffer(i, "char", 1));
  parameters.push_back(air_attribute(buffers, "thread_position_in_grid"));
  return Library::from_metallib(
             make_metallib({{"k", assemble_air(text + air_kernel("k", parameters))}}))
      .function("k");
}

/// `result air.<name>(type x[i], <more>)` for each element, in one group. With a `width`, `type` is
/// a vector of that many elements.
template <class R, class T>
vector<R> apply(const std::string& result, const std::string& name, const std::string& type,
                const vector<T>& x, const std::string& more = "", Index width = 1) {
  const LibraryFunction kernel =
      kernel_of("declare " + result + " @air." + name + "(...)\n" +
                    "define void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {\n" +
                    "%from = getelementptr " + type + ", ptr addrspace(1) %in, i32 %i\n" +
                    "%to = getelementptr " + result + ", ptr addrspace(1) %out, i32 %i\n" +
                    "%x = load " + type + ", ptr addrspace(1) %from\n" + "%y = call " + result +
                    " (...) @air." + name + "(" + type + " %x" + more + ")\n" + "store " + result +
                    " %y, ptr addrspace(1) %to\nret void\n}",
                2);
  const Index threads = std::ssize(x) / width;
  const auto out = zeros<R>(result.starts_with('<') ? threads * (result[1] - '0') : threads);
  call(kernel, {.threads = threads}, out, to_device(x));
  return out.to_vector();
}

Floats real(const std::string& name, const Floats& x, const std::string& more = "") {
  return apply<float>("float", name + ".f32", "float", x, more);
}
Ints integer(const std::string& name, const Ints& x, const std::string& more = "") {
  return apply<int>("i32", name + ".i32", "i32", x, more);
}

void expect_near(const Floats& found, const Floats& x, double (*reference)(double), double error) {
  for (std::size_t i = 0; i < x.size(); ++i) EXPECT_NEAR(found[i], reference(x[i]), error) << x[i];
}

TEST(Air, Maths) {
  const Floats x{0.25F, 0.5F, 1, 1.75F, 2.6F};
  expect_near(real("sin", x), x, std::sin, 3e-7);
  expect_near(real("fast_exp", x), x, std::exp, 1e-4);
  expect_near(real("rsqrt", x), x, [](double v) { return 1 / std::sqrt(v); }, 3e-7);
  expect_near(real("cospi", x), x, [](double v) { return std::cos(v * M_PI); }, 3e-7);
  expect_near(real("sinpi", x), x, [](double v) { return std::sin(v * M_PI); }, 3e-7);
  EXPECT_EQ(real("fract", {-0.25F, 3.5F, -1e-20F}), (Floats{0.75F, 0.5F, 0x1.fffffep-1F}));
  EXPECT_EQ(real("sign", {-3, NAN, 2}), (Floats{-1, 0, 1}));
  EXPECT_EQ(real("fast_clamp", {-infinity, 1.5F, 9}, ", float 1.0, float 2.0"),
            (Floats{1, 1.5F, 2}));
  EXPECT_EQ(real("ldexp", {3}, ", i32 -2"), Floats{0.75F});
  EXPECT_EQ(apply<float>("<2 x float>", "floor.v2f32", "<2 x float>", Floats{1.5F, -1.5F}, "", 2),
            (Floats{1, -2}));
  EXPECT_EQ(apply<float>("float", "dot.v2f32", "<2 x float>", Floats{3, 4}, ", <2 x float> %x", 2),
            Floats{25});
  EXPECT_EQ(apply<half>("half", "sqrt.f16", "half", vector<half>{9}), vector<half>{3});
  EXPECT_EQ(apply<half>("half", "nextafter.f16", "half", vector<half>{1, 0}, ", half 2.0"),
            (vector<half>{1 + 0x1p-10, 0x1p-24}));
}

TEST(Air, ASecondResultGoesThroughAPointer) {
  const auto out = zeros<float>(4);
  call(kernel_of(R"(
    declare <2 x float> @air.modf.v2f32(<2 x float>, ptr)
    define void @k(ptr addrspace(1) %out, i32 %i) {
      %whole = alloca <2 x float>
      %part = call <2 x float> @air.modf.v2f32(<2 x float> <float 2.5, float -7.25>, ptr %whole)
      %rest = load <2 x float>, ptr %whole
      %all = shufflevector <2 x float> %part, <2 x float> %rest, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
      store <4 x float> %all, ptr addrspace(1) %out
      ret void
    })",
                 1),
       {}, out);
  EXPECT_EQ(out.to_vector(), (Floats{0.5F, -0.25F, 2, -7}));
}

TEST(Air, Integers) {
  EXPECT_EQ(integer("min.s", {-5, 5}, ", i32 1"), (Ints{-5, 1}));
  EXPECT_EQ(integer("min.u", {-5, 0}, ", i32 1"), (Ints{1, 0}));
  EXPECT_EQ(integer("abs.s", {-5, INT_MIN}), (Ints{5, INT_MIN}));
  EXPECT_EQ(integer("add_sat.s", {INT_MAX, -9}, ", i32 7"), (Ints{INT_MAX, -2}));
  EXPECT_EQ(integer("sub_sat.u", {3, 9}, ", i32 7"), (Ints{0, 2}));
  EXPECT_EQ(integer("mul_hi.s", {-65536}, ", i32 196608"), Ints{-3});
  EXPECT_EQ(integer("mul_hi.u", {-1}, ", i32 -1"), Ints{-2});
  EXPECT_EQ(integer("rotate", {INT_MIN + 1}, ", i32 33"), Ints{3});
  EXPECT_EQ(integer("extract_bits.s", {0xf70}, ", i32 4, i32 8"), Ints{-9});
  EXPECT_EQ(integer("insert_bits.u", {0xfff}, ", i32 2, i32 4, i32 4"), Ints{0xf2f});
  using Shorts = vector<std::uint16_t>;
  EXPECT_EQ(apply<std::uint16_t>("i16", "clz.i16", "i16", Shorts{0, 255}, ", i1 false"),
            (Shorts{16, 8}));
  EXPECT_EQ(apply<long>("i64", "mul_hi.u.i64", "i64", vector{-1L}, ", i64 -1"), vector{-2L});
}

TEST(Air, Conversions) {
  EXPECT_EQ(apply<int>("i32", "convert.s.i32.f.f32", "float", Floats{-2.9F, 1e20F, NAN}),
            (Ints{-2, INT_MAX, 0}));
  EXPECT_EQ(apply<float>("float", "convert.f.f32.u.i32", "i32", Ints{-1}), Floats{0x1p32F});
  const Floats x{1.00390625F, 1.01171875F, -3.3F, 1e-40F, 3.4e38F};
  EXPECT_EQ(apply<bfloat16>("bfloat", "convert.f.bf16.f.f32", "float", x),
            vector<bfloat16>(x.begin(), x.end()));
  EXPECT_EQ(apply<half>("half", "convert.f.f16.f.bf16", "bfloat", vector<bfloat16>{1.5}),
            vector<half>{1.5});
  EXPECT_EQ(
      apply<unsigned>("i32", "pack.unorm4x8.v4f32", "<4 x float>", Floats{-1, 0.2F, 1, 7}, "", 4),
      vector{0xffff3300U});
  EXPECT_EQ(apply<float>("<2 x float>", "unpack.snorm2x16.v2f32", "i32", vector{0x80007fffU}),
            (Floats{1, -1}));
}

TEST(Air, BfloatArithmeticRoundsAtEachStep) {
  const auto x = tabulate(64, [](Index i) { return bfloat16(static_cast<float>(i - 20) / 7); });
  const auto out = to_device(x);
  call(kernel_of(R"(
    define void @k(ptr addrspace(1) %x, i32 %i) {
    start:
      %at = getelementptr bfloat, ptr addrspace(1) %x, i32 %i
      %first = load bfloat, ptr addrspace(1) %at
      br label %again
    again:
      %value = phi bfloat [%first, %start], [%next, %again]
      %round = phi i32 [0, %start], [%later, %again]
      %less = fneg bfloat %value
      %grown = fmul bfloat %value, 1.25
      %large = fcmp ogt bfloat %value, 3.0
      %next = select i1 %large, bfloat %less, bfloat %grown
      %later = add i32 %round, 1
      %done = icmp ugt i32 %later, %i
      br i1 %done, label %end, label %again
    end:
      store bfloat %next, ptr addrspace(1) %at
      ret void
    })",
                 1),
       {.threads = 64}, out);
  EXPECT_EQ(out.to_vector(), tabulate(64, [&](Index i) {
              bfloat16 value = x[i];
              for (Index round = 0; round <= i; ++round)
                value = value > 3 ? -value : bfloat16(value * 1.25F);
              return value;
            }));
}

/// For each of 40 threads, the sum of `x` over the threads of its run that `counts`.
Ints sums(const Ints& x, Index run, bool (*counts)(Index other, Index own)) {
  return tabulate(40, [&](Index own) {
    int sum = 0;
    for (Index other = 0; other < 40; ++other) {
      if (other / run == own / run && counts(other, own)) sum += x[other];
    }
    return sum;
  });
}

TEST(Air, ReductionsLeaveOutMissingThreads) {
  const Ints x = tabulate(40, [](Index i) { return static_cast<int>((i * i) - 100); });
  const auto all = [](Index, Index) { return true; };
  const auto below = [](Index other, Index own) { return other < own; };
  const auto up_to = [](Index other, Index own) { return other <= own; };
  EXPECT_EQ(integer("simd_sum.s", x), sums(x, 32, all));
  EXPECT_EQ(integer("quad_sum.s", x), sums(x, 4, all));
  EXPECT_EQ(integer("simd_prefix_exclusive_sum.s", x), sums(x, 32, below));
  EXPECT_EQ(integer("quad_prefix_exclusive_sum.s", x), sums(x, 4, below));
  EXPECT_EQ(integer("simd_prefix_inclusive_sum.u", x), sums(x, 32, up_to));
  EXPECT_EQ(real("simd_prefix_exclusive_product", {2, 3, 4}), (Floats{1, 2, 6}));
  EXPECT_EQ(real("simd_max", {2, NAN, 4}), Floats(3, 4));
  using Bytes = vector<std::int8_t>;
  EXPECT_EQ(apply<std::int8_t>("i8", "simd_min.s.i8", "i8", Bytes{5, -7}), Bytes(2, -7));
  EXPECT_EQ(integer("simd_xor.u", {1, 3, 8}), Ints(3, 10));
}

TEST(Air, Shuffles) {
  const Ints lanes = tabulate(32, [](Index i) { return static_cast<int>(i); });
  const auto expected = [](auto source) {
    return tabulate(32, [&](Index i) { return static_cast<int>(source(i)); });
  };
  EXPECT_EQ(integer("simd_shuffle_xor.s", lanes, ", i16 5"),
            expected([](Index i) { return i ^ 5; }));
  EXPECT_EQ(integer("simd_shuffle_down.u", lanes, ", i16 3"),
            expected([](Index i) { return i < 29 ? i + 3 : i; }));
  EXPECT_EQ(integer("simd_shuffle_rotate_up.u", lanes, ", i16 1"),
            expected([](Index i) { return (i + 31) % 32; }));
  EXPECT_EQ(integer("quad_broadcast.u", lanes, ", i16 2"),
            expected([](Index i) { return (i / 4 * 4) + 2; }));
  EXPECT_EQ(integer("simd_shuffle_and_fill_up.s", lanes, ", i32 -1, i16 1, i16 32"),
            expected([](Index i) { return i - 1; }));
  EXPECT_EQ(apply<half>("<2 x half>", "simd_broadcast_first.v2f16", "<2 x half>",
                        vector<half>{1, 2, 3, 4}, "", 2),
            (vector<half>{1, 2, 1, 2}));
  EXPECT_EQ(apply<long>("i64", "simd_ballot.i64", "i1", vector<char>{1, 0, 1}), vector(3, 5L));
}

TEST(Air, ThreadgroupMemoryAndAtomics) {
  const auto totals = to_device(Ints{0, 0, 7, 0});
  const auto sum = zeros<float>(1);
  call(kernel_of(R"(
    @count = internal addrspace(3) global [2 x i32] undef
    declare void @air.wg.barrier(i32, i32)
    declare void @air.atomic.fence(i32, i32, i32)
    declare void @air.atomic.local.store.i32(ptr addrspace(3), i32, i32, i32, i1)
    declare i32 @air.atomic.local.add.u.i32(ptr addrspace(3), i32, i32, i32, i1)
    declare i32 @air.atomic.local.load.i32(ptr addrspace(3), i32, i32, i1)
    declare i32 @air.atomic.global.max.s.i32(ptr addrspace(1), i32, i32, i32, i32, i1)
    declare float @air.atomic.global.add.f32(ptr addrspace(1), float, i32, i32, i1)
    declare i32 @air.atomic.global.cmpxchg.weak.i32(ptr addrspace(1), ptr, i32, i32, i32, i32, i1)
    define void @k(ptr addrspace(1) %totals, ptr addrspace(1) %sum, i32 %i) {
      %expected = alloca i32
      %count = getelementptr i32, ptr addrspace(3) @count, i32 1
      call void @air.atomic.local.store.i32(ptr addrspace(3) %count, i32 0, i32 0, i32 1, i1 true)
      call void @air.wg.barrier(i32 2, i32 1)
      call i32 @air.atomic.local.add.u.i32(ptr addrspace(3) %count, i32 %i, i32 0, i32 1, i1 true)
      call void @air.wg.barrier(i32 2, i32 1)
      %all = call i32 @air.atomic.local.load.i32(ptr addrspace(3) %count, i32 0, i32 1, i1 true)
      call i32 @air.atomic.global.max.s.i32(ptr addrspace(1) %totals, i32 %all, i32 4, i32 2, i32 1, i1 true)
      call float @air.atomic.global.add.f32(ptr addrspace(1) %sum, float 0.5, i32 0, i32 2, i1 true)
      call void @air.atomic.fence(i32 1, i32 5, i32 2)
      store i32 7, ptr %expected
      %flag = getelementptr i32, ptr addrspace(1) %totals, i32 2
      %old = call i32 @air.atomic.global.cmpxchg.weak.i32(ptr addrspace(1) %flag, ptr %expected, i32 9, i32 0, i32 0, i32 2, i1 true)
      %seen = load i32, ptr %expected
      %most = getelementptr i32, ptr addrspace(1) %totals, i32 3
      call i32 @air.atomic.global.max.s.i32(ptr addrspace(1) %most, i32 %seen, i32 0, i32 2, i32 0, i1 true)
      ret void
    })",
                 2),
       {.groups = 2, .threads = 50}, totals, sum);
  EXPECT_EQ(totals.to_vector(), (Ints{(50 + 99) * 25, 0, 9, 9}));
  EXPECT_EQ(sum.to_vector(), Floats{50});
}

TEST(Air, SimdgroupMatrices) {
  // out = transpose(a) * b + 1, where b starts at column 2 and row 1 of rows of 10. Then each
  // lane stores its first element. The two loads have the signatures before and since AIR 2.8.
  const LibraryFunction kernel = kernel_of(R"(
    declare <64 x half> @air.simdgroup_matrix_8x8_load.v64f16.p1f16(ptr addrspace(1), i64, <2 x i64>, i1)
    declare <64 x float> @air.simdgroup_matrix_8x8_load.v64f32.p1f32(ptr addrspace(1), <2 x i64>, <2 x i64>, <2 x i64>)
    declare <64 x float> @air.simdgroup_matrix_8x8_init_filled.v64f32.f32(float)
    declare <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f16.v64f32.v64f32(<64 x half>, <64 x float>, <64 x float>)
    declare void @air.simdgroup_matrix_8x8_store.v64f32.p1f32(<64 x float>, ptr addrspace(1), i64, <2 x i64>, i1)
    define void @k(ptr addrspace(1) %out, ptr addrspace(1) %firsts, ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %i) {
      %kept = alloca <64 x float>
      %l = call <64 x half> @air.simdgroup_matrix_8x8_load.v64f16.p1f16(ptr addrspace(1) %a, i64 8, <2 x i64> zeroinitializer, i1 true)
      %r = call <64 x float> @air.simdgroup_matrix_8x8_load.v64f32.p1f32(ptr addrspace(1) %b, <2 x i64> <i64 10, i64 8>, <2 x i64> <i64 1, i64 10>, <2 x i64> <i64 2, i64 1>)
      %ones = call <64 x float> @air.simdgroup_matrix_8x8_init_filled.v64f32.f32(float 1.0)
      store <64 x float> %ones, ptr %kept
      %c = load <64 x float>, ptr %kept
      %d = call <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f16.v64f32.v64f32(<64 x half> %l, <64 x float> %r, <64 x float> %c)
      call void @air.simdgroup_matrix_8x8_store.v64f32.p1f32(<64 x float> %d, ptr addrspace(1) %out, i64 8, <2 x i64> zeroinitializer, i1 false)
      %first = extractelement <64 x float> %d, i32 0
      %to = getelementptr float, ptr addrspace(1) %firsts, i32 %i
      store float %first, ptr addrspace(1) %to
      ret void
    })",
                                           4);
  const auto a = tabulate(64, [](Index i) { return half((i * 7 % 11) - 5); });
  const auto b = tabulate(90, [](Index i) { return static_cast<float>(i * i % 13); });
  const Floats product = tabulate(64, [&](Index at) {
    float sum = 1;
    for (Index k = 0; k < 8; ++k) sum += a[(k * 8) + (at / 8)] * b[((k + 1) * 10) + 2 + (at % 8)];
    return sum;
  });
  const auto out = zeros<float>(64);
  const auto firsts = zeros<float>(32);
  call(kernel, {.threads = 32}, out, firsts, to_device(a), to_device(b));
  EXPECT_EQ(out.to_vector(), product);
  EXPECT_EQ(firsts.to_vector(), tabulate(32, [&](Index lane) {
              const Index row = (lane / 16 * 4) + (lane / 2 % 4);
              return product[(row * 8) + (lane / 8 % 2 * 4) + (lane % 2 * 2)];
            }));
}

}  // namespace
}  // namespace ingot::test
