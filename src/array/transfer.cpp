#include "array/transfer.hpp"

#include <algorithm>

#include "array/strided_kernels.hpp"
#include "runtime/device/crew.hpp"

namespace ingot::runtime {
namespace {

/// Up to this, an upload is worth a second copy on the host to spare it a wait.
constexpr std::size_t small_bytes = std::size_t{1} << 20U;

std::uint64_t push(QueueState& queue, Command&& command, const Use& use) {
  return queue.push(std::move(command), std::span(&use, 1));
}

/// Takes as many buffers as it gets ahead of the GPU.
void upload_without_waiting(QueueState& queue, const std::byte* from, const Place& to,
                            std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += chunk_bytes) {
    const std::size_t size = std::min(chunk_bytes, bytes - at);
    const Staging buffer(queue, size);
    host_copy(buffer.place().data, from + at, size);
    post_copy(queue, buffer.place(), advanced(to, at), size);
  }
}

bool has_own_memory(const Allocation& allocation) {
  return allocation.backend->abilities().has_own_memory;
}

bool in_host_memory(const Allocation& allocation) {
  return !has_own_memory(allocation) || allocation.storage == Storage::shared;
}

bool is_idle_and_shared(const Allocation& allocation) {
  if (allocation.storage != Storage::shared || allocation.foreign || allocation.aliases > 0)
    return false;
  const std::scoped_lock lock(allocation.backend->queues().order_mutex());
  return allocation.history.all([](const Stamp& s) { return s.queue->has_ended(s.serial); });
}

}  // namespace

bool takes_transfers(const Allocation& allocation, bool writes) {
  if (!allocation.foreign) return true;
  return has_own_memory(allocation) ? allocation.storage == Storage::device : !writes;
}

void post_copy(QueueState& queue, const Place& from, const Place& to, std::size_t bytes) {
  // A copy engine makes the host wait for a copy that has host memory on both sides.
  const bool blocks = has_own_memory(*to.allocation) && in_host_memory(*from.allocation) &&
                      in_host_memory(*to.allocation);
  if (blocks || !takes_transfers(*from.allocation, false) ||
      !takes_transfers(*to.allocation, true)) {
    const Index one = 1;
    launch_copy(queue.handle(),
                plan_walk({from.data, bytes, 0, &one, &one}, {to.data, bytes, 0, &one, &one}),
                from.data, to.data);
    return;
  }
  post_transfer(queue, from, to, bytes);
}

void upload(QueueState& queue, const void* from, const Place& to, std::size_t bytes) {
  const Allocation& target = *to.allocation;
  const bool repeats = is_repeated(queue);
  if (!repeats && !queue.is_adopted() && is_idle_and_shared(target)) {
    queue.backend().captures().check_apart(target.span(), true);
    host_copy(to.data, from, bytes);
  } else if (repeats || queue.is_adopted() || (target.foreign && !has_own_memory(target)) ||
             bytes <= (in_host_memory(target) ? small_bytes : chunk_for(bytes))) {
    upload_without_waiting(queue, static_cast<const std::byte*>(from), to, bytes);
  } else if (!has_own_memory(target)) {
    queue.finish(push(queue, copy_command(from, to.data, bytes), {to.allocation, true}));
  } else if (in_host_memory(target)) {
    queue.finish(push(queue, {}, {to.allocation, true}));
    host_copy(to.data, from, bytes);
  } else {
    upload_in_chunks(queue, static_cast<const std::byte*>(from), to, bytes);
  }
}

void download(QueueState& queue, const Place& from, void* to, std::size_t bytes) {
  if (!has_own_memory(*from.allocation)) {
    // Errors come first, so that a failed wait leaves the host's range as it was on any device.
    queue.wait(push(queue, {}, {from.allocation, false}));
    queue.finish(push(queue, copy_command(from.data, to, bytes), {from.allocation, false}));
  } else if (from.allocation->storage == Storage::shared) {
    queue.wait(push(queue, {}, {from.allocation, false}));
    host_copy(to, from.data, bytes);
  } else {
    fetch_in_chunks(
        queue, std::span(&from, 1), bytes, [&] { queue.synchronize(); },
        [&](const std::byte* chunk, std::size_t at, std::size_t size) {
          host_copy(static_cast<std::byte*>(to) + at, chunk, size);
        });
  }
}

}  // namespace ingot::runtime
