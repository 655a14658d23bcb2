// Chooses the blocks of a matrix product, by a rough count of the cycles that each choice takes.

#include <algorithm>
#include <bit>
#include <limits>
#include <span>

#include <ingot/detail/core/floating_point.hpp>
#include <ingot/detail/matrix/plan.hpp>

#include "targets/target.hpp"

namespace ingot::panels {
namespace {

using detail::TargetTrait;

struct Candidate {
  int rows;
  int columns;
  int simdgroups;
};
constexpr Candidate for_groups[] = {{128, 256, 8}, {128, 128, 4}, {64, 128, 4},
                                    {64, 64, 4},   {256, 16, 4},  {64, 16, 4},
                                    {16, 64, 4},   {32, 32, 1},   {16, 16, 1}};
constexpr Candidate for_streams[] = {{128, 256, 8}, {128, 128, 8}, {128, 64, 8}, {64, 128, 4},
                                     {64, 64, 4},   {64, 32, 4},   {128, 16, 8}, {64, 16, 4}};

// For one multiprocessor of an H100.
constexpr double bytes_per_cycle = 44;
constexpr double latency_cycles = 1500;
constexpr double launch_cycles = 5000;
/// What the groups of a pair lose by waiting for each other.
constexpr double pair_cycles = 1200;
/// Of its threadgroup memory, when several groups share it.
constexpr int unusable_bytes = 12'448;

double products_per_cycle(const Schedule& schedule) {
  if (schedule.unit == MatrixUnit::warpgroup) return 1800;
  if (schedule.unit == MatrixUnit::simdgroup && schedule.element_bytes < 8) {
    return 2048.0 / schedule.element_bytes;
  }
  // Few sums in a thread mean many loads for each.
  const double sums = schedule.blocking.count();
  if (schedule.unit == MatrixUnit::simdgroup) return 128 * sums / (sums + 4);
  return 400.0 / std::max(schedule.element_bytes, 4) * sums / (sums + 16);
}

/// Whether every other line of 16-bit elements starts in the middle of one of the cache's sectors
/// of 32 bytes. The copy engine then reads at half its speed.
bool straddles(const Steps& steps) {
  return (steps.direction() == Direction::rows ? steps.depth : steps.row) % 16 == 8;
}

/// The elements that a group fetches for one place along the depth, weighted by their cost.
double fetched_by(const Problem& problem, const GpuPlan& plan) {
  const auto side = [&](int block, Index all, const Steps& steps, Pair halves) {
    const auto inside = static_cast<double>(std::min<Index>(block, all));
    if (!plan.streams) return inside;
    // The copy engine is slower still to make the zeros past an edge.
    const double cost = (inside * (straddles(steps) ? 2 : 1)) + (2 * (block - inside));
    return plan.schedule.pair == halves ? cost / 2 : cost;
  };
  const Blocking& blocking = plan.schedule.blocking;
  return side(blocking.rows, problem.rows, problem.left, Pair::shares_left) +
         side(blocking.columns, problem.columns, problem.right, Pair::shares_right);
}

Index blocks_of(const Problem& problem, const Schedule& schedule) {
  return ceil_div(problem.rows, schedule.team_rows()) *
         ceil_div(problem.columns, schedule.team_columns()) * schedule.team_size() *
         problem.batches;
}

double cycles_of(const Problem& problem, const GpuPlan& plan, Index cores, int limit) {
  const Schedule& schedule = plan.schedule;
  const double rows = schedule.blocking.rows;
  const double columns = schedule.blocking.columns;
  const Index blocks = blocks_of(problem, schedule) * plan.splits;
  const auto turns = static_cast<double>(ceil_div(blocks, cores));
  const double shared_bytes = limit - unusable_bytes;
  const double together =
      plan.streams ? 1 : std::clamp(shared_bytes / schedule.scratch_bytes(), 1.0, turns);
  const double busy = std::min(together * schedule.blocking.threads() / 128, 1.0);
  const double step =
      std::max({rows * columns / products_per_cycle(schedule) / busy,
                fetched_by(problem, plan) * schedule.element_bytes / bytes_per_cycle,
                latency_cycles / ((schedule.stages - 1) * schedule.depth * together)});
  const double writing = rows * columns / (schedule.element_bytes == 8 ? 3 * together : 12);
  const double ends = (plan.streams ? 500 : 2 * latency_cycles / together) + writing;
  const double cycles = (turns * ((step * static_cast<double>(plan.split_depth)) + ends)) +
                        (schedule.pair == Pair::none ? 0 : pair_cycles);
  if (plan.splits == 1) return cycles;
  const auto partials =
      static_cast<double>(problem.rows * problem.columns * problem.batches * plan.splits);
  return cycles + launch_cycles + (partials * 16 / (bytes_per_cycle * static_cast<double>(cores)));
}

/// The copy engine counts in 32 bits, as a launch does its threads. Tiny matrices would leave a
/// warpgroup mostly idle.
bool can_stream(const Problem& problem) {
  const Index blocks = ceil_div(problem.rows, 64) * ceil_div(problem.columns, 16) * problem.batches;
  return problem.depth > 0 && problem.depth < Index{1} << 30U && blocks < Index{1} << 23U &&
         (problem.rows * problem.columns >= Index{64} * 64 || problem.depth >= 512);
}

/// Plans are made for classes of extents, so that one which grows meets few kernels.
Index class_of(Index extent) {
  if (extent > 64) return ceil_div(extent, 64) * 64;
  return std::max<Index>(std::bit_ceil(static_cast<unsigned>(extent)), 16);
}

void choose_stages(Schedule& schedule, bool streams, int limit) {
  if (streams) {
    schedule.stages = 8;
    while (schedule.stream_bytes() > limit) --schedule.stages;
    return;
  }
  // For `double`s, a second group on the core is worth more than a fourth stage.
  const auto fits_twice = [&](const Schedule& tried) {
    return 2 * tried.scratch_bytes() <= limit - unusable_bytes;
  };
  Schedule shorter = schedule;
  shorter.stages = 3;
  if (schedule.element_bytes == 8 && fits_twice(shorter) && !fits_twice(schedule)) {
    schedule = shorter;
  }
}

/// The pair that would share the larger operand, if that is slow to fetch. Others gain nothing.
Pair pair_for(const Problem& problem, const Blocking& blocking) {
  if (std::max(blocking.rows, blocking.columns) < 128) return Pair::none;
  if (blocking.rows > blocking.columns) {
    return straddles(problem.left) && problem.columns > blocking.columns ? Pair::shares_left
                                                                         : Pair::none;
  }
  return straddles(problem.right) && problem.rows > blocking.rows ? Pair::shares_right : Pair::none;
}

}  // namespace

GpuPlan plan_for_gpu(Problem problem, MatrixElement element, bool relaxed, Device device) {
  compiler::Traits traits = targets::choose(device).traits();
  const auto unit = static_cast<MatrixUnit>(traits[TargetTrait::matrix_unit]);
  const int limit = traits[TargetTrait::threadgroup_bytes];
  const Index cores = device.limits().cores;
  const bool streams =
      unit == MatrixUnit::warpgroup && bytes_of(element) == 2 && can_stream(problem);
  const int depth = problem.depth <= 32 && !streams ? 32 : -1;
  problem.rows = class_of(problem.rows);
  problem.columns = class_of(problem.columns);

  const detail::DefaultFloatingPoint environment;
  GpuPlan best{};
  double least = std::numeric_limits<double>::infinity();
  using Candidates = std::span<const Candidate>;
  for (const auto [rows, columns, simdgroups] :
       streams ? Candidates(for_streams) : Candidates(for_groups)) {
    Schedule schedule =
        schedule_for({element, rows, columns, depth, simdgroups, relaxed}, unit, limit);
    choose_stages(schedule, streams, limit);
    if (streams) schedule.pair = pair_for(problem, schedule.blocking);
    const Index steps = std::max<Index>(ceil_div(problem.depth, schedule.depth), 1);
    const Index blocks = blocks_of(problem, schedule);
    // Splits that fill the device once, twice and so on.
    for (const Index fills : {0, 1, 2, 4}) {
      const Index each = ceil_div(steps, std::max<Index>(fills * cores / blocks, 1));
      const GpuPlan plan{schedule, ceil_div(steps, each), each * schedule.depth, streams};
      if (const double cycles = cycles_of(problem, plan, cores, limit); cycles < least) {
        least = cycles;
        best = plan;
      }
    }
  }
  return best;
}

CpuPlan plan_for_cpu(const Problem& problem, int sum_bytes) {
  const int vector = targets::choose(Device()).traits()[TargetTrait::vector_bytes];
  // 24 of 32 registers, or 12 of 16.
  CpuPlan plan{
      .height = vector / 16 * 3, .width = (vector == 64 ? 128 : 64) / sum_bytes, .block_rows = 0};
  const Index across =
      ceil_div(problem.columns * sum_bytes, CpuPlan::block_bytes) * problem.batches;
  const Index cores = Device().limits().cores;
  Index least = std::numeric_limits<Index>::max();
  for (Index rows = plan.height; rows <= CpuPlan::most_rows; rows += plan.height) {
    constexpr Index fetching_right = 12;  // In rows' worth of time.
    const Index time =
        ceil_div(ceil_div(problem.rows, rows) * across, cores) * (rows + fetching_right);
    if (time < least) {
      least = time;
      plan.block_rows = rows;
    }
  }
  return plan;
}

}  // namespace ingot::panels
