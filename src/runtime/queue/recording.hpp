#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <ingot/array/storage.hpp>
#include <ingot/detail/core/callback.hpp>
#include <ingot/runtime/queue.hpp>

#include "runtime/memory/layout.hpp"
#include "runtime/queue/command.hpp"
#include "runtime/queue/dispatch.hpp"

namespace ingot::runtime {

/// What a `CommandBuffer` holds.
class Recording {
 public:
  explicit Recording(const Queue& queue) : queue_(queue) {}

  [[nodiscard]] const Queue& queue() const { return queue_; }
  [[nodiscard]] std::size_t size() const { return commands_.size() + deferred_.size(); }

  void encode(detail::Callback work);
  void append(Device device, Command&& command, std::span<const Use> uses);
  /// Records work that differs from run to run. Each commit calls `work`, which queues it.
  void defer(Device device, std::function<void(const Queue&)> work, const Use& use);
  /// Whether recorded work writes memory in `span`, or with `writes`, uses it at all.
  [[nodiscard]] bool conflicts_with(Span span, bool writes) const;
  void commit();
  void wait();

  /// The latest block that `take_for_launch` gave its launches, for each `Purpose`.
  std::array<detail::Owner, 3> launch_blocks;

 private:
  struct Held {
    detail::Owner owner;
    bool writes;
  };

  struct Deferred {
    std::size_t position;  ///< The number of commands before it.
    std::function<void(const Queue&)> work;
  };

  void hold(Device device, std::span<const Use> uses);
  /// The commands between deferred work number `index` and the one before.
  [[nodiscard]] std::span<const StoredCommand> part(std::size_t index) const;
  void prepare();
  void run_part(std::size_t index);

  Queue queue_;
  std::vector<StoredCommand> commands_;
  std::vector<Deferred> deferred_;
  std::vector<Held> held_;
  std::uint64_t last_serial_ = 0;

  // Made from those at the first commit after a change.
  std::vector<Command> replays_;  ///< One for each part.
  std::vector<Use> uses_;
};

/// What this thread is encoding, or null.
Recording* current_recording();
/// Throws if this thread is encoding, since `action` needs work that has yet to be committed.
void refuse_while_encoding(const char* action);

}  // namespace ingot::runtime
