// What the code that outline.cpp adds to a source is made of. It leaves the facts that only the
// compiler can work out in constant data, for ir/read_module.cpp.

namespace __ingot {

/// The number of a kernel's definition, and the values of the expressions in its attributes.
template <long... values>
struct about {
  static constexpr long list[] = {values...};
};

struct type_facts {
  const char* name;  ///< Between "T = " and the end, less one.
  long scalar;       ///< An `ingot::metal::Scalar`.
  long width;
  long size;
  long alignment;
  long space;  ///< The address space that it points to, or -1 if it is a value.
  long writable;
  long reference = false;
};

template <class T>
constexpr const char* name_of() {
  return __PRETTY_FUNCTION__;
}

template <class T>
constexpr long scalar_code() {
  if constexpr (__is_enum(T)) return scalar_code<__underlying_type(T)>();
  if constexpr (__is_same(T, bool)) return 1;
  if constexpr (integer<T>) return 2 + 2 * __builtin_ctz(sizeof(T)) + __is_unsigned(T);
  return __is_same(T, half) ? 10 : __is_same(T, bfloat) ? 11 : __is_same(T, float) ? 12 : 0;
}

template <class T>
struct stored {
  using type = T;
};
template <class T>
struct stored<metal::atomic<T>> : stored<T> {};

template <class T>
constexpr type_facts facts_of(long space, bool writable) {
  using Value = typename stored<T>::type;
  type_facts facts{name_of<T>(), scalar_code<element_of<Value>>(), shape<Value>::width, 0, 1, space,
                   writable};
  if constexpr (requires { sizeof(T); }) {
    facts.size = sizeof(T);
    facts.alignment = alignof(T);
  }
  return facts;
}

template <class T>
constexpr long space_of(T*) {
  return 0;
}
template <class T>
constexpr long space_of(__device T*) {
  return 1;
}
template <class T>
constexpr long space_of(__threadgroup T*) {
  return 3;
}
template <class T>
constexpr long space_of(__attribute__((address_space(4))) T*) {
  return 4;
}

template <class T>
inline constexpr type_facts facts = facts_of<T>(-1, false);
template <class T>
inline constexpr type_facts facts<T*> = facts_of<plain<T>>(space_of((T*)nullptr), !__is_const(T));
template <class T>
inline constexpr type_facts facts<T&> = [] {
  type_facts facts = __ingot::facts<T*>;
  facts.reference = true;
  return facts;
}();

/// `Limits` has the attributes of an instantiation, which override those of the definition.
template <class About, class Limits, class... P>
inline constexpr const void* description[] = {About::list, Limits::list, &facts<P>...};

/// The addresses keep both variables declared, even if nothing reads them.
template <class T>
struct constant_facts {
  long index;
  T* value;
  const bool* defined;
  const type_facts* type = &facts<plain<T>>;
};

/// A parameter as the entry point takes it: a vector is one of LLVM's.
template <class P>
struct passed {
  using type = P;
  static P unpack(P value) { return value; }
};
template <class T, int N, bool packed>
struct passed<__metal::vec<T, N, packed>> {
  using type = T __attribute__((ext_vector_type(N)));
  static __metal::vec<T, N> unpack(type value) {
    auto [... i] = counting<N>();
    return {value[i]...};
  }
};

template <uint (*along)(int), class T>
void set_position(T& position) {
  auto [... axis] = counting<shape<T>::width>();
  position = T(along(axis)...);
}

template <class Signature>
struct signature {
  static_assert(false, "a kernel must return void");
};

template <class... P>
struct signature<void(P...)> {
  template <class About, class Limits>
  static constexpr const void* const* described = description<About, Limits, P...>;

  template <void (*kernel)(P...)>
  static void entry(typename passed<P>::type... arguments) {
    kernel(passed<P>::unpack(arguments)...);
  }
};

}  // namespace __ingot
