#pragma once

// Reductions of arrays, views and expressions. Over everything, each waits and returns a value.
// Given an axis, or several in braces, it queues the work and returns an array without those axes.

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <ingot/detail/expression/accumulate.hpp>
#include <ingot/detail/expression/monoids.hpp>
#include <ingot/detail/expression/reduce_kernels.hpp>
#include <ingot/expression/expression.hpp>
#include <ingot/expression/operators.hpp>

namespace ingot {
namespace fused {

/// The axes that a reduction removes from an operand of rank `N`, leaving `M`.
template <int N, int M>
struct Selection {
  Shape<N> reduced{};  ///< 1 for each of them.
  Shape<M> kept{};     ///< The extents of the others.
  Index count = 1;     ///< Elements that go into each result.

  Selection(const char* action, const Shape<N>& extents, Shape<N - M> axes) {
    detail::resolve_axes(action, axes.data(), N - M, extents.data(), N);
    for (const Index axis : axes) reduced[static_cast<std::size_t>(axis)] = 1;
    Index* next = kept.data();
    for (std::size_t d = 0; d < extents.size(); ++d) {
      if (reduced[d] != 0) {
        count *= extents[d];
      } else {
        *next++ = extents[d];
      }
    }
  }
};

/// The states that one pass leaves for the next. All expressions share this code.
template <class State>
struct Partials {
  Array<State, 3> array;

  [[gnu::noinline]] Partials(const Plan& plan, Device device, bool needed)
      : array(needed ? Array<State, 3>(plan.partials, device) : Array<State, 3>()) {}
  [[nodiscard, gnu::noinline]] auto flat() const {
    return as_expression(array.reshape(array.size()));
  }
};

/// Queues passes over `states`, which is not empty, until they reach `results`. `whole` says that
/// every axis is reduced.
template <bool whole, class Monoid, class Node, int N>
void run_passes(const char* name, const Monoid& monoid, const Expression<Node, N>& states,
                const Shape<N>& reduced, Finished<Monoid>* results) {
  using State = typename Monoid::State;
  using Source = typename Bound<Node, N>::Source;
  static_assert(Shuffleable<State>, "reduce: the type is larger than the limit of 248 bytes");
  const Device device = states.device();
  Bound<Node, N> bound(states.node(), states.extents());
  const Plan plan = plan_reduction(bound.inputs(device), reduced.data(), Monoid::commutes);
  const auto run = [&](const auto& kernel) {
    launch_groups(name, device, plan.groups, plan.threads, kernel);
  };

  const bool last = plan.partials[1] == 1;
  const bool at_once = whole && !last && device.limits().interleaves_groups;
  const bool ends = last || at_once;
  const Partials<State> partials(plan, device, !ends);
  // The pointer that a pass leaves alone is not null, so that one general variant serves them all.
  State* const next = ends ? reinterpret_cast<State*>(results) : partials.array.data();
  const Pass<N, Source, Monoid> pass{{plan, bound.extents},   bound.source, monoid,
                                     {next, results, {last}}, plan.steps,   plan.chunks};
  const ReduceAlong<N, Source, Monoid> along{pass, {static_cast<std::uint32_t>(plan.threads.x)}};
  if (at_once) {
    if constexpr (whole) run(ReduceWhole<N, Source, Monoid>{along, {plan.groups.x, device}});
  } else if (plan.method == Method::along) {
    run(along);
  } else if constexpr (N > 1 && !whole) {
    run(ReduceAcross<N, Source, Monoid>{
        pass, {!device.limits().interleaves_groups && plan.threads.x > 32}});
  }
  if (ends) return;
  if constexpr (whole || N == 1) {
    fused::run_passes<false>(name, monoid, partials.flat(), {1}, results);
  } else {
    fused::run_passes<false>(name, monoid, as_expression(partials.array), {0, 1, 0}, results);
  }
}

/// `x` at rank 1 if it has rank 0.
template <class Node, int N>
decltype(auto) with_an_axis(const Expression<Node, N>& x) {
  if constexpr (N == 0) {
    return Expression<Node, 1>(x.node(), {1});
  } else {
    return x;
  }
}

/// Queues a `Reduction`. A monoid whose `lift` takes two arguments gets each index too.
template <class Reduction, class Node, int N, int M>
auto reduce_axes(const Reduction& reduction, const Expression<Node, N>& x,
                 const Selection<N, M>& selection, Storage storage) {
  const auto monoid = reduction.monoid(selection.count);
  using Monoid = std::remove_const_t<decltype(monoid)>;
  if (selection.count == 0 && Reduction::needs_elements) {
    refuse_empty(reduction.name, x.extents().data(), N);
  }
  Array<Finished<Monoid>, M> results(selection.kept, x.device(), storage);
  if (selection.count == 0) {
    results.fill(detail::by_default([&] { return monoid.finish(Monoid::identity()); }));
  } else if (results.empty()) {
    return results;
  } else if constexpr (requires { Monoid::lift(std::declval<typename Node::value_type>(), 0); }) {
    run_passes<M == 0>(reduction.name, monoid,
                       call_on(Lift<Monoid>{}, x, counter<N>(x.extents(), selection.reduced)),
                       selection.reduced, results.data());
  } else {
    run_passes<M == 0>(reduction.name, monoid, call_on(Lift<Monoid>{}, x), selection.reduced,
                       results.data());
  }
  return results;
}

template <class Reduction, class X>
auto reduce_over(const Reduction& reduction, const X& x) {
  const auto& operand = as_expression(x);
  const auto& all = with_an_axis(operand);
  constexpr int rank = std::remove_cvref_t<decltype(all)>::rank;
  Shape<rank> axes{};
  for (std::size_t d = 0; d < axes.size(); ++d) axes[d] = static_cast<Index>(d);
  const auto result = reduce_axes(
      reduction, all, Selection<rank, 0>(reduction.name, all.extents(), axes), Storage::shared);
  global_queue(all.device()).synchronize();
  return result();
}

template <class Reduction, class X, std::integral I, std::size_t K>
auto reduce_over(const Reduction& reduction, const X& x, const I (&axes)[K]) {
  constexpr int left = X::rank - static_cast<int>(K);
  if constexpr (left < 0) {
    static_assert(sizeof(X) == 0, "there are more axes to reduce than the operand has");
    return refused();
  } else {
    std::array<Index, K> listed{};
    for (std::size_t k = 0; k < K; ++k) listed[k] = detail::as_extent(axes[k]);
    return reduce_axes(reduction, as_expression(x),
                       Selection<X::rank, left>(reduction.name, x.extents(), listed),
                       Storage::device);
  }
}

template <class Monoid, bool partial = false>
struct Reduction {
  /// Whether it has no result for no elements.
  static constexpr bool needs_elements = partial;

