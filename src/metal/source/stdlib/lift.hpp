// Extends a function of scalars of one type to vectors, and to operands of several types.

namespace __ingot {

/// The first vector among the operands, or else what C++'s arithmetic would convert them to.
template <class A, class B>
constexpr auto join(A a, B b) {
  if constexpr (vector<A> || vector<B>) {
    using V = choose<vector<A>, A, B>;
    return shaped<element_of<V>, V>();
  } else if constexpr (__is_same(A, B) && !__is_enum(A)) {
    return a;
  } else {
    return a + b;
  }
}

template <class A, class... Rest>
struct common {
  using type = decltype(join(make<A>(), make<A>()));
};
template <class A, class B, class... Rest>
struct common<A, B, Rest...> : common<decltype(join(make<A>(), make<B>())), Rest...> {};

template <int count, class... A>
concept operands = sizeof...(A) == count && ((scalar<A> || vector<A>) && ...);
template <int count, class... A>
concept integer_operands = operands<count, A...> && (!real<element_of<A>> && ...);

template <class F, class T>
constexpr auto each(F f, T a) {
  if constexpr (vector<T>) {
    auto [... p] = a;
    return shaped<decltype(f(a.x)), T>(f(p)...);
  } else {
    return f(a);
  }
}

template <class F, class T, class U>
constexpr auto each(F f, T a, U b) {
  if constexpr (vector<T>) {
    auto [... p] = a;
    auto [... q] = b;
    return shaped<decltype(f(a.x, b.x)), T>(f(p, q)...);
  } else {
    return f(a, b);
  }
}

template <class F, class T, class U>
constexpr auto each(F f, T a, T b, U c) {
  if constexpr (vector<T>) {
    auto [... p] = a;
    auto [... q] = b;
    auto [... r] = c;
    return shaped<decltype(f(a.x, b.x, c.x)), T>(f(p, q, r)...);
  } else {
    return f(a, b, c);
  }
}

template <class... A>
using common_type = typename common<A...>::type;
/// The maths functions exist for `half` and `float`, to which everything else converts.
template <class... A>
using real_type =
    shaped<choose<__is_same(element_of<common_type<A...>>, half), half, float>, common_type<A...>>;

}  // namespace __ingot

// Any other overload that fits as well is preferred to this one.
#define __INGOT_LIFT(name, count, accepted, Operand)                     \
  template <class... A>                                                  \
    requires __ingot::accepted<count, A...>                              \
  constexpr auto name(A... a) {                                          \
    using T = __ingot::Operand<A...>;                                    \
    return __ingot::each([](auto... e) { return name(e...); }, T(a)...); \
  }

// Each defines a function by an expression of `x`, `y` and `z`, as far as it has them.
#define __INGOT_PARAMETERS_1(T) T x
#define __INGOT_PARAMETERS_2(T) T x, T y
#define __INGOT_PARAMETERS_3(T) T x, T y, T z
#define __INGOT_WIDENED_1 float(x)
#define __INGOT_WIDENED_2 float(x), float(y)
#define __INGOT_WIDENED_3 float(x), float(y), float(z)

#define __INGOT_REAL(name, count, ...)                                            \
  constexpr float name(__INGOT_PARAMETERS_##count(float)) { return __VA_ARGS__; } \
  constexpr half name(__INGOT_PARAMETERS_##count(half)) {                         \
    return half(name(__INGOT_WIDENED_##count));                                   \
  }                                                                               \
  __INGOT_LIFT(name, count, operands, real_type)

#define __INGOT_TEMPLATE(name, count, kind, Result, ...) \
  template <__ingot::kind T>                             \
  constexpr Result name(__INGOT_PARAMETERS_##count(T)) { \
    return __VA_ARGS__;                                  \
  }

#define __INGOT_INTEGER(name, count, ...)                   \
  __INGOT_TEMPLATE(name, count, integer, T, T(__VA_ARGS__)) \
  __INGOT_LIFT(name, count, integer_operands, common_type)

#define __INGOT_PREDICATE(name, count, ...)                \
  __INGOT_TEMPLATE(name, count, scalar, bool, __VA_ARGS__) \
  __INGOT_LIFT(name, count, operands, common_type)

// The plain functions serve classes that convert to a number.
#define __INGOT_NUMERIC(name, count, on_integers, on_reals)                    \
  constexpr float name(__INGOT_PARAMETERS_##count(float)) { return on_reals; } \
  constexpr int name(__INGOT_PARAMETERS_##count(int)) { return on_integers; }  \
  __INGOT_TEMPLATE(name, count, integer, T, T(on_integers))                    \
  __INGOT_TEMPLATE(name, count, narrow, T, T(name(__INGOT_WIDENED_##count)))   \
  __INGOT_LIFT(name, count, operands, common_type)
