#pragma once

// What generated code and the CPU's scheduler share.

#include <cstddef>
#include <cstdint>

#include "abi/launch.hpp"

namespace ingot::cpu {

/// Why a vector of threads, or a single thread, is not running.
enum class Wait : std::uint32_t {
  none,
  done,
  barrier,
  yield,
  shuffle,
  ballot,
  simd_barrier,
  converge
};

struct Slot {
  Wait wait;
  std::uint32_t resume;  ///< Where to go on; 0 at the start.
  std::uint32_t lanes;   ///< Of a SIMD-group function.
  std::uint32_t value;  ///< What the thread brings to it, and then its result; or a barrier's site.
  std::uint32_t source;  ///< The lane that a shuffle reads.
};

/// A run of groups along x, or of `parallel_for` indices. A kernel that suspends single threads
/// gets one group, and each call runs every slot that does not wait until it does.
struct Group {
  const abi::LaunchHeader* header;
  std::byte* threadgroup;
  std::byte* frames;
  Slot* slots;
  std::uint32_t size[3];
  std::uint32_t count[3];
  std::int64_t position[3];
  std::int64_t end;
  std::int64_t end_row;        ///< A `parallel_for` repeats its run in each row up to this.
  abi::FailureRecord failure;  ///< The first, with a `kernel` that is not 0.
  std::int64_t failed_group;   ///< The latest in which a thread failed, counted from 1.
  bool busy;                   ///< It counts among `QueueStatus::busy_groups`.
  std::uint16_t seat;          ///< Of the core, if the kernel has a heap.
  abi::Watch watch;            ///< Of that group.
};

using Entry = void(Group* group, const void* block);

/// The constants with which the compiler completes the built-ins.
enum class Setting : std::uint8_t {
  lanes,
  frame_bytes,
  suspends,
  linear_lanes,
  size_x,
  size_y,
  size_z,
  whole_vectors,  ///< A `parallel_for` has a second copy of its body, with no mask.
  may_wait_in_vain,
};

}  // namespace ingot::cpu
