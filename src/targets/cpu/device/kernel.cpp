#include "targets/cpu/device/kernel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <new>
#include <span>
#include <utility>

#include "base/round_up.hpp"
#include "targets/cpu/device/scheduler.hpp"

namespace ingot::cpu {
namespace {

/// Instructions, over all lanes, that outweigh handing work to another core.
constexpr Index worthwhile_work = 60'000;
/// On each side of threadgroup memory: the longest run that a vector loads, 32 lanes 64 bytes
/// apart.
constexpr std::size_t margin = 2048;

/// A core's threadgroup memory and frames. It only grows.
class Scratch {
 public:
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { release(); }

  std::byte* reserve(std::size_t bytes) {
    if (bytes > size_) {
      release();
      memory_ = static_cast<std::byte*>(::operator new(bytes, alignment));
      size_ = bytes;
    }
    return memory_;
  }

 private:
  static constexpr std::align_val_t alignment{abi::threadgroup_alignment};

  void release() {
    ::operator delete(std::exchange(memory_, nullptr), alignment);
    size_ = 0;
  }

  std::byte* memory_ = nullptr;
  std::size_t size_ = 0;
};

/// `ceil_div`, mostly without the division, which would be a good part of a small launch.
Index runs_in(Index count, Index length) {
  const auto bits = static_cast<std::uint64_t>(length);
  if ((bits & (bits - 1)) != 0) return ceil_div(count, length);
  return static_cast<Index>((count + bits - 1) >> std::countr_zero(bits));
}

/// Each lane has the local variables, perhaps padded, and it takes an instruction to spill a
/// register. The rest is for libm and for the program's signal handlers.
std::size_t stack_for(const abi::Binary& binary) {
  constexpr std::size_t mebibyte = std::size_t{1} << 20U;
  return std::bit_ceil((2 * binary.private_bytes * binary.lanes) + (16 * binary.code.size()) +
                       mebibyte);
}

/// Tells the launch's spin loops, and the host, of the group's first failure.
void publish_failure(Group& group) {
  if (group.failure.kernel == 0) return;
  const abi::LaunchHeader& header = *group.header;
  abi::FailureRecord& record = *header.status->failure;
  if (std::atomic_ref(header.status->failed_launch).exchange(header.launch) == header.launch ||
      std::atomic_ref(record.kernel).load() != 0) {
    return;
  }
  record.site = group.failure.site;
  record.index = group.failure.index;
  record.extent = group.failure.extent;
  std::ranges::copy(group.failure.thread, record.thread);
  std::atomic_ref(record.kernel).store(header.kernel);
}

}  // namespace

Kernel::Kernel(const abi::Binary& binary, std::uint32_t id,
               std::shared_ptr<const abi::KernelInfo> info)
    : Executable(id, std::move(info)),
      code_(load_object(binary.code, binary.symbol)),
      lanes_(binary.lanes),
      cost_(std::max<Index>(binary.cost, 1)),
      frame_bytes_(binary.frame_bytes),
      stack_bytes_(stack_for(binary)),
      private_bytes_(static_cast<Index>(binary.private_bytes)),
      suspends_(binary.suspends),
      linear_lanes_(binary.linear_lanes),
      spins_(binary.spins) {}

Division Kernel::divide(const Work& work, int cores) const {
  const auto [tasks, threads] = [&] {
    if (!work.command.is_range)
      return std::pair(work.command.groups.count(), work.command.threads.count());
    const std::int64_t* end = work.header.end;
    return std::pair(runs_in(end[0], lanes_) * end[1] * end[2], std::min(lanes_, end[0]));
  }();
  if (spins_) return {tasks, 1, runtime::Claims::in_order};
  constexpr Index least_shared = 2 * worthwhile_work;  // So that the second core has enough too.
  if (tasks < least_shared && tasks * threads * cost_ <= least_shared) {
    return {tasks, tasks, runtime::Claims::by_count};
  }
  const Index least = ceil_div(worthwhile_work, threads * cost_);
  if (cost_ >= worthwhile_work) return {tasks, 1, runtime::Claims::by_time};
  return {tasks, std::max(least, tasks / (Index{cores} * 32)), runtime::Claims::by_count};
}

void Kernel::run(Group& group, const Work& work, Index first, Index last) const {
  const Index length = work.command.is_range ? lanes_ : 1;
  const Dim3& limit = work.command.is_range ? work.command.range : work.command.groups;
  const Index per_row = runs_in(limit.x, length);
  Index column = first;
  if (first >= per_row) {
    column = first % per_row;
    group.position[1] = first / per_row % limit.y;
    group.position[2] = first / per_row / limit.y;
  }
  for (Index task = first; task < last;) {
    const Index count = suspends_ && lanes_ == 1 ? 1 : std::min(last - task, per_row - column);
    group.position[0] = column * length;
    group.end = std::min((column + count) * length, limit.x);
    const Index rows = work.command.is_range && count == per_row && last - task > count
                           ? std::min((last - task) / count, limit.y - group.position[1])
                           : 1;
    group.end_row = group.position[1] + rows;
    run_once(group, work);
    task += count * rows;
    column += count;
    if (column < per_row) continue;
    column = 0;
    group.position[1] = group.end_row;
    if (group.position[1] < limit.y) continue;
    group.position[1] = 0;
    ++group.position[2];
  }
}

std::size_t Kernel::slot_count(const Work& work) const {
  const Dim3 size = work.command.threads;
  return static_cast<std::size_t>(linear_lanes_ ? ceil_div(size.count(), lanes_)
                                                : ceil_div(size.x, lanes_) * size.y * size.z);
}

// Inlined, it shares its caller's search for the thread's variables.
[[gnu::always_inline]] Group Kernel::prepare(const Work& work) const {
  thread_local Scratch scratch;
  const std::size_t slots = suspends_ ? slot_count(work) : 1;
  const std::size_t shared =
      round_up(work.command.threadgroup_bytes, abi::threadgroup_alignment) + margin;
  const std::size_t frames = round_up(slots * frame_bytes_, abi::threadgroup_alignment);
  Group group{};
  group.header = &work.header;
  group.threadgroup = scratch.reserve(margin + shared + frames + (slots * sizeof(Slot))) + margin;
  if (info().heap_slot != 0) group.seat = static_cast<std::uint16_t>(runtime::own_seat());
  group.frames = group.threadgroup + shared;
  group.slots = reinterpret_cast<Slot*>(group.frames + frames);
  for (int axis = 0; axis < 3; ++axis) {
    group.size[axis] = static_cast<std::uint32_t>(work.command.threads[axis]);
    group.count[axis] = static_cast<std::uint32_t>(work.command.groups[axis]);
  }
  return group;
}

void Kernel::run_once(Group& group, const Work& work) const {
  auto* const entry = reinterpret_cast<Entry*>(code_.entry.get());
  const std::span slots(group.slots, suspends_ ? slot_count(work) : 0);
  std::ranges::fill(slots, Slot{});
  const std::atomic_ref busy_groups(work.header.status->busy_groups);
  group.busy = spins_;
  if (group.busy) ++busy_groups;
  unsigned idle_rounds = 0;
  for (Progress progress = Progress::running; progress != Progress::finished;) {
    entry(&group, work.command.block.data());
    progress = suspends_ ? release_slots(slots, group.failure) : Progress::finished;
    publish_failure(group);
    // The group that these threads wait for may need this core.
    if (progress == Progress::only_spinning && ++idle_rounds % 256 == 0) sched_yield();
  }
  if (group.busy) --busy_groups;
}

}  // namespace ingot::cpu
