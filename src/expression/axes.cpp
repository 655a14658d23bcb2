#include "expression/axes.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <span>

namespace ingot::fused {

AxisList long_axes(const Space& space, const Index* marks, bool wanted) {
  AxisList axes;
  for (int d = 0; d < space.rank; ++d) {
    if (space.extents[d] > 1 && (marks == nullptr || (marks[d] != 0) == wanted)) {
      axes.push_back({space.extents[d], d});
    }
  }
  return axes;
}

Index stride_of(const Operand& operand, const Axis& axis) {
  return axis.innermost < 0 ? 0 : operand.strides[axis.innermost];
}

Index spacing_of(const Space& space, const Axis& axis) {
  Index bytes = 0;
  for (const Operand& operand : std::span(space.operands, space.count)) {
    bytes += std::abs(stride_of(operand, axis)) * static_cast<Index>(operand.element_bytes);
  }
  return bytes == 0 ? std::numeric_limits<Index>::max() : bytes;
}

AxisList merged(const Space& space, const AxisList& axes) {
  AxisList result;
  for (const Axis& axis : axes) {
    const auto continues = [&](const Operand& operand) {
      return stride_of(operand, result.back()) == stride_of(operand, axis) * axis.extent;
    };
    if (!result.empty() && std::all_of(space.operands, space.operands + space.count, continues)) {
      result.back() = {result.back().extent * axis.extent, axis.innermost};
    } else {
      result.push_back(axis);
    }
  }
  return result;
}

Axis take_last(AxisList& axes) {
  if (axes.empty()) return {1, -1};
  const Axis last = axes.back();
  axes.pop_back();
  return last;
}

Index size_of(const AxisList& axes) {
  Index size = 1;
  for (const Axis& axis : axes) size *= axis.extent;
  return size;
}

Plan arrange(const Space& space, const AxisList& batch, const AxisList& slow, const Axis& fast) {
  const auto rank = static_cast<std::size_t>(space.rank);
  AxisList order(rank, {1, -1});
  order.back() = fast;
  const auto first_slow = std::copy_backward(slow.begin(), slow.end(), order.end() - 1);
  std::copy_backward(batch.begin(), batch.end(), first_slow);

  std::vector<Index> strides(rank);
  for (const Operand& operand : std::span(space.operands, space.count)) {
    for (std::size_t d = 0; d < rank; ++d) strides[d] = stride_of(operand, order[d]);
    std::copy(strides.begin(), strides.end(), operand.strides);
  }
  for (std::size_t d = 0; d < rank; ++d) space.extents[d] = order[d].extent;
  return {.form = {.gpu = space.device.limits().interleaves_groups,
                   .batch_axes = static_cast<int>(batch.size()),
                   .slow_axes = static_cast<int>(slow.size()),
                   .width = 1,
                   .multiple = 1,
                   .packed = false,
                   .short_rows = false},
          .sizes = {size_of(batch), size_of(slow), fast.extent}};
}

}  // namespace ingot::fused
