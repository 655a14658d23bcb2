#pragma once

#include <algorithm>
#include <atomic>
#include <numeric>
#include <vector>

#include "base/round_up.hpp"
#include "launch/loan/extent.hpp"
#include "runtime/device/crew.hpp"

namespace ingot::launcher {

/// The plain data that one member owns in each of many elements, as the rows of a vector of vectors
/// do. Listing each would take longer than copying it, so all cores go through the elements
/// instead. The copies lie end to end.
class Rows {
 public:
  Rows(std::byte* first, std::size_t count, std::size_t stride, std::uint32_t holder,
       const abi::loan::Member& member, const abi::loan::Region& region)
      : first_(first),
        count_(count),
        stride_(stride),
        holder_(holder),
        member_(&member),
        region_(&region),
        starts_(((count + per_task - 1) / per_task) + 1) {}

  /// Finds how much room they need. Returns whether `accepts(span)` for each row.
  bool measure(auto accepts) {
    std::atomic<bool> all = true;
    std::atomic<std::size_t> total = 0;
    share_tasks([&](std::size_t task) {
      std::size_t bytes = 0;
      starts_[task + 1] = visit_task(task, 0, [&](std::byte*, runtime::Span row, std::size_t at) {
        if (at == inside ? writes() : !accepts(row)) all.store(false, std::memory_order_relaxed);
        if (at != inside) bytes += row.size();
      });
      total.fetch_add(bytes, std::memory_order_relaxed);
    });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    bytes_ = total;
    return all;
  }

  /// Calls `visit(word, row, at)` on all cores. The row's copy lies at `at` in the image.
  void share(auto visit) const {
    share_tasks([&](std::size_t task) { visit_task(task, offset_ + starts_[task], visit); });
  }
  /// As `at`: the row lies in its element, as a short string does.
  static constexpr std::size_t inside = ~std::size_t{0};

  /// Takes room in the image at `end`.
  void take_room(std::size_t& end) {
    offset_ = round_up(end, alignment());
    end = offset_ + starts_.back();
  }

  [[nodiscard]] std::uint32_t holder() const { return holder_; }
  [[nodiscard]] const abi::loan::Member& member() const { return *member_; }
  [[nodiscard]] bool writes() const { return region_->writes; }
  [[nodiscard]] std::size_t grain() const { return region_->grain; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  /// At least what the host's allocator gives.
  [[nodiscard]] std::size_t alignment() const {
    return std::max<std::size_t>(region_->alignment, 16);
  }

 private:
  static constexpr std::size_t per_task = 512;

  void share_tasks(auto run) const {
    runtime::share(std::ssize(starts_) - 1, 1, [&](Index first, Index last) {
      for (Index task = first; task < last; ++task) run(static_cast<std::size_t>(task));
    });
  }

  /// Returns where the last copy ends.
  std::size_t visit_task(std::size_t task, std::size_t at, auto&& visit) const {
    const std::size_t last = std::min(count_, (task + 1) * per_task);
    const std::size_t slack = alignment() - 1;
    for (std::size_t i = task * per_task; i < last; ++i) {
      std::byte* element = first_ + (i * stride_);
      std::byte* word = element + member_->offset;
      if (read_at<const void*>(word) == nullptr) continue;
      const runtime::Span row = plain_extent(*member_, word, *region_);
      const bool is_inside = runtime::Span{element, element + stride_}.contains(row.first);
      visit(word, row, is_inside ? inside : at);
      if (!is_inside) at += (row.size() + slack) & ~slack;
    }
    return at;
  }

  std::byte* first_;
  std::size_t count_;
  std::size_t stride_;
  std::uint32_t holder_;
  const abi::loan::Member* member_;
  const abi::loan::Region* region_;
  std::vector<std::size_t> starts_;  ///< Of each task's copies, and then their end.
  std::size_t offset_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace ingot::launcher
