#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <ingot/array/storage.hpp>
#include <ingot/core/callback.hpp>
#include <ingot/runtime/queue.hpp>

#include "runtime/command.hpp"
#include "runtime/dispatch.hpp"

namespace ingot::runtime {

/// What a `CommandBuffer` holds.
class Recording {
 public:
  explicit Recording(const Queue& queue) : queue_(queue) {}

  [[nodiscard]] const Queue& queue() const { return queue_; }
  [[nodiscard]] std::size_t size() const { return commands_.size(); }

  void encode(detail::Callback work);
  void append(Device device, Command&& command, std::span<const Use> uses);
  void commit();
  void wait();

 private:
  struct Held {
    detail::Owner owner;
    bool writes;
  };

  void prepare();

  Queue queue_;
  std::vector<StoredCommand> commands_;
  std::vector<Held> held_;
  std::uint64_t last_serial_ = 0;

  // Made from those two at the first commit after a change.
  Command replay_;
  std::vector<Use> uses_;
};

/// What this thread is encoding, or null.
Recording* current_recording();
/// Throws if this thread is encoding, since `action` needs work that has yet to be committed.
void refuse_while_encoding(const char* action);

}  // namespace ingot::runtime
