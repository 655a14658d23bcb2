// The macros of Metal's standard library. Unlike the other files here, this one is Metal, and comes
// before the user's source when that is preprocessed.

#if __clang_major__ != 22
#error Ingot compiles Metal source with Clang 22. Give its path in INGOT_CXX.
#endif

#undef __CUDA_ARCH__
#undef __NVPTX__
#undef __PTX__

#define __METAL__ 1
// Code for Metal 4 would look for tensors.
#ifndef __METAL_VERSION__
#define __METAL_VERSION__ 320
#endif
#define __METAL_MACOS__ 1
#define __HAVE_BFLOAT__ 1
#define __HAVE_SIMDGROUP_MATRIX__ 1
#define __METAL_PRECISE_MATH__ false
#define __METAL_FAST_MATH__ true
#define __METAL_MAYBE_FAST_MATH__ (::__ingot::fast_math)

#define METAL_FUNC inline
#define METAL_INTERNAL static inline
#define METAL_ALWAYS_INLINE
#define NULL nullptr
#define offsetof(type, member) __builtin_offsetof(type, member)
// As in Metal without its assertions enabled.
#define assert(...) ((void)0)

#define CHAR_BIT 8
#define SCHAR_MAX 127
#define SCHAR_MIN (-128)
#define CHAR_MAX SCHAR_MAX
#define CHAR_MIN SCHAR_MIN
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define SHRT_MIN (-32768)
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295U
#define LONG_MAX 9223372036854775807L
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX 18446744073709551615UL
#define INT8_MAX SCHAR_MAX
#define INT8_MIN SCHAR_MIN
#define UINT8_MAX UCHAR_MAX
#define INT16_MAX SHRT_MAX
#define INT16_MIN SHRT_MIN
#define UINT16_MAX USHRT_MAX
#define INT32_MAX INT_MAX
#define INT32_MIN INT_MIN
#define UINT32_MAX UINT_MAX
#define INT64_MAX LONG_MAX
#define INT64_MIN LONG_MIN
#define UINT64_MAX ULONG_MAX
#define SIZE_MAX ULONG_MAX

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define FP_ILOGB0 INT_MIN
#define FP_ILOGBNAN INT_MIN

#define FLT_DIG 6
#define FLT_MANT_DIG 24
#define FLT_MAX_10_EXP 38
#define FLT_MAX_EXP 128
#define FLT_MIN_10_EXP (-37)
#define FLT_MIN_EXP (-125)
#define FLT_RADIX 2
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define MAXFLOAT FLT_MAX
#define HUGE_VALF INFINITY
#define M_E_F 2.718281828459045f
#define M_LOG2E_F 1.442695040888963f
#define M_LOG10E_F 0.434294481903252f
#define M_LN2_F 0.693147180559945f
#define M_LN10_F 2.302585092994046f
#define M_PI_F 3.141592653589793f
#define M_PI_2_F 1.570796326794897f
#define M_PI_4_F 0.785398163397448f
#define M_1_PI_F 0.318309886183791f
#define M_2_PI_F 0.636619772367581f
#define M_2_SQRTPI_F 1.128379167095513f
#define M_SQRT2_F 1.414213562373095f
#define M_SQRT1_2_F 0.707106781186548f

#define HALF_DIG 3
#define HALF_MANT_DIG 11
#define HALF_MAX_10_EXP 4
#define HALF_MAX_EXP 16
#define HALF_MIN_10_EXP (-4)
#define HALF_MIN_EXP (-13)
#define HALF_RADIX 2
#define HALF_MAX 0x1.ffcp15h
#define HALF_MIN 0x1p-14h
#define HALF_EPSILON 0x1p-10h
#define MAXHALF HALF_MAX
#define HUGE_VALH (half(INFINITY))
#define M_E_H 2.718281828459045h
#define M_LOG2E_H 1.442695040888963h
#define M_LOG10E_H 0.434294481903252h
#define M_LN2_H 0.693147180559945h
#define M_LN10_H 2.302585092994046h
#define M_PI_H 3.141592653589793h
#define M_PI_2_H 1.570796326794897h
#define M_PI_4_H 0.785398163397448h
#define M_1_PI_H 0.318309886183791h
#define M_2_PI_H 0.636619772367581h
#define M_2_SQRTPI_H 1.128379167095513h
#define M_SQRT2_H 1.414213562373095h
#define M_SQRT1_2_H 0.707106781186548h

#define BFLT_DIG 2
#define BFLT_MANT_DIG 8
#define BFLT_MAX_10_EXP 38
#define BFLT_MAX_EXP 128
#define BFLT_MIN_10_EXP (-37)
#define BFLT_MIN_EXP (-125)
#define BFLT_RADIX 2
#define BFLT_MAX 0x1.fep127bf
#define BFLT_MIN 0x1p-126bf
#define BFLT_EPSILON 0x1p-7bf
#define MAXBFLOAT BFLT_MAX
#define HUGE_VALBF (bfloat(INFINITY))
#define M_E_BF 2.718281828459045bf
#define M_LOG2E_BF 1.442695040888963bf
#define M_LOG10E_BF 0.434294481903252bf
#define M_LN2_BF 0.693147180559945bf
#define M_LN10_BF 2.302585092994046bf
#define M_PI_BF 3.141592653589793bf
#define M_PI_2_BF 1.570796326794897bf
#define M_PI_4_BF 0.785398163397448bf
#define M_1_PI_BF 0.318309886183791bf
#define M_2_PI_BF 0.636619772367581bf
#define M_2_SQRTPI_BF 1.128379167095513bf
#define M_SQRT2_BF 1.414213562373095bf
#define M_SQRT1_2_BF 0.707106781186548bf
