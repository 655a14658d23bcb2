#include "launch/checks.hpp"

#include <algorithm>
#include <limits>

#include "abi/launch.hpp"
#include "base/text.hpp"
#include "runtime/device/backend.hpp"

namespace ingot::launcher {
namespace {

using std::to_string;

using abi::most_threads;
constexpr Index most_depth = 64;

std::string along(int axis) { return std::string(" along ") + "xyz"[axis]; }

[[noreturn]] void refuse_axis(const std::string& kernel, const char* what, Index value, Index least,
                              Index most, int axis) {
  const std::string start = std::string(what) + " is " + to_string(value) + along(axis);
  if (value < least)
    refuse_launch(kernel, start + ", and must be at least " + to_string(least) + ".");
  refuse_launch(kernel, start + ", and the limit is " + to_string(most) + ". " +
                            (least == 0 ? "Give each thread more to do"
                                        : "Use more groups of fewer threads") +
                            ", or use parallel_for, which takes any size.");
}

void check_axis(const std::string& kernel, const char* what, Index value, Index least, Index most,
                int axis) {
  if (value < least || value > most) refuse_axis(kernel, what, value, least, most, axis);
}

}  // namespace

std::string describe(Dim3 size) {
  std::string text = to_string(size.x);
  if (size.y != 1 || size.z != 1) text += " x " + to_string(size.y);
  return size.z == 1 ? text : text + " x " + to_string(size.z);
}

void refuse_launch(const std::string& kernel, const std::string& reason) {
  throw LaunchError("cannot launch kernel '" + kernel + "': " + reason);
}

void check_options(const std::string& kernel, const CompileOptions& options) {
  const auto require = [&](const std::string& option, Index value, Index least, Index most) {
    if (value >= least && value <= most) return;
    throw CompileError("cannot compile kernel '" + kernel + "': " + option + " is " +
                       to_string(value) + ", and must be from " + to_string(least) + " to " +
                       to_string(most) + ".");
  };
  require("debug_level", options.debug_level, 0, 2);
  require("opt_level", options.opt_level, 0, 3);
  const Index most = options.max_threads.value_or(most_threads);
  require("max_threads", most, 1, most_threads);
  if (!options.required_threads) return;
  const Dim3 size = *options.required_threads;
  for (int axis = 0; axis < 3; ++axis) {
    require("required_threads" + along(axis), size[axis], 1, axis == 2 ? most_depth : most_threads);
  }
  require("the product of required_threads", size.count(), 1, most);
}

void check_geometry(const std::string& kernel, const Launch& config, const CompileOptions& options,
                    Device device) {
  constexpr Index most_positions = std::numeric_limits<std::uint32_t>::max();
  const Limits& limits = device.limits();
  for (int axis = 0; axis < 3; ++axis) {
    check_axis(kernel, "threads", config.threads[axis], 1, limits.max_group_size[axis], axis);
    check_axis(kernel, "groups", config.groups[axis], 0, limits.max_groups[axis], axis);
    const Index positions = config.groups[axis] * config.threads[axis];
    if (positions <= most_positions) continue;
    refuse_launch(kernel, "the grid has " + to_string(positions) + " threads" + along(axis) +
                              ", and positions have 32 bits, so the limit is " +
                              to_string(most_positions) +
                              ". Use parallel_for, which takes any size.");
  }
  const Index most = options.max_threads.value_or(limits.max_threads);
  if (config.threads.count() > most) {
    refuse_launch(kernel, "a group of " + describe(config.threads) + " has " +
                              to_string(config.threads.count()) + " threads, and the limit" +
                              (options.max_threads ? " that max_threads sets is " : " is ") +
                              to_string(most) + ". Use more groups of fewer threads.");
  }
  if (options.required_threads && config.threads != *options.required_threads) {
    refuse_launch(kernel, "threads is " + describe(config.threads) + ", but required_threads is " +
                              describe(*options.required_threads) + ". Launch it with that size.");
  }
}

std::string objection_to_range(const Index* extents, int rank, const Launch& config) {
  if (config.groups != Dim3() || config.threads != Dim3() || config.threadgroup_memory.slots != 0 ||
      config.options.required_threads || config.options.max_threads) {
    return "chooses its own groups, threads and threadgroup memory. Leave them out, or use launch.";
  }
  Index count = 1;
  bool overflows = false;
  for (int dim = 0; dim < rank; ++dim) {
    if (extents[dim] < 0)
      return "has an extent of " + to_string(extents[dim]) + ", and it must be at least 0.";
    overflows |= __builtin_mul_overflow(count, extents[dim], &count);
  }
  constexpr Index most = Index{1} << 62U;
  if ((overflows && std::find(extents, extents + rank, 0) == extents + rank) || count > most) {
    return "over " + describe_shape(extents, rank) + " has more indices than the limit, " +
           to_string(most) + ".";
  }
  return "";
}

Dim3 checked_range(const std::string& kernel, const detail::Call& call, const Launch& config) {
  const auto* extents = static_cast<const Index*>(call.block);
  if (const std::string objection = objection_to_range(extents, call.rank, config);
      !objection.empty()) {
    refuse_launch(kernel, "parallel_for " + objection);
  }
  const auto fastest = [&](int axis) {
    return axis < call.rank ? extents[call.rank - 1 - axis] : 1;
  };
  return {fastest(0), fastest(1), fastest(2)};
}

std::size_t checked_threadgroup_bytes(const std::string& kernel, const compiler::Analysis& analysis,
                                      const ThreadgroupMemory& slots, Device device) {
  if (slots.slots < analysis.dynamic_slots) {
    refuse_launch(kernel, "it uses dynamic threadgroup slot " +
                              to_string(analysis.dynamic_slots - 1) +
                              ", but threadgroup_memory has " + to_string(slots.slots) +
                              " sizes. Give the bytes of each slot.");
  }
  const Index limit = device.limits().threadgroup_memory;
  auto bytes = static_cast<Index>(analysis.threadgroup_bytes);
  for (std::size_t slot = 0; slot < slots.slots && bytes <= limit; ++slot) {
    const Index size = slots.bytes[slot];
    if (size < 0) {
      refuse_launch(kernel, "threadgroup_memory has a size of " + to_string(size) +
                                " bytes, and it must be at least 0.");
    }
    if (__builtin_add_overflow(bytes, size > limit ? size : ceil_div(size, 16) * 16, &bytes))
      bytes = size;
  }
  if (bytes > limit) {
    refuse_launch(kernel, "a group needs " + to_string(bytes) +
                              " bytes of threadgroup memory, and the limit of " +
                              runtime::describe(device) + " is " + to_string(limit) +
                              ". Use smaller tiles.");
  }
  return static_cast<std::size_t>(bytes);
}

Index room_to_make(const compiler::Analysis& analysis, const ThreadgroupMemory& slots,
                   Device device) {
  if (slots.slots == 0) return 0;
  const Index limit = device.limits().threadgroup_memory;
  Index bytes = 0;
  for (std::size_t slot = 0; slot < slots.slots; ++slot) {
    bytes += ceil_div(std::clamp<Index>(slots.bytes[slot], 0, limit), 16) * 16;
  }
  if (bytes >= limit || bytes + static_cast<Index>(analysis.threadgroup_bytes) <= limit) return 0;
  constexpr Index step = 1024;  // Each size is a program to compile.
  return ceil_div(bytes, step) * step;
}

}  // namespace ingot::launcher
