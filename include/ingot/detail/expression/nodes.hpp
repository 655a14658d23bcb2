#pragma once

// The tree of an expression. On the host its leaves are arrays. `bind<N>()` gives the same tree for
// a kernel, with a pointer and `N` broadcast strides in each leaf.
//
// A kernel evaluates an element in two steps, `fetch` and `compute`. It fetches several elements
// before it computes any, so that their loads merge and overlap however much the arithmetic
// branches.

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ingot/array/array.hpp>

namespace ingot::fused {

template <std::size_t, class T>
struct Part {
  T value;
};

/// A tuple that is an aggregate, and quick to compile.
template <class Sequence, class... Ts>
struct PartList;
template <std::size_t... I, class... Ts>
struct PartList<std::index_sequence<I...>, Ts...> : Part<I, Ts>... {};
template <class... Ts>
using Parts = PartList<std::index_sequence_for<Ts...>, Ts...>;

template <std::size_t I, class T>
const T& part(const Part<I, T>& parts) {
  return parts.value;
}
template <std::size_t I, class T>
T& part(Part<I, T>& parts) {
  return parts.value;
}

/// What the planner knows of a leaf or an output. It rewrites the strides in place.
struct Operand {
  const void* data;
  std::size_t element_bytes;  ///< 0 for a `Counter`, which has no memory.
  Index* strides;
};

/// The bytes of a function object, which may hold pointers to arrays.
struct Captures {
  const void* bytes;
  std::size_t size;
};

/// An element's place in a `Grid`.
template <int N>
struct Position {
  Index along[N];
  /// If the last stride is 1, the others are multiples of this power of two.
  Index multiple;

  [[nodiscard]] Index offset(const detail::Strides<N>& strides) const {
    const Index last = strides.along[N - 1];
    // The mask changes nothing, but shows the compiler that every row is aligned.
    const Index mask = last == 1 ? -multiple : -1;
    Index sum = 0;
    for (int d = 0; d < N - 1; ++d) sum += along[d] * (strides.along[d] & mask);
    return sum + (along[N - 1] * last);
  }
};

template <int N>
detail::Strides<N> as_strides(const Shape<N>& values) {
  detail::Strides<N> strides{};
  for (int d = 0; d < N; ++d) strides.along[d] = values[static_cast<std::size_t>(d)];
  return strides;
}

/// An array, as a kernel reads or writes it.
template <class T, int N>
struct Cursor {
  using value_type = std::remove_cv_t<T>;
  static constexpr std::size_t leaves = 1;
  static constexpr std::size_t widest = sizeof(T);

  T* data;
  detail::Strides<N> strides;

  template <int M>
  [[gnu::noinline]] explicit Cursor(const View<T, M>& view)
      : data(view.data()), strides(as_strides<N>(detail::broadcast_strides<N>(view))) {}

  void list(Operand*& next) { *next++ = {data, sizeof(T), strides.along}; }
  T& operator[](const Position<N>& at) const { return data[at.offset(strides)]; }
  [[nodiscard]] value_type fetch(const Position<N>& at) const { return (*this)[at]; }
  [[nodiscard]] value_type compute(const value_type& fetched) const { return fetched; }
};

/// An array, as the host holds it.
template <class T, int N>
struct Leaf {
  using value_type = T;

  Array<const T, N> array;
  bool owns;  ///< False if the operand was a `View`.

  template <int M>
  [[nodiscard]] Cursor<const T, M> bind() const {
    return Cursor<const T, M>(array.view());
  }
  bool find_device(Device& found) const {
    if (owns) found = array.device();
    return owns;
  }
  [[nodiscard]] bool captures(const detail::Elements& /*memory*/) const { return false; }
};

/// The sum of an element's indices, each times a stride.
template <int N>
struct Counter {
  using value_type = Index;
  static constexpr std::size_t leaves = 1;
  static constexpr std::size_t widest = 1;

  detail::Strides<N> strides;

