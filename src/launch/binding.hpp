#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

#include <ingot/array/storage.hpp>

#include "launch/program.hpp"
#include "runtime/queue/dispatch.hpp"

namespace ingot::launcher {

class Loan;

/// The allocations that a launch points into, which stay alive until `release`.
class Reached {
 public:
  /// Begins a launch of `kernel`, whose name must last as long as that.
  void start(const std::string& kernel, Device device);
  /// The allocation that holds `pointer`, or null. One on another device is a `LaunchError`, unless
  /// it is `doubtful` that this is a pointer at all. The error names `argument`, counted from 1.
  const runtime::Allocation* add(const void* pointer, bool writes, bool doubtful = false,
                                 std::size_t argument = 0);
  void release_arrays() { owners_.clear(); }

  [[nodiscard]] std::span<const runtime::Use> uses() const { return uses_; }
  [[nodiscard]] bool host_visible() const { return host_visible_; }

 private:
  const std::string* kernel_ = nullptr;
  Device device_;
  std::vector<detail::Owner> owners_;
  std::vector<runtime::Use> uses_;
  bool host_visible_ = false;
};

/// The block of one launch, with the globals copied in, and the allocations that it points into.
/// Using it again for the next launch spares that the heap.
class Binding : public Reached {
 public:
  Binding();
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;
  ~Binding();

  /// Throws a `LaunchError` for a pointer that leads into no allocation, and cannot be borrowed. If
  /// the program borrows, the loan's findings may ask for another program.
  void bind(const Program& program, const detail::Call& call, Device device,
            std::span<const Resource> resources);

  void release();

  /// Only if the program borrows.
  [[nodiscard]] Loan& loan() const { return *loan_; }
  [[nodiscard]] std::span<const std::byte> block() const { return block_; }
  /// One for each of `Analysis::pointers`; null where that holds no pointer.
  [[nodiscard]] std::span<const runtime::Allocation* const> targets() const { return targets_; }

  template <class T>
  [[nodiscard]] T read(std::uint32_t offset) const {
    T value;
    std::memcpy(static_cast<void*>(&value), block_.data() + offset, sizeof(T));
    return value;
  }

 private:
  void complete_block(const detail::Call& call, Device device);
  /// Serves pointers that the compiler could not follow.
  void bind_the_unseen();
  void check_wrapped(const compiler::PointerSlot& slot, const runtime::Allocation& wrap);

  const Program* program_ = nullptr;
  std::unique_ptr<Loan> loan_;
  std::vector<std::byte> copy_;
  std::vector<const runtime::Allocation*> targets_;
  std::vector<Index> numbers_;  ///< The extents and strides of the view being checked.
  std::span<const std::byte> block_;
};

}  // namespace ingot::launcher
