// Vectors are classes. Clang's own vector types have the swizzles, but neither constructors nor
// Metal's `bool` vectors, and a cast between two of them keeps the bits and not the values.

namespace std {

/// The layout that Clang expects.
template <class T>
struct initializer_list {
  const T* __first;
  size_t __size;
};

}  // namespace std

namespace __metal {

template <class Array, bool packed>
struct vector;

/// The width is an array's bound, so that a template can deduce it as any type of integer.
template <class T, int N, bool packed = false>
using vec = vector<T[N], packed>;

}  // namespace __metal

namespace __ingot {

template <class T>
struct shape {
  using element = T;
  static constexpr int width = 1;
  static constexpr bool is_vector = false;
};
template <class T, int N, bool packed>
struct shape<__metal::vec<T, N, packed>> {
  using element = T;
  static constexpr int width = N;
  static constexpr bool is_vector = true;
};

template <class T>
concept vector = shape<T>::is_vector;
template <class T>
using element_of = typename shape<T>::element;

/// `T`, in a vector if `Like` is one.
template <class T, class Like>
using shaped = choose<vector<Like>, __metal::vec<T, shape<Like>::width>, T>;

template <class T>
constexpr shaped<element_of<T>, T> unpacked(T value) {
  return value;
}

/// Metal uses only as many bits of a shift's count as the type needs.
template <class T, class Count>
constexpr int shift_count(Count count) {
  return count & (8 * sizeof(T) - 1);
}

}  // namespace __ingot

namespace __metal {

template <class T, int N>
struct elements {
  static_assert(false, "a vector has 2, 3 or 4 elements");
};
template <class T>
struct elements<T, 1> {
  T x;
};
template <class T>
struct elements<T, 2> {
  T x, y;
};
template <class T>
struct elements<T, 3> {
  T x, y, z;
};
template <class T>
struct elements<T, 4> {
  T x, y, z, w;
};
template <class T>
struct elements<T, 8> {
  T x, y, z, w, __4, __5, __6, __7;
};
template <class T>
struct elements<T, 16> {
  T x, y, z, w, __4, __5, __6, __7, __8, __9, __10, __11, __12, __13, __14, __15;
};

#define __INGOT_UNARY(Result, op)            \
  friend constexpr Result operator op(V a) { \
    auto [... p] = a;                        \
    return Result((op p)...);                \
  }
#define __INGOT_BINARY(Result, op, element)       \
  friend constexpr Result operator op(V a, V b) { \
    auto [... p] = a;                             \
    auto [... q] = b;                             \
    return Result((element)...);                  \
  }
#define __INGOT_COMPARISON(op) __INGOT_BINARY(Mask, op, p op q)
#define __INGOT_ARITHMETIC(op, element) \
  __INGOT_BINARY(V, op, T(element))     \
  constexpr auto& operator op## = (this auto& self, V b) { return self = V(self) op b; }
#define __INGOT_SHIFT(op)                                 \
  __INGOT_ARITHMETIC(op, p op __ingot::shift_count<T>(q)) \
  template <class U>                                      \
  friend constexpr V operator op(V a, vec<U, N> b) {      \
    return a op V(b);                                     \
  }

/// The base of both the packed and the aligned vector. Its operators are not templates, so that
/// scalars and packed vectors convert.
template <class T, int N>
struct operators {
  using V = vec<T, N>;
  using Mask = vec<bool, N>;

  __INGOT_UNARY(V, +)
  __INGOT_UNARY(V, -)
  __INGOT_UNARY(Mask, !)
  friend constexpr V operator~(V a) { return a ^ V(T(-1)); }
  __INGOT_ARITHMETIC(+, p + q)
  __INGOT_ARITHMETIC(-, p - q)
  __INGOT_ARITHMETIC(*, p* q)
  __INGOT_ARITHMETIC(/, p / q)
  __INGOT_ARITHMETIC(%, p % q)
  __INGOT_ARITHMETIC(&, p& q)
  __INGOT_ARITHMETIC(|, p | q)
  __INGOT_ARITHMETIC(^, p ^ q)
  __INGOT_SHIFT(<<)
  __INGOT_SHIFT(>>)
  __INGOT_COMPARISON(==)
  __INGOT_COMPARISON(!=)
  __INGOT_COMPARISON(<)
  __INGOT_COMPARISON(>)
  __INGOT_COMPARISON(<=)
  __INGOT_COMPARISON(>=)
  __INGOT_COMPARISON(&&)
  __INGOT_COMPARISON(||)

