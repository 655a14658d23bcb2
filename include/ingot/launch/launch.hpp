#pragma once

#include <ingot/detail/launch/block.hpp>
#include <ingot/detail/launch/ranges.hpp>
#include <ingot/launch/config.hpp>

namespace ingot {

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

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INGOT_PARALLEL_FOR(Given)                                                                \
  template <detail::NotARange F, class... Args>                                                  \
  void parallel_for(const Launch& config, detail::Given range, F&& f, Args&&... args) {          \
    detail::launch_over(config, range, detail::variables_among<F, Args...>, f, args...);         \
  }                                                                                              \
  template <detail::NotARange F, class... Args>                                                  \
  void parallel_for(detail::Given range, F&& f, Args&&... args) {                                \
    detail::launch_over(detail::default_launch(), range, detail::variables_among<F, Args...>, f, \
                        args...);                                                                \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// `parallel_for(range, f, args...)` queues `f(i..., args...)` for each index of the range, in any
/// order, and returns. A range is `n`, up to six extents such as `{rows, cols}`, bounds such as
/// `{.begin = 1, .end = n}` or `{.begin = {1, 1}, .end = {rows, cols}}`, or a `std::views::iota`.
/// It picks the groups and threads. A `Launch` in front gives the queue, options and resources.
INGOT_EACH_RANGE(INGOT_PARALLEL_FOR)
#undef INGOT_PARALLEL_FOR

}  // namespace ingot
