#pragma once

// The ranges of `parallel_for` and `parallel_reduce`. A device counts from 0 along at most three
// axes. Any other range is mapped onto such a one here, inside the kernel.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

#include <ingot/detail/kernel/traits.hpp>
#include <ingot/detail/launch/block.hpp>

/// Applies `X` to each type of range. Braces deduce no template argument, so each needs overloads.
// clang-format off
#define INGOT_EACH_RANGE(X)                                                     \
  X(Range<1>) X(Range<2>) X(Range<3>) X(Range<4>) X(Range<5>) X(Range<6>)       \
  X(Bounds<1>) X(Bounds<2>) X(Bounds<3>) X(Bounds<4>) X(Bounds<5>) X(Bounds<6>) \
  X(Iota)
// clang-format on

namespace ingot::detail {

/// One number for each dimension, from a `Shape` or from braces that hold integers of any type.
template <int N>
struct Range {
  static constexpr int rank = N;

  Extents<N> extents;

  template <std::integral... Dims>
    requires(sizeof...(Dims) == N)
  Range(Dims... dims) : extents{{launch_size(dims)...}} {}
  Range(const Shape<N>& shape) : extents{} {
    for (int d = 0; d < N; ++d) extents.along[d] = shape[static_cast<std::size_t>(d)];
  }
};

/// Comes first in `Bounds`, so that `{rows, cols}` is never taken for a beginning and an end.
struct ByName {
  ByName() {}  // NOLINT(modernize-use-equals-default): this one makes it no aggregate.
};

/// `{.begin = ..., .end = ...}`.
template <int N>
struct Bounds {
  static constexpr int rank = N;

  ByName by_name{};
  Range<N> begin = Shape<N>{};
  Range<N> end;
};

/// A `std::views::iota` of integers. It is known by name, since <ranges> is slow to compile.
struct Iota : Bounds<1> {
  template <template <class, class> class View, std::integral First, std::integral Last>
    requires(__builtin_strncmp(__builtin_strchr(signature_of<View<First, Last>>(), '['),
                               "[F = std::ranges::iota_view<", 28) == 0)
  Iota(const View<First, Last>& view)
      : Bounds<1>{.begin = *view.begin(),
                  .end = static_cast<Last>(*view.begin() + (view.end() - view.begin()))} {}
};

template <class F>
concept NotARange = !std::convertible_to<F, Range<1>> && !std::convertible_to<F, Range<2>> &&
                    !std::convertible_to<F, Range<3>>;

/// Divides by an extent with a multiplication and a shift.
struct Divisor {
  std::uint64_t factor;
  std::uint32_t narrow_factor;
  std::uint32_t shift;

  /// Of a number that is not negative. A `narrow` one is below 2^31, and so is the extent.
  [[nodiscard]] Index quotient(Index number, bool narrow) const {
    const std::uint64_t twice = 2 * static_cast<std::uint64_t>(number);
    if (narrow) {
      const std::uint64_t product =
          std::uint64_t{static_cast<std::uint32_t>(twice)} * narrow_factor;
      return static_cast<std::uint32_t>(product >> 32U) >> (shift % 32);
    }
    return static_cast<Index>(static_cast<std::uint64_t>((Uint128{twice} * factor) >> 64U) >>
                              (shift % 64));
  }
};

/// The integers that a parameter holds exactly.
struct IndexLimits {
  Index least = std::numeric_limits<Index>::min();
  Index most = std::numeric_limits<Index>::max();
};

template <class P>
constexpr IndexLimits index_limits() {
  IndexLimits limits;
  if constexpr (is_number<P>) {
    using Limits = std::numeric_limits<P>;
    if constexpr (Limits::digits < std::numeric_limits<Index>::digits) {
      limits.least = -(Index{1} << Limits::digits);
      limits.most = -limits.least - (Limits::is_integer ? 1 : 0);
    }
    if (!Limits::is_signed) limits.least = 0;
  }
  return limits;
}

/// A range as its caller gave it. Each pointer leads to `rank` values.
struct GivenRange {
  const char* action;
  const char* signature;  ///< As in `Call`.
  int rank;
  const Index* begin;  ///< Null if `end` holds extents.
  const Index* end;
  const IndexLimits* limits;
};

/// Fills in `extents` and `divisors`, and returns the number of indices. Throws a `LaunchError`
/// if there are too many, or if one does not fit its parameter.
INGOT_API Index survey_range(const GivenRange& range, const Launch& config, Index* extents,
                             Divisor* divisors);

/// The indices of a range, in row-major order, for parameters of the types `Ps`.
template <bool shifted, class... Ps>
struct Indices {
  static constexpr int rank = sizeof...(Ps);
  static constexpr IndexLimits limits[] = {index_limits<Ps>()...};

  /// A place in the range, counted from its beginning.
  struct Offsets {
    Index along[sizeof...(Ps)];
  };

  Extents<rank> extents;
  Extents<1> count;
  /// The JIT learns of these what it does of strides: whether each is 0, is 1, or fits 31 bits.
  Strides<rank> first{};
  Divisor divisors[sizeof...(Ps)]{};

