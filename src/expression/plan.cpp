// Chooses the order of axes and the geometry of array operations. Group sizes come from a short
// list, since each is a variant to compile. A reduction's plan never depends on where its operands
// lie, so neither does its rounding.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <span>

#include <ingot/detail/core/floating_point.hpp>
#include <ingot/detail/expression/plan.hpp>

#include "expression/axes.hpp"

namespace ingot::fused {
namespace {

constexpr Index group_threads = 256;
/// A shorter axis wastes too much of a tile.
constexpr Index least_tile_extent = 16;

std::span<const Operand> operands_of(const Space& space) {
  return {space.operands, static_cast<std::size_t>(space.count)};
}

/// The first of `sizes` that is at least `wanted`, or else the last.
Index fitting(Index wanted, std::initializer_list<Index> sizes) {
  return *std::find_if(sizes.begin(), sizes.end() - 1, [&](Index size) { return size >= wanted; });
}

// The next three take a space that has been arranged.

bool is_contiguous(const Space& space, const Operand& operand) {
  return operand.strides[space.rank - 1] == 1;
}

/// Whether a GPU would gain by loading neighbours along the fast axis together.
bool can_pack(const Space& space) {
  return space.device.limits().interleaves_groups &&
         space.extents[space.rank - 1] >= space.widest_pack &&
         std::ranges::all_of(operands_of(space), [&](const Operand& operand) {
           return operand.element_bytes == 0 || std::abs(operand.strides[space.rank - 1]) <= 1;
         });
}

void use_packs(const Space& space, Form& form) {
  form.width = space.widest_pack;
  const bool rows_align = std::ranges::all_of(operands_of(space), [&](const Operand& operand) {
    return !is_contiguous(space, operand) ||
           std::all_of(operand.strides, operand.strides + space.rank - 1,
                       [&](Index stride) { return stride % form.width == 0; });
  });
  form.multiple = rows_align ? form.width : 1;
}

/// A slow axis along which some input is contiguous, though it is not along `fast`.
AxisList::iterator find_transposed(const Space& space, AxisList& slow, const Axis& fast) {
  if (fast.extent < least_tile_extent || tile_side(space.operands[0].element_bytes) == 0) {
    return slow.end();
  }
  return std::ranges::find_if(slow, [&](const Axis& axis) {
    return axis.extent >= least_tile_extent &&
           std::ranges::any_of(operands_of(space), [&](const Operand& input) {
             return std::abs(stride_of(input, axis)) == 1 && std::abs(stride_of(input, fast)) > 1;
           });
  });
}

/// The loop steps in a chunk: enough chunks to fill the device, but no more passes than needed.
Index choose_steps(Index steps_in_row, Index threads_per_step, Index most, const Space& space) {
  if (!space.device.limits().interleaves_groups) return most;
  if (steps_in_row <= 8) return steps_in_row;
  constexpr Index threads_per_core = 4096;
  const Index wanted = space.device.limits().cores * threads_per_core;
  const Index steps = std::clamp<Index>(steps_in_row * threads_per_step / wanted, 1, most);
  return ceil_div(steps_in_row, ceil_div(steps_in_row, steps));
}

Plan plan_along(const Space& space, AxisList kept, AxisList reduced, bool commutes) {
  const Index results = size_of(kept);
  const Axis fast = take_last(reduced);
  kept.insert(kept.end(), reduced.begin(), reduced.end());
  Plan plan = arrange(space, {}, kept, fast);
  plan.method = Method::along;
  const bool gpu = space.device.limits().interleaves_groups;

  plan.form.short_rows = !gpu && commutes && fast.extent < 128;
  const Index cpu_lanes = commutes && !plan.form.short_rows ? 32 : 1;
  if (can_pack(space)) use_packs(space, plan.form);

  const Index each = Index{along_loads} * plan.form.width;
  const Index lanes = gpu ? fitting(ceil_div(fast.extent, each), {1, 2, 4, 8, 16, 32}) : cpu_lanes;
  plan.threads = {lanes, gpu ? group_threads / lanes : 1};
  const Index steps_in_row = ceil_div(fast.extent, each * lanes);
  // One result takes one launch however many chunks it has, and short ones share out more evenly.
  const Index most_steps = gpu && results == 1 ? 8 : 32;
  plan.steps = choose_steps(steps_in_row, plan.sizes.slow * lanes, most_steps, space);
  plan.chunks = ceil_div(steps_in_row, plan.steps);
  plan.groups = ceil_div(plan.sizes.slow * plan.chunks, plan.threads.y);
  plan.partials = {results, size_of(reduced) * plan.chunks, 1};
  return plan;
}

Plan plan_across(const Space& space, AxisList kept, const AxisList& reduced) {
  const Axis fast = take_last(kept);
  Plan plan = arrange(space, kept, reduced, fast);
  plan.method = Method::across;
  if (can_pack(space) && fast.extent % space.widest_pack == 0) use_packs(space, plan.form);

  const bool gpu = space.device.limits().interleaves_groups;
  const Index packs = fast.extent / plan.form.width;
  const Index width = gpu ? fitting(packs, {1, 4, 16, 64}) : fitting(packs, {4, 16, 32, 256, 1024});
  plan.threads = {width, gpu ? group_threads / width : 1};
  const Index steps_in_row = ceil_div(plan.sizes.slow, across_loads);
  plan.steps = choose_steps(steps_in_row, plan.sizes.batch * packs, 32, space);
  if (steps_in_row > 8) plan.steps = std::max<Index>(plan.steps, 4);
  plan.chunks = ceil_div(steps_in_row, plan.steps);
  plan.groups = {ceil_div(packs, width), ceil_div(plan.sizes.batch * plan.chunks, plan.threads.y)};
  plan.partials = {plan.sizes.batch, plan.chunks, fast.extent};
  return plan;
}

}  // namespace

Plan plan_assignment(const Space& space) {
  const Operand& out = space.operands[0];
  AxisList slow = long_axes(space);
  std::ranges::sort(slow, std::greater(),
                    [&](const Axis& axis) { return std::abs(stride_of(out, axis)); });
  slow = merged(space, slow);
  const Axis fast = take_last(slow);

  if (const auto transposed = find_transposed(space, slow, fast); transposed != slow.end()) {
    std::rotate(transposed, transposed + 1, slow.end());
    Plan plan = arrange(space, {}, slow, fast);
    const int side = tile_side(out.element_bytes);
    plan.method = Method::tiles;
    plan.threads = {32, 8};
    plan.groups = {ceil_div(fast.extent, side), ceil_div(plan.sizes.slow, side)};
    return plan;
  }

  Plan plan = arrange(space, {}, slow, fast);
  if (can_pack(space)) {
    use_packs(space, plan.form);
    plan.form.packed = plan.form.multiple > 1 &&
                       std::ranges::all_of(operands_of(space), [&](const Operand& operand) {
                         return !is_contiguous(space, operand) ||
                                reinterpret_cast<std::uintptr_t>(operand.data) % 16 == 0;
                       });
  }
  const Index packs = ceil_div(fast.extent, plan.form.width);
  const Index width = slow.empty() ? group_threads : fitting(packs, {1, 4, 16, 64, group_threads});
  plan.threads = {width, group_threads / width};
  plan.groups = {ceil_div(packs, width), ceil_div(plan.sizes.slow, plan.threads.y)};
  return plan;
}

Plan plan_reduction(const Space& space, const Index* reduced, bool commutes) {
  const auto spacing = [&](const Axis& axis) { return spacing_of(space, axis); };
  AxisList inner = long_axes(space, reduced, true);
  if (commutes) std::ranges::sort(inner, std::greater(), spacing);
  inner = merged(space, inner);
  const AxisList kept = merged(space, long_axes(space, reduced, false));
  const bool across =
      !kept.empty() && (inner.empty() || spacing(kept.back()) < spacing(inner.back()));
  return across ? plan_across(space, kept, inner) : plan_along(space, kept, inner, commutes);
}

Plan plan_lines(const Space& space, const Index* scanned) {
  AxisList others = merged(space, long_axes(space, scanned, false));
  const Axis fast = take_last(others);
  Plan plan = arrange(space, others, long_axes(space, scanned, true), fast);
  plan.method = Method::across;
  const bool gpu = space.device.limits().interleaves_groups;
  const Index width = fitting(fast.extent, {4, 16, 64});
  plan.threads = {width, gpu ? group_threads / width : 1};

  // Chunks cost a second reading, and each thread adds up those before its own. So lines are cut
  // only to fill the device, and into no more chunks than a chunk has elements.
  const Index wanted = space.device.limits().cores * (gpu ? 512 : 64);
  const detail::DefaultFloatingPoint environment;
  const auto most = static_cast<Index>(std::sqrt(static_cast<double>(plan.sizes.slow)));
  detail::DefaultFloatingPoint::hold(most);
  const Index chunks = std::clamp<Index>(wanted / (plan.sizes.batch * fast.extent), 1, most);
  plan.steps = ceil_div(plan.sizes.slow, chunks * across_loads);
  plan.chunks = ceil_div(plan.sizes.slow, plan.steps * across_loads);
  plan.groups = {ceil_div(fast.extent, width),
                 ceil_div(plan.sizes.batch * plan.chunks, plan.threads.y)};
  plan.partials = {plan.sizes.batch, plan.chunks, fast.extent};
  return plan;
}

Plan plan_sequence(const Space& space) {
  AxisList slow = merged(space, long_axes(space));
  const Axis fast = take_last(slow);
  return arrange(space, {}, slow, fast);
}

}  // namespace ingot::fused
