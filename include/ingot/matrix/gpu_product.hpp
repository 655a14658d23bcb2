#pragma once

// `matmul` on a GPU: a group to a block, and the depth split among groups where blocks are few.

#include <cstddef>
#include <cstdint>

#include <ingot/array/array.hpp>
#include <ingot/matrix/block_product.hpp>
#include <ingot/matrix/stack.hpp>

namespace ingot::panels {

template <class T, class Result>
struct MultiplyBlocks {
  using Sum = SumOf<T>;
  Specialized<Schedule> schedule;
  Stack<T> left;
  Stack<T> right;
  Result result;
  Specialized<bool> split;
  Index split_depth;
  Sum* partials;  ///< Row-major, by split, batch, row and column.
  Index batches;

  /// Groups go down a few rows of blocks before they go across, so that those that run together
  /// share their operands in the cache.
  [[nodiscard]] Axes<std::uint32_t> block_of(std::uint32_t index) const {
    constexpr std::uint32_t band = 16;
    const auto down = static_cast<std::uint32_t>(ceil_div(left.rows, schedule->blocking.rows));
    const auto across =
        static_cast<std::uint32_t>(ceil_div(right.rows, schedule->blocking.columns));
    const std::uint32_t top = index / (band * across) * band;
    const std::uint32_t inside = index - (top * across);
    const std::uint32_t height = lesser(down - top, band);
    return {inside / height, top + (inside % height), 0};
  }

  void operator()(fused::Place group) const {
    const auto block = block_of(static_cast<std::uint32_t>(group.x));
    const Index top = Index{block.y} * schedule->blocking.rows;
    const Index first = Index{block.x} * schedule->blocking.columns;
    const Index k = split ? group.y * split_depth : 0;
    Operand<T> a = left[group.z].from(top, k);
    Operand<T> b = right[group.z].from(first, k);
    a.depth = b.depth = lesser(a.depth, split_depth);

    auto* scratch = static_cast<std::byte*>(ingot_threadgroup_scratch(schedule->scratch_bytes()));
    const Sum* sums = multiply_block<T>(*schedule, scratch, a, b);
    if (split) {
      const Index row = (((group.y * batches) + group.z) * left.rows) + top;
      const View<Sum, 2> out(partials + (row * right.rows) + first, {a.rows, b.rows},
                             Shape<2>{right.rows, 1});
      write_block(*schedule, sums, out, false, [](Sum sum, auto... /*rest*/) { return sum; });
      return;
    }
    write_block(*schedule, sums, result.corner(group.z, top, first), result.reads,
                [&](Sum sum, auto old, Index row, Index column) {
                  return result.finish(sum, old, group.z, top + row, first + column);
                });
  }
};

/// Copies `stack` into `store` with its lines aligned.
template <class T>
Stack<T> aligned_copy(const Stack<T>& stack, Index batches, Array<T>& store, Device device) {
  constexpr Index piece = 16 / sizeof(T);
  const bool along = stack.direction != Direction::rows;
  const Index lines = along ? stack.rows : stack.depth;
  const Index length = along ? stack.depth : stack.rows;
  const Index pitch = ceil_div(length, piece) * piece;
  const Index count = stack.is_shared() ? 1 : batches;
  store = Array<T>(count * lines * pitch, device);
  const auto copy = [stack, lines, length, pitch, to = store.data()](Index index, Index line,
                                                                     Index at) {
    const Operand<T> from = stack[index];
    Run<T, piece> run;
    for (Index i = 0; i < piece; ++i) {
      const Index place = lesser((at * piece) + i, length - 1);
      run.at[i] = stack.direction != Direction::rows ? from(line, place) : from(place, line);
    }
    run.store(to + (((index * lines) + line) * pitch) + (at * piece));
  };
  parallel_for({.queue = global_queue(device), .options = {.name = "matmul_align"}},
               {count, lines, pitch / piece}, copy);
  return {store.data(), stack.rows, stack.depth, stack.batch,
          Steps{along ? pitch : 1, along ? 1 : pitch,
                dense_batch(stack.batch, count == 1 ? 0 : lines * pitch)}};
}

/// Whether a copy would pay: asynchronous copies need alignment, but it costs a pass and a launch.
template <class T>
bool gains_by_aligning(const Stack<T>& stack, Index batches) {
  Index bits = stack.direction == Direction::rows ? stack.steps.depth : stack.steps.row;
  for (const Index stride : stack.steps.batch.along) bits |= stride;
  const bool aligned =
      stack.direction != Direction::neither &&
      (reinterpret_cast<std::uintptr_t>(stack.data) | (bits * sizeof(T))) % 16 == 0;
  return !aligned && (stack.depth > 128 || stack.rows * batches > 65'536);
}

template <class T, class Result>
void multiply_on_gpu(const Problem& problem, const GpuPlan& plan, Stack<T> left, Stack<T> right,
                     const Result& result, Device device) {
  Array<T> copies[2];
  if (problem.left_overlaps || gains_by_aligning(left, problem.batches)) {
    left = aligned_copy(left, problem.batches, copies[0], device);
  }
  if (problem.right_overlaps || gains_by_aligning(right, problem.batches)) {
    right = aligned_copy(right, problem.batches, copies[1], device);
  }
  const Index size = problem.batches * problem.rows * problem.columns;
  const bool split = plan.splits > 1;
  const auto partials = split ? Array<SumOf<T>>(plan.splits * size, device) : Array<SumOf<T>>();
  const Blocking& blocking = plan.schedule.blocking;
  const Index blocks =
      ceil_div(problem.rows, blocking.rows) * ceil_div(problem.columns, blocking.columns);
  fused::launch_groups("matmul", device, {blocks, plan.splits, problem.batches}, blocking.threads(),
                       MultiplyBlocks<T, Result>{{plan.schedule},
                                                 left,
                                                 right,
                                                 result,
                                                 {split},
                                                 plan.split_depth,
                                                 partials.data(),
                                                 problem.batches});
  if (!split) return;
  const auto add = [result, size, splits = plan.splits, from = partials.data()](
                       Index index, Index row, Index column) {
    const Index at = (((index * result.rows) + row) * result.columns) + column;
    SumOf<T> sum = 0;
    for (Index s = 0; s < splits; ++s) sum += from[(s * size) + at];
    result.write(sum, index, row, column);
  };
  parallel_for({.queue = global_queue(device), .options = {.name = "matmul_add"}},
               {problem.batches, problem.rows, problem.columns}, add);
}

}  // namespace ingot::panels
