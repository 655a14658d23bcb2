// Chooses the blocks of a matrix product, by a rough count of the cycles that each choice takes.

#include <algorithm>
#include <limits>

#include <ingot/matrix/plan.hpp>

#include "launch/program.hpp"

namespace ingot::panels {
namespace {

using detail::TargetTrait;

struct Candidate {
  int rows;
  int columns;
  int simdgroups;
};
constexpr Candidate candidates[] = {{128, 256, 8}, {128, 128, 8}, {64, 128, 4}, {64, 64, 4},
                                    {64, 32, 4},   {64, 16, 4},   {32, 64, 4},  {16, 64, 4},
                                    {32, 32, 2},   {16, 16, 1}};

// For one multiprocessor of an H100.
constexpr double bytes_per_cycle = 40;
constexpr double block_cycles = 1500;
constexpr double launch_cycles = 4000;

double products_per_cycle(const Schedule& schedule) {
  if (schedule.unit == MatrixUnit::warpgroup) return 2048;
  if (schedule.unit == MatrixUnit::simdgroup && schedule.element_bytes < 8) {
    return 2048.0 / schedule.element_bytes;
  }
  // Few sums in a thread mean many loads for each.
  const double sums = schedule.blocking.count();
  return 512.0 / std::max(schedule.element_bytes, 4) * sums / (sums + 12);
}

double cycles_of(const Problem& problem, const GpuPlan& plan, Index cores) {
  const Schedule& schedule = plan.schedule;
  const double rows = schedule.blocking.rows;
  const double columns = schedule.blocking.columns;
  const Index blocks = ceil_div(problem.rows, schedule.blocking.rows) *
                       ceil_div(problem.columns, schedule.blocking.columns) * problem.batches *
                       plan.splits;
  const auto turns = static_cast<double>(ceil_div(blocks, cores));
  const double resident = std::min(turns, 220'000.0 / schedule.scratch_bytes());
  const double fetched = std::min(rows, static_cast<double>(problem.rows)) +
                         std::min(columns, static_cast<double>(problem.columns));
  // Two stages are on their way at a time, and take about 1,000 cycles to come.
  const double step = std::max({rows * columns / products_per_cycle(schedule),
                                fetched * schedule.element_bytes / bytes_per_cycle,
                                500 / (schedule.depth * std::max(resident, 1.0))});
  const double ends = (block_cycles + (rows * columns / 10)) / std::clamp(resident, 1.0, 4.0);
  const double cycles = turns * ((step * static_cast<double>(plan.split_depth)) + ends);
  if (plan.splits == 1) return cycles;
  const auto partials =
      static_cast<double>(problem.rows * problem.columns * problem.batches * plan.splits);
  return cycles + launch_cycles +
         (partials * 8 / (bytes_per_cycle * static_cast<double>(cores) / 2));
}

}  // namespace

GpuPlan plan_for_gpu(const Problem& problem, MatrixElement element, bool relaxed, Device device) {
  compiler::Traits traits = compiler::traits_of(launcher::target_for(device, {}));
  const Index cores = device.limits().cores;
  GpuPlan best{};
  double least = std::numeric_limits<double>::infinity();
  for (const auto [rows, columns, simdgroups] : candidates) {
    const Schedule schedule =
        schedule_for({element, rows, columns, -1, simdgroups, relaxed},
                     static_cast<MatrixUnit>(traits[TargetTrait::matrix_unit]),
                     traits[TargetTrait::threadgroup_bytes]);
    const Index steps = std::max<Index>(ceil_div(problem.depth, schedule.depth), 1);
    const Index blocks = ceil_div(problem.rows, rows) * ceil_div(problem.columns, columns);
    for (Index wanted = 1; wanted <= steps; wanted += (wanted + 1) / 2) {
      const Index each = ceil_div(steps, wanted);
      const GpuPlan plan{schedule, ceil_div(steps, each), each * schedule.depth};
      if (const double cycles = cycles_of(problem, plan, cores); cycles < least) {
        least = cycles;
        best = plan;
      }
      if (blocks * problem.batches * wanted >= 4 * cores) break;
    }
  }
  return best;
}

CpuPlan plan_for_cpu(const Problem& problem, int sum_bytes) {
  const int vector = compiler::traits_of({})[TargetTrait::vector_bytes];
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
