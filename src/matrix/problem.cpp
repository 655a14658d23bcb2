// NumPy's rules for a matrix product, and one form for all that they allow.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <ingot/core/errors.hpp>
#include <ingot/detail/matrix/plan.hpp>

#include "base/text.hpp"
#include "runtime/memory/layout.hpp"

namespace ingot::panels {
namespace {

using detail::Elements;

std::string shape_of(const Elements& x) { return describe_shape(x.extents, x.rank); }

struct Axis {
  Index extent = 1;
  Index stride = 0;
};

/// Counted from the last. An axis that is missing, or has one element, leads nowhere.
Axis axis_of(const Elements& x, int from_end) {
  const int d = x.rank - 1 - from_end;
  if (d < 0 || x.extents[d] == 1) return {};
  return {x.extents[d], x.strides[d]};
}

Axis depth_of_right(const Elements& b) { return axis_of(b, b.rank == 1 ? 0 : 1); }
Axis columns_of_right(const Elements& b) { return b.rank == 1 ? Axis{} : axis_of(b, 0); }

std::vector<Index> shape_of_product(const Elements& a, const Elements& b) {
  const auto refuse = [&](const std::string& reason) {
    throw Error("matmul cannot multiply " + shape_of(a) + " by " + shape_of(b) + ": " + reason);
  };
  if (axis_of(a, 0).extent != depth_of_right(b).extent) {
    refuse("the inner extents, " + std::to_string(axis_of(a, 0).extent) + " and " +
           std::to_string(depth_of_right(b).extent) + ", must be equal.");
  }
  std::vector<Index> shape;
  for (int d = std::max(a.rank, b.rank) - 1; d >= 2; --d) {
    const Index left = axis_of(a, d).extent;
    const Index right = axis_of(b, d).extent;
    if (left != right && left != 1 && right != 1) {
      refuse("the extents in front of the matrices must be equal, or 1.");
    }
    shape.push_back(left == 1 ? right : left);
  }
  if (a.rank > 1) shape.push_back(axis_of(a, 1).extent);
  if (b.rank > 1) shape.push_back(axis_of(b, 0).extent);
  return shape;
}

void check_result(const Elements& a, const Elements& b, const Elements& c) {
  const std::vector<Index> shape = shape_of_product(a, b);
  if (!std::equal(shape.begin(), shape.end(), c.extents, c.extents + c.rank)) {
    throw Error("matmul's product of " + shape_of(a) + " and " + shape_of(b) + " is " +
                describe_shape(shape.data(), static_cast<int>(shape.size())) +
                ", but its destination is " + shape_of(c) + ".");
  }
  for (int d = 0; d < c.rank && runtime::count_of(c) > 0; ++d) {
    if (c.extents[d] > 1 && c.strides[d] == 0) {
      throw Error("matmul cannot write to a view of " + shape_of(c) +
                  " that repeats its elements along dimension " + std::to_string(d) +
                  ". Give it an array of its own.");
    }
  }
}

bool overlap(const Elements& x, const Elements& y) {
  return runtime::count_of(x) > 0 && runtime::count_of(y) > 0 &&
         runtime::span_of(x).overlaps(runtime::span_of(y));
}

/// A single line may be said to run either way, and is best taken as contiguous.
Steps steps_of(Axis rows, Axis depth) {
  if (depth.extent == 1 && rows.stride != 1) depth.stride = 1;
  if (rows.extent == 1 && depth.stride != 1) rows.stride = 1;
  return {rows.stride, depth.stride, {}};
}

}  // namespace

void product_shape(const Elements& a, const Elements& b, Index* extents) {
  std::ranges::copy(shape_of_product(a, b), extents);
}

Problem describe_product(const Elements& a, const Elements& b, const Elements& c, Device device) {
  check_result(a, b, c);
  const int has_columns = b.rank > 1 ? 1 : 0;
  const int has_rows = a.rank > 1 ? 1 : 0;
  Axis columns = has_columns != 0 ? axis_of(c, 0) : Axis{};
  Axis rows = has_rows != 0 ? axis_of(c, has_columns) : Axis{};
  // Lines of the result are best contiguous, but a matrix unit needs many rows and few columns.
  const bool thin = device.limits().interleaves_groups && axis_of(a, 0).extent >= 512 &&
                    std::min(rows.extent, columns.extent) <= 32;
  const bool swapped = thin ? rows.extent < columns.extent : rows.stride == 1 && columns.stride > 1;
  if (swapped) std::swap(rows, columns);

  Problem problem{.rows = rows.extent,
                  .columns = columns.extent,
                  .depth = axis_of(a, 0).extent,
                  .batches = 1,
                  .batch = {},
                  .left = steps_of(axis_of(a, 1), axis_of(a, 0)),
                  .right = steps_of(columns_of_right(b), depth_of_right(b)),
                  .result = steps_of(rows, columns),
                  .swapped = swapped,
                  .left_overlaps = overlap(a, c),
                  .right_overlaps = overlap(b, c)};
  for (int d = 0; d < batch_rank; ++d) {
    const Axis axis = axis_of(c, has_rows + has_columns + d);
    problem.batch.along[d] = axis.extent;
    problem.batches *= axis.extent;
    problem.result.batch.along[d] = axis.stride;
    problem.left.batch.along[d] = axis_of(a, 2 + d).stride;
    problem.right.batch.along[d] = axis_of(b, 2 + d).stride;
  }
  if (swapped) {
    std::swap(problem.left, problem.right);
    std::swap(problem.left_overlaps, problem.right_overlaps);
  }
  return problem;
}

}  // namespace ingot::panels
