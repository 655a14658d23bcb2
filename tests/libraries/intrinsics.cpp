// Each intrinsic that Ingot rewrites, against the host's own instruction.

#include <immintrin.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <random>

#include "agree.hpp"

// NOLINTBEGIN(portability-simd-intrinsics, bugprone-macro-parentheses)
namespace ingot::test {
namespace {

struct Result {
  std::array<std::uint8_t, 32> bytes;
  std::size_t real_size;  ///< Of an element, if those are reals.
};

/// Devices differ in which NaN an operation gives.
template <class Real>
auto with_one_nan(const Result& result) {
  auto reals = std::bit_cast<std::array<Real, 32 / sizeof(Real)>>(result.bytes);
  for (Real& x : reals) x = std::isnan(x) ? NAN : x;
  return std::bit_cast<decltype(result.bytes)>(reals);
}

auto bytes_of(const Result& result) {
  if (result.real_size == 0) return result.bytes;
  return result.real_size == 4 ? with_one_nan<float>(result) : with_one_nan<double>(result);
}

struct Inputs {
  std::array<float, 24> floats;
  std::array<double, 12> doubles;
  std::array<std::uint8_t, 96> bytes;
};

/// Ordinary numbers, among ties, zeros, NaNs and the edges of every integer type.
Inputs random_inputs(Index seed) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  constexpr std::array reals{0.0,      -0.0,      0.5,    -1.5,       2.5,     1e-40,
                             -1e-7,    65519.0,   0x1p31, -0x1p31,    -0x1p63, 1e300,
                             infinity, -infinity, 1.0,    double{NAN}};
  constexpr std::array<std::uint8_t, 8> edges{0, 0, 0, 0xff, 0x80, 0x7f, 1, 17};
  std::mt19937 draw(static_cast<unsigned>(seed));
  const auto real = [&] {
    return draw() % 4 == 0 ? reals[draw() % reals.size()] : static_cast<int>(draw()) / 3e6;
  };
  Inputs inputs{};
  for (float& x : inputs.floats) x = static_cast<float>(real());
  for (double& x : inputs.doubles) x = real();
  for (auto& x : inputs.bytes) x = seed % 2 == 0 ? edges[draw() % edges.size()] : draw();
  return inputs;
}

#pragma clang attribute push(__attribute__((target("avx2,fma,f16c,bmi,bmi2"))), apply_to = function)

template <class T>
void record(Result& result, T value) {
  result = {};
  std::memcpy(result.bytes.data(), &value, sizeof(value));
  if constexpr (requires { requires std::is_floating_point_v<std::decay_t<decltype(value[0])>>; }) {
    result.real_size = sizeof(value[0]);
  }
}

// f, g and h hold floats; d, e and k doubles; a, b and c integers. Capitals are twice as wide.
// clang-format off
#define REALS(X, name) X(_mm_##name##_ps(f, g)) X(_mm_##name##_pd(d, e)) \
  X(_mm256_##name##_ps(F, G)) X(_mm256_##name##_pd(D, E))
#define REALS_WITH(X, name, n) X(_mm_##name##_ps(f, g, n)) X(_mm_##name##_pd(d, e, n)) \
  X(_mm256_##name##_ps(F, G, n)) X(_mm256_##name##_pd(D, E, n))
#define REALS_3(X, name) X(_mm_##name##_ps(f, g, h)) X(_mm_##name##_pd(d, e, k)) \
  X(_mm256_##name##_ps(F, G, H)) X(_mm256_##name##_pd(D, E, K))
#define FIRST(X, name) X(_mm_##name##_ss(f, g)) X(_mm_##name##_sd(d, e))
#define ROUND(X, n) X(_mm_round_ps(f, n)) X(_mm256_round_pd(D, n)) X(_mm_round_ss(f, g, n)) \
  X(_mm_round_sd(d, e, n)) X(_mm_cvtph_ps(_mm_cvtps_ph(f, n))) X(_mm256_cvtph_ps(_mm256_cvtps_ph(F, n)))
#define COMPARE(X, n) X(_mm_cmp_ps(f, g, n)) X(_mm_cmp_sd(d, e, n + 1)) X(_mm256_cmp_pd(D, E, n + 2)) \
  X(_mm_cmp_ss(f, g, n + 3))
#define INTEGERS(X, name) X(_mm_##name(a, b)) X(_mm256_##name(A, B))
#define SHIFT(X, name, n) X(_mm_##name##_epi##n(a, b)) X(_mm256_##name##_epi##n(A, _mm_cvtsi32_si128(m))) \
  X(_mm_##name##i_epi##n(a, m)) X(_mm256_##name##i_epi##n(A, 3))
#define SHIFT_EACH(X, name) INTEGERS(X, name) X(_mm256_##name(A, _mm256_and_si256(B, _mm256_set1_epi64x(63))))

#define ARITHMETIC(X) \
  REALS(X, min) REALS(X, max) FIRST(X, min) FIRST(X, max) REALS(X, hadd) REALS(X, hsub) \
  REALS(X, addsub) REALS_3(X, fmadd) REALS_3(X, fmaddsub) REALS_3(X, fmsubadd) REALS_3(X, blendv) \
  COMPARE(X, 0) COMPARE(X, 4) COMPARE(X, 8) COMPARE(X, 12) COMPARE(X, 16) REALS_WITH(X, cmp, 29) \
  FIRST(X, comieq) FIRST(X, comineq) FIRST(X, comilt) FIRST(X, comile) FIRST(X, comigt) \
  FIRST(X, comige) FIRST(X, ucomieq) FIRST(X, ucomineq) FIRST(X, ucomilt) FIRST(X, ucomige) \
  ROUND(X, 0) ROUND(X, 1) ROUND(X, 2) ROUND(X, 3) ROUND(X, 4) X(_mm_sqrt_ps(f)) \
  X(_mm_dp_ps(f, g, 0x7d)) X(_mm256_dp_ps(F, G, 0xf2)) X(_mm_dp_pd(d, e, 0x31)) \
  X(_mm_cvtps_epi32(f)) X(_mm_cvttps_epi32(f)) X(_mm_cvtpd_epi32(d)) X(_mm_cvttpd_epi32(d)) \
  X(_mm256_cvtps_epi32(F)) X(_mm256_cvttps_epi32(F)) X(_mm256_cvtpd_epi32(D)) X(_mm256_cvttpd_epi32(D)) \
  X(_mm_cvtss_si32(f)) X(_mm_cvttss_si32(f)) X(_mm_cvtss_si64(f)) X(_mm_cvttss_si64(f)) \
  X(_mm_cvtsd_si32(d)) X(_mm_cvttsd_si32(d)) X(_mm_cvtsd_si64(d)) X(_mm_cvttsd_si64(d)) \
  X(_mm_cvtpd_ps(d)) X(_mm256_cvtpd_ps(D)) X(_mm_cvtsd_ss(f, d)) X(_mm_insert_ps(f, g, 0x98)) \
  X(_mm_movemask_ps(f)) X(_mm256_movemask_pd(D)) REALS(X, testz) REALS(X, testc) REALS(X, testnzc)

#define WHOLE_NUMBERS(X) \
  INTEGERS(X, hadd_epi16) INTEGERS(X, hadd_epi32) INTEGERS(X, hadds_epi16) INTEGERS(X, hsub_epi16) \
  INTEGERS(X, hsub_epi32) INTEGERS(X, hsubs_epi16) INTEGERS(X, packs_epi16) INTEGERS(X, packs_epi32) \
  INTEGERS(X, packus_epi16) INTEGERS(X, packus_epi32) INTEGERS(X, mulhi_epi16) INTEGERS(X, mulhi_epu16) \
  INTEGERS(X, mulhrs_epi16) INTEGERS(X, madd_epi16) INTEGERS(X, maddubs_epi16) INTEGERS(X, avg_epu8) \
  INTEGERS(X, avg_epu16) INTEGERS(X, sign_epi8) INTEGERS(X, sign_epi32) INTEGERS(X, sad_epu8) \
  X(_mm256_mpsadbw_epu8(A, B, 0x1d)) X(_mm_minpos_epu16(a)) X(_mm_blendv_epi8(a, b, c)) \
  X(_mm256_movemask_epi8(A)) X(_mm_testz_si128(a, _mm_srli_si128(b, 15))) \
  X(_mm256_testc_si256(A, _mm256_and_si256(B, _mm256_set1_epi64x(m)))) X(_mm_testnzc_si128(a, _mm_cvtsi32_si128(m)))

#define BITS(X) \
  SHIFT(X, sll, 16) SHIFT(X, sll, 64) SHIFT(X, srl, 32) SHIFT(X, srl, 64) SHIFT(X, sra, 16) SHIFT(X, sra, 32) \
  SHIFT_EACH(X, sllv_epi32) SHIFT_EACH(X, srlv_epi64) SHIFT_EACH(X, srav_epi32) \
  X(_bzhi_u32(x, m)) X(_bzhi_u64(x, y)) X(_bextr_u32(x, m, y % 40)) X(__bextr_u64(x, y)) \
  X(_pdep_u32(x, y)) X(_pdep_u64(x, y)) X(_pext_u32(x, y)) X(_pext_u64(x, y)) \
  X(_mm_crc32_u8(x, y)) X(_mm_crc32_u16(x, y)) X(_mm_crc32_u32(x, y)) X(_mm_crc32_u64(x, y))

#define MOVES(X) \
  X(_mm_shuffle_epi8(a, b)) X(_mm256_shuffle_epi8(A, B)) X(_mm256_permutevar_ps(F, A)) X(_mm_permutevar_pd(d, a)) \
  X(_mm256_permutevar_pd(D, A)) X(_mm256_permutevar8x32_ps(F, A)) X(_mm256_permutevar8x32_epi32(A, B)) \
  X(_mm_lddqu_si128(reinterpret_cast<const __m128i*>(&in.bytes[3]))) \
  X(_mm256_maskload_ps(&in.floats[1], A)) X(_mm_maskload_pd(&in.doubles[1], a)) \
  X((_mm256_maskstore_ps(reinterpret_cast<float*>(&H), A, F), H)) \
  X((_mm_maskmoveu_si128(a, b, reinterpret_cast<char*>(&c)), _mm_sfence(), _mm256_zeroupper(), c)) \
  X(_mm256_i32gather_ps(&in.floats[8], _mm256_srai_epi32(A, 28), 4)) \
  X(_mm_mask_i32gather_pd(d, &in.doubles[4], _mm_srai_epi32(a, 29), e, 8)) \
  X(_mm_i64gather_ps(in.floats.data(), _mm_srli_epi64(a, 61), 8))

#define NAME(call) #call,
#define RECORD(call) record(*out++, call);
#define GROUP(Name, LIST) \
  struct Name { \
    static constexpr const char* names[] = {LIST(NAME)}; \
    static void run(const Inputs& in, Result* out) { \
      [[maybe_unused]] __m256 F = _mm256_loadu_ps(&in.floats[0]), G = _mm256_loadu_ps(&in.floats[8]), H = _mm256_loadu_ps(&in.floats[16]); \
      [[maybe_unused]] __m256d D = _mm256_loadu_pd(&in.doubles[0]), E = _mm256_loadu_pd(&in.doubles[4]), K = _mm256_loadu_pd(&in.doubles[8]); \
      [[maybe_unused]] __m128 f = _mm_loadu_ps(&in.floats[0]), g = _mm_loadu_ps(&in.floats[8]), h = _mm_loadu_ps(&in.floats[16]); \
      [[maybe_unused]] __m128d d = _mm_loadu_pd(&in.doubles[0]), e = _mm_loadu_pd(&in.doubles[4]), k = _mm_loadu_pd(&in.doubles[8]); \
      const auto* wide = reinterpret_cast<const __m256i_u*>(in.bytes.data()); \
      [[maybe_unused]] __m256i A = _mm256_loadu_si256(wide), B = _mm256_loadu_si256(wide + 1); \
      [[maybe_unused]] __m128i a = _mm256_castsi256_si128(A), b = _mm256_castsi256_si128(B), c = _mm256_extracti128_si256(A, 1); \
      [[maybe_unused]] const std::uint64_t x = A[0], y = B[0]; \
      [[maybe_unused]] const int m = in.bytes[95] % 70; \
      LIST(RECORD) \
    } \
  };
// clang-format on

// NOLINTBEGIN
GROUP(Arithmetic, ARITHMETIC)
GROUP(WholeNumbers, WHOLE_NUMBERS)
GROUP(Bits, BITS)
GROUP(Moves, MOVES)
// NOLINTEND

#pragma clang attribute pop

template <class Group>
void walk() {
  if (!__builtin_cpu_supports("x86-64-v3")) GTEST_SKIP() << "this processor lacks AVX2";
  constexpr Index trials = 500;
  using Results = std::array<Result, std::size(Group::names)>;
  const std::vector<Inputs> inputs = tabulate(trials, random_inputs);
  const Array<Results> results(trials);
  parallel_for(trials,
               [=, in = to_device(inputs)](Index i) { Group::run(in[i], results[i].data()); });
  for (std::size_t i = 0; const Results& computed : results.to_vector()) {
    Results expected;
    Group::run(inputs[i], expected.data());
    for (std::size_t k = 0; k < expected.size(); ++k) {
      ASSERT_EQ(bytes_of(computed[k]), bytes_of(expected[k]))
          << Group::names[k] << " in trial " << i;
    }
    ++i;
  }
}

TEST(Intrinsics, ComputeWithReals) { walk<Arithmetic>(); }
TEST(Intrinsics, ComputeWithIntegers) { walk<WholeNumbers>(); }
TEST(Intrinsics, MoveBits) { walk<Bits>(); }
TEST(Intrinsics, MoveElements) { walk<Moves>(); }

std::array<float, 2> estimates(Index i) {
  const __m128 x = _mm_set1_ps(i == 0 ? 1e-40F : static_cast<float>(i) / 7);
  return {_mm_rcp_ps(x)[1], _mm_rsqrt_ss(x)[0]};
}

TEST(Intrinsics, EstimateWithinTheBoundOfTheInstructionSet) {
  const auto computed = in_kernel<estimates>(100);
  EXPECT_EQ(computed[0], estimates(0));
  for (Index i = 1; i < 100; ++i) {
    for (const int k : {0, 1}) EXPECT_NEAR(computed[i][k] / estimates(i)[k], 1, 0x1.81p-12);
  }
}

template <class T>
using Wide = std::array<T, 16>;

/// Only kernels call it, so the host needs no AVX-512.
[[gnu::target("avx512f")]] void run_avx512(const float* x, const int* n, __mmask16 mask,
                                           Wide<float>* out) {
  const __m512 f = _mm512_loadu_ps(x);
  const __m512 g = _mm512_set1_ps(0.25F);
  const __m512i a = _mm512_loadu_si512(n);
  const __m512i places = _mm512_and_si512(a, _mm512_set1_epi32(15));
  const __m512 results[] = {
      _mm512_max_ps(f, g),
      _mm512_mask_roundscale_ps(g, mask, f, 0x11),
      _mm512_maskz_rcp14_ps(mask, f),
      _mm512_fmaddsub_ps(f, g, f),
      _mm512_cvtepi32_ps(_mm512_mask_cvttps_epi32(a, mask, f)),
      _mm512_cvtepi32_ps(_mm512_ternarylogic_epi32(a, places, _mm512_slli_epi32(a, 2), 0x9a)),
      _mm512_permutex2var_ps(f, a, g),
      _mm512_mask_i32gather_ps(g, mask, places, x, 4),
      _mm512_mask_loadu_ps(g, mask, x),
      _mm512_mask_blend_ps(_mm512_cmp_ps_mask(f, g, _CMP_LT_OQ), f, g)};
  for (const __m512& result : results) _mm512_storeu_ps((out++)->data(), result);
  _mm512_mask_storeu_ps(out[0].data(), mask, f);
  _mm512_mask_i32scatter_ps(out[1].data(), mask, places, f, 4);
}

using WideResults = std::array<Wide<float>, 12>;

WideResults run_by_element(const float* x, const int* n, __mmask16 mask) {
  WideResults expected{};
  for (int k = 0; k < 16; ++k) {
    const bool on = ((mask >> k) & 1) != 0;
    const int place = n[k] % 16;
    const std::array column{std::max(x[k], 0.25F),
                            on ? std::floor(2 * x[k]) / 2 : 0.25F,
                            on ? 1 / x[k] : 0,
                            (x[k] / 4) + (k % 2 == 0 ? -x[k] : x[k]),
                            on ? std::trunc(x[k]) : static_cast<float>(n[k]),
                            static_cast<float>((n[k] & ~place) ^ (n[k] << 2)),
                            n[k] % 32 < 16 ? x[place] : 0.25F,
                            on ? x[place] : 0.25F,
                            on ? x[k] : 0.25F,
                            x[k] < 0.25F ? 0.25F : x[k],
                            on ? x[k] : 0};
    for (std::size_t row = 0; row < column.size(); ++row) expected[row][k] = column[row];
    if (on) expected.back()[place] = x[k];
  }
  return expected;
}

TEST(Intrinsics, OfAvx512NeedNoSuchHost) {
  const auto x = tabulate(16, [](Index k) { return (static_cast<float>(k) * 0.7F) - 5; });
  const auto n = tabulate(16, [](Index k) { return static_cast<int>(k * k * 3); });
  const auto mask_of = [](Index i) { return static_cast<__mmask16>(i * 9973); };
  const auto results = zeros<WideResults>(40);
  parallel_for(40, [=, x = to_device(x), n = to_device(n)](Index i) {
    run_avx512(x.data(), n.data(), mask_of(i), results[i].data());
  });
  for (Index i = 0; const WideResults& computed : results.to_vector()) {
    ASSERT_EQ(computed, run_by_element(x.data(), n.data(), mask_of(i))) << "in thread " << i;
    ++i;
  }
}

TEST(Intrinsics, WithNoPortableMeaningAreRefused) {
  const Array<unsigned> out(1);
  EXPECT_TRUE(throws<CompileError>([&] { launch({}, [=] { out[0] = _mm_getcsr(); }); },
                                   {"stmxcsr", "particular to the host"}));
}

float behind_barriers(Index i) {
  __m128 x = _mm_set1_ps(static_cast<float>(i));
  __m128 y = _mm_set1_ps(i % 2 == 0 ? NAN : 4);
  Index n = i + 1;
  Index copy = 0;
  asm("# a comment");
  asm volatile("" ::: "memory");
  asm("" : "+x"(x), "+x"(y));
  asm("" : "+g,x"(x));
  asm("" : "+m"(n));
  asm("" : "=r"(copy) : "0"(n));
  asm("minps %1, %0" : "+x"(y) : "x"(x));
  _mm_prefetch(&x, _MM_HINT_T0);
  return x[0] + (100 * y[3]) + static_cast<float>(copy * copy);
}

TEST(Assembly, WithNoInstructionKeepsItsOperands) { expect_as_on_host<behind_barriers>(10); }

TEST(Assembly, StillStopsFastMathFromCancelling) {
  const auto values = to_device({2.25F, -7.75F});
  parallel_for({.options = {.fastmath = true}}, 2, [=](Index i) {
    float big = values[i] + 0x1.8p23F;
    asm("" : "+x"(big));
    values[i] = big - 0x1.8p23F;
  });
  EXPECT_EQ(values.to_vector(), (std::vector{2.0F, -8.0F}));
}

}  // namespace
}  // namespace ingot::test
// NOLINTEND(portability-simd-intrinsics, bugprone-macro-parentheses)
