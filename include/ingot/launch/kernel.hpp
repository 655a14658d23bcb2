#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include <ingot/detail/core/api.hpp>
#include <ingot/detail/core/shared.hpp>
#include <ingot/detail/launch/block.hpp>
#include <ingot/launch/inspect.hpp>

namespace ingot {

namespace launcher {
struct Compiled;
}

/// What `compile` knows of a kernel, whatever its type.
class INGOT_API CompiledKernel {
 public:
  /// As errors and profiles show it.
  [[nodiscard]] const std::string& name() const;
  /// The most threads that a group of this kernel may have.
  [[nodiscard]] Index max_threads() const;
  /// The threads in a SIMD-group.
  [[nodiscard]] static constexpr Index exec_width() { return detail::simd_width; }
  /// The bytes of its static threadgroup arrays.
  [[nodiscard]] Index threadgroup_memory() const;
  /// A `CUfunction`, or the address of the CPU's code; null for another target than the device.
  [[nodiscard]] void* native_handle() const;

  /// The text of one stage. Caches keep no text, so this compiles the kernel again.
  [[nodiscard]] std::string code(Stage stage) const;
  /// Writes the source for an `AppleTarget`, which starts with how to bind it, to a .metal file.
  void save_metal(const std::string& path) const;
  /// What the compiler made of the kernel, and what stands in the way of more speed.
  [[nodiscard]] std::string explain() const;

 protected:
  /// `known_bytes` is given when the block ends after the callable, without the arguments.
  CompiledKernel(const detail::Call& call, const CompileOptions& options,
                 std::optional<Index> known_bytes);
  void launch(const detail::Call& call, const Launch& config) const;

 private:
  detail::Shared<const launcher::Compiled> compiled_;
};

/// A compiled kernel. It owns its callable, and so keeps the arrays that a lambda captures alive.
/// `Parameters` is `void` for a generic callable.
template <class F, class Parameters>
class Kernel : public CompiledKernel {
 public:
  /// For the library's own use. `compile` makes kernels.
  Kernel(F callable, detail::Variables variables, const detail::Call& call,
         const CompileOptions& options, std::optional<Index> known_bytes)
      : CompiledKernel(call, options, known_bytes),
        callable_(std::move(callable)),
        variables_(variables) {}

  /// Launches it. Arguments that break what it was compiled to assume get a variant of their own.
  template <class... Args>
  void operator()(const Launch& config, Args&&... args) const {
    detail::with_block_for<Parameters>(
        [&](const auto& block) { launch(detail::call_of(&block), config); },
        {variables_.bits | detail::variables_among<void, Args...>.bits}, callable_, args...);
  }

 private:
  F callable_;
  detail::Variables variables_;  ///< Whether `compile` was given the callable in a variable.
};

namespace detail {

template <class F, class... Ps>
Kernel<F, Types<Ps...>> compile_from_types(const CompileOptions& options, Variables variables,
                                           const F& callable, Types<Ps...> /*parameters*/) {
  static_assert(!(is_specialized<Ps> || ...),
                "compile needs the values that are to be specialised");
  const struct {
    Extents<0> range;
    Stored<F> callable;
    Arguments<> arguments;
  } start{{}, to_stored(callable), {}};
  Call call =
      call_of(static_cast<
              const Block<0, Stored<F>, std::conditional_t<MayOwnMemory<Ps>, Lent<Ps>, Ps>...>*>(
          nullptr));
  call.block = &start;
  return {callable, variables, call, options, Index{sizeof(start)}};
}

template <class Parameters, class F, class... Args>
Kernel<F, Parameters> compile(const CompileOptions& options, Variables variables, const F& callable,
                              Args&... args) {
  if constexpr (sizeof...(Args) == 0 && !std::is_void_v<Parameters> &&
                !std::is_same_v<Parameters, Types<>>) {
    return compile_from_types(options, variables, callable, Parameters{});
  } else {
    return with_block_for<Parameters>(
        [&](const auto& block) {
          return Kernel<F, Parameters>(callable, variables, call_of(&block), options, std::nullopt);
        },
        variables, callable, args...);
  }
}

}  // namespace detail

/// Compiles `f` for the current device, for launches with arguments like these. Without arguments,
/// compiles it for its parameter types and for separate, contiguous arrays.
template <auto f, class... Args>
auto compile(const CompileOptions& options = {}, Args&&... args) {
  return detail::compile<detail::ParametersOf<decltype(f)>>(options, {}, detail::Function<f>{},
                                                            args...);
}

/// The same for a lambda, function object or function pointer.
template <class F, class... Args>
auto compile(const CompileOptions& options, F&& callable, Args&&... args) {
  using Callable = std::decay_t<F>;
  return detail::compile<detail::ParametersOf<Callable>, Callable>(
      options, detail::variables_among<F>, callable, args...);
}

}  // namespace ingot
