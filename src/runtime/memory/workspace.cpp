#include "runtime/memory/workspace.hpp"

#include <algorithm>

#include <ingot/core/errors.hpp>

#include "base/settings.hpp"
#include "base/text.hpp"
#include "runtime/device/backend.hpp"
#include "runtime/queue/queue_state.hpp"
#include "runtime/queue/recording.hpp"

namespace ingot::runtime {
namespace {

static_assert(Pool::alignment % workspace_alignment == 0);

/// A workspace is at most this fraction of the device's memory, unless one group needs more.
constexpr std::size_t share_of_memory = 16;

OwnedWorkspace holding(detail::Owner owner, Index groups) {
  std::byte* data = static_cast<Allocation*>(owner.get())->data;
  return {std::move(owner), {data, groups}};
}

}  // namespace

detail::Owner take_for_launch(QueueState& queue, std::size_t bytes, Purpose purpose) {
  Backend& backend = queue.backend();
  Recording* recording = current_recording();
  if (recording == nullptr) return detail::Owner(&backend.pool().take_apart(bytes, queue));
  detail::Owner& latest = recording->launch_blocks[static_cast<std::size_t>(purpose)];
  const auto* held = static_cast<const Allocation*>(latest.get());
  if (held == nullptr || held->backend != &backend || held->bytes < bytes)
    latest = detail::Owner(&backend.pool().take_apart(bytes, queue));
  return latest;
}

OwnedWorkspace take_workspace(QueueState& queue, const Command& command) {
  Backend& backend = queue.backend();
  const auto take = [&](std::size_t bytes) {
    return take_for_launch(queue, bytes, Purpose::workspace);
  };
  const auto [group_bytes, all_groups] = command.executable->workspace_need(command);
  if (group_bytes == 0) return holding(take(command.block.size()), all_groups);

  const std::size_t total = backend.capacity(Storage::device).total;
  const std::size_t usable = std::min(total, settings().memory_limit.value_or(total));
  const auto fitting = static_cast<Index>(usable / share_of_memory / group_bytes);
  for (Index groups = std::clamp<Index>(fitting, 1, all_groups);; groups /= 2) {
    try {
      return holding(take(workspace_start(command.block.size()) +
                          (static_cast<std::size_t>(groups) * group_bytes)),
                     groups);
    } catch (const OutOfMemory& cause) {
      if (groups > 1) continue;
      throw OutOfMemory("cannot launch kernel '" + command.executable->info().name +
                            "': the local variables of one group take " +
                            describe_bytes(group_bytes) + ", and " + describe(backend.device()) +
                            " has " + describe_bytes(cause.available()) +
                            " free. Drop some arrays, or use smaller variables or groups.",
                        cause.requested(), cause.available());
    }
  }
}

}  // namespace ingot::runtime
