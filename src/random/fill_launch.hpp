#pragma once

// Picks a fill's kernel and groups. The GPU's numbers are the best of a sweep on an H200.

#include <cstdint>
#include <type_traits>

#include <ingot/launch/launch.hpp>

#include "random/fill_kernel.hpp"

namespace ingot::detail::tandem {

struct Geometry {
  Index threads;
  /// The most groups that should share a multiprocessor, or 0 for as many as fit.
  Index resident_groups = 0;
};

/// On the CPU one band is one vector, whose stores are one row.
inline constexpr Geometry cpu_geometry{row_blocks};

/// Memory takes a band fastest when its rows arrive close together in time. So where there is
/// little to compute, a tenth of the threads that would fit do best: each finishes its band sooner.
template <class Map>
Geometry gpu_geometry(const Plan& plan) {
  constexpr std::uint64_t rows_in_cache = 1 << 18;
  constexpr bool is_light = std::is_same_v<Map, BitsMap<typename Map::Draw>> ||
                            std::is_same_v<Map, UniformMap<typename Map::Value>>;
  if (std::is_same_v<Map, ZigguratMap>) return {128};
  if (!is_light) return {256};
  if (plan.rows < rows_in_cache || plan.form.word_skew != 0) return {64};
  return {64, plan.form.crosses_chunks ? 4 : 3};
}

/// Queues a fill. Either layout runs on any device; `for_gpu` picks the one that suits GPUs.
template <class Map>
void launch_fill(const Map& map, const Stretch& stretch, void* out, const Queue& queue,
                 bool for_gpu) {
  const Plan plan = plan_fill<Map>(stretch, out, for_gpu);
  const auto [threads, resident_groups] = for_gpu ? gpu_geometry<Map>(plan) : cpu_geometry;
  const Index bands_per_group = threads / row_blocks;
  Launch config{.groups = 1 + ceil_div(plan.bands(), bands_per_group),
                .threads = {row_blocks, bands_per_group},
                .queue = queue,
                .options = {.name = "tandem_fill", .bounds_checks = false}};
  if (resident_groups > 0) {
    // Nothing uses this memory. With the driver's own share, it leaves no room for one group more.
    config.threadgroup_memory = queue.device().limits().threadgroup_memory / (resident_groups + 1);
  }

  auto* values = static_cast<typename Map::Value*>(out);
  if constexpr (std::is_same_v<Map, ZigguratMap>) {
    if (for_gpu) {
      launch<ziggurat_kernel>(config, map, plan, specialize(plan.form), values);
      return;
    }
  }
  launch<fill_kernel<Map>>(config, map, plan, specialize(plan.form), values);
}

}  // namespace ingot::detail::tandem
