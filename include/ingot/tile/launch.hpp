#pragma once

#include <concepts>
#include <utility>

#include <ingot/launch/launch.hpp>

namespace ingot::tile {
namespace impl {

/// Layouts depend on the number of threads, so the compiler has to know it.
auto with_threads_required(std::same_as<Launch> auto config) {
  if (config.threads != Dim3()) config.options.required_threads = config.threads;
  config.threads = config.options.required_threads.value_or(Dim3());
  return config;
}

}  // namespace impl

/// Queues the function `f` to run once for each block, and returns. The compiler picks the threads.
template <auto f, class... Args>
void launch(Dim3 blocks, Args&&... args) {
  ingot::launch<f>({.groups = blocks}, std::forward<Args>(args)...);
}

/// The same for a lambda, function object or function pointer.
template <class F, class... Args>
void launch(Dim3 blocks, F&& callable, Args&&... args) {
  ingot::launch({.groups = blocks}, std::forward<F>(callable), std::forward<Args>(args)...);
}

// These take a `Launch`, written with its type's name. Its `groups` are the blocks, and `threads`
// may overrule the compiler's choice with a power of two from 32 to 1,024.

/// Queues the function `f` once for each of `config.groups` blocks, and returns.
template <auto f, class... Args>
void launch(const std::same_as<Launch> auto& config, Args&&... args) {
  ingot::launch<f>(impl::with_threads_required(config), std::forward<Args>(args)...);
}

/// The same for a lambda, function object or function pointer.
template <class F, class... Args>
void launch(const std::same_as<Launch> auto& config, F&& callable, Args&&... args) {
  ingot::launch(impl::with_threads_required(config), std::forward<F>(callable),
                std::forward<Args>(args)...);
}

}  // namespace ingot::tile
