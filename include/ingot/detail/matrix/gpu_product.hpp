#pragma once

// `matmul` on a GPU: in blocks, with the depth split among groups where blocks are few.

#include <cstddef>
#include <cstdint>

#include <ingot/array/array.hpp>
#include <ingot/detail/launch/either.hpp>
#include <ingot/detail/matrix/block_product.hpp>
#include <ingot/detail/matrix/stream_product.hpp>

namespace ingot::panels {

/// A group to a block.
template <class T, class Result>
struct MultiplyBlocks {
  Stack<T> left;
  Stack<T> right;
  Blocks<SumOf<T>, Result> blocks;
  Specialized<bool> left_aligned{left.is_aligned()};
  Specialized<bool> right_aligned{right.is_aligned()};

  void operator()(fused::Place group) const {
    const Block block = blocks.at(static_cast<std::uint32_t>(group.x), group.y, group.z);
    const Index k = block.split * blocks.split_depth;
    Operand<T> a = left[block.matrix].from(block.top, k);
    Operand<T> b = right[block.matrix].from(block.first, k);
    a.depth = b.depth = lesser(a.depth, blocks.split_depth);
    const Schedule schedule = *blocks.schedule;
    std::byte* scratch = take_scratch(schedule.scratch_bytes());
    blocks.write(block, multiply_block<T>(schedule, scratch, a, b, left_aligned, right_aligned), 0,
                 0);
  }
};

/// Copies `stack` into `store`, with its lines aligned and its matrices evenly spaced.
template <class T>
Stack<T> aligned_copy(const Stack<T>& stack, Index batches, Array<T>& store, Device device) {
  constexpr Index piece = 16 / sizeof(T);
  // Long lines are worth starting on those of the cache.
  const Index grain = stack.length() > 64 * piece ? 8 * piece : piece;
  const Index pitch = ceil_div(stack.length(), grain) * grain;
  const Index count = stack.is_shared() ? 1 : batches;
  store = Array<T>(count * stack.lines() * pitch, device);
  const auto copy = [stack, pitch, to = store.data()](Index index, Index line, Index at) {
    const Operand<T> from = stack[index];
    Run<T, piece> run;
    for (Index i = 0; i < piece; ++i) {
      const Index place = lesser((at * piece) + i, stack.length() - 1);
      run.at[i] = stack.along_depth() ? from(line, place) : from(place, line);
    }
    run.store(to + (((index * stack.lines()) + line) * pitch) + (at * piece));
  };
  parallel_for(fused::launch_on(device, "matmul_align"), {count, stack.lines(), pitch / piece},
               copy);
  return {store.data(), stack.rows, stack.depth, stack.batch,
          Steps{stack.along_depth() ? pitch : 1, stack.along_depth() ? 1 : pitch,
                dense_batch(stack.batch, count == 1 ? 0 : stack.lines() * pitch)}};
}

/// Asynchronous copies need alignment, which is worth a pass and a launch unless the work is small.
template <class T>
bool needs_copy(const Stack<T>& stack, const GpuPlan& plan, Index batches) {
  if (plan.streams) return !stack.is_aligned() || !stack.is_even();
  return !stack.is_aligned() && (stack.depth > 128 || stack.rows * batches > 65'536);
}

template <class T, class Result>
void stream(const Stack<T>& left, const Stack<T>& right, const Blocks<float, Result>& blocks,
            Index splits, Device device) {
  const Schedule& schedule = *blocks.schedule;
  const Index matrices = blocks.partials.matrices;
  const Index count = Index{blocks.down} * blocks.across * splits * matrices;
  Launch config = fused::launch_on(device, "matmul");
  // A thread that failed in one block would leave its warpgroup waiting in the next.
  const Index teams = ceil_div(device.limits().cores, schedule.team_size());
  config.groups = schedule.team_size() * (Result::can_fail ? count : lesser(count, teams));
  config.threads = schedule.blocking.threads() + 32;
  launch(config,
         StreamBlocks<T, Result>{{left, matrices, schedule.blocking.rows, schedule.depth,
                                  schedule.pair == Pair::shares_left, device},
                                 {right, matrices, schedule.blocking.columns, schedule.depth,
                                  schedule.pair == Pair::shares_right, device},
                                 {blocks, device},
                                 blocks,
                                 left.depth,
                                 static_cast<std::uint32_t>(splits),
                                 static_cast<std::uint32_t>(count)});
}

/// One for all sizes, to serve while `best` is compiled. The shape of a block changes no sum.
constexpr Schedule plain_schedule(const Schedule& best) {
  Blocking blocking{64, 64, 1, 1, best.blocking.run};
  spread(blocking, 4, best.unit);
  return {blocking, best.unit, best.element_bytes, best.depth, 3};
}

/// In threads of 512 products each; or 0 if it is so much that it may take several launches.
inline Index small_work(const Problem& problem) {
  constexpr Index most = Index{1} << 33U;
  Index work = problem.batches;
  for (const Index extent : {problem.rows, problem.columns, problem.depth}) {
    if (extent > most || work > most / (extent + 64)) return 0;
    work *= extent + 64;
  }
  return work / 512;
}

template <class T, class Result>
void multiply_on_gpu(const Problem& problem, const GpuPlan& plan, Stack<T> left, Stack<T> right,
                     const Result& result, Device device) {
  Array<T> copies[2];
  if (problem.left_overlaps || needs_copy(left, plan, problem.batches)) {
    left = aligned_copy(left, problem.batches, copies[0], device);
  }
  if (problem.right_overlaps || needs_copy(right, plan, problem.batches)) {
    right = aligned_copy(right, problem.batches, copies[1], device);
  }
  Array<SumOf<T>> store;
  const auto partials =
      make_partial_sums(problem, plan.splits, 16 / sizeof(SumOf<T>), store, device);
  const auto run = [&](const Schedule& schedule, const PartialSums<SumOf<T>>& sums, bool plain) {
    Blocks<SumOf<T>, Result> blocks{{schedule}, result, plan.split_depth, sums};
    if (plain) blocks.in_runs = {false};
    if (!plan.streams) {
      MultiplyBlocks<T, Result> kernel{left, right, blocks};
      if (plain) kernel.left_aligned = kernel.right_aligned = {false};
      fused::launch_groups("matmul", device,
                           {Index{blocks.down} * blocks.across, plan.splits, problem.batches},
                           schedule.blocking.threads(), kernel);
    } else if constexpr (is_float16<T>) {
      stream(left, right, blocks, plan.splits, device);
    }
  };
  const auto best = [&] { run(plan.schedule, partials, false); };
  const auto plain = [&] { run(plain_schedule(plan.schedule), partials, true); };
  const auto split_otherwise = [&] {
    auto other = partials;
    other.data = plan.splits > 1 ? nullptr : reinterpret_cast<SumOf<T>*>(result.data);
    run(plain_schedule(plan.schedule), other, true);
  };
  const Index work = small_work(problem);
  work == 0 ? best()
            : detail::launch_either(detail::Callback(&best), detail::Callback(&plain),
                                    detail::Callback(&split_otherwise), work);
  if (plan.splits > 1) add_partial_sums(partials, plan.splits, result, device);
}

}  // namespace ingot::panels
