#pragma once

#include <cstddef>
#include <iosfwd>
#include <type_traits>
#include <utility>
#include <vector>

#include <ingot/array/array.hpp>
#include <ingot/array/output.hpp>
#include <ingot/detail/expression/nodes.hpp>
#include <ingot/detail/expression/shapes.hpp>

namespace ingot {

/// Elements that are computed when they are assigned, reduced or scanned. It keeps its arrays
/// alive, and reads them only then.
template <class Node, int N>
class [[nodiscard]] Expression {
 public:
  using value_type = typename Node::value_type;
  static constexpr int rank = N;

  /// For the library's own use. Operators and `map` make expressions.
  Expression(Node node, const Shape<N>& extents) : node_(std::move(node)), extents_(extents) {}
  /// For the library's own use: `function` of `children`, which are copied only once.
  template <class F, class... Children>
  Expression(const Shape<N>& extents, const F& function, const Children&... children)
    requires(sizeof...(Children) > 0)
      : node_{function, {{children}...}}, extents_(extents) {}

  /// For the library's own use: the tree of operations.
  [[nodiscard]] const Node& node() const { return node_; }
  /// The shape to which its operands broadcast.
  [[nodiscard]] Shape<N> extents() const { return extents_; }
  /// The number of indices along `dim`, which is checked.
  [[nodiscard]] Index extent(Index dim) const { return outline().extent(dim); }
  /// The number of elements that it would give.
  [[nodiscard]] Index size() const { return outline().size(); }
  /// Whether any extent is 0.
  [[nodiscard]] bool empty() const { return size() == 0; }
  /// That of the first array, or else this thread's.
  [[nodiscard]] Device device() const {
    Device found;
    return node_.find_device(found) ? found : ingot::device();
  }

  /// Queues its evaluation into a new array.
  operator Array<value_type, N>() const { return eval(*this); }
  /// Evaluates it, waits, and returns the elements in row-major order.
  [[nodiscard]] std::vector<value_type> to_vector() const { return eval(*this).to_vector(); }

  /// Does not compile: ask `any` or `all`.
  template <class Never = void>
  explicit operator bool() const {
    static_assert(!std::is_void_v<Never>, "an expression has many truth values: use any or all");
    return false;
  }

  /// Evaluates it, waits, and writes it as an array is written.
  friend std::ostream& operator<<(std::ostream& out, const Expression& expression) {
    return out << eval(expression);
  }

 private:
  [[nodiscard]] View<const char, N> outline() const {
    return {detail::Vouched{}, nullptr, extents_, Shape<N>{}};
  }

  Node node_;
  Shape<N> extents_;
};

namespace fused {

/// The rank of an array, view or expression, and -1 for anything else.
template <class X>
inline constexpr int array_rank = -1;
template <class T, int N>
inline constexpr int array_rank<Array<T, N>> = N;
template <class T, int N>
inline constexpr int array_rank<View<T, N>> = N;
template <class Node, int N>
inline constexpr int array_rank<Expression<Node, N>> = N;

template <class X>
concept ArrayLike = array_rank<X> >= 0;

template <class X>
concept Term = ArrayLike<X> || (std::is_trivially_copyable_v<X> && !std::is_array_v<X>);

/// The operands of an operator or function that builds an expression.
template <class... Xs>
concept Terms = (ArrayLike<Xs> || ...) && (Term<Xs> && ...);

template <class Node, int N>
const Expression<Node, N>& as_expression(const Expression<Node, N>& expression) {
  return expression;  // NOLINT(bugprone-return-const-ref-from-parameter)
}
template <class T, int N>
Expression<Leaf<std::remove_cv_t<T>, N>, N> as_expression(const View<T, N>& view) {
  detail::check_fits(detail::Erased(view));
  return {{{view, detail::Owner()}, false}, view.extents()};
}
template <class T, int N>
[[gnu::noinline]] Expression<Leaf<std::remove_cv_t<T>, N>, N> as_expression(
    const Array<T, N>& array) {
  return {{array, true}, array.extents()};
}
template <class T>
  requires(!ArrayLike<T>)
Expression<Scalar<T>, 0> as_expression(const T& value) {
  return {{value}, {}};
}

template <class X>
using NodeOf = std::remove_cvref_t<decltype(fused::as_expression(std::declval<const X&>()).node())>;
template <class X>
using ValueOf = typename NodeOf<X>::value_type;

template <class F, class... Nodes, int... ranks>
auto call_on(const F& function, const Expression<Nodes, ranks>&... arguments) {
  constexpr int rank = static_cast<int>(largest((ranks + 1U)...)) - 1;
  Shape<rank> extents{};
  [&](const auto&... shapes) {
    const Outline outlines[] = {{shapes.data(), ranks}...};
    broadcast_shapes(outlines, sizeof...(ranks), extents.data(), rank);
  }(arguments.extents()...);
  return Expression<Call<F, Nodes...>, rank>(extents, function, arguments.node()...);
}

/// Stands for an expression that was refused, so that one message is the only one.
inline Expression<Scalar<int>, 0> refused() { return {{0}, {}}; }

/// The row-major index of each element among the axes that `counted` marks.
template <int N>
auto counter(const Shape<N>& extents, const Shape<N>& counted) {
  Counter<N> node{};
  Index step = 1;
  for (int d = N - 1; d >= 0; --d) {
    if (counted[static_cast<std::size_t>(d)] == 0) continue;
    node.strides.along[d] = step;
    step *= extents[static_cast<std::size_t>(d)];
  }
  return Expression<Counter<N>, N>(node, extents);
}

}  // namespace fused

/// `function` of the elements of `operands`, which are arrays, views, expressions or scalars, and
/// are broadcast against each other.
template <class F, class... Xs>
auto map(F function, const Xs&... operands) {
  if constexpr (sizeof...(Xs) == 0 || !(fused::Term<Xs> && ...)) {
    static_assert(sizeof(F) == 0,
                  "map takes arrays, views, expressions and trivially copyable "
                  "scalars: move host ranges with to_device");
    return fused::refused();
  } else if constexpr (!std::is_invocable_v<const F&, fused::ValueOf<Xs>...>) {
    static_assert(sizeof(F) == 0, "this operation cannot be applied to these types of element");
    return fused::refused();
  } else if constexpr (!std::is_trivially_copyable_v<fused::Result<F, fused::NodeOf<Xs>...>>) {
    static_assert(sizeof(F) == 0, "map: the function must return a trivially copyable value");
    return fused::refused();
  } else {
    return fused::call_on(function, fused::as_expression(operands)...);
  }
}

}  // namespace ingot
