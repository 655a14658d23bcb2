#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "launch/loan/image.hpp"

namespace ingot::launcher {

/// The memory of one `ResidentScope`, from when it is taken until it is given back. Any thread's
/// launches find it. A device that works in place has no copy, and the residence only keeps others
/// out.
class Residence {
 public:
  /// Finds what `call`'s block leads to, and copies it to the device.
  static std::shared_ptr<Residence> take(const detail::Call& call, Device device);
  /// Throws the errors of the work that used it, or an `Error` if the host has changed it.
  void give_back(const detail::Call& call);

  static std::vector<std::shared_ptr<Residence>> all_with_copies();
  /// For an address in any residence's copy. Any other is returned as it is.
  static std::byte* host_address(std::byte* address);

  [[nodiscard]] Device device() const { return device_; }
  /// The first that overlaps `span`, or null.
  [[nodiscard]] const Piece* home_of(runtime::Span span) const;
  /// Whether a kernel may have changed any of `span`.
  [[nodiscard]] bool has_newer(runtime::Span span) const;
  /// With `deep_writes`, the launch may write to whatever `home` leads to.
  void note_use(const Piece& home, bool writes, bool deep_writes);

 private:
  [[nodiscard]] bool has_copy() const { return image_.address() != nullptr; }
  [[nodiscard]] bool is_written(const Piece& home) const;
  [[nodiscard]] std::size_t hash_of_host() const;
  [[nodiscard]] bool host_is_unchanged(const detail::Call& call) const;

  Device device_;
  std::shared_ptr<Program> program_;
  std::vector<std::byte> block_;
  Findings found_;
  Image image_{found_};
  std::vector<const Piece*> homes_;  ///< By address.
  std::size_t hash_ = 0;
  std::vector<std::atomic<bool>> written_;  ///< By piece.
  std::atomic<bool> all_written_ = false;
};

}  // namespace ingot::launcher
