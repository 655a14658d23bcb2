// <metal_type_traits>, <metal_utility>, <metal_limits> and <metal_array>.

namespace metal {

template <class T, T v>
struct integral_constant {
  static constexpr T value = v;
  using value_type = T;
  using type = integral_constant;
  constexpr operator T() const { return v; }
  constexpr T operator()() const { return v; }
};
template <bool v>
using bool_constant = integral_constant<bool, v>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;

template <bool condition, class T = void>
struct enable_if {};
template <class T>
struct enable_if<true, T> {
  using type = T;
};
template <bool condition, class T = void>
using enable_if_t = typename enable_if<condition, T>::type;

template <bool condition, class A, class B>
struct conditional : __ingot::choice<condition, A, B> {};
template <bool condition, class A, class B>
using conditional_t = __ingot::choose<condition, A, B>;

#define __INGOT_TEST(name, ...)                  \
  template <class T>                             \
  struct name : bool_constant<(__VA_ARGS__)> {}; \
  template <class T>                             \
  constexpr bool name##_v = name<T>::value;
__INGOT_TEST(is_void, __is_void(T))
__INGOT_TEST(is_integral, __is_integral(T))
__INGOT_TEST(is_floating_point, __is_floating_point(T))
__INGOT_TEST(is_arithmetic, __is_arithmetic(T))
__INGOT_TEST(is_scalar, __is_scalar(T))
__INGOT_TEST(is_signed, __is_signed(T))
__INGOT_TEST(is_unsigned, __is_unsigned(T))
__INGOT_TEST(is_const, __is_const(T))
__INGOT_TEST(is_volatile, __is_volatile(T))
__INGOT_TEST(is_array, __is_array(T))
__INGOT_TEST(is_enum, __is_enum(T))
__INGOT_TEST(is_union, __is_union(T))
__INGOT_TEST(is_class, __is_class(T))
__INGOT_TEST(is_pointer, __is_pointer(T))
__INGOT_TEST(is_reference, __is_reference(T))
__INGOT_TEST(is_lvalue_reference, __is_lvalue_reference(T))
__INGOT_TEST(is_rvalue_reference, __is_rvalue_reference(T))
__INGOT_TEST(is_trivially_copyable, __is_trivially_copyable(T))

#define __INGOT_RELATION(name)                    \
  template <class A, class B>                     \
  struct name : bool_constant<__##name(A, B)> {}; \
  template <class A, class B>                     \
  constexpr bool name##_v = __##name(A, B);
__INGOT_RELATION(is_same)
__INGOT_RELATION(is_convertible)
__INGOT_RELATION(is_base_of)

#define __INGOT_TRANSFORM(name, ...) \
  template <class T>                 \
  struct name {                      \
    using type = __VA_ARGS__;        \
  };                                 \
  template <class T>                 \
  using name##_t = typename name<T>::type;
__INGOT_TRANSFORM(remove_const, __remove_const(T))
__INGOT_TRANSFORM(remove_volatile, __remove_volatile(T))
__INGOT_TRANSFORM(remove_cv, __remove_cv(T))
__INGOT_TRANSFORM(remove_reference, __remove_reference_t(T))
__INGOT_TRANSFORM(remove_pointer, __remove_pointer(T))
__INGOT_TRANSFORM(remove_extent, __remove_extent(T))
__INGOT_TRANSFORM(remove_addrspace,
                  conditional_t<__is_const(T), const __ingot::plain<T>, __ingot::plain<T>>)
__INGOT_TRANSFORM(add_const, const T)
__INGOT_TRANSFORM(decay, __ingot::plain<__decay(T)>)
__INGOT_TRANSFORM(make_signed, __make_signed(T))
__INGOT_TRANSFORM(make_unsigned, __make_unsigned(T))
__INGOT_TRANSFORM(underlying_type, __underlying_type(T))

template <class... T>
struct conjunction : bool_constant<(bool(T::value) && ...)> {};
template <class... T>
struct disjunction : bool_constant<(bool(T::value) || ...)> {};
template <class T>
struct negation : bool_constant<!T::value> {};
template <class... T>
constexpr bool conjunction_v = conjunction<T...>::value;
template <class... T>
constexpr bool disjunction_v = disjunction<T...>::value;

template <class T>
T&& declval();

template <class T>
struct numeric_limits {
  static constexpr bool is_specialized = false;
};

template <__ingot::integer T>
struct numeric_limits<T> {
  static constexpr bool is_specialized = true, is_integer = true, is_exact = true;
  static constexpr bool is_signed = __is_signed(T), has_infinity = false, has_quiet_NaN = false;
  static constexpr int digits = __is_same(T, bool) ? 1 : 8 * sizeof(T) - is_signed;
  static constexpr int digits10 = digits * 3 / 10, radix = 2;
  static constexpr T max() { return T(~0UL >> (64 - digits)); }
  static constexpr T min() { return is_signed ? T(-max() - 1) : T(0); }
  static constexpr T lowest() { return min(); }
  static constexpr T epsilon() { return 0; }
  static constexpr T infinity() { return 0; }
  static constexpr T quiet_NaN() { return 0; }
};

template <__ingot::real T>
struct numeric_limits<T> {
  static constexpr bool is_specialized = true, is_integer = false, is_exact = false;
  static constexpr bool is_signed = true, has_infinity = true, has_quiet_NaN = true;
  static constexpr int digits = sizeof(T) == 4 ? 24 : __is_same(const T, const half) ? 11 : 8;
  static constexpr int digits10 = (digits - 1) * 3 / 10, radix = 2;
  static constexpr int max_exponent = digits == 11 ? 16 : 128, min_exponent = 3 - max_exponent;
  static constexpr T epsilon() { return T(1.0f / (1 << (digits - 1))); }
  static constexpr T max() { return T((2.0f - epsilon()) * (digits == 11 ? 0x1p15f : 0x1p127f)); }
  static constexpr T min() { return T(digits == 11 ? 0x1p-14f : 0x1p-126f); }
  static constexpr T lowest() { return -max(); }
  static constexpr T denorm_min() { return min() * epsilon(); }
  static constexpr T round_error() { return T(0.5f); }
  static constexpr T infinity() { return T(__builtin_inff()); }
  static constexpr T quiet_NaN() { return T(__builtin_nanf("")); }
};

/// Its members take `this` as a parameter, so that what they return keeps its address space.
template <class T, size_t N>
struct array {
  using value_type = T;
  using size_type = size_t;

  T __elements[N ? N : 1];

  constexpr auto& operator[](this auto&& self, size_t i) { return self.__elements[i]; }
  constexpr auto& front(this auto&& self) { return self.__elements[0]; }
  constexpr auto& back(this auto&& self) { return self.__elements[N - 1]; }
  constexpr auto* data(this auto&& self) { return self.__elements; }
  constexpr auto* begin(this auto&& self) { return self.__elements; }
  constexpr auto* end(this auto&& self) { return self.__elements + N; }
  static constexpr size_t size() { return N; }
  static constexpr size_t max_size() { return N; }
  static constexpr bool empty() { return N == 0; }
  constexpr void fill(T value) {
    for (size_t i = 0; i < N; ++i) __elements[i] = value;
  }
};

}  // namespace metal
