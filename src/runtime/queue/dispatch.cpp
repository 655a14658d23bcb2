#include "runtime/queue/dispatch.hpp"

#include <algorithm>
#include <vector>

#include "runtime/device/backend.hpp"
#include "runtime/memory/staging.hpp"
#include "runtime/memory/workspace.hpp"
#include "runtime/queue/queue_state.hpp"
#include "runtime/queue/recording.hpp"
#include "runtime/queue/this_thread.hpp"

namespace ingot::runtime {
namespace {

/// Takes the executable.
Command command_for(Dispatch& dispatch) {
  const abi::KernelInfo& info = dispatch.executable->info();
  // Wrapped memory may be unmapped or read-only.
  const bool wraps =
      std::ranges::any_of(dispatch.uses, [](const Use& use) { return use.allocation->foreign; });
  Command command{.kind = Command::Kind::kernel,
                  .prints = !info.prints.empty(),
                  .seed = info.uses_seed ? next_seed() : 0,
                  .executable = std::move(dispatch.executable),
                  .may_fault = info.may_fault || wraps,
                  .is_range = dispatch.is_range,
                  .range = dispatch.range,
                  .groups = dispatch.groups,
                  .threads = dispatch.threads,
                  .threadgroup_bytes = dispatch.threadgroup_bytes,
                  .block = dispatch.block};
  for (std::size_t slot = 0; slot < dispatch.slots.slots; ++slot) {
    command.slot_bytes[slot] = static_cast<std::uint32_t>(dispatch.slots.bytes[slot]);
  }
  return command;
}

/// Arguments or variables that are too large for the driver lie in an array of their own.
void post_with_block_in_memory(QueueState& queue, Dispatch& dispatch, bool submit) {
  Command command = command_for(dispatch);
  const auto [owner, workspace] = take_workspace(queue.backend(), command);
  auto* memory = static_cast<Allocation*>(owner.get());
  const Staging buffer(queue, dispatch.block.size());
  std::ranges::copy(dispatch.block, buffer.place().data);
  post_transfer(queue, buffer.place(), {memory, workspace.data}, dispatch.block.size());
  std::vector<Use> uses(dispatch.uses.begin(), dispatch.uses.end());
  uses.push_back({memory, true});
  command.block = std::as_bytes(std::span(&workspace, 1));
  post(queue, std::move(command), uses, submit);
}

QueueState& queue_for(Device device, const Launch& config) {
  return config.queue ? QueueState::of(*config.queue) : thread_queue(Backend::of(device));
}

}  // namespace

Device launch_device(const Launch& config) {
  const Recording* recording = current_recording();
  const auto choose = [&] {
    if (config.queue) return config.queue->device();
    return recording != nullptr ? recording->queue().device() : device();
  };
  const Device chosen = choose();
  Backend::of(chosen).check_usable();
  return chosen;
}

void enqueue(Device device, Dispatch&& dispatch, const Launch& config) {
  QueueState& queue = queue_for(device, config);
  if (dispatch.executable->block_in_memory()) {
    post_with_block_in_memory(queue, dispatch, config.submit);
  } else {
    post(queue, command_for(dispatch), dispatch.uses, config.submit);
  }
}

bool is_repeated(const QueueState& queue) {
  return current_recording() != nullptr || queue.capture() != 0;
}

bool is_repeated(Device device, const Launch& config) {
  return is_repeated(queue_for(device, config));
}

void post(QueueState& queue, Command&& command, std::span<const Use> uses, bool submit) {
  if (Recording* recording = current_recording()) {
    recording->append(queue.backend().device(), std::move(command), uses);
  } else {
    queue.push(std::move(command), uses, submit);
  }
}

}  // namespace ingot::runtime
