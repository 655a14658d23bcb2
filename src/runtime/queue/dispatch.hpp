#pragma once

// What the launch layer asks of the runtime. Any thread may call these.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include <ingot/launch/config.hpp>
#include <ingot/runtime/device.hpp>

#include "abi/kernel_info.hpp"
#include "runtime/device/executable.hpp"
#include "runtime/queue/command.hpp"

namespace ingot::runtime {

/// A live allocation. `ingot_retain` and `ingot_release` count references to it.
class Allocation;

struct Located {
  Allocation* allocation;  ///< Retained: the caller releases it.
  Device device;
  bool host_visible;  ///< Shared or wrapped.
};

/// The allocation that `pointer` lies in, or just past the end of. Memory that was wrapped for
/// several devices is taken as `preferred`'s.
std::optional<Located> locate(const void* pointer, Device preferred = device());

struct Use {
  Allocation* allocation;
  bool writes;
};

/// A launch that has passed every check, and is not empty.
struct Dispatch {
  std::shared_ptr<const Executable> executable;
  bool is_range = false;
  Dim3 range;  ///< Of a `parallel_for`, fastest axis first. Any size.
  Dim3 groups;
  Dim3 threads;
  ThreadgroupMemory slots;
  std::size_t threadgroup_bytes = 0;  ///< Static and dynamic.
  std::span<const std::byte> block;   ///< Copied before `enqueue` returns.
  std::span<const Use> uses;          ///< May name an allocation twice.
  Moved moved;
};

/// The device that a launch with this configuration runs on.
Device launch_device(const Launch& config);

/// Whether such a launch would be recorded or captured, to run many times.
bool is_repeated(Device device, const Launch& config);

/// Queues the launch on its `launch_device`, or records it if this thread is encoding a
/// `CommandBuffer`.
void enqueue(Device device, Dispatch&& dispatch, const Launch& config);

/// The number by which failures and messages name this kernel, for as long as it has an owner.
std::uint32_t register_kernel(const std::shared_ptr<const abi::KernelInfo>& info);

std::shared_ptr<const Executable> load(Device device, const abi::Binary& binary,
                                       std::shared_ptr<const abi::KernelInfo> info);

}  // namespace ingot::runtime
