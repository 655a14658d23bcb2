#pragma once

// The reduction of a function's values over a range of indices.

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ingot/detail/expression/index_kernels.hpp>
#include <ingot/detail/expression/index_values.hpp>

namespace ingot {
namespace fused {

/// Runs the kernel that `make` returns, under the name of `F`.
template <class F, class Make>
void run_as(const Launch& config, const Queue& queue, Index groups, Index threads,
            const Make& make) {
  detail::with_made(
      [&](const auto& block) {
        launch_planned(detail::call_of(&block, detail::signature_of<F>()), config, queue, groups,
                       threads);
      },
      [&] { return detail::Block<0, decltype(make())>{{}, make(), {}, {}}; });
}

/// Combines `f` over `indices`, and waits.
template <class Element, class Space, class Callable, class Monoid>
Finished<Monoid> fold_indices(const Launch& config, const IndexPlan& plan, const Space& indices,
                              const Callable& f, const Monoid& monoid) {
  using F = detail::Unlent<detail::Stored<Callable>>;
  using State = typename Monoid::State;
  using Source = IndexValues<Element, Space, detail::Stored<Callable>, Monoid>;
  if (indices.size() == 0) {
    plan.queue.synchronize();
    return detail::by_default([&] { return monoid.finish(Monoid::identity()); });
  }
  const Device device = plan.queue.device();
  const Array<Finished<Monoid>, 0> result(Shape<0>{}, device, Storage::shared);
  if (plan.gpu) {
    run_as<F>(config, plan.queue, plan.groups, scan_teams * Index{detail::simd_width}, [&] {
      return FoldWhole<Source, Monoid>{{indices, detail::to_stored(f), monoid},
                                       plan.length / (Index{detail::simd_width} * plan.width),
                                       {plan.width},
                                       {plan.groups, device},
                                       result.data()};
    });
  } else {
    const Array<State> partials(plan.groups, device);
    run_as<F>(config, plan.queue, plan.groups, 1, [&] {
      return FoldChunks<Source, Monoid>{
          {indices, detail::to_stored(f), monoid}, plan.length, partials.data()};
    });
    run_as<F>(config, plan.queue, 1, 1, [&] {
      return FoldPartials<Monoid>{monoid, partials.data(), plan.groups, result.data()};
    });
  }
  plan.queue.synchronize();
  return result();
}

template <class F, std::size_t... D>
auto result_type(std::index_sequence<D...> /*dims*/)
    -> std::invoke_result<F&, decltype(Index{D})...>;

template <class Given, class Init, class Callable, class Op>
auto reduce_indices(const Launch& config, const Given& range, const Init& init, const Callable& f,
                    const Op& op) {
  using F = detail::Unlent<detail::Stored<Callable>>;
  constexpr int rank = Given::rank;
  if constexpr (!detail::accepts<F, rank>()) {
    static_assert(sizeof(F) == 0,
                  "parallel_reduce: the function must take one Index for each dimension");
    return refused();
  } else {
    static_assert(detail::accepts<const F, rank>() || detail::is_lambda<F>,
                  "parallel_reduce: a function object's call operator must be const");
    using Returned = decltype(result_type<F>(std::make_index_sequence<rank>{}))::type;
    using Element = ElementFor<Evaluated<Init>, Evaluated<Returned>>;
    if constexpr (!can_combine<Element, Init, kernel_type<Op>>()) {
      return refused();
    } else {
      const auto indices = detail::indices_of<F>("parallel_reduce", config, range);
      const auto monoid = fused::index_monoid<Element>(init, kernel_convert(op));
      return fused::unpacked(fused::fold_indices<Element>(
          config, plan_indices(indices.size(), config), indices, f, monoid));
    }
  }
}

}  // namespace fused

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INGOT_PARALLEL_REDUCE(Given)                                                         \
  template <class T, class F, class Op = std::plus<>>                                        \
  auto parallel_reduce(const Launch& config, detail::Given range, const T& init, const F& f, \
                       const Op& op = {}) {                                                  \
    return fused::reduce_indices(config, range, init, f, op);                                \
  }                                                                                          \
  template <class T, class F, class Op = std::plus<>>                                        \
  auto parallel_reduce(detail::Given range, const T& init, const F& f, const Op& op = {}) {  \
    return fused::reduce_indices(detail::default_launch(), range, init, f, op);              \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// `parallel_reduce(range, init, f, op = std::plus{})` calls `f(i...)` once for each index of a
/// range like those of `parallel_for`, and waits. It returns `init` and then the values in
/// row-major order, combined by the associative `op`. A `Launch` may come in front.
INGOT_EACH_RANGE(INGOT_PARALLEL_REDUCE)
#undef INGOT_PARALLEL_REDUCE

}  // namespace ingot
