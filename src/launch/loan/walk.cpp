#include "launch/loan/walk.hpp"

#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>

#include <ingot/launch/borrow.hpp>

#include "compiler/units.hpp"
#include "launch/binding.hpp"
#include "launch/checks.hpp"
#include "launch/loan/residence.hpp"
#include "runtime/memory/allocation.hpp"

namespace ingot::launcher {
namespace {

using abi::loan::Hold, abi::loan::Kind, abi::loan::no_target;
using compiler::Borrowing;
using runtime::Span;

bool is_on_this_stack(const std::byte* address) {
  thread_local const Span stack = [] {
    pthread_attr_t attributes;
    void* lowest = nullptr;
    std::size_t bytes = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return Span{};
    pthread_attr_getstack(&attributes, &lowest, &bytes);
    pthread_attr_destroy(&attributes);
    return Span{static_cast<std::byte*>(lowest), static_cast<std::byte*>(lowest) + bytes};
  }();
  return stack.contains(address);
}

/// Memory that CUDA allocated for the program has an address, but the host cannot read it.
bool can_read(std::byte* address) {
  std::byte copy{};
  const iovec to{&copy, 1};
  const iovec from{address, 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}

template <class T>
void clear_list(std::vector<T>& list) {
  // Launches mostly repeat, and fresh pages would cost more than the walk does.
  if (list.capacity() > 4096 + (8 * list.size())) list = std::vector<T>();
  list.clear();
}

}  // namespace

void Findings::clear() {
  clear_list(pieces);
  clear_list(rows);
  clear_list(leads);
  clear_list(words);
  clear_list(kept);
  slots.clear();
  new_code.clear();
  instead.reset();
  race = unknown_class = nullptr;
  on_host = resident = resident_takes_pointers = waits = false;
}

void refuse_bare_pointer(const std::string& kernel, const std::string& name,
                         const std::string& container) {
  if (!container.empty()) {
    refuse_launch(kernel, "it uses '" + name + "', but a " + container +
                              " cannot be borrowed.\n  Hold the data by a std::vector, a std::span "
                              "or a std::shared_ptr.");
  }
  refuse_launch(kernel,
                "it uses the bare pointer '" + name +
                    "', which leads to host memory or to a freed array, and has no extent.\n"
                    "  Make it a std::span, or a reference to one object. For a class of your own "
                    "with such pointers, specialise BorrowedMemory.");
}

Walk::Walk(const Program& program, Purpose purpose, Device device, Reached& reached,
           Findings& found)
    : program_(program),
      plan_(*program.analysis().loan),
      purpose_(purpose == Purpose::copy_with_rows ? Purpose::copy : purpose),
      finds_rows_(purpose == Purpose::copy_with_rows),
      device_(device),
      reached_(reached),
      found_(found),
      arrays_(runtime::known_addresses()),
      residences_(purpose == Purpose::keep ? decltype(residences_)()
                                           : Residence::all_with_copies()) {}

void Walk::refuse(const Region& region, const std::string& problem) const {
  refuse_launch(program_.name(), "it borrows '" + region.name + "', " + problem);
}

/// Returns whether the copies are sure to be up to date.
bool Walk::copy_referents(std::byte* block) {
  for (const abi::loan::Global& global : plan_.globals) {
    const std::byte* address = program_.host_address({global.unit, global.global, 0}, nullptr);
    std::memcpy(block + global.to, static_cast<const void*>(&address), sizeof(address));
  }
  for (const abi::loan::Copy& copy : plan_.copies) {
    auto* object = read_at<std::byte*>(block + copy.pointer);
    if (object == nullptr) continue;
    const Span from{object + copy.from, object + copy.from + copy.size};
    bool stale =
        std::ranges::any_of(residences_, [&](const auto& r) { return r->has_newer(from); });
    if (arrays_.overlaps(from)) runtime::for_each_within(from, [&](auto&) { stale = true; });
    if (stale) return false;
    std::memcpy(block + copy.to, from.first, copy.size);
    sources_.push_back({from, copy.pointer});
    checks_rows_ |= copy.is_plain != 0 && !is_on_this_stack(object);
  }
  for (const compiler::CopiedGlobal& global : program_.analysis().globals) {
    auto* first = const_cast<std::byte*>(program_.host_address(global.from, nullptr));
    const Span from{first, first + global.to.size};
    if (program_.request().borrowing != Borrowing::with_copies || first == nullptr) continue;
    if (std::ranges::any_of(residences_, [&](const auto& r) { return r->has_newer(from); }))
      return false;
    sources_.push_back({from, ~std::uint64_t{0}});
  }
  for (const abi::loan::Count& count : plan_.counts) {
    const std::uint64_t elements = (read_at<std::uintptr_t>(block + count.end) -
                                    read_at<std::uintptr_t>(block + count.begin)) /
                                   count.element_bytes;
    std::memcpy(block + count.to, &elements, sizeof(elements));
  }
  return true;
}

void Walk::run(std::byte* block) {
  found_.clear();
  if (!copy_referents(block)) found_.instead = Borrowing::in_place;
  pending_.push_back({block, 1, plan_.regions.data(), Piece::block});
  while (!pending_.empty() && !found_.instead) {
    const Elements elements = pending_.back();
    pending_.pop_back();
    visit(elements);
  }
}

bool Walk::is_there(const Member& member, const std::byte* element, std::int64_t repeat) const {
  return std::ranges::all_of(member.conditions, [&](const abi::loan::Condition& test) {
    const std::byte* at = element + test.offset + (repeat * test.stride);
    if (test.size == 0)
      return read_at<const void*>(at) == program_.request().host_code[test.value].address;
    std::uint64_t value = 0;
    std::memcpy(&value, at, test.size);
    return value == test.value;
  });
}

void Walk::visit(const Elements& elements) {
  if (are_routine(elements)) return;
  const Region& region = *elements.region;
  constexpr std::size_t least_rows = 32;
  std::vector<const Member*> taken;
  for (const Member& member : region.members) {
    if (elements.count >= least_rows && take_rows(member, elements)) taken.push_back(&member);
  }
  if (taken.size() == region.members.size()) return;
  std::byte* element = elements.first;
  for (std::size_t i = 0; i < elements.count; ++i, element += region.element_bytes) {
    for (const Member& member : region.members) {
      if (std::ranges::count(taken, &member) == 0) visit_member(member, element, elements);
    }
  }
}

void Walk::visit_member(const Member& member, std::byte* element, const Elements& holder) {
  for (std::int64_t repeat = 0; std::cmp_less(repeat, member.repeats); ++repeat) {
    std::byte* word = element + member.offset + (repeat * member.stride);
    const bool there = member.conditions.empty() || is_there(member, element, repeat);
    // The kernel may fill a `std::optional` of a view.
    if ((holder.region->unsafe || holder.region->takes_pointers) && (there || !member.owns()))
      note_place(member, word, holder);
    if (!there) continue;
    if (member.is_called) number_of(read_at<const void*>(word));
    if (member.target != no_target) follow(member, word, holder);
  }
}

void Walk::note_place(const Member& member, std::byte* word, const Elements& holder) {
  if (member.owns() && holder.region->unsafe &&
      (purpose_ != Purpose::keep || holder.piece < Piece::in_place)) {
    const auto keep = [&](std::int64_t offset) {
      found_.kept.push_back({word + offset, read_at<std::uintptr_t>(word + offset), holder.region});
    };
    keep(0);
    if (member.kind == Kind::counted) keep(member.extent);
    std::ranges::for_each(member.companions, keep);
  } else if (member.hold == Hold::assignable && holder.piece < Piece::in_place) {
    found_.words.push_back({word, holder.piece});
  }
}

/// The place of some code in the program's list, or past its end.
std::size_t Walk::number_of(const void* code) {
  const auto& known = program_.request().host_code;
  const auto found = std::ranges::find(known, code, &compiler::HostCode::address);
  if (found == known.end() && code != nullptr && std::ranges::count(found_.new_code, code) == 0)
    found_.new_code.push_back(code);
  return static_cast<std::size_t>(found - known.begin());
}

Span Walk::object_at(std::byte* start, const Region& region) {
  if (region.is_base) {
    const std::size_t index = number_of(read_at<const void*>(start));
    const auto found = std::ranges::find(region.derived, index, &abi::loan::Derived::index);
    if (found != region.derived.end())
      return {start - found->start, start - found->start + found->size};
  }
  if (region.overruns || region.is_base) found_.unknown_class = &region;
  return {start, start + region.element_bytes};
}

/// Nothing if the pointer turns out to be a bare one.
std::optional<Span> Walk::extent_of(const Member& member, const std::byte* word) {
  auto* pointer = read_at<std::byte*>(word);
  const Region& region = plan_.regions[member.target];
  if (member.kind <= Kind::counted) {
    const Span span = plain_extent(member, word, region);
    if (span.size() > most_bytes) refuse(region, "whose size cannot be right.");
    return span;
  }
  if (member.kind != Kind::listed) return std::nullopt;
  if (std::exchange(last_listed_, &member) != &member) lister_ = compiler::find_lister(member.key);
  using Lister = detail::Stretch (*)(const void*, const void*);
  const auto [data, bytes] =
      reinterpret_cast<Lister>(const_cast<void*>(lister_))(word + member.header, pointer);
  if (data == nullptr) return std::nullopt;
  auto* first = static_cast<std::byte*>(const_cast<void*>(data));
  return Span{first, first + bytes};
}

void Walk::follow_bare(const Member& member, const std::byte* pointer) {
  const Region& region = plan_.regions[member.target];
  if (purpose_ == Purpose::keep ||
      reached_.add(pointer, region.writes, region.guarded) != nullptr || region.guarded) {
    return;
  }
  if (member.kind == Kind::view) {
    refuse_launch(program_.name(),
                  "it uses the view '" + region.name +
                      "' of host memory or of a freed array.\n  Keep the Array for "
                      "as long as its view, and hold host memory by a std::span.");
  }
  refuse_bare_pointer(program_.name(), region.name, member.container);
}

bool Walk::is_in_array(const Member& member, Span span) {
  if (!arrays_.contains(span.first)) return false;
  const Region& region = plan_.regions[member.target];
  const runtime::Allocation* array =
      reached_.add(span.first, region.writes, purpose_ == Purpose::keep);
  // The end of wrapped memory may be the start of something else.
  if (array != nullptr && array->foreign && span.size() > 0 && span.first == array->span().last)
    array = nullptr;
  if (array == nullptr) {
    bool freed = false;
    runtime::for_each_within(span,
                             [&](const runtime::Allocation& block) { freed |= !block.foreign; });
    if (freed && purpose_ != Purpose::keep)
      refuse(region, "which lies in an array that has been freed.");
    return freed;
  }
  if (array->foreign && !array->holds(span)) {
    refuse(region, "of which only a part is wrapped as an Array. Wrap all of it, or none.");
  }
  // Queued work may be changing the array, so the host cannot read the pointers in it.
  if (!region.members.empty() && purpose_ != Purpose::keep) found_.instead = Borrowing::none;
  found_.on_host |= array->foreign && member.owns();
  return true;
}

void Walk::check_readable(Span span, const Region& region) {
  constexpr unsigned neighbourhood = 21;
  const auto near = std::bit_cast<std::uintptr_t>(span.first) >> neighbourhood;
  if (span.size() == 0 || std::exchange(readable_, near) == near || is_on_this_stack(span.first) ||
      can_read(span.first)) {
    return;
  }
  refuse(region,
         "which the host cannot read.\n  If it is a GPU's memory, wrap it as an Array. Else it may "
         "have been freed.");
}

/// `slot` is the member, if that lies in the block.
void Walk::check_use(const Region& region, Span span, const Member* slot) {
  if (!region.race.empty()) found_.race = &region;
  if (!region.own_address.empty()) {
    refuse(region,
           "and stores in it an address that only the kernel can use, such as a literal's or "
           "a function's, in " +
               region.own_address + ".\n  Store a number or an index instead.");
  }
  if (!region.lost_address.empty()) {
    refuse(region, "and stores an address in it where the host could not use that, in " +
                       region.lost_address +
                       ".\n  Store an index in an Array, or return one from parallel_reduce.");
  }
  if (region.writes && overlaps_source(span, slot)) found_.instead = Borrowing::in_place;
}

/// Analysis has compared a reference's own writes with what is copied of it, so those do not count.
bool Walk::overlaps_source(Span span, const Member* slot) const {
  return std::ranges::any_of(sources_, [&](const Source& source) {
    return source.span.overlaps(span) &&
           (slot == nullptr || std::cmp_not_equal(source.pointer, slot->offset));
  });
}

std::byte* Walk::resident_address(Span span, const Region& region) {
  for (const std::shared_ptr<Residence>& residence : residences_) {
    const Piece* home = residence->home_of(span);
    if (home == nullptr) continue;
    if (residence->device() != device_) {
      refuse(region, "which is resident on " + runtime::describe(residence->device()) +
                         ". Launch on that device, or end the ResidentScope first.");
    }
    if (span.first < home->host || span.last > home->span().last)
      refuse(region, "of which only a part is resident. Name all of it in the ResidentScope.");
    residence->note_use(*home, region.writes, region.leads_to_writes);
    reached_.add(home->device, region.writes || region.leads_to_writes);
    found_.resident = true;
    found_.resident_takes_pointers |=
        region.takes_pointers ||
        (region.leads_to_writes && std::ranges::any_of(plan_.regions, &Region::takes_pointers));
    return home->device + (span.first - home->host);
  }
  return nullptr;
}

/// Has the links that lead back to the head find it visited. Returns whether to follow this one.
bool Walk::enter_head(const Member& member, std::byte* word, const Elements& holder) {
  const Region& nodes = plan_.regions[member.target];
  if (holder.piece == Piece::block) {
    refuse(nodes,
           "by value, but a list, a set or a map works only where it is.\n  Capture it by "
           "reference, or pass std::ref of it.");
  }
  // The head stays with the host, so each launch copies the nodes.
  if (purpose_ == Purpose::keep && holder.piece == Piece::in_place) return false;
  const auto entry =
      visited_[&nodes].try_emplace(word + member.header, most_bytes, holder.piece).first;
  if (entry->second.second == Piece::in_place) entry->second.second = holder.piece;
  return true;
}

void Walk::follow(const Member& member, std::byte* word, const Elements& holder) {
  const auto* pointer = read_at<const std::byte*>(word);
  const Region& region = plan_.regions[member.target];
  const bool in_block = holder.piece == Piece::block;
  if (member.is_head && !enter_head(member, word, holder)) return;
  found_.waits |=
      in_block && member.owns() &&
      (pointer == nullptr ||
       (member.kind == Kind::range && pointer == read_at<const std::byte*>(word + member.extent)));
  if (pointer == nullptr) return;
  const std::optional<Span> extent = extent_of(member, word);
  if (!extent) {
    follow_bare(member, pointer);
    return;
  }
  Span span = *extent;
  if (member.is_link && returns_to_head(member, word, holder)) return;
  if ((in_block || !member.owns()) && is_in_array(member, span)) return;
  if (member.hold == Hold::assignable || (in_block && member.kind == Kind::listed))
    check_readable(span, region);
  Elements target{span.first, 0, &region, Piece::in_place, holder.depth + 1};
  if (member.kind == Kind::object) span = object_at(span.first, region);
  if (!region.members.empty())
    target.count = member.kind == Kind::object ? 1 : span.size() / region.element_bytes;
  check_use(region, span, in_block ? &member : nullptr);
  if (!stays_with_host(member, span, holder, target)) borrow(member, word, span, holder, target);
}

bool Walk::returns_to_head(const Member& member, std::byte* word, const Elements& holder) {
  const auto& nodes = visited_[&plan_.regions[member.target]];
  const auto known = nodes.find(read_at<const std::byte*>(word));
  if (known == nodes.end() || known->second.first != most_bytes) return false;
  if (holder.piece != Piece::in_place && known->second.second != Piece::in_place)
    found_.leads.push_back({word, &member, holder.piece, known->second.second});
  return true;
}

/// A `ResidentScope` keeps what containers hold, and leaves the containers to the host.
bool Walk::stays_with_host(const Member& member, Span span, const Elements& holder,
                           Elements target) {
  constexpr int deepest_named = 3;
  if (purpose_ != Purpose::keep || holder.piece < Piece::in_place) return false;
  // As a short string's elements do.
  if (holder.piece != Piece::block &&
      Span{holder.first, holder.first + holder.region->element_bytes}.overlaps(span)) {
    return true;
  }
  if (holder.depth >= deepest_named || member.kind != Kind::object || target.count == 0)
    return false;
  if (holder.piece == Piece::block || is_fresh(member, span, target)) pending_.push_back(target);
  return true;
}

/// Whether the target has yet to be visited. If not, and it is copied, it gets its earlier piece.
bool Walk::is_fresh(const Member& member, Span span, Elements& target) {
  if (member.hold == Hold::alone) return true;
  const bool copies = target.piece != Piece::in_place;
  auto& [bytes, earlier] = visited_[target.region][span.first];
  const bool fresh = bytes < span.size() || (copies && earlier == Piece::in_place);
  if (fresh) std::tie(bytes, earlier) = std::pair(span.size(), target.piece);
  if (!fresh && copies) target.piece = earlier;
  return fresh;
}

void Walk::borrow(const Member& member, std::byte* word, Span span, const Elements& holder,
                  Elements target) {
  const Region& region = *target.region;
  const bool in_block = holder.piece == Piece::block;
  const bool moves =
      purpose_ == Purpose::keep || (purpose_ == Purpose::copy && holder.piece != Piece::in_place);
  std::byte* resident =
      purpose_ == Purpose::copy && !moves ? nullptr : resident_address(span, region);
  found_.on_host |= resident == nullptr && span.size() > 0 && (moves || in_block);
  const bool copies = moves && resident == nullptr;
  const bool descends =
      target.count > 0 && (copies || region.inspected || (checks_rows_ && region.leads_to_writes));

  auto piece = static_cast<std::uint32_t>(found_.pieces.size());
  if (copies) target.piece = piece;
  const bool fresh = !descends || in_block || is_fresh(member, span, target);
  if (copies) piece = target.piece;
  const bool listed = in_block || moves || (region.guarded && purpose_ == Purpose::use_in_place);
  if (listed && (fresh || !copies)) {
    found_.pieces.push_back(
        {.host = span.first,
         .bytes = span.size(),
         .device = resident,
         .grain = static_cast<std::uint8_t>(region.writes ? region.grain : 0),
         .alignment_bits = static_cast<std::uint8_t>(std::countr_zero(region.alignment)),
         .has_pointers = target.count > 0,
         .alone = member.hold == Hold::alone && holder.piece < Piece::in_place});
  }
  if (in_block) found_.slots.emplace_back(member.offset, piece);
  if (moves && holder.piece != Piece::in_place)
    found_.leads.push_back({word, &member, holder.piece, piece});
  if (descends && fresh) pending_.push_back(target);
}

}  // namespace ingot::launcher
