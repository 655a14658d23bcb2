#pragma once

// What the kernels of assignments, reductions and scans share.

#include <cstddef>
#include <cstdint>

#include <ingot/detail/expression/nodes.hpp>
#include <ingot/detail/expression/plan.hpp>
#include <ingot/kernel/indexing.hpp>
#include <ingot/launch/launch.hpp>

// The first unrolls a loop whose count the JIT knows, so that the arrays it indexes become
// registers. The second keeps a loop for edges short, and quick to compile.
#ifdef __clang__
#define INGOT_UNROLL _Pragma("unroll")
#define INGOT_ROLLED _Pragma("nounroll")
#else
#define INGOT_UNROLL
#define INGOT_ROLLED
#endif

namespace ingot::fused {

/// Room for `count` values that need no default constructor.
template <class T, int count>
union Pack {
  T at[count];
  Pack() {}  // NOLINT(modernize-use-equals-default): that one would be deleted.
};

/// How many elements of this size fill the GPU's widest load, up to 8.
constexpr int pack_width(std::size_t element_bytes) {
  int width = 8;
  while (width > 1 && static_cast<std::size_t>(width) * element_bytes > 16) width /= 2;
  return width;
}

// For a positive `b`. Unsigned division is quicker, and these need no check for zero.

inline Index quotient(std::uint64_t a, std::uint64_t b) {
  if (b == 0) __builtin_unreachable();
  return static_cast<Index>(a / b);
}

inline Index modulo(std::uint64_t a, std::uint64_t b) {
  if (b == 0) __builtin_unreachable();
  return static_cast<Index>(a % b);
}

/// Turns a kernel's indices into a position along each axis.
template <int N>
struct Grid {
  Specialized<Form> form;
  Sizes sizes;
  Shape<N> extents;

  Grid(const Plan& plan, const Shape<N>& axes)
      : form{plan.form}, sizes(plan.sizes), extents(axes) {}

  [[nodiscard]] Position<N> at(Index batch, Index slow, Index fast) const {
    Position<N> position{{}, form->multiple};
    position.along[N - 1] = fast;
    spread(position, slow, N - 1, form->slow_axes);
    spread(position, batch, N - 1 - form->slow_axes, form->batch_axes);
    return position;
  }

  /// Of the element that is number `index` in the walk.
  [[nodiscard]] Position<N> at(Index index) const {
    if (form->slow_axes == 0) return at(0, 0, index);
    return at(0, quotient(index, sizes.fast), modulo(index, sizes.fast));
  }

 private:
  /// Counts `index` out over the `count` axes that end before `end`.
  void spread(Position<N>& position, Index index, int end, int count) const {
    INGOT_UNROLL
    for (int d = N - 2; d >= 0; --d) {
      if (d >= end || d < end - count) continue;
      const Index extent = extents[static_cast<std::size_t>(d)];
      position.along[d] = d == end - count ? index : modulo(index, extent);
      index = quotient(index, extent);
    }
  }
};

/// An expression bound at rank `N` or 1, with the list of operands that the planner rewrites.
template <class Node, int N>
struct Bound {
  static constexpr int rank = N > 0 ? N : 1;
  using Source = decltype(std::declval<const Node&>().template bind<rank>());

  Source source;
  Shape<rank> extents{1};
  Operand operands[Source::leaves + 1]{};  ///< The first is for an output.

  Bound(const Node& node, const Shape<N>& shape) : source(node.template bind<rank>()) {
    if constexpr (N > 0) extents = shape;
    Operand* next = operands + 1;
    source.list(next);
  }
  Bound(const Bound&) = delete;
  Bound& operator=(const Bound&) = delete;
  ~Bound() = default;

  Space inputs(Device device) {
    return {device, rank, extents.data(), operands + 1, Source::leaves, pack_width(Source::widest)};
  }

  template <class T>
  Space with_output(Cursor<T, rank>& out, Device device) {
    Operand* first = operands;
    out.list(first);
    const int width = pack_width(largest(sizeof(T), Source::widest));
    return {device, rank, extents.data(), operands, Source::leaves + 1, width};
  }
};

/// The values at `position(0)` up to `position(count - 1)`, all fetched before any is computed.
template <int most, class Source, class Where>
Pack<typename Source::value_type, most> evaluate(const Source& source, int count, Where position) {
  Pack<decltype(source.fetch(position(0))), most> fetched;
  INGOT_UNROLL
  for (int k = 0; k < count; ++k) fetched.at[k] = source.fetch(position(k));
  Pack<typename Source::value_type, most> values;
  INGOT_UNROLL
  for (int k = 0; k < count; ++k) values.at[k] = source.compute(fetched.at[k]);
  return values;
}

template <class Source, int N>
typename Source::value_type evaluate(const Source& source, const Position<N>& position) {
  return source.compute(source.fetch(position));
}

/// A group's or a thread's place, in indices that do not wrap.
struct Place {
  Index x;
  Index y;
  Index z;
};

inline Place thread_in_group() {
  const uint3 thread = thread_position_in_threadgroup();
  return {thread.x, thread.y, thread.z};
}

template <class Kernel>
struct FromOrigin {
  Kernel kernel;
  mutable Place origin;  ///< The library moves it on from one launch to the next.

  void operator()() const {
    const uint3 group = threadgroup_position_in_grid();
    kernel(Place{origin.x + group.x, origin.y + group.y, origin.z + group.z});
  }
};

/// A `FromOrigin` without its type, so that the code which launches it is compiled only once.
struct GroupCall {
  detail::Call call;
  Place* origin;  ///< In the call's block.
};

template <class Kernel>
struct Packed {
  detail::Block<0, FromOrigin<Kernel>> block;

  explicit Packed(const Kernel& kernel) : block{{}, {kernel, {}}, {}, {}} {}
  [[nodiscard]] GroupCall call(const char* name) const {
    return {detail::call_of(&block, name), &block.held.origin};
  }
};

INGOT_API Launch launch_on(Device device, const char* name);

/// Runs any number of groups, in as many launches as that takes.
INGOT_API void launch_groups(const GroupCall& kernel, Device device, Dim3 groups, Dim3 threads);

/// Runs `kernel(group)` in each thread of any number of groups.
template <class Kernel>
void launch_groups(const char* name, Device device, Dim3 groups, Dim3 threads,
                   const Kernel& kernel) {
  launch_groups(Packed<Kernel>(kernel).call(name), device, groups, threads);
}

}  // namespace ingot::fused
