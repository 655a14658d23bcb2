#pragma once

#include <deque>
#include <functional>

#include <ingot/detail/core/callback.hpp>

#include "launch/loan/image.hpp"

namespace ingot::launcher {

/// The host's memory that one launch borrows. Using it again for the next spares that the heap.
class Loan {
 public:
  /// Finds the memory, and makes `block` lead to where the device will have it.
  void take(const Program& program, Device device, std::byte* block, Reached& reached);
  void release() { image_.release(); }

  [[nodiscard]] const Findings& findings() const { return found_; }
  /// For the facts: the same for those of the block's pointers whose memory overlaps. Null if the
  /// one at `offset` borrows nothing.
  [[nodiscard]] const runtime::Allocation* target_at(std::int64_t offset) const;
  /// The memory that the kernel uses where it is.
  [[nodiscard]] std::span<const Piece> in_place() const;

  /// Queues the launch by calling `enqueue`. Unless all is resident or in the block, it returns
  /// when the host sees what the kernel wrote, and throws the queue's errors.
  void run(const Program& program, const Launch& config, runtime::Dispatch& dispatch,
           detail::Callback enqueue);

 private:
  void group_slots();

  Device device_;
  bool copies_ = false;
  Findings found_;
  Image image_{found_};
  std::deque<runtime::Allocation> groups_;
  std::vector<std::pair<std::int64_t, const runtime::Allocation*>> targets_;
};

/// Puts back the containers that a kernel has changed. Returns the name of one, if there were any.
std::optional<std::string> restore_containers(const Findings& found);

/// Calls `bind` with `first`, and then with others until one suits what the loan finds. Returns
/// that, or the first for which `bind` returns null.
std::shared_ptr<Program> settled(const std::shared_ptr<Program>& first, const void* block,
                                 const std::function<const Findings*(Program&)>& bind);

}  // namespace ingot::launcher
