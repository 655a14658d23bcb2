#include "runtime/host.hpp"

#include <cpuid.h>
#include <sched.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <atomic>
#include <fstream>
#include <optional>
#include <vector>

#include <ingot/core/index.hpp>
#include <ingot/runtime/handover.hpp>

#include "runtime/settings.hpp"

namespace ingot::runtime {
namespace {

std::atomic<int> processes_on_our_cores = 1;

/// The number after the word `key` in a file, or without a key the file's first.
std::optional<Index> read_number(const std::string& path, const std::string& key = "") {
  std::ifstream file(path);
  for (std::string word; !key.empty() && word != key && file >> word;) {
  }
  Index value = 0;
  if (file >> value && value >= 0) return value;
  return std::nullopt;
}

/// The process's cgroup (version 2) and those above it, whose limits all apply.
std::vector<std::string> cgroup_folders() {
  const std::string root = "/sys/fs/cgroup";
  std::vector<std::string> folders{root};
  std::ifstream file("/proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::string path = line.substr(3); path.size() > 1; path.resize(path.rfind('/'))) {
      folders.push_back(root + path);
    }
  }
  return folders;
}

std::optional<cpu_set_t> process_mask() {
  cpu_set_t mask;
  if (sched_getaffinity(getpid(), sizeof mask, &mask) != 0) return std::nullopt;
  return mask;
}

int count_cores() {
  const std::optional<cpu_set_t> mask = process_mask();
  Index cores = mask ? CPU_COUNT(&*mask) : sysconf(_SC_NPROCESSORS_ONLN);
  const auto limit = [&](Index quota, Index period) {
    if (quota > 0 && period > 0) cores = std::min(cores, ceil_div(quota, period));
  };
  for (const std::string& folder : cgroup_folders()) {
    Index quota = 0;
    Index period = 0;
    std::ifstream(folder + "/cpu.max") >> quota >> period;
    limit(quota, period);
  }
  limit(read_number("/sys/fs/cgroup/cpu/cpu.cfs_quota_us").value_or(0),
        read_number("/sys/fs/cgroup/cpu/cpu.cfs_period_us").value_or(0));
  return static_cast<int>(std::max<Index>(cores / processes_on_our_cores, 1));
}

}  // namespace

std::string host_name() {
  std::array<unsigned, 13> brand{};
  for (std::size_t i = 0; i < 3; ++i) {
    unsigned* part = &brand[4 * i];
    __get_cpuid(0x80000002U + static_cast<unsigned>(i), part, part + 1, part + 2, part + 3);
  }
  const std::string name(reinterpret_cast<const char*>(brand.data()));
  const std::size_t first = name.find_first_not_of(' ');
  if (first == std::string::npos) return "x86-64 CPU";
  return name.substr(first, name.find_last_not_of(' ') - first + 1);
}

Capacity host_memory() {
  Index total = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  Index free = read_number("/proc/meminfo", "MemAvailable:").value_or(total / 1024) * 1024;
  // File pages do not count as used, since the kernel takes them back on demand.
  const auto limit = [&](const std::string& folder, const char* file, const char* used_key) {
    const std::optional<Index> most = read_number(folder + file);
    if (!most) return;
    total = std::min(total, *most);
    free = std::min(free, *most - read_number(folder + "/memory.stat", used_key).value_or(0));
  };
  for (const std::string& folder : cgroup_folders()) limit(folder, "/memory.max", "anon");
  limit("/sys/fs/cgroup/memory", "/memory.limit_in_bytes", "total_rss");
  return {static_cast<std::size_t>(total), static_cast<std::size_t>(std::max<Index>(free, 0))};
}

int host_cores() {
  static const int cores = settings().cpu_threads > 0 ? settings().cpu_threads : count_cores();
  return cores;
}

void use_all_cores() {
  if (const std::optional<cpu_set_t> mask = process_mask()) {
    sched_setaffinity(0, sizeof *mask, &*mask);
  }
}

}  // namespace ingot::runtime

void ingot::detail::share_cores_among(int processes) {
  runtime::processes_on_our_cores = std::max(processes, 1);
}
