#pragma once

// A launch packs the callable and its arguments into one block, which reaches the device as bytes.
// The kernel's entry point unpacks it and makes the call.

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ingot/array/view.hpp>
#include <ingot/detail/core/api.hpp>
#include <ingot/detail/core/floating_point.hpp>
#include <ingot/detail/launch/fit.hpp>
#include <ingot/detail/launch/lent.hpp>
#include <ingot/detail/launch/own_copy.hpp>
#include <ingot/detail/launch/parameters.hpp>
#include <ingot/detail/launch/source.hpp>
#include <ingot/launch/borrow.hpp>
#include <ingot/launch/config.hpp>
#include <ingot/launch/convert.hpp>
#include <ingot/launch/specialize.hpp>

namespace ingot::detail {

template <class F>
constexpr const char* signature_of() {
  return __PRETTY_FUNCTION__;
}

template <class F>
inline constexpr bool is_lambda =
    __builtin_strncmp(__builtin_strchr(signature_of<F>(), '['), "[F = (lambda at ", 16) == 0;

template <std::size_t, class T>
struct Argument {
  T value;
};

template <class Sequence, class... Ts>
struct ArgumentList;
template <std::size_t... I, class... Ts>
struct ArgumentList<std::index_sequence<I...>, Ts...> : Argument<I, Ts>... {
  template <class F, class... Indices>
  static constexpr bool only_read_by =
      std::is_invocable_v<F, Indices..., decltype(unwrap(std::declval<Ts>()))...>;

  template <class F, class... Indices>
  void pass_to(F&& callable, const auto& variables, Indices... indices) const {
    if constexpr (only_read_by<F, Indices...>) {
      callable(indices..., unwrap(static_cast<const Argument<I, Ts>&>(*this).value)...);
    } else {
      // Parameters that are mutable references get copies of the thread's own.
      [&](auto... copies) {
        callable(indices..., copies.get()...);
        if (((variables.has(I + 1) && copies.holds_a_result()) || ...)) {
          ingot_fail(
              "a thread changed a reference parameter, which is its own copy, so the result is "
              "lost. Write results to an array. If it is scratch space, pass std::as_const of the "
              "argument, or a temporary");
        }
      }(OwnCopy(unwrap(static_cast<const Argument<I, Ts>&>(*this).value))...);
    }
  }
};
template <class... Ts>
using Arguments = ArgumentList<std::index_sequence_for<Ts...>, Ts...>;

template <class T>
using Received = std::remove_cvref_t<decltype(unwrap(std::declval<const T&>()))>;

/// Whether `F` takes `Rank` indices and then what `Ts` store.
template <class F, int Rank, class... Ts>
consteval bool accepts() {
  return []<std::size_t... I>(std::index_sequence<I...>) {
    return std::is_invocable_v<F&, decltype(Index{I})..., Received<Ts>&...>;
  }(std::make_index_sequence<Rank>{});
}

/// Whether a thread may change a copy of `F` or of an argument whose original the caller can read.
template <class F, int Rank, class... Ts>
consteval bool changes_copies() {
  constexpr bool is_const = accepts<const F, Rank, Ts...>();
  using Callable = std::conditional_t<is_const, const F&, F&>;
  return []<std::size_t... D>(std::index_sequence<D...>) {
    return !(is_const || is_lambda<F>) ||
           !Arguments<Ts...>::template only_read_by<Callable, decltype(Index{D})...>;
  }(std::make_index_sequence<Rank>{});
}

/// The type of a block's callable or of one of its arguments. An empty one has no size.
struct BlockPart {
  std::size_t size;
  std::size_t alignment;
};

template <BlockPart... parts>
inline constexpr BlockPart block_parts[] = {parts..., {}};

/// `Rank` is that of a `parallel_for`, or 0 for a launch of groups and threads.
template <int Rank, class Held, class... Ts>
struct Block {
  static constexpr int rank = Rank;
  using F = Unlent<Held>;
  using Callable = F;
  static constexpr const BlockPart* parts =
      block_parts<BlockPart{std::is_empty_v<F> ? 0 : sizeof(F), alignof(F)},
                  BlockPart{std::is_empty_v<Ts> ? 0 : sizeof(Ts), alignof(Ts)}...>;

  Extents<Rank> range;
  Held held;
  Arguments<Ts...> arguments;
  [[no_unique_address]] std::conditional_t<changes_copies<F, Rank, Ts...>(), Variables, NoVariables>
      variables;

