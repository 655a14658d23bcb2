#include "runtime/queue/dispatch.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "runtime/device/backend.hpp"
#include "runtime/memory/heap.hpp"
#include "runtime/memory/stacks.hpp"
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
                  .block = dispatch.block,
                  .moved = dispatch.moved};
  for (std::size_t slot = 0; slot < dispatch.slots.slots; ++slot) {
    command.slot_bytes[slot] = static_cast<std::uint32_t>(dispatch.slots.bytes[slot]);
  }
  return command;
}

/// Arguments or variables that are too large for the driver lie in an array of their own.
void post_with_block_in_memory(QueueState& queue, Dispatch& dispatch, bool submit) {
  Command command = command_for(dispatch);
  const auto [owner, workspace] = take_workspace(queue, command);
  auto* memory = static_cast<Allocation*>(owner.get());
  const Staging buffer(queue, dispatch.block.size());
  std::ranges::copy(dispatch.block, buffer.place().data);
  post_transfer(queue, buffer.place(), {memory, workspace.data}, dispatch.block.size());
  std::vector<Use> uses(dispatch.uses.begin(), dispatch.uses.end());
  uses.push_back({memory, true});
  command.block = std::as_bytes(std::span(&workspace, 1));
  post(queue, std::move(command), uses, submit);
}

void post_launch(QueueState& queue, Dispatch& dispatch, bool submit) {
  if (dispatch.executable->block_in_memory()) {
    post_with_block_in_memory(queue, dispatch, submit);
  } else {
    post(queue, command_for(dispatch), dispatch.uses, submit);
  }
}

/// Gives a launch the memory that its threads take as they run, and tells it in the block.
[[gnu::noinline]] void post_with_own_memory(QueueState& queue, Dispatch dispatch, bool submit) {
  const abi::KernelInfo& info = dispatch.executable->info();
  constexpr Index many = Index{1} << 40U;
  const Index threads = dispatch.is_range
                            ? dispatch.range.count()
                            : std::min(dispatch.groups.count(), many) * dispatch.threads.count();
  std::vector<std::byte> block(dispatch.block.begin(), dispatch.block.end());
  std::vector<Use> uses(dispatch.uses.begin(), dispatch.uses.end());
  std::vector<detail::Owner> owners;
  const auto provide = [&](std::uint32_t slot, const auto& memory) {
    block.resize(std::max(block.size(), slot + sizeof(memory.description)));
    std::memcpy(&block[slot], &memory.description, sizeof(memory.description));
    auto* allocation = static_cast<Allocation*>(owners.emplace_back(memory.owner).get());
    uses.push_back({allocation, true});
    post(queue,
         {.kind = Command::Kind::fill,
          .to = allocation->data,
          .bytes = memory.cleared_bytes,
          .period = 4},
         std::span(&uses.back(), 1));
  };
  if (info.heap_slot != 0) provide(info.heap_slot, take_heap(queue, info.name, threads));
  if (info.stacks_slot != 0) provide(info.stacks_slot, take_stacks(queue, info, threads));
  dispatch.block = block;
  dispatch.uses = uses;
  post_launch(queue, dispatch, submit);
}

}  // namespace

QueueState& queue_for(Device device, const Launch& config) {
  return config.queue ? QueueState::of(*config.queue) : thread_queue(Backend::of(device));
}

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
  if (const abi::KernelInfo& info = dispatch.executable->info();
      (info.heap_slot | info.stacks_slot) != 0) [[unlikely]] {
    post_with_own_memory(queue, std::move(dispatch), config.submit);
  } else {
    post_launch(queue, dispatch, config.submit);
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