  const char* name;
  Monoid given{};

  [[nodiscard]] Monoid monoid(Index count) const {
    Monoid result = given;
    if constexpr (requires { result.count; }) result.count = count;
    return result;
  }
};

template <class T>
using SumOf = Reduction<
    std::conditional_t<detail::Integer<T> && sizeof(T) >= 8, ExactSum<Total<T>>, Sum<Total<T>>>>;
template <class T>
using ProductOf = Reduction<Product<Total<T>>>;
template <class T>
using MeanOf = Reduction<Mean<std::conditional_t<detail::Whole<T>, double, Total<T>>>>;
template <class T>
using MinimumOf = Reduction<Extreme<T, false>, true>;
template <class T>
using MaximumOf = Reduction<Extreme<T, true>, true>;
template <class T>
using ArgminOf = Reduction<ExtremeIndex<T, false>, true>;
template <class T>
using ArgmaxOf = Reduction<ExtremeIndex<T, true>, true>;
template <class T>
using AnyOf = Reduction<Truth<false>>;
template <class T>
using AllOf = Reduction<Truth<true>>;
template <class T>
using CountOf = Reduction<Count>;

template <class X, class T, class Op>
auto custom_reduction(const T& init, const Op& op) {
  using Element = typename X::value_type;
  if constexpr (detail::Whole<Element> && detail::Whole<T> && Adds<Op, Element, T>) {
    using Exact = ExactSum<T, detail::WideBits<Element, T>>;
    return Reduction<Seeded<Exact>>{"reduce", {{}, Exact::lift(init)}};
  } else {
    return Reduction<decltype(seeded_monoid<X>(init, op))>{"reduce", seeded_monoid<X>(init, op)};
  }
}

}  // namespace fused

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INGOT_REDUCTION(name, Kind)                                                 \
  template <fused::ArrayLike X>                                                     \
  auto name(const X& x) {                                                           \
    return fused::reduce_over(fused::Kind<typename X::value_type>{#name}, x);       \
  }                                                                                 \
  template <fused::ArrayLike X, std::integral I, std::size_t K>                     \
  auto name(const X& x, const I(&axes)[K]) {                                        \
    return fused::reduce_over(fused::Kind<typename X::value_type>{#name}, x, axes); \
  }                                                                                 \
  template <fused::ArrayLike X, std::integral I>                                    \
  auto name(const X& x, I axis) {                                                   \
    const I axes[] = {axis};                                                        \
    return ingot::name(x, axes);                                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// Integers give 64 bits, and fail if the sum does not fit; `half` and `bfloat16` give `float`.
INGOT_REDUCTION(sum, SumOf)
/// The same types, but integers wrap around.
INGOT_REDUCTION(prod, ProductOf)
/// Integers give `double`. The mean of nothing is NaN.
INGOT_REDUCTION(mean, MeanOf)
/// The least element. A NaN wins. Of nothing, it throws.
INGOT_REDUCTION(minimum, MinimumOf)
/// The greatest element. A NaN wins. Of nothing, it throws.
INGOT_REDUCTION(maximum, MaximumOf)
/// The index of the first minimum, counted in row-major order through the reduced axes.
INGOT_REDUCTION(argmin, ArgminOf)
/// The index of the first maximum, counted in the same way. Of nothing, both throw.
INGOT_REDUCTION(argmax, ArgmaxOf)
/// Whether any element is true, or not zero. Of nothing, false.
INGOT_REDUCTION(any, AnyOf)
/// Whether every element is true, or not zero. Of nothing, true.
INGOT_REDUCTION(all, AllOf)
/// Of the elements that are true, or not zero.
INGOT_REDUCTION(count, CountOf)
#undef INGOT_REDUCTION

/// `init` and then the elements in row-major order, combined by the associative `op`. The result
/// is a `T`, unless that is an integer and the elements are real.
template <fused::ArrayLike X, class T, class Op>
fused::Accumulated<X, T> reduce(const X& x, T init, Op op) {
  return fused::reduce_over(fused::custom_reduction<X>(init, op), x);
}
/// The same along the axes in braces. It queues the work, and returns an array without those axes.
template <fused::ArrayLike X, class T, class Op, std::integral I, std::size_t K>
auto reduce(const X& x, T init, Op op, const I (&axes)[K]) {
  return fused::reduce_over(fused::custom_reduction<X>(init, op), x, axes);
}
/// The same along one axis.
template <fused::ArrayLike X, class T, class Op, std::integral I>
auto reduce(const X& x, T init, Op op, I axis) {
  const I axes[] = {axis};
  return ingot::reduce(x, init, op, axes);
}

namespace fused {

/// A product of integers of any signs, which must fit a `T`.
template <class T>
struct ExactProduct {
  template <class A, class B>
  T operator()(A a, B b) const {
    if constexpr (sizeof(A) < 8 && sizeof(B) < 8) {
      return static_cast<T>(+a) * static_cast<T>(+b);
    } else {
      const bool negative = (a < A{}) != (b < B{});
      using Bits = detail::WideBits<T>;
      Bits size = 0;
      const bool huge =
          __builtin_mul_overflow(Bits{detail::magnitude(a)}, Bits{detail::magnitude(b)}, &size);
      constexpr auto most = static_cast<Bits>(std::numeric_limits<T>::max());
      detail::require_sum_fits(!huge && size <= most + (negative ? 1 : 0));
      return static_cast<T>(negative ? 0 - size : size);
    }
  }
};

/// The products that `dot` adds up, in the type of their sum.
template <class A, class B>
auto products(const A& a, const B& b) {
  using X = typename A::value_type;
  using Y = typename B::value_type;
  using Signed = detail::SignedOf<detail::WideBits<X, Y>>;
  using T = std::conditional_t<detail::SignsClash<X, Y>, Signed, Total<std::common_type_t<X, Y>>>;
  if constexpr (detail::Whole<T>) {
    return ingot::map(ExactProduct<T>{}, a, b);
  } else {
    return ingot::map(
        [](const X& x, const Y& y) -> T { return static_cast<T>(x) * static_cast<T>(y); }, a, b);
  }
}

}  // namespace fused

/// The sum of the products of two operands of one shape. It is never a matrix product.
template <fused::ArrayLike A, fused::ArrayLike B>
auto dot(const A& a, const B& b) {
  static_assert(A::rank == B::rank, "dot: the ranks differ; give the axis to sum along");
  if (a.extents() != b.extents()) {
    fused::refuse_dot({a.extents().data(), A::rank}, {b.extents().data(), B::rank});
  }
  return ingot::sum(fused::products(a, b));
}
/// Along axes, the operands are broadcast: `dot(matrix, vector, 1)`.
template <fused::ArrayLike A, fused::ArrayLike B, std::integral I, std::size_t K>
auto dot(const A& a, const B& b, const I (&axes)[K]) {
  return ingot::sum(fused::products(a, b), axes);
}
/// The same along one axis.
template <fused::ArrayLike A, fused::ArrayLike B, std::integral I>
auto dot(const A& a, const B& b, I axis) {
  return ingot::sum(fused::products(a, b), axis);
}

}  // namespace ingot