  template <int M>
  [[nodiscard]] Counter bind() const {
    return *this;
  }
  bool find_device(Device& /*found*/) const { return false; }
  [[nodiscard]] bool captures(const detail::Elements& /*memory*/) const { return false; }
  void list(Operand*& next) { *next++ = {nullptr, 0, strides.along}; }
  [[nodiscard]] Index fetch(const Position<N>& at) const { return at.offset(strides); }
  [[nodiscard]] Index compute(Index fetched) const { return fetched; }
};

template <class T>
struct Scalar {
  using value_type = T;
  static constexpr std::size_t leaves = 0;
  static constexpr std::size_t widest = 1;

  T value;

  template <int M>
  [[nodiscard]] Scalar bind() const {
    return *this;
  }
  bool find_device(Device& /*found*/) const { return false; }
  [[nodiscard]] bool captures(const detail::Elements& memory) const;
  void list(Operand*& /*next*/) {}
  [[nodiscard]] bool fetch(const auto& /*at*/) const { return false; }
  [[nodiscard]] T compute(bool /*fetched*/) const { return value; }
};

/// Whether any word of `captures` points into the allocation that holds `memory`.
INGOT_API bool points_into(const Captures& captures, const detail::Elements& memory);

template <class T>
bool may_point_into(const T& value, const detail::Elements& memory) {
  return sizeof(T) >= sizeof(void*) && !std::is_arithmetic_v<T> &&
         points_into({__builtin_addressof(value), sizeof(T)}, memory);
}

template <class T>
bool Scalar<T>::captures(const detail::Elements& memory) const {
  return may_point_into(value, memory);
}

/// The function of `where`. Its node computes only the chosen side.
struct Choose {
  template <class A, class B>
  std::common_type_t<A, B> operator()(bool condition, const A& a, const B& b) const;
};

template <class... Sizes>
constexpr std::size_t largest(Sizes... sizes) {
  std::size_t most = 1;
  ((most = sizes > most ? sizes : most), ...);
  return most;
}

template <class F, class... Children>
using Result = std::decay_t<std::invoke_result_t<const F&, typename Children::value_type...>>;

template <class Sequence, class F, class... Children>
struct BoundCall;
template <std::size_t... I, class F, class... Children>
struct BoundCall<std::index_sequence<I...>, F, Children...> {
  using value_type = Result<F, Children...>;
  static constexpr std::size_t leaves = (Children::leaves + ...);
  static constexpr std::size_t widest = largest(Children::widest...);

  F function;
  Parts<Children...> children;

  void list(Operand*& next) { (part<I>(children).list(next), ...); }

  [[nodiscard]] auto fetch(const auto& at) const {
    return Parts<decltype(part<I>(children).fetch(at))...>{{part<I>(children).fetch(at)}...};
  }

  [[nodiscard]] value_type compute(const auto& fetched) const {
    if constexpr (std::is_same_v<F, Choose>) {
      if (child<0>(fetched)) return static_cast<value_type>(child<1>(fetched));
      return static_cast<value_type>(child<2>(fetched));
    } else {
      return function(child<I>(fetched)...);
    }
  }

  template <std::size_t which>
  [[nodiscard]] auto child(const auto& fetched) const {
    return part<which>(children).compute(part<which>(fetched));
  }
};

/// A function applied to the elements of its children.
template <class Sequence, class F, class... Children>
struct CallNode;
template <std::size_t... I, class F, class... Children>
struct CallNode<std::index_sequence<I...>, F, Children...> {
  using value_type = Result<F, Children...>;

  F function;
  Parts<Children...> children;

  template <int M>
  [[nodiscard]] auto bind() const {
    return BoundCall<std::index_sequence<I...>, F,
                     decltype(part<I>(children).template bind<M>())...>{
        function, {{part<I>(children).template bind<M>()}...}};
  }
  /// Gives the first array's, if there is an array.
  bool find_device(Device& found) const { return (part<I>(children).find_device(found) || ...); }
  /// Whether a function may read `memory` by some other way than its arguments.
  [[nodiscard]] bool captures(const detail::Elements& memory) const {
    return may_point_into(function, memory) || (part<I>(children).captures(memory) || ...);
  }
};
template <class F, class... Children>
using Call = CallNode<std::index_sequence_for<Children...>, F, Children...>;

}  // namespace ingot::fused
