// Plans and launches `parallel_reduce`. A plan fixes the order in which values are combined, so it
// looks only at their number and at the kind of device.

#include <algorithm>

#include <ingot/detail/expression/index_kernels.hpp>

#include "runtime/queue/dispatch.hpp"

namespace ingot::fused {
namespace {

/// A costly function needs many chunks to keep the cores busy, and a cheap one needs long chunks.
Index chunk_length(Index count) {
  constexpr Index least_chunks = 128;
  constexpr Index most_chunks = 1 << 12;
  constexpr Index usual = 1 << 13;
  constexpr Index stripe = 32;
  Index length = ceil_div(count, std::clamp(count / usual, least_chunks, most_chunks));
  if (length > stripe) length = ceil_div(length, stripe) * stripe;
  return std::min<Index>(length, 1 << 30);
}

/// A thread takes more than one index only once there are threads enough to fill a GPU.
int step_width(Index count) {
  if (count < 1 << 18) return 1;
  return count < 1 << 20 ? 4 : 16;
}

}  // namespace

IndexPlan plan_indices(Index count, const Launch& config) {
  const Device device = runtime::launch_device(config);
  const Queue queue = config.queue ? *config.queue : global_queue(device);
  if (count == 0) return {queue, false, 0, 0, 1};
  if (!device.limits().interleaves_groups) {
    const Index length = chunk_length(count);
    return {queue, false, length, ceil_div(count, length), 1};
  }
  const int width = step_width(count);
  const Index span = Index{detail::simd_width} * width;
  constexpr Index most_teams = Index{scan_teams} << 13U;
  const Index length = ceil_div(count, span * most_teams) * span;
  return {queue, true, length, ceil_div(count, length * scan_teams), width};
}

void launch_planned(const detail::Call& call, const Launch& config, const Queue& queue,
                    Index groups, Index threads) {
  Launch planned = config;
  planned.groups = groups;
  planned.threads = threads;
  planned.queue = queue;
  detail::launch_call(call, planned);
}

}  // namespace ingot::fused
