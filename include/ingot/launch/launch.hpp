#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

#include <ingot/detail/launch/block.hpp>
#include <ingot/launch/config.hpp>

namespace ingot {
namespace detail {

struct Launcher {
  const Launch& config;

  template <class B>
  void operator()(const B& block) const {
    launch_call(call_of(&block), config);
  }
};

/// The extents of a `parallel_for`, from braces that hold integers of any type.
template <int N>
struct Range {
  Extents<N> extents;

  template <std::integral... Dims>
    requires(sizeof...(Dims) == N)
  Range(Dims... dims) : extents{{launch_size(dims)...}} {}
  Range(const Shape<N>& shape) : extents{} {
    for (int d = 0; d < N; ++d) extents.along[d] = shape[static_cast<std::size_t>(d)];
  }
};

template <class F>
concept NotARange = !std::convertible_to<F, Range<1>> && !std::convertible_to<F, Range<2>> &&
                    !std::convertible_to<F, Range<3>>;

}  // namespace detail

/// Queues the function `f` to run once in every thread, and returns.
template <auto f, class... Args>
void launch(const Launch& config, Args&&... args) {
  detail::with_block_for<detail::ParametersOf<decltype(f)>>(detail::Launcher{config},
                                                            detail::variables_among<void, Args...>,
                                                            detail::Function<f>{}, args...);
}

/// Queues a lambda, function object or function pointer to run once in every thread, and returns.
template <class F, class... Args>
void launch(const Launch& config, F&& callable, Args&&... args) {
  detail::with_block<0>(detail::Launcher{config}, {}, detail::variables_among<F, Args...>, callable,
                        args...);
}

// `parallel_for` picks the groups and threads. A `Launch` in front gives the queue, the options and
// the resources.

/// Queues `f(i, args...)` for each `i` below `range`, with the queue and options of `config`.
template <detail::NotARange F, class... Args>
void parallel_for(const Launch& config, detail::Range<1> range, F&& f, Args&&... args) {
  detail::with_block<1>(detail::Launcher{config}, range.extents,
                        detail::variables_among<F, Args...>, f, args...);
}
/// Queues `f(row, col, args...)` over `{rows, cols}`, with the queue and options of `config`.
template <detail::NotARange F, class... Args>
void parallel_for(const Launch& config, detail::Range<2> range, F&& f, Args&&... args) {
  detail::with_block<2>(detail::Launcher{config}, range.extents,
                        detail::variables_among<F, Args...>, f, args...);
}
/// Queues `f(i, j, k, args...)` over three extents, with the queue and options of `config`.
template <detail::NotARange F, class... Args>
void parallel_for(const Launch& config, detail::Range<3> range, F&& f, Args&&... args) {
  detail::with_block<3>(detail::Launcher{config}, range.extents,
                        detail::variables_among<F, Args...>, f, args...);
}
/// Queues `f(i, args...)` for each `i` below `range`, in any order, and returns.
template <detail::NotARange F, class... Args>
void parallel_for(detail::Range<1> range, F&& f, Args&&... args) {
  parallel_for(detail::default_launch(), range, std::forward<F>(f), std::forward<Args>(args)...);
}
/// Queues `f(row, col, args...)` over `{rows, cols}`, in any order, and returns.
template <detail::NotARange F, class... Args>
void parallel_for(detail::Range<2> range, F&& f, Args&&... args) {
  parallel_for(detail::default_launch(), range, std::forward<F>(f), std::forward<Args>(args)...);
}
/// Queues `f(i, j, k, args...)` over three extents in braces, in any order, and returns.
template <detail::NotARange F, class... Args>
void parallel_for(detail::Range<3> range, F&& f, Args&&... args) {
  parallel_for(detail::default_launch(), range, std::forward<F>(f), std::forward<Args>(args)...);
}

}  // namespace ingot
