#pragma once

// What the machine, and the container around the process, have to offer.

#include <cstddef>
#include <string>

namespace ingot::runtime {

struct Capacity {
  std::size_t total = 0;
  std::size_t free = 0;
};

std::string host_name();
Capacity host_memory();

/// Threads to run CPU kernels on: the setting, else the affinity mask within the cgroup's quota.
int host_cores();
/// Gives this thread the process's affinity mask, in case its creator was pinned.
void use_all_cores();

}  // namespace ingot::runtime
