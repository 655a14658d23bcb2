#pragma once

// Shares the work on borrowed memory among the cores.

#include <algorithm>
#include <vector>

#include "launch/loan/walk.hpp"
#include "runtime/device/crew.hpp"

namespace ingot::launcher {

inline constexpr std::size_t bytes_per_task = std::size_t{128} << 10U;

template <class T>
void share_each(const std::vector<T>& items, auto visit) {
  constexpr Index items_per_task = 1024;
  runtime::share(static_cast<Index>(items.size()), items_per_task, [&](Index first, Index last) {
    std::for_each(items.begin() + first, items.begin() + last, visit);
  });
}

/// Calls `visit(at, size)` for stretches that together cover `bytes`, and are the same each time.
void share_bytes(std::size_t bytes, auto visit) {
  const auto tasks = static_cast<Index>((bytes + bytes_per_task - 1) / bytes_per_task);
  runtime::share(tasks, 1, [&](Index first, Index last) {
    for (Index task = first; task < last; ++task) {
      const std::size_t at = static_cast<std::size_t>(task) * bytes_per_task;
      visit(at, std::min(bytes_per_task, bytes - at));
    }
  });
}

/// The same for each of `homes`, as `visit(home, at, size)`.
void share_homes(const std::vector<Piece>& pieces, const std::vector<std::uint32_t>& homes,
                 auto visit) {
  std::atomic<bool> any_long = false;
  share_each(homes, [&](std::uint32_t home) {
    if (pieces[home].bytes <= bytes_per_task) return visit(pieces[home], 0, pieces[home].bytes);
    any_long = true;
  });
  for (auto home = homes.begin(); any_long && home != homes.end(); ++home) {
    const Piece& piece = pieces[*home];
    if (piece.bytes > bytes_per_task)
      share_bytes(piece.bytes, [&](std::size_t at, std::size_t size) { visit(piece, at, size); });
  }
}

}  // namespace ingot::launcher
