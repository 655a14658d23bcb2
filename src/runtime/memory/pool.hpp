#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include <ingot/runtime/device.hpp>

#include "runtime/memory/allocation.hpp"

namespace ingot::runtime {

/// A device's memory. Dropped blocks are cached, even while work still uses them, and go back to
/// the system only after it has ended. `mutex_` is never held across a wait or a driver's call.
class Pool {
 public:
  static constexpr std::size_t alignment = 256;

  explicit Pool(Backend& backend) : backend_(backend) {}

  /// A block with one reference. Throws `OutOfMemory`.
  Allocation& take(std::size_t bytes, Storage storage);
  /// The same for work on `queue`, which must not come to wait for another queue's.
  Allocation& take_apart(std::size_t bytes, QueueState& queue);
  /// For a block whose last reference is gone. Never waits.
  void give_back(Allocation& block) noexcept;

  /// Waits for all that the process has queued on the device. Lent blocks can then be used again.
  void recall();

  /// Frees every cached block, waiting for those that are in use.
  void trim();
  [[nodiscard]] MemoryUse use();
  /// That its blocks may hold together.
  [[nodiscard]] std::size_t most_bytes() { return bounds().held; }

 private:
  /// Cached blocks of one capacity, oldest first.
  using Bin = std::deque<Allocation*>;
  using Bins = std::map<std::size_t, Bin>;

  struct Bounds {
    std::size_t held;    ///< The most that is live and cached together.
    std::size_t cached;  ///< The most that stays cached.
  };

  const Bounds& bounds();
  Allocation& take(std::size_t bytes, Storage storage, QueueState* own, bool take_busy);
  Allocation& take_block(std::size_t bytes, Storage storage, const QueueState* own, bool take_busy);
  Allocation* reuse(std::size_t capacity, Storage storage, const QueueState* own, bool take_busy);
  [[nodiscard]] bool has_lent(std::size_t bytes, std::size_t blocks);
  Allocation* grow(std::size_t capacity, Storage storage);
  void shrink_to(std::size_t bytes, bool wait);
  [[noreturn]] void refuse(std::size_t bytes, Storage storage);

  Backend& backend_;
  std::once_flag measuring_;
  Bounds bounds_{};

  /// Held around `grow` and `shrink_to`, before `mutex_`. The last try before a refusal holds it
  /// alone, so that no other thread is still freeing the room that it needs, or takes it.
  std::shared_mutex resizing_;
  std::mutex mutex_;
  std::array<Bins, 2> bins_;  ///< By `Storage`.
  /// Dropped, and counted as cached, but in no bin until they are recalled.
  std::vector<Allocation*> lent_;
  std::size_t lent_bytes_ = 0;
  std::size_t live_ = 0;
  std::size_t cached_ = 0;
  std::uint64_t returns_ = 0;
};

}  // namespace ingot::runtime
