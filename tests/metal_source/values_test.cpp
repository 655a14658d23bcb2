// Types, and the functions that one thread computes alone.

#include <cmath>
#include <numbers>

#include "probe.hpp"

namespace ingot::test {
namespace {

constexpr long double pi = std::numbers::pi_v<long double>;
constexpr long double close = 2e-6;

TEST(MetalTypes, HaveMetalsLayouts) {
  const auto layout = [](const std::string& type, long double size, long double alignment) {
    return Yield{"uint2(sizeof(" + type + "), alignof(" + type + "))", {size, alignment}};
  };
  expect_yields("struct Mixed { char a; float3 b; packed_half3 c; bool2 d; };", "",
                {layout("bool4", 4, 4),        layout("bool3", 4, 4),
                 layout("char3", 4, 4),        layout("short3", 8, 8),
                 layout("half2", 4, 4),        layout("bfloat3", 8, 8),
                 layout("float3", 16, 16),     layout("long3", 32, 32),
                 layout("ulong2", 16, 16),     layout("packed_float3", 12, 4),
                 layout("packed_half3", 6, 2), layout("packed_uchar4", 4, 1),
                 layout("float2x2", 16, 8),    layout("float3x3", 48, 16),
                 layout("half4x3", 32, 8),     layout("float4x2", 32, 8),
                 layout("atomic_uint", 4, 4),  layout("size_t", 8, 8),
                 layout("Mixed", 48, 16),      layout("array<float3, 2>", 32, 16)});
}

TEST(MetalTypes, LiteralsAreNeverDouble) {
  expect_yields(
      "", "",
      {{"uint4(sizeof(1.0), sizeof(1e3), sizeof(0x1p-2), sizeof(.5f))", {4, 4, 4, 4}},
       {"bool2(is_same_v<decltype(1.5h), half>, is_same_v<decltype(2.bf), bfloat>)", {1, 1}},
       {"0.1 * f[1]", {0.1F}},
       {"float3(0.1h, 0.1bf, 1e-2H)", {0.0999755859375, 0.10009765625, 0.01000213623046875}},
       {"uint3(0x1e, 0xbf, 1'000)", {30, 191, 1000}}});
}

TEST(MetalTypes, HalfAndBfloatRoundEveryOperation) {
  expect_yields(
      "template <class To, class From> To convert(From x) { return static_cast<To>(x); }\n"
      "template <class To, class From> To cast(From x) { return (To)x + To(x); }",
      "const half h = 2048 * f[1], one = f[1]; const bfloat b = bfloat(f[128] * 2);",
      {{"h + one + one", {2048}},
       {"b + bfloat(f[1]) + bfloat(f[1])", {256}},
       {"h + f[1]", {2049}},
       {"bfloat(f[255] + 4)", {260}},
       {"convert<half>(b)", {256}},
       {"convert<bfloat>(half(f[255] + 2))", {256}},
       {"convert<long>(0x1000001L * n[1])", {0x1000001}},
       {"cast<bfloat>(one)", {2}},
       {"half2(bfloat2(b, 3))", {256, 3}},
       {"as_type<ushort>(bfloat(f[1]))", {0x3f80}},
       {"float4(HALF_MAX, HALF_MIN, numeric_limits<half>::epsilon(), "
        "numeric_limits<bfloat>::max())",
        {65504, 0x1p-14, 0x1p-10, 0x1.fep127}},
       {"long3(numeric_limits<short>::min(), numeric_limits<uchar>::max(), LONG_MIN)",
        {-32768, 255, -0x1p63L}}},
      {.fastmath = false});
}

TEST(MetalVectors, AreBuiltAndConvertedByValue) {
  expect_yields(
      "template <class T, class U> T as(U x) { return T(x); }\n"
      "template <class T, ushort N> int width(vec<T, N>) { return N; }\n"
      "union Bytes { bool4 flags; uint word; };",
      "const float2 a(f[1], f[2]); const int4 listed = {n[7], n[8]}; const int2 one = {n[3]};"
      "float3 splat = f[5]; Bytes bytes; bytes.flags = {true, false, true, n[1] > 0};"
      "device packed_float3* packed = (device packed_float3*)memory; packed[1] = splat;",
      {{"float4(a, a)", {1, 2, 1, 2}},
       {"float4(9, a, 2.5h)", {9, 1, 2, 2.5}},
       {"float4(packed[1], 1)", {5, 5, 5, 1}},
       {"((device float*)memory)[3]", {5}},
       {"packed[1] * splat + packed[1]", {30, 30, 30}},
       {"n[1] ? packed[1] : -splat", {5, 5, 5}},
       {"float2(((volatile device float2*)memory)[2])", {5, 5}},
       {"width(splat)", {3}},
       {"listed", {7, 8, 0, 0}},
       {"one", {3, 0}},
       {"float2()", {0, 0}},
       {"as<int2>(a * 1.75f)", {1, 3}},
       {"(uint2)a", {1, 2}},
       {"static_cast<half2>(a)", {1, 2}},
       {"as_type<uint2>(a)", {0x3f800000, 0x40000000}},
       {"as_type<uchar4>(n[1] * 0x04030201)", {1, 2, 3, 4}},
       {"bytes.word", {0x01010001}}});
}

TEST(MetalVectors, SwizzlesReadAndWrite) {
  expect_yields(
      "struct Own { int xy; int r; };\nconstant constexpr int3 folded = int3(1, 2, 3).zxy;",
      "int4 v(n[1], n[2], n[3], n[4]); int4 w = v; w.xz = w.zx; w.wy += int2(10, 20);"
      "w.r *= 2; device float4* p = (device float4*)memory; p->bg = float2(v.xy);"
      "p[0][3] = 7; Own own{n[5], n[6]};",
      {{"v.wzyx", {4, 3, 2, 1}},
       {"v.rrb", {1, 1, 3}},
       {"v.zw.y + v[n[1]] + v.a", {10}},
       {"max(v.xw, v.zy)", {3, 4}},
       {"w", {6, 22, 1, 14}},
       {"*p", {0, 2, 1, 7}},
       {"folded", {3, 1, 2}},
       {"own.xy + own.r", {11}}});
}

TEST(MetalVectors, OperatorsWorkByElement) {
  expect_yields("", "int3 v(n[7], -n[8], n[9]); uchar2 bytes(n[200], n[17]); int2 counter = n[1];",
                {{"2 * v - v / 2 + v % 4", {14, -12, 15}},
                 {"(v & 3) | (v ^ ~v) << 4", {-13, -16, -15}},
                 {"bytes + 100", {44, 117}},
                 {"bytes >> 4 & 0xf", {12, 1}},
                 {"uint2(64) >> int2(n[1], n[33])", {32, 32}},
                 {"1U << n[33]", {2}},
                 {"half2(f[3]) * 0.5f", {1.5, 1.5}},
                 {"int3(v > 0)", {1, 0, 1}},
                 {"!(v == 7) && v != 9", {0, 1, 0}},
                 {"bool2(all(v < 9), any(v >= 9))", {0, 1}},
                 {"select(v, -v, v < 0)", {7, 8, 9}},
                 {"select(0.0f, 1.0f, v < 0)", {0, 1, 0}},
                 {"counter++", {1, 1}},
                 {"--counter", {1, 1}},
                 {"n[1] > 0 ? v : 0", {7, -8, 9}}});
}

TEST(MetalMatrices, AreColumnMajor) {
  expect_yields(
      "",
      "const float2x3 m(f[1], 2, 3, 4, 5, 6); float2x2 s = {{f[1], 2}, {3, 4}};"
      "float4x4 big(f[2]); big[3] = float4(1, 2, 3, 4); big[0][3] = 5;"
      "device half2x2* stored = (device half2x2*)memory; *stored = half2x2(s); s *= s;",
      {{"m[1]", {4, 5, 6}},
       {"m * float2(1, 10)", {41, 52, 63}},
       {"float3(1, 10, 100) * m", {321, 654}},
       {"transpose(m)[2]", {3, 6}},
       {"(transpose(m) * m)[1]", {32, 77}},
       {"(2 * m - m / 2 + m)[0]", {2.5, 5, 7.5}},
       {"float4(s[0], s[1])", {7, 10, 15, 22}},
       {"((float2x2)*stored)[1]", {3, 4}},
       {"determinant(*stored)", {-2}},
       {"determinant(float3x3(float3(f[2], 0, 1), float3(1, 3, 2), float3(1, 1, 4)))", {18}},
       {"determinant(big)", {12}}});
}

TEST(MetalIntegers, FollowTheSpecification) {
  expect_yields(
      "", "const int a = n[100]; const uint big = 0xfffffff0U + n[1]; const ulong one = n[1];",
      {{"abs(int2(-a, a))", {100, 100}},
       {"absdiff(char(-a), char(a))", {200}},
       {"addsat(char2(a, -a), char2(a, -a))", {127, -128}},
       {"addsat(big, big)", {0xffffffff}},
       {"subsat(uint(a), big)", {0}},
       {"subsat(LONG_MIN + a, 200L)", {-0x1p63L}},
       {"madsat(short(a), short(1000), short(1))", {32767}},
       {"uint2(hadd(big, big + 1), rhadd(big, big + 1))", {0xfffffff1, 0xfffffff2}},
       {"mulhi(big, 16U)", {15}},
       {"mulhi(-a, a)", {-1}},
       {"mulhi(one << 63, ulong(a))", {50}},
       {"madhi(big, 16U, 5U)", {20}},
       {"int2(mul24(a, -3), mad24(a, a, 1))", {-300, 10001}},
       {"int4(clz(a), clz(uchar(a)), clz(n[0]), clz(one))", {25, 1, 32, 63}},
       {"int2(ctz(a), ctz(short(n[0])))", {2, 16}},
       {"popcount(char2(-n[1], a))", {8, 3}},
       {"reverse_bits(uchar(a))", {38}},
       {"rotate(uint2(big), uint2(4, 32))", {0xffffff1f, 0xfffffff1}},
       {"rotate(uchar(a), uchar(4))", {0x46}},
       {"int3(extract_bits(a, 4, 3), extract_bits(uint(a), 4, 3), extract_bits(a, 4, 0))",
        {-2, 6, 0}},
       {"insert_bits(big, 0x12U, 8, 4)", {0xfffff2f1}},
       {"interleave(uchar2(a, 0xf0))", {0xbe10}},
       {"deinterleave(one * 0x4000000000000006)", {0x80000002, 1}},
       {"clamp(int3(-a, 5, a), 0, 10)", {0, 5, 10}},
       {"int3(min3(a, 2, 7), max3(2, a, 7), median3(a, 2, 7))", {2, 100, 7}},
       {"min(short(a), 70000)", {100}},
       {"max(big, 1U)", {0xfffffff1}}});
}

class MetalMaths : public testing::TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(FastMath, MetalMaths, testing::Bool());

TEST_P(MetalMaths, AgreesWithTheHost) {
  const long double x = 0.75;
  const auto of = [&](const std::string& name, long double value) {
    return Yield{
        "float3(" + name + "(x), precise::" + name + "(x), fast::" + name + "(float2(x)).y)",
        {value, value, value},
        1e-5};
  };
  expect_yields("", "const float x = f[3] / 4; float cosine;",
                {of("acos", std::acos(x)),
                 of("asin", std::asin(x)),
                 of("asinh", std::asinh(x)),
                 of("atan", std::atan(x)),
                 of("atanh", std::atanh(x)),
                 of("cos", std::cos(x)),
                 of("cosh", std::cosh(x)),
                 of("cospi", std::cos(pi * x)),
                 of("exp", std::exp(x)),
                 of("exp2", std::exp2(x)),
                 of("exp10", std::pow(10, x)),
                 of("log", std::log(x)),
                 of("log2", std::log2(x)),
                 of("log10", std::log10(x)),
                 of("rsqrt", 1 / std::sqrt(x)),
                 of("sin", std::sin(x)),
                 of("sinh", std::sinh(x)),
                 of("sinpi", std::sin(pi * x)),
                 of("sqrt", std::sqrt(x)),
                 of("tan", std::tan(x)),
                 of("tanh", std::tanh(x)),
                 of("tanpi", -1),
                 {"acosh(x + 1)", {std::acosh(x + 1)}, close},
                 {"atan2(x, -1.0f)", {std::atan2(x, -1.0L)}, close},
                 {"float2(pow(-x, 3), powr(x, 0.5f))", {-x * x * x, std::sqrt(x)}, close},
                 {"float2(sinpi(x + 1001), cospi(f[101]))", {-std::sin(pi * x), -1}, close},
                 {"sincos(x, cosine)", {std::sin(x)}, close},
                 {"cosine", {std::cos(x)}, close},
                 {"exp(half2(x))", {std::exp(x), std::exp(x)}, 1e-3},
                 {"uint2(sizeof(exp(half(x))), sizeof(exp(bfloat(x))))", {2, 4}},
                 // Kernels count on infinities even with fast math.
                 {"exp(-INFINITY * x)", {0}},
                 {"bool3(isinf(1 / f[0]), isnan(f[0] / f[0] * 0 + NAN), isfinite(x))", {1, 1, 1}}},
                {.fastmath = GetParam()});
}

TEST_P(MetalMaths, ConversionsToIntegersSaturate) {
  expect_yields("",
                "float negative = -1; int steps = 0; if (uint(negative) > 3) steps = 10;"
                "for (int i = 0; i < min(int(INFINITY), 4); ++i) ++steps;",
                {{"steps", {4}},
                 {"int3(int(NAN), int(1e20f), uint(-1.0f))", {0, 0x7fffffff, 0}},
                 {"int3(float3(NAN, 1e20, -1e20) * f[1])", {0, 0x7fffffff, -0x1p31}},
                 {"uchar2(half2(-3, 300) * half(f[1]))", {0, 255}},
                 {"short(bfloat(f[1] * -1e9f))", {-32768}}},
                {.fastmath = GetParam()});
}

TEST(MetalMaths, ExactFunctionsAreExact) {
  expect_yields(
      "", "const float4 v = float4(-2.5f, -0.25f, 0.5f, 3.5f) * f[1]; int2 power; float whole;",
      {{"floor(v)", {-3, -1, 0, 3}},
       {"ceil(v)", {-2, 0, 1, 4}},
       {"rint(v)", {-2, 0, 0, 4}},
       {"round(v)", {-3, 0, 1, 4}},
       {"trunc(v)", {-2, 0, 0, 3}},
       {"fract(v)", {0.5, 0.75, 0.5, 0.5}},
       {"fract(-1e-10f * f[1])", {0x1.fffffep-1}},
       {"copysign(fabs(v), -v)", {2.5, 0.25, -0.5, -3.5}},
       {"fmod(v, 2.0f)", {-0.5, -0.25, 0.5, 1.5}},
       {"fdim(v, 0.0f)", {0, 0, 0.5, 3.5}},
       {"fma(f[1] + 0x1p-23f, f[1] - 0x1p-23f, -1.0f)", {-0x1p-46}},
       {"(f[1] + 0x1p-23f) * (f[1] - 0x1p-23f) - 1", {0}},
       {"float3(fmax(NAN, v.x), min(v.x, NAN), fmedian3(v.w, v.x, v.z))", {-2.5, -2.5, 0.5}},
       {"saturate(v)", {0, 0, 0.5, 1}},
       {"float3(sign(v.x), sign(f[0]), sign(NAN * f[1]))", {-1, 0, 0}},
       {"step(0.5f, v)", {0, 0, 1, 1}},
       {"mix(v, 1.0f, 0.5f)", {-0.75, 0.375, 0.75, 2.25}},
       {"smoothstep(0.0f, 2.0f, v)", {0, 0, 0.15625, 1}},
       {"frexp(v.xy, power)", {-0.625, -0.5}},
       {"power", {2, -1}},
       {"ldexp(v.xy, power)", {-10, -0.125}},
       {"ilogb(v)", {1, -2, -1, 1}},
       {"modf(v.x, whole)", {-0.5}},
       {"whole", {-2}},
       {"float2(nextafter(f[1], 0.0f), nextafter(half(f[1]), 2.0h))", {1 - 0x1p-24, 1 + 0x1p-10}},
       {"int3(float3(NAN, 1e20, -1e20) * f[1])", {0, 0x7fffffff, -0x1p31}},
       {"uchar2(half2(v.x, 100 * v.w))", {0, 255}},
       {"signbit(v)", {1, 1, 0, 0}},
       {"bool3(isnormal(1e-6h * half(f[1])), isordered(v.x, NAN), isunordered(v.x, NAN))",
        {0, 0, 1}}},
      {.fastmath = false});
}

TEST(MetalMaths, PreciseCodeStaysPreciseUnderFastMath) {
  expect_yields(R"(
    float lost(float big, float small) {
      #pragma METAL fp math_mode(safe)
      return (big + small) - big;
    })",
                "",
                {{"lost(f[1] * 0x1p24f, f[1] / 2)", {0}},
                 {"precise::divide(f[5], 3.0f)", {5.0F / 3.0F}},
                 {"precise::sqrt(f[7])", {std::sqrt(7.0F)}}});
}

TEST(MetalMaths, GeometryAndPacking) {
  expect_yields("", "const float3 v(f[2], f[3], f[6]); const float2 up(0, f[1]);",
                {{"dot(v, packed_float3(1, 2, 3))", {26}},
                 {"cross(v, float3(1, 0, 0))", {0, 6, -3}},
                 {"float2(length(v), length_squared(v))", {7, 49}, close},
                 {"float2(distance(v, -v), distance_squared(v, -v))", {14, 196}, close},
                 {"normalize(v)", {2 / 7.0, 3 / 7.0, 6 / 7.0}, close},
                 {"length(half2(300, 400) * half(f[1]))", {500}},
                 {"reflect(float2(1, -1), 2 * up)", {1, 1}, close},
                 {"refract(float2(0.6, -0.8), up, 0.5f)", {0.3, -std::sqrt(0.91)}, close},
                 {"refract(float2(0.8, -0.6), up, 2.0f)", {0, 0}},
                 {"faceforward(up, up, up)", {0, -1}},
                 {"pack_float_to_unorm4x8(float4(-1, 0.5, 1, 2) * f[1])", {0xffff8000}},
                 {"pack_half_to_snorm2x16(half2(-f[1], f[1]))", {0x7fff8001}},
                 {"unpack_snorm4x8_to_float(0x7f0080U * n[1])", {-1, 0, 1, 0}},
                 {"unpack_unorm2x16_to_half(0xffffU * n[1])", {1, 0}},
                 {"pack_float_to_unorm10a2(float4(f[1], 0, 0, 1))", {0xc00003ff}},
                 {"unpack_unorm565_to_float(0x7e0 * n[1])", {0, 1, 0}},
                 {"pack_float_to_srgb_unorm4x8(unpack_unorm4x8_srgb_to_float(0x80c04001 * n[1]))",
                  {0x80c04001}}});
}

}  // namespace
}  // namespace ingot::test
