#pragma once

// Scans and `copy_if` walk an array, view or expression in row-major order, and return rank 1.

#include <type_traits>

#include <ingot/detail/expression/accumulate.hpp>
#include <ingot/detail/expression/scan_kernels.hpp>
#include <ingot/expression/assign.hpp>
#include <ingot/expression/reduce.hpp>

namespace ingot {
namespace fused {

/// Queues a `Scan` or a `Compaction`, whose kernel for a GPU is `Tiles`.
template <class Tiles, class Job>
void run_scan(const char* name, Device device, const Job& job) {
  if (device.limits().interleaves_groups) {
    const Tiles kernel(job, device);
    launch_groups(name, device, kernel.groups(), scan_threads, kernel);
    return;
  }
  constexpr Index most_chunks = 256;
  constexpr Index least_length = 16384;
  const Index even = ceil_div(job.size, most_chunks);
  const Index length = even > least_length ? even : least_length;
  const Index chunks = ceil_div(job.size, length);
  const Array<typename Job::State> totals(chunks, device);
  launch_groups(name, device, chunks - 1, 1, ScanChunks<Job>{job, totals.data(), length, {false}});
  launch_groups(name, device, chunks, 1, ScanChunks<Job>{job, totals.data(), length, {true}});
}

template <class Monoid, class X>
Array<Finished<Monoid>> scan(const Monoid& monoid, const X& x, bool exclusive) {
  static_assert(Shuffleable<typename Monoid::State>,
                "scan: the type is larger than the limit of 248 bytes");
  const auto states = call_on(Lift<Monoid>{}, as_expression(x));
  Array<Finished<Monoid>> out(states.size(), states.device());
  if (out.empty()) return out;
  Bound<NodeOf<decltype(states)>, X::rank> bound(states.node(), states.extents());
  constexpr int rank = decltype(bound)::rank;
  using Source = decltype(bound.source);
  const Plan plan = plan_sequence(bound.inputs(out.device()));
  run_scan<ScanTiles<rank, Source, Monoid>>(
      "scan", out.device(),
      Scan<rank, Source, Monoid>{
          {plan, bound.extents}, bound.source, monoid, out.data(), out.size(), {exclusive}});
  return out;
}

template <class T, class Node, int N>
Array<T> compact(const Expression<Node, N>& candidates) {
  const Device device = candidates.device();
  Array<T> room(candidates.size(), device);
  if (room.empty()) return room;
  const Array<Index, 0> count(Shape<0>{}, device, Storage::shared);
  Bound<Node, N> bound(candidates.node(), candidates.extents());
  constexpr int rank = decltype(bound)::rank;
  using Source = decltype(bound.source);
  const Plan plan = plan_sequence(bound.inputs(device));
  run_scan<CompactTiles<rank, Source, T>>(
      "copy_if", device,
      Compaction<rank, Source, T>{
          {plan, bound.extents}, bound.source, {}, room.view(), room.size(), count.data()});
  global_queue(device).synchronize();
  const Array<T> kept = room.slice(0, count());
  // A few elements should not hold on to the room for all.
  return kept.size() < room.size() / 4 ? to_device(kept, device) : kept;
}

}  // namespace fused

/// Element `i` is the elements up to and including `i`, combined by the associative `op`. A sum of
/// integers that does not fit is a `KernelException`.
template <fused::ArrayLike X, class Op = fused::Plus>
auto inclusive_scan(const X& x, Op op = {}) {
  using Element = typename X::value_type;
  if constexpr (std::is_invocable_v<const Op&, Element, Element>) {
    using T = std::decay_t<std::invoke_result_t<const Op&, Element, Element>>;
    return fused::scan(fused::monoid_for<X, T>(op), x, false);
  } else {
    static_assert(sizeof(Op) == 0, "inclusive_scan: the operator must take two elements");
    return fused::refused();
  }
}

/// The same after `init`, and in its type, unless that is an integer and the elements are real.
template <fused::ArrayLike X, class Op, class T>
Array<fused::Accumulated<X, T>> inclusive_scan(const X& x, Op op, T init) {
  return fused::scan(fused::seeded_monoid<X>(init, op), x, false);
}

/// Element `i` is `init` and the elements before `i`, combined by the associative `op`.
template <fused::ArrayLike X, class T, class Op = fused::Plus>
Array<fused::Accumulated<X, T>> exclusive_scan(const X& x, T init, Op op = {}) {
  return fused::scan(fused::seeded_monoid<X>(init, op), x, true);
}

/// Waits, and returns in order the elements that pass `test`: a predicate, or a mask that is
/// broadcast against `x`.
template <fused::ArrayLike X, class Test>
Array<typename X::value_type> copy_if(const X& x, Test test) {
  using T = typename X::value_type;
  using Candidate = fused::Candidate<T>;
  if constexpr (fused::ArrayLike<Test>) {
    return fused::compact<T>(ingot::map(
        [](const T& value, const auto& mask) { return Candidate{value, static_cast<bool>(mask)}; },
        x, test));
  } else if constexpr (std::is_invocable_v<const Test&, T>) {
    return fused::compact<T>(ingot::map(
        [test](const T& value) { return Candidate{value, static_cast<bool>(test(value))}; }, x));
  } else {
    static_assert(sizeof(Test) == 0, "copy_if takes a mask, or a predicate of one element");
    return {};
  }
}

}  // namespace ingot
