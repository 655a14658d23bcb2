#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include <ingot/runtime/device.hpp>

#include "runtime/allocation.hpp"

namespace ingot::runtime {

/// A device's memory. Dropped blocks are cached, even while work still uses them, and go back to
/// the system only after it has ended. The mutex is never held across a wait or a driver's call.
class Pool {
 public:
  static constexpr std::size_t alignment = 256;

  explicit Pool(Backend& backend) : backend_(backend) {}

  /// A block with one reference. Throws `OutOfMemory`.
  Allocation& take(std::size_t bytes, Storage storage);
  /// For a block whose last reference is gone. Never waits.
  void give_back(Allocation& block) noexcept;

  /// Frees every cached block, waiting for those that are in use.
  void trim();
  [[nodiscard]] MemoryUse use();

 private:
  /// Cached blocks of one capacity, oldest first.
  using Bin = std::deque<Allocation*>;
  using Bins = std::map<std::size_t, Bin>;

  struct Bounds {
    std::size_t held;    ///< The most that is live and cached together.
    std::size_t cached;  ///< The most that stays cached.
  };

  const Bounds& bounds();
  Allocation* reuse(std::size_t capacity, Storage storage, bool take_busy);
  Allocation* grow(std::size_t capacity, Storage storage);
  void shrink_to(std::size_t bytes, bool wait);
  [[noreturn]] void refuse(std::size_t bytes, Storage storage);

  Backend& backend_;
  std::once_flag measuring_;
  Bounds bounds_{};

  std::mutex mutex_;
  std::array<Bins, 2> bins_;  ///< By `Storage`.
  std::size_t live_ = 0;
  std::size_t cached_ = 0;
  std::uint64_t returns_ = 0;
};

}  // namespace ingot::runtime