  [[nodiscard]] Index index(int dim) const {
    const Index i = ingot_range_index(Rank - 1 - dim);
    if (static_cast<std::uint64_t>(i) >= static_cast<std::uint64_t>(range.along[dim])) {
      __builtin_unreachable();
    }
    return i;
  }
  static Index index(int dim, const Index* given) { return given[dim]; }

  /// Makes the call with the device's indices, unless others are `given`.
  template <std::size_t... D, class... Given>
  void run(std::index_sequence<D...> /*dims*/, Given... given) const {
    const F& callable = unlent(held);
    if constexpr (sizeof...(Ts) == 0 && accepts<const F, Rank>()) {
      callable(index(D, given...)...);  // The usual kernel is a function shorter this way.
    } else if constexpr (accepts<const F, Rank, Ts...>()) {
      arguments.pass_to(callable, variables, index(D, given...)...);
    } else if constexpr (is_lambda<F> && std::is_copy_constructible_v<F>) {
      // The caller cannot read captures, and so expects no result in them.
      F own = callable;
      arguments.pass_to(own, variables, index(D, given...)...);
    } else {
      OwnCopy<F> own(callable);
      arguments.pass_to(own.get(), variables, index(D, given...)...);
      if (variables.has(0) && own.holds_a_result()) {
        ingot_fail(
            "a thread changed its function object, which is its own copy, so the result is lost. "
            "Write results to an array. If the member is scratch space, pass std::as_const of the "
            "object, or a temporary");
      }
    }
  }
};

template <class B>
void kernel_entry(const void* bytes) {
  const auto* block = static_cast<const B*>(bytes);
  ingot_block_type(block + 1);
  block->run(std::make_index_sequence<B::rank>{});
}

/// Makes a function that is a template argument into a callable.
template <auto f>
struct Function {
  template <class... As>
    requires std::is_invocable_v<decltype(f), As...>
  void operator()(As&&... arguments) const {
    static_assert(std::is_void_v<std::invoke_result_t<decltype(f), As...>>,
                  "a kernel returns void: write its results to an array");
    f(std::forward<As>(arguments)...);
  }
};

/// A kernel with its arguments, as the runtime takes it.
struct Call {
  KernelSource* source;
  const char* signature;  ///< Holds the callable's name.
  const void* block;
  std::size_t size;
  int rank;
  const BlockPart* parts = nullptr;  ///< Up to one with no alignment.
};

template <class B>
Call call_of(const B* block, const char* signature = signature_of<typename B::Callable>()) {
#if defined(__clang__) && __clang_major__ != 22
  static_assert(sizeof(B) == 0, "Ingot's plugin is for Clang 22: compile this file with ingot-c++");
#endif
  static_assert(alignof(B) <= 64, "kernel arguments can be aligned to at most 64 bytes");
  return {ingot_kernel_source(&kernel_entry<B>), signature, block, sizeof(B), B::rank, B::parts};
}

template <class F>
struct Called {
  using type = F;
};
template <auto f>
struct Called<Function<f>> {
  using type = decltype(f);
};

/// Calls `use` with the block that `make` returns. A large one lies on the heap, since the caller's
/// stack may be small.
template <class Use, class Make>
decltype(auto) with_made(Use&& use, const Make& make) {
  using B = decltype(make());
  if constexpr (sizeof(B) <= 2048) {
    return use(make());
  } else {
    const struct Owner {  // <memory> is slow to compile.
      ~Owner() { delete block; }
      const B* block;
    } owner{new B(make())};
    return use(*owner.block);
  }
}

/// Calls `use` with `block`, if its indices and arguments fit the parameters that they convert to.
template <class Use, int Rank, class Held, class... Ts>
decltype(auto) with_fitting(Use& use, const Block<Rank, Held, Ts...>& block) {
  using F = Unlent<Held>;
  [&]<std::size_t... D, std::size_t... I>(std::index_sequence<D...>, std::index_sequence<I...>) {
    using Target = typename Called<F>::type;
    using Passed = Types<decltype(Index{D})..., Received<Ts>&...>;
    if (((block.range.along[D] > 0) && ...)) {
      (check_indices<ParameterAt<Target, D, Passed>>(block.range.along[D], {signature_of<F>(), D}),
       ...);
    }
    (check_fit<ParameterAt<Target, Rank + I, Passed>>(
         unlent(static_cast<const Argument<I, Ts>&>(block.arguments).value),
         {signature_of<F>(), I}),
     ...);
  }(std::make_index_sequence<Rank>{}, std::index_sequence_for<Ts...>{});
  return use(block);
}

/// Calls `use` with the block of a callable. Arguments are converted unless that does not fit it.
template <int Rank, class F, class Use, class... Args>
decltype(auto) with_block(Use&& use, const Extents<Rank>& range, Variables variables,
                          const F& callable, const Args&... args) {
  using Callable = Unlent<Stored<F>>;
  const auto use_fitting = [&](const auto& block) { return detail::with_fitting(use, block); };
  if constexpr (accepts<Callable, Rank, Stored<Args>...>()) {
    return detail::with_made(use_fitting, [&] {
      return Block<Rank, Stored<F>, Stored<Args>...>{
          range, to_stored(callable), {{to_stored(args)}...}, variables};
    });
  } else {
    static_assert(accepts<Callable, Rank, std::decay_t<const Args>...>(),
                  "the kernel cannot be called with these arguments (parallel_for passes one Index "
                  "per dimension first)");
    return detail::with_made(use_fitting, [&] {
      return Block<Rank, Stored<F>, std::decay_t<const Args>...>{
          range, to_stored(callable), {{args}...}, variables};
    });
  }
}

/// Whether a conversion to it may round.
template <class P>
inline constexpr bool holds_reals = (is_number<P> && !std::is_integral_v<P>) || HoldsTwoReals<P> ||
                                    is_optional<P> || part_count<P> > 0;

/// `arg` as the block holds it for a parameter of type `P`.
template <class P, class Given>
auto as_parameter(Given& arg, ArgumentPlace place) {
  using A = std::remove_const_t<Given>;
  if constexpr (is_specialized<A> && !is_specialized<P>) {
    return Specialized<P>{as_parameter<P>(arg.value, place)};
  } else if constexpr (MayOwnMemory<A> &&
                       (std::is_same_v<A, P> || (Dynamic<P> && std::is_convertible_v<A*, P*>))) {
    return Lent<P>(arg);
  } else if constexpr (MayOwnMemory<A> && !holds_reals<P>) {
    // `P` may be a span, which must be of the original.
    static_assert(std::is_convertible_v<Given&, P>,
                  "an argument does not convert to the kernel's parameter");
    check_fit<P, true>(arg, place);
    return static_cast<P>(arg);
  } else if constexpr (std::is_convertible_v<kernel_type<A>, P>) {
    if constexpr (!std::is_same_v<kernel_type<A>, P>)
      check_fit<P, true>(kernel_convert(arg), place);
    if constexpr (holds_reals<P> && !std::is_same_v<kernel_type<A>, P>) {
      return converted_by_default<P>(kernel_convert(arg));
    } else {
      return static_cast<P>(kernel_convert(arg));
    }
  } else {
    static_assert(std::is_convertible_v<Given&, P>,
                  "an argument does not convert to the kernel's parameter. An Array converts to a "
                  "View; for a pointer, pass its data()");
    check_fit<P, true>(arg, place);
    return static_cast<P>(arg);
  }
}

/// Like `with_block`, for a callable with one signature: arguments become its parameters' types.
template <class F, class Use, class... Ps, class... Args>
decltype(auto) with_typed_block(Use&& use, Types<Ps...> /*parameters*/, Variables variables,
                                const F& callable, Args&... args) {
  static_assert(sizeof...(Ps) == sizeof...(Args),
                "the number of arguments differs from the kernel's number of parameters");
  if constexpr (sizeof...(Ps) == sizeof...(Args)) {
    [[maybe_unused]] std::size_t position = 0;
    return detail::with_made(use, [&] {
      return Block<0, Stored<F>, decltype(as_parameter<Ps>(args, {}))...>{
          {},
          to_stored(callable),
          {{as_parameter<Ps>(args, {signature_of<F>(), position++})}...},
          variables};
    });
  }
}

template <class Parameters, class F, class Use, class... Args>
decltype(auto) with_block_for(Use&& use, Variables variables, const F& callable, Args&... args) {
  if constexpr (std::is_void_v<Parameters>) {
    return with_block<0>(use, {}, variables, callable, args...);
  } else {
    return with_typed_block(use, Parameters{}, variables, callable, args...);
  }
}

INGOT_API void launch_call(const Call& call, const Launch& config);
/// `Launch{}`, which takes a file longer to compile than a small kernel does.
INGOT_API const Launch& default_launch();

}  // namespace ingot::detail
