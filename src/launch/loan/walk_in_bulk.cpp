// The steps of a walk that all cores take together, through many elements of one type.

#include <algorithm>

#include "launch/loan/residence.hpp"
#include "launch/loan/walk.hpp"
#include "runtime/device/crew.hpp"
#include "runtime/memory/allocation.hpp"

namespace ingot::launcher {
namespace {

using abi::loan::Hold, abi::loan::Kind, abi::loan::no_target;
using runtime::Span;

/// Whether a launch has nothing to refuse or to look up in it.
bool is_ordinary(const abi::loan::Region& region) {
  return (!region.overruns || region.is_base) && region.race.empty() &&
         region.own_address.empty() && region.lost_address.empty();
}

}  // namespace

/// Whether a visit to an object that stays in place would find nothing to note. It changes nothing,
/// so all cores can ask at once.
bool Walk::is_routine(const Region& region, const std::byte* element, int depth) const {
  return std::ranges::all_of(region.members, [&](const Member& member) {
    if (!is_there(member, element, 0) && member.repeats == 1) return true;
    if (member.repeats > 1 || member.is_link || region.unsafe) return false;
    const std::byte* word = element + member.offset;
    auto* pointer = read_at<std::byte*>(word);
    const auto& code = program_.request().host_code;
    if (member.is_called && pointer != nullptr)
      return std::ranges::count(code, pointer, &compiler::HostCode::address) > 0;
    return member.target == no_target || pointer == nullptr ||
           leads_to_routine(member, word, depth);
  });
}

bool Walk::leads_to_routine(const Member& member, const std::byte* word, int depth) const {
  constexpr int deepest = 3;
  const auto& code = program_.request().host_code;
  const Region& next = plan_.regions[member.target];
  if (member.kind > Kind::counted || next.guarded || !is_ordinary(next) ||
      (!member.owns() && !apart_.contains(read_at<std::byte*>(word)))) {
    return false;
  }
  Span span = plain_extent(member, word, next);
  std::byte* first = span.first;
  if (next.is_base) {
    const auto found =
        std::ranges::find(next.derived, read_at<const void*>(first),
                          [&](const auto& derived) { return code[derived.index].address; });
    if (found == next.derived.end()) return false;
    span = {first - found->start, first - found->start + found->size};
  }
  if (next.writes && overlaps_source(span, nullptr)) return false;
  if (next.members.empty() || !(next.inspected || (checks_rows_ && next.leads_to_writes)))
    return true;
  const std::byte* last = member.kind == Kind::object ? first + 1 : span.last;
  for (; depth < deepest && first < last; first += next.element_bytes) {
    if (!is_routine(next, first, depth + 1)) return false;
  }
  return depth < deepest;
}

bool Walk::are_routine(const Elements& elements) {
  constexpr std::size_t many = 256;
  constexpr Index per_task = 2048;
  if (elements.piece != Piece::in_place || elements.count < many || purpose_ == Purpose::keep)
    return false;
  const Region& region = *elements.region;
  // Spans mostly lead into the same stretch between the arrays as the first one does.
  for (const Member& member : region.members) {
    if (member.owns() || !member.borrows()) continue;
    apart_ = runtime::surroundings(read_at<std::uintptr_t>(elements.first + member.offset));
    runtime::for_each_within(apart_, [&](auto&) { apart_ = {}; });
  }
  std::atomic<bool> all = true;
  runtime::share(static_cast<Index>(elements.count), per_task, [&](Index first, Index last) {
    for (Index i = first; i < last && all.load(std::memory_order_relaxed); ++i) {
      if (!is_routine(region, elements.first + (i * static_cast<Index>(region.element_bytes)), 0))
        all = false;
    }
  });
  return all;
}

bool Walk::take_rows(const Member& member, const Elements& holder) {
  if (!finds_rows_ || holder.piece >= Piece::in_place || holder.region->unsafe ||
      member.target == no_target || member.hold != Hold::alone || member.kind > Kind::counted ||
      member.repeats != 1 || !member.conditions.empty()) {
    return false;
  }
  const Region& region = plan_.regions[member.target];
  // An address that the kernel stores could not be traced back to its row.
  if (!region.members.empty() || region.is_base || !is_ordinary(region) ||
      std::ranges::any_of(plan_.regions, &Region::takes_pointers)) {
    return false;
  }
  Rows rows(holder.first, holder.count, holder.region->element_bytes, holder.piece, member, region);
  const bool plain = rows.measure([&](Span row) {
    return row.size() < Piece::large_bytes && !(region.writes && overlaps_source(row, nullptr)) &&
           std::ranges::none_of(residences_, [&](const auto& r) { return r->home_of(row); });
  });
  if (plain) found_.rows.push_back(std::move(rows));
  return plain;
}

}  // namespace ingot::launcher