  Indices(const char* action, const char* signature, const Launch& config, const Index* begin,
          const Index* end) {
    count.along[0] = survey_range({action, signature, rank, begin, end, limits}, config,
                                  extents.along, divisors);
    for (int d = 0; shifted && d < rank; ++d) first.along[d] = begin[d];
  }

  [[nodiscard]] Index size() const { return count.along[0]; }

  /// Counts `number` out over the dimensions up to `last`.
  template <int last = rank - 1>
  void spread(Index number, Offsets& offsets) const {
    if constexpr (last == 0) {
      offsets.along[0] = number;
    } else {
      const bool narrow = ingot_known(size() < Index{1} << 31U);
      const Index whole = divisors[last].quotient(number, narrow);
      const Index rest = number - (whole * extents.along[last]);
      offsets.along[last] = narrow ? static_cast<std::uint32_t>(rest) : rest;
      spread<last - 1>(whole, offsets);
    }
  }

  /// Tells the compiler what `survey_range` made sure of, which removes checks and conversions.
  template <std::size_t d>
  [[nodiscard]] Index index(const Offsets& offsets) const {
    const Index offset = offsets.along[d];
    if (static_cast<std::uint64_t>(offset) >= static_cast<std::uint64_t>(extents.along[d])) {
      __builtin_unreachable();
    }
    if constexpr (!shifted) return offset;
    const Index i = first.along[d] + offset;
    constexpr IndexLimits held = limits[d];
    if (i < held.least || i > held.most) __builtin_unreachable();
    return i;
  }
};

template <bool shifted, class F, class... Ts, std::size_t... D>
auto indices_type(std::index_sequence<D...> /*dims*/)
    -> Indices<shifted, ParameterAt<F, D, Types<decltype(Index{D})..., Received<Ts>&...>>...>;

/// The `Indices` of `range`, for an `F` that also takes what `Ts` store.
template <class F, class... Ts, int N>
auto indices_of(const char* action, const Launch& config, const Range<N>& range) {
  return decltype(indices_type<false, F, Ts...>(std::make_index_sequence<N>{}))(
      action, signature_of<F>(), config, nullptr, range.extents.along);
}
template <class F, class... Ts, int N>
auto indices_of(const char* action, const Launch& config, const Bounds<N>& bounds) {
  return decltype(indices_type<true, F, Ts...>(std::make_index_sequence<N>{}))(
      action, signature_of<F>(), config, bounds.begin.extents.along, bounds.end.extents.along);
}

/// Runs the block `inner`, whose own range is empty, over `indices`. With more than three
/// dimensions, the device counts rows and columns.
template <class Space, class Inner>
struct Mapped {
  static constexpr int rank = Space::rank;
  static constexpr int device_rank = rank <= 3 ? rank : 2;

  Space indices;
  Inner inner;

  static Extents<device_rank> device_range(const Space& indices) {
    if constexpr (rank == device_rank) {
      return indices.extents;
    } else {
      const Index columns = indices.extents.along[rank - 1];
      return {{columns == 0 ? 0 : indices.size() / columns, columns}};
    }
  }

  void operator()(std::same_as<Index> auto... place) const {
    typename Space::Offsets offsets{{place...}};
    if constexpr (rank != device_rank) {
      offsets.along[rank - 1] = offsets.along[1];
      indices.template spread<rank - 2>(offsets.along[0], offsets);
    }
    [&]<std::size_t... D>(std::index_sequence<D...> dims) {
      const Index given[] = {indices.template index<D>(offsets)...};
      inner.run(dims, &given[0]);
    }(std::make_index_sequence<rank>{});
  }
};

template <class Given, int N, class Held, class... Ts>
void launch_mapped(const Launch& config, const Given& range, const Block<N, Held, Ts...>& inner) {
  using F = Unlent<Held>;
  const auto indices = detail::indices_of<F, Ts...>("parallel_for", config, range);
  using Outer = Mapped<std::remove_const_t<decltype(indices)>, Block<N, Held, Ts...>>;
  detail::with_made(
      [&](const auto& block) { launch_call(detail::call_of(&block, signature_of<F>()), config); },
      [&] {
        return Block<Outer::device_rank, Outer>{
            Outer::device_range(indices), {indices, inner}, {}, {}};
      });
}

struct Launcher {
  const Launch& config;

  template <class B>
  void operator()(const B& block) const {
    launch_call(call_of(&block), config);
  }
};

/// Queues a `parallel_for`.
template <int N, class F, class... Args>
void launch_over(const Launch& config, const Range<N>& range, Variables variables, const F& f,
                 const Args&... args) {
  if constexpr (N <= 3) {
    detail::with_block<N>(Launcher{config}, range.extents, variables, f, args...);
  } else {
    detail::with_block<N>([&](const auto& inner) { detail::launch_mapped(config, range, inner); },
                          {}, variables, f, args...);
  }
}
template <int N, class F, class... Args>
void launch_over(const Launch& config, const Bounds<N>& range, Variables variables, const F& f,
                 const Args&... args) {
  detail::with_block<N>([&](const auto& inner) { detail::launch_mapped(config, range, inner); }, {},
                        variables, f, args...);
}

}  // namespace ingot::detail
