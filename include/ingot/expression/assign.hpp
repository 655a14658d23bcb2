#pragma once

#include <type_traits>

#include <ingot/array/copy.hpp>
#include <ingot/detail/expression/assign_kernels.hpp>
#include <ingot/detail/expression/grid.hpp>
#include <ingot/expression/expression.hpp>

namespace ingot {
namespace fused {

/// Launches an assignment to `out`, unless it may read `out` through a global variable, or through
/// a pointer that it finds in an array. Returns whether it did.
INGOT_API bool try_assignment(const GroupCall& kernel, Device device, const Plan& plan,
                              const detail::Elements& out, const void* destination);

/// Writes `node`, whose shape broadcasts to that of `out`, unless that could change what it reads.
/// If `out` only stages the result, `destination` is where that will go, and nothing is in the way.
template <class T, int N, class Node>
bool try_write(const View<T, N>& out, const Node& node, Device device, const void* destination) {
  using Binding = Bound<Node, N>;
  using Source = typename Binding::Source;
  constexpr int rank = Binding::rank;
  constexpr int width = pack_width(largest(sizeof(T), Source::widest));

  Binding bound(node, out.extents());
  Cursor<T, rank> target(out);
  const Space space = bound.with_output(target, device);
  const detail::Erased erased(out);
  if (destination == nullptr && (has_hazard(space) || node.captures(erased))) return false;

  const Plan plan = plan_assignment(space);
  const Grid<rank> grid(plan, bound.extents);
  if constexpr (N > 1 && tile_side(sizeof(T)) > 0) {
    if (plan.method == Method::tiles) {
      const Packed<AssignTiles<T, rank, Source>> kernel({grid, target, bound.source});
      return try_assignment(kernel.call("assign"), device, plan, erased, destination);
    }
  }
  const Packed<AssignElements<T, rank, Source, width>> kernel({grid, target, bound.source});
  return try_assignment(kernel.call("assign"), device, plan, erased, destination);
}

/// An array that takes a result on its way to `out`. All expressions share this code.
template <class T, int N>
struct Staging {
  Array<T, N> array;

  [[gnu::noinline]] Staging(const View<T, N>& out, Device device) : array(out.extents(), device) {}
  [[gnu::noinline]] void copy_to(const View<T, N>& out) const { ingot::copy(array, out); }
};

/// Writes `node` as if it were read first.
template <class T, int N, class Node>
void write(const View<T, N>& out, const Node& node, Device device) {
  if (out.empty() || fused::try_write(out, node, device, nullptr)) return;
  const Staging<T, N> staging(out, device);
  fused::try_write(staging.array.view(), node, device, out.data());
  staging.copy_to(out);
}

}  // namespace fused

/// `out.assign(source)`, for a `View` as well as an `Array`.
template <detail::ArrayOrView Out, class X>
void assign(const Out& out, const X& source) {
  using T = typename Out::element_type;
  if constexpr (std::is_const_v<T>) {
    static_assert(sizeof(T) == 0, "assign: the destination's elements are const");
  } else if constexpr (!fused::Term<X>) {
    static_assert(sizeof(T) == 0,
                  "assign takes an array, a view, an expression or a scalar: copy host ranges");
  } else if constexpr (fused::array_rank<X> > Out::rank) {
    static_assert(sizeof(T) == 0, "assign: the source has more dimensions than the destination");
  } else if constexpr (!requires(fused::ValueOf<X> value) { static_cast<T>(value); }) {
    static_assert(sizeof(T) == 0, "assign: the elements do not convert to the destination's type");
  } else {
    const auto& expression = fused::as_expression(source);
    const auto shape = expression.extents();
    detail::check_broadcast(shape.data(), static_cast<int>(shape.size()), out.extents().data(),
                            Out::rank);
    Device device;
    if (!fused::as_expression(out).node().find_device(device)) device = expression.device();
    fused::write(detail::view_of(out), expression.node(), device);
  }
}

template <class T, int N>
template <class Source>
void Array<T, N>::assign(const Source& source) const {
  ingot::assign(*this, source);
}

/// A new row-major array with the elements of `x`, on its device. The options are `Array`'s.
template <fused::ArrayLike X, detail::ArrayOption... Options>
Array<typename X::value_type, X::rank> eval(const X& x, Options... options) {
  Array<typename X::value_type, X::rank> result(x.extents(), fused::as_expression(x).device(),
                                                options...);
  result.assign(x);
  return result;
}

}  // namespace ingot