  constexpr auto& operator++(this auto& self) { return self += 1; }
  constexpr auto& operator--(this auto& self) { return self -= 1; }
  constexpr V operator++(this auto& self, int) {
    const V old = self;
    self += 1;
    return old;
  }
  constexpr V operator--(this auto& self, int) {
    const V old = self;
    self -= 1;
    return old;
  }
};

// A swizzle is a property. __INGOT_SWIZZLES lists those that the source may use.
#define __INGOT_SWIZZLE(name, ...)                                                \
  constexpr auto __get_##name() const -> const __part<__VA_ARGS__> {              \
    return __gather<__VA_ARGS__>();                                               \
  }                                                                               \
  constexpr auto __set_##name(__part<__VA_ARGS__> value) -> __part<__VA_ARGS__> { \
    return __scatter<__VA_ARGS__>(value);                                         \
  }                                                                               \
  __declspec(property(get = __get_##name, put = __set_##name)) __part<__VA_ARGS__> name;

template <class T, int N, bool packed>
struct alignas(packed ? sizeof(T) : sizeof(T) * (N == 3 ? 4 : N)) vector<T[N], packed>
    : elements<T, N>, operators<T, N> {
  vector() = default;

  template <__ingot::scalar S>
  constexpr vector(S value) : elements<T, N>{} {
    auto& [... p] = *this;
    ((p = __ingot::cast<T>(value)), ...);
  }

  template <class U, bool other>
  constexpr explicit(!__is_same(T, U)) vector(vec<U, N, other> from) : elements<T, N>{} {
    auto& [... p] = *this;
    auto [... q] = from;
    ((p = __ingot::cast<T>(q)), ...);
  }

  template <class... S>
    requires(sizeof...(S) == N && N > 1 && (!__ingot::vector<S> && ...))
  constexpr vector(S... values) : elements<T, N>{__ingot::cast<T>(values)...} {}

  template <class... S>
    requires(sizeof...(S) > 1 && sizeof...(S) < N && (__ingot::shape<S>::width + ...) == N)
  constexpr vector(S... parts) : elements<T, N>{} {
    int first = 0;
    ((__place(first, parts), first += __ingot::shape<S>::width), ...);
  }

  /// As in an array, the elements that a list in braces leaves out are zero.
  constexpr vector(std::initializer_list<T> list) : elements<T, N>{} {
    auto& [... p] = *this;
    size_t i = 0;
    ((p = i < list.__size ? list.__first[i] : T(0), ++i), ...);
  }

  // Templates, so that copies stay trivial.
  template <class = void>
  vector(const volatile vector& from) {
    auto& [... p] = *this;
    auto& [... q] = from;
    ((p = q), ...);
  }
  template <class = void>
  void operator=(vector from) volatile {
    auto& [... p] = *this;
    auto [... q] = from;
    ((p = q), ...);
  }

  constexpr auto& operator[](this auto&& self, int i) {
    if consteval {
      auto& [... p] = self;
      decltype(&self.x) all[] = {&p...};
      return *all[i];
    }
    return (&self.x)[i];
  }

  template <int... i>
  using __part = __ingot::choose<sizeof...(i) == 1, T, vec<T, sizeof...(i)>>;

  template <int... i>
  constexpr __part<i...> __gather() const {
    static_assert(((i < N) && ...), "the swizzle names an element that the vector lacks");
    return __part<i...>((*this)[i]...);
  }

  template <int... i>
  constexpr __part<i...> __scatter(__part<i...> value) {
    static_assert(((i < N) && ...), "the swizzle names an element that the vector lacks");
    static_assert(((1 << i) | ...) == ((1 << i) + ...), "the swizzle assigns an element twice");
    auto [... q] = vec<T, sizeof...(i)>(value);
    (((*this)[i] = q), ...);
    return value;
  }

  template <class S>
  constexpr void __place(int first, S part) {
    auto [... q] = vec<T, __ingot::shape<S>::width>(part);
    (((*this)[first++] = q), ...);
  }

  __INGOT_SWIZZLES
};

}  // namespace __metal

namespace metal {
using __metal::vec;
template <class T, int N>
using packed_vec = vec<T, N, true>;

template <class T>
struct make_scalar {
  using type = __ingot::element_of<T>;
};
template <class T>
using make_scalar_t = __ingot::element_of<T>;
template <class T>
struct vec_elements : integral_constant<size_t, __ingot::shape<T>::width> {};
__INGOT_TEST(is_vector, __ingot::vector<T>)
}  // namespace metal

#define __INGOT_VECTOR(T, N)                      \
  using T##N = __metal::vec<T, N>;                \
  using packed_##T##N = __metal::vec<T, N, true>; \
  namespace metal {                               \
  using ::T##N, ::packed_##T##N;                  \
  }
#define __INGOT_VECTORS(T) __INGOT_VECTOR(T, 2) __INGOT_VECTOR(T, 3) __INGOT_VECTOR(T, 4)
__INGOT_VECTORS(bool)
__INGOT_VECTORS(char)
__INGOT_VECTORS(uchar)
__INGOT_VECTORS(short)
__INGOT_VECTORS(ushort)
__INGOT_VECTORS(int)
__INGOT_VECTORS(uint)
__INGOT_VECTORS(long)
__INGOT_VECTORS(ulong)
__INGOT_VECTORS(half)
__INGOT_VECTORS(bfloat)
__INGOT_VECTORS(float)
