#include "runtime/memory/staging.hpp"

#include <algorithm>
#include <array>

#include "runtime/device/crew.hpp"

namespace ingot::runtime {

std::size_t chunk_for(std::size_t bytes) {
  return bytes >= 8 * chunk_bytes ? chunk_bytes : chunk_bytes / 4;
}

void upload_in_chunks(QueueState& queue, const std::byte* from, const Place& to,
                      std::size_t bytes) {
  const std::size_t chunk = chunk_for(bytes);
  const std::array buffers{Staging(queue, chunk), Staging(queue, chunk)};
  for (std::size_t at = 0; at < bytes; at += chunk) {
    const Place buffer = buffers[at / chunk % 2].place();
    const std::size_t size = std::min(chunk, bytes - at);
    host_copy(buffer.data, from + at, size);
    if (at > 0) queue.finish(queue.last_queued());
    post_transfer(queue, buffer, advanced(to, at), size);
    queue.hurry();
  }
}

void fetch_in_chunks(QueueState& queue, std::span<const Place> sources, std::size_t bytes,
                     const std::function<void()>& wait, const TakeChunk& take) {
  const std::size_t chunk = std::min(bytes, chunk_for(bytes));
  const std::size_t room = chunk * sources.size();
  const std::array buffers{Staging(queue, room), Staging(queue, bytes > chunk ? room : 0)};
  const auto fetch = [&](std::size_t at) {
    const std::size_t size = std::min(chunk, bytes - at);
    for (std::size_t i = 0; i < sources.size(); ++i) {
      post_transfer(queue, advanced(sources[i], at),
                    advanced(buffers[at / chunk % 2].place(), i * size), size);
    }
    queue.hurry();
  };
  fetch(0);
  for (std::size_t at = 0; at < bytes; at += chunk) {
    wait();
    if (at + chunk < bytes) fetch(at + chunk);
    take(buffers[at / chunk % 2].place().data, at, std::min(chunk, bytes - at));
  }
}

}  // namespace ingot::runtime
