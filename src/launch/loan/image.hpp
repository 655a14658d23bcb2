#pragma once

// The copy of borrowed memory on a device that has memory of its own.

#include <array>
#include <memory>
#include <vector>

#include "launch/loan/walk.hpp"
#include "runtime/memory/staging.hpp"

namespace ingot::launcher {

/// Joins the pieces that overlap or touch, by adding pieces that cover them. Sets each one's
/// `home`, and lists the homes in `homes`. Resident pieces and empty ones have none. Returns false
/// if any of the `rows` may overlap something.
bool find_homes(std::vector<Piece>& pieces, const std::vector<Rows>& rows,
                std::vector<std::uint32_t>& homes);

/// One block of the device holds all the homes. The small ones, and those with pointers, come first
/// and travel together, through one pinned buffer. Only bytes that the kernel has changed are given
/// back, since other threads of the host may be using the rest. So what may be written is there
/// twice: in the pinned buffer, or for a large home on the device.
class Image {
 public:
  explicit Image(Findings& found) : found_(found) {}

  /// Gives each piece its place, and leads the block's pointers there. If the host will leave its
  /// memory alone, large homes are compared with that, and need no second copy. Returns false,
  /// and does nothing, if the rows have to be pieces.
  bool place(runtime::Backend& backend, bool host_waits);
  [[nodiscard]] const std::byte* address() const { return memory_.data; }
  [[nodiscard]] runtime::Moved moved() const { return moved_; }
  [[nodiscard]] const std::vector<std::uint32_t>& homes() const { return homes_; }
  /// For an address on the device, or null.
  [[nodiscard]] std::byte* host_address(const std::byte* address) const;

  void upload(runtime::QueueState& queue);
  /// Waits for the queue, and leaves its errors for a later wait.
  void give_back(runtime::QueueState& queue);
  void release();

 private:
  [[nodiscard]] std::size_t offset_of(const std::byte* host, std::uint32_t piece) const;
  std::pair<std::size_t, std::size_t> lay_out();
  void lead(const Lead& lead, std::byte* copy) const;
  void copy_rows(const Rows& rows, std::byte* image) const;
  void restore_pointers(const std::byte* fresh, std::byte* old) const;
  void give_back_large(runtime::QueueState& queue, const Piece& home);

  Findings& found_;
  std::vector<std::uint32_t> homes_;
  std::array<std::vector<std::uint32_t>, 2> small_;  ///< Those that are only read, and the others.
  std::vector<std::uint32_t> large_;
  detail::Owner owner_;
  runtime::Place memory_{};
  std::unique_ptr<runtime::Staging> pinned_;
  std::size_t read_bytes_ = 0;  ///< Where the small homes that are written start.
  std::size_t small_bytes_ = 0;
  bool host_waits_ = false;
  runtime::Moved moved_;
};

}  // namespace ingot::launcher
