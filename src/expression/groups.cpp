// Launches the kernels of expressions and matrices, which may have more groups than a grid holds.

#include <algorithm>

#include <ingot/expression/assign.hpp>

#include "expression/overlap.hpp"

namespace ingot::fused {
namespace {

void launch_in_parts(const GroupCall& kernel, Launch& config, Dim3 groups, Dim3 threads) {
  constexpr Index most_x = (Index{1} << 21U) - 1;
  constexpr Index most_yz = 65535;
  config.threads = threads;
  for (Index z = 0; z < groups.z; z += most_yz) {
    for (Index y = 0; y < groups.y; y += most_yz) {
      for (Index x = 0; x < groups.x; x += most_x) {
        config.groups = {std::min(groups.x - x, most_x), std::min(groups.y - y, most_yz),
                         std::min(groups.z - z, most_yz)};
        *kernel.origin = {x, y, z};
        detail::launch_call(kernel.call, config);
      }
    }
  }
}

}  // namespace

Launch launch_on(Device device, const char* name) {
  return {.queue = global_queue(device), .options = {.name = name}};
}

void launch_groups(const GroupCall& kernel, Device device, Dim3 groups, Dim3 threads) {
  Launch config = launch_on(device, kernel.call.signature);
  launch_in_parts(kernel, config, groups, threads);
}

bool try_assignment(const GroupCall& kernel, Device device, const Plan& plan,
                    const detail::Elements& out, const void* destination) {
  Launch config = launch_on(device, kernel.call.signature);
  if (destination != nullptr) {
    config.resources.emplace_back(destination);
  } else if (reaches_otherwise(kernel.call, config, out)) {
    return false;
  }
  launch_in_parts(kernel, config, plan.groups, plan.threads);
  return true;
}

}  // namespace ingot::fused
