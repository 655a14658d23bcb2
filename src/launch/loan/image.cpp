#include "launch/loan/image.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/round_up.hpp"
#include "launch/loan/residence.hpp"
#include "launch/loan/sharing.hpp"

namespace ingot::launcher {
namespace {

using runtime::advanced, runtime::Place, runtime::QueueState;

/// Homes of at least this size start where a GPU's loads are fastest.
constexpr std::size_t aligned_bytes = 4096;

bool is_large(const Piece& home) { return home.bytes >= Piece::large_bytes; }
bool needs_home(const Piece& piece) { return piece.device == nullptr && piece.bytes > 0; }

/// Returns whether any two with pointers overlap.
bool merge(std::vector<Piece>& pieces, std::vector<std::uint32_t>& order) {
  std::vector<std::pair<const std::byte*, std::uint32_t>> sorted;
  sorted.reserve(order.size());
  for (const std::uint32_t piece : order) sorted.emplace_back(pieces[piece].host, piece);
  std::ranges::sort(sorted);
  order.clear();
  bool tangled = false;
  for (auto next = sorted.begin(); next != sorted.end();) {
    const auto first = next++;
    Piece home = pieces[first->second];
    for (; next != sorted.end() && next->first <= home.span().last; ++next) {
      const Piece& piece = pieces[next->second];
      tangled |= home.has_pointers && piece.has_pointers;
      home.bytes =
          static_cast<std::size_t>(std::max(home.span().last, piece.span().last) - home.host);
      home.grain = std::gcd(home.grain, piece.grain);
      home.alignment_bits = std::max(home.alignment_bits, piece.alignment_bits);
      home.has_pointers |= piece.has_pointers;
    }
    const bool alone = next - first == 1;
    order.push_back(alone ? first->second : static_cast<std::uint32_t>(pieces.size()));
    if (!alone) pieces.push_back(home);
    pieces[order.back()].home = order.back();
    for (auto each = first; each != next; ++each) pieces[each->second].home = order.back();
  }
  return tangled;
}

template <class Word>
void copy_changed(std::byte* to, const std::byte* fresh, const std::byte* old, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += sizeof(Word)) {
    const auto word = read_at<Word>(fresh + at);
    if (word != read_at<Word>(old + at)) std::memcpy(to + at, &word, sizeof(word));
  }
}

/// Copies the aligned runs of `grain` bytes that differ.
void copy_changed(std::byte* to, const std::byte* fresh, const std::byte* old, std::size_t bytes,
                  std::size_t grain) {
  if (std::memcmp(fresh, old, bytes) == 0) return;
  const std::size_t head = std::min(bytes, -std::bit_cast<std::uintptr_t>(to) % grain);
  const std::size_t body = (bytes - head) / grain * grain;
  constexpr std::array by_grain{copy_changed<std::uint8_t>, copy_changed<std::uint16_t>,
                                copy_changed<std::uint32_t>, copy_changed<std::uint64_t>};
  const auto middle = by_grain[std::countr_zero(grain)];
  copy_changed<std::uint8_t>(to, fresh, old, head);
  middle(to + head, fresh + head, old + head, body);
  const std::size_t done = head + body;
  copy_changed<std::uint8_t>(to + done, fresh + done, old + done, bytes - done);
}

/// Takes room for `home` at `end`, where it is as aligned as the host's is known to be.
std::size_t take_room(std::size_t& end, const Piece& home, std::size_t gap) {
  const auto address = std::bit_cast<std::uintptr_t>(home.host);
  const std::size_t alignment = std::max<std::size_t>(std::size_t{1} << home.alignment_bits, 16);
  if (home.bytes >= aligned_bytes) end = round_up(end, runtime::Pool::alignment);
  const std::size_t offset = end + ((address - end) & (alignment - 1));
  end = offset + home.bytes + gap;
  return offset;
}

/// Writes the member's pointers at `word` to `copy`, moved by `distance`.
void move_pointers(const abi::loan::Member& member, const std::byte* word, std::byte* copy,
                   std::ptrdiff_t distance) {
  const auto move = [&](std::int64_t offset) {
    const std::uintptr_t moved = read_at<std::uintptr_t>(word + offset) + distance;
    std::memcpy(copy + offset, &moved, sizeof(moved));
  };
  move(0);
  std::ranges::for_each(member.companions, move);
}

}  // namespace

bool find_homes(std::vector<Piece>& pieces, const std::vector<Rows>& rows,
                std::vector<std::uint32_t>& homes) {
  const auto count = static_cast<std::uint32_t>(pieces.size());
  const auto list = [&](bool all) {
    homes.clear();
    for (std::uint32_t i = 0; i < count; ++i) {
      if (needs_home(pieces[i]) && (all || !pieces[i].alone)) homes.push_back(i);
    }
  };
  // Sorting a million rows would take longer than copying them, and they seldom overlap anything.
  list(false);
  bool tangled = merge(pieces, homes);
  const std::vector<std::uint32_t> shared = homes;
  const auto is_shared = [&](runtime::Span span) {
    const auto after = std::ranges::partition_point(
        shared, [&](std::uint32_t home) { return pieces[home].span().last <= span.first; });
    return after != shared.end() && pieces[*after].host < span.last;
  };
  for (std::uint32_t i = 0; i < count && !tangled; ++i) {
    Piece& piece = pieces[i];
    if (!piece.alone || !needs_home(piece)) continue;
    tangled = is_shared(piece.span());
    piece.home = i;
    homes.push_back(i);
  }
  std::atomic<bool> rows_apart = !tangled || rows.empty();
  for (const Rows& some : rows) {
    some.share([&](const std::byte*, runtime::Span row, std::size_t at) {
      if (at != Rows::inside && is_shared(row)) rows_apart.store(false, std::memory_order_relaxed);
    });
  }
  if (tangled && rows_apart) {
    pieces.resize(count);
    list(true);
    merge(pieces, homes);
  }
  return rows_apart;
}

std::size_t Image::offset_of(const std::byte* host, std::uint32_t piece) const {
  const Piece& home = found_.pieces[found_.pieces[piece].home];
  return static_cast<std::size_t>((home.device - memory_.data) + (host - home.host));
}

/// Writes the member's pointers to its copy, whose first pointer lies at `copy`.
void Image::lead(const Lead& lead, std::byte* copy) const {
  const Piece& target = found_.pieces[lead.target];
  const Piece& home = needs_home(target) ? found_.pieces[target.home] : target;
  if (home.device == nullptr) return;
  move_pointers(*lead.member, lead.word, copy, home.device - home.host);
}

void Image::copy_rows(const Rows& rows, std::byte* image) const {
  const Piece& home = found_.pieces[found_.pieces[rows.holder()].home];
  rows.share([&](const std::byte* word, runtime::Span row, std::size_t at) {
    if (at != Rows::inside) std::memcpy(image + at, row.first, row.size());
    move_pointers(rows.member(), word, image + offset_of(word, rows.holder()),
                  at == Rows::inside ? home.device - home.host : memory_.data + at - row.first);
  });
}

/// Returns the bytes and the alignment that the image needs.
std::pair<std::size_t, std::size_t> Image::lay_out() {
  std::vector<Piece>& pieces = found_.pieces;
  // With a gap, a pointer to the end of one home is not taken for the start of the next.
  const std::size_t gap = found_.words.empty() ? 0 : 1;
  std::size_t end = 0;
  std::size_t alignment = runtime::Pool::alignment;
  // Until there is memory, a home's `device` is its offset.
  const auto take = [&](Piece& home) {
    home.device = std::bit_cast<std::byte*>(take_room(end, home, gap));
    alignment = std::max(alignment, std::size_t{1} << home.alignment_bits);
    moved_.to_device += home.bytes;
    if (home.grain != 0) moved_.to_host += home.bytes;
  };
  for (const std::uint32_t number : homes_) {
    const Piece& home = pieces[number];
    (is_large(home) && !home.has_pointers ? large_ : small_[home.grain != 0 ? 1 : 0])
        .push_back(number);
  }
  for (const bool written : {false, true}) {
    read_bytes_ = end = round_up(end, runtime::Pool::alignment);
    for (const std::uint32_t number : small_[written ? 1 : 0]) take(pieces[number]);
    for (Rows& rows : found_.rows) {
      if (rows.writes() != written) continue;
      rows.take_room(end);
      alignment = std::max(alignment, rows.alignment());
      moved_.to_device += rows.bytes();
      if (written) moved_.to_host += rows.bytes();
    }
  }
  small_bytes_ = end;
  for (const std::uint32_t number : large_) {
    take(pieces[number]);
    if (pieces[number].grain != 0 && !host_waits_) end += pieces[number].bytes;
  }
  return {end, alignment};
}

bool Image::place(runtime::Backend& backend, bool host_waits) {
  std::vector<Piece>& pieces = found_.pieces;
  host_waits_ = host_waits;
  if (found_.on_host && !find_homes(pieces, found_.rows, homes_)) return false;
  const auto [end, alignment] = lay_out();
  if (end > 0) {
    runtime::Allocation& block =
        backend.pool().take(end + alignment - runtime::Pool::alignment, Storage::device);
    owner_ = detail::Owner(&block);
    memory_ = {&block, block.data + (-std::bit_cast<std::uintptr_t>(block.data) % alignment)};
  }
  for (const std::uint32_t number : homes_)
    pieces[number].device = memory_.data + std::bit_cast<std::uintptr_t>(pieces[number].device);
  for (const Lead& each : found_.leads) {
    if (each.holder != Piece::block) break;
    lead(each, each.word);
  }
  return true;
}

void Image::upload(QueueState& queue) {
  const std::vector<Piece>& pieces = found_.pieces;
  if (small_bytes_ > 0) {
    pinned_ = std::make_unique<runtime::Staging>(queue, small_bytes_);
    std::byte* image = pinned_->place().data;
    for (const std::vector<std::uint32_t>& some : small_) {
      share_homes(pieces, some, [&](const Piece& home, std::size_t at, std::size_t size) {
        std::memcpy(image + (home.device - memory_.data) + at, home.host + at, size);
      });
    }
    const auto write = [&](const Lead& each) {
      if (each.holder != Piece::block) lead(each, image + offset_of(each.word, each.holder));
    };
    // Holders that overlap may have leads for the same word.
    const auto overlaps = [&](const Lead& each) {
      return each.holder != Piece::block && pieces[each.holder].home != each.holder;
    };
    if (std::ranges::any_of(found_.leads, overlaps)) {
      std::ranges::for_each(found_.leads, write);
    } else {
      share_each(found_.leads, write);
    }
    for (const Rows& rows : found_.rows) copy_rows(rows, image);
    post_transfer(queue, pinned_->place(), memory_, small_bytes_);
    queue.hurry();
  }
  for (const std::uint32_t number : large_) {
    const Piece& home = pieces[number];
    const Place place{memory_.allocation, home.device};
    upload_in_chunks(queue, home.host, place, home.bytes);
    if (home.grain != 0 && !host_waits_)
      post_transfer(queue, place, advanced(place, home.bytes), home.bytes);
  }
}

std::byte* Image::host_address(const std::byte* address) const {
  // Each of these three lists is in the order of its addresses on the device.
  for (const std::vector<std::uint32_t>* homes : {&small_.front(), &small_.back(), &large_}) {
    const auto after = std::ranges::partition_point(
        *homes, [&](std::uint32_t home) { return found_.pieces[home].device <= address; });
    if (after == homes->begin()) continue;
    const Piece& home = found_.pieces[*std::prev(after)];
    if (address <= home.device + home.bytes) return home.host + (address - home.device);
  }
  return nullptr;
}

/// Gives back the pointers that the kernel has stored, as addresses of the host.
void Image::restore_pointers(const std::byte* fresh, std::byte* old) const {
  for (const Findings::Word& word : found_.words) {
    const std::size_t offset = offset_of(word.at, word.holder);
    if (offset < read_bytes_) continue;
    auto* pointer = read_at<std::byte*>(fresh + (offset - read_bytes_));
    if (pointer == read_at<std::byte*>(old + offset)) continue;
    // Now the two agree, so that no part of the word is given back again.
    std::memcpy(old + offset, static_cast<const void*>(&pointer), sizeof(pointer));
    std::byte* own = host_address(pointer);
    pointer = own != nullptr ? own : Residence::host_address(pointer);
    std::memcpy(word.at, static_cast<const void*>(&pointer), sizeof(pointer));
  }
}

void Image::give_back_large(QueueState& queue, const Piece& home) {
  const Place place{memory_.allocation, home.device};
  const std::array sources{place, advanced(place, home.bytes)};
  fetch_in_chunks(
      queue, std::span(sources).first(host_waits_ ? 1 : 2), home.bytes,
      [&] { queue.finish(queue.last_queued()); },
      [&](const std::byte* chunk, std::size_t at, std::size_t size) {
        if (queue.backend().lost()) return;
        const std::byte* old = host_waits_ ? home.host + at : chunk + size;
        share_bytes(size, [&](std::size_t from, std::size_t count) {
          copy_changed(home.host + at + from, chunk + from, old + from, count,
                       host_waits_ ? 8 : home.grain);
        });
      });
}

void Image::give_back(QueueState& queue) {
  const std::vector<Piece>& pieces = found_.pieces;
  if (std::ranges::any_of(small_[1], [&](std::uint32_t home) { return pieces[home].grain != 0; }) ||
      std::ranges::any_of(found_.rows, [](const Rows& r) { return r.writes() && r.bytes() > 0; })) {
    const runtime::Staging buffer(queue, small_bytes_ - read_bytes_);
    const std::byte* fresh = buffer.place().data;
    std::byte* old = pinned_->place().data;
    post_transfer(queue, advanced(memory_, read_bytes_), buffer.place(),
                  small_bytes_ - read_bytes_);
    queue.finish(queue.last_queued());
    if (queue.backend().lost()) return;
    restore_pointers(fresh, old);
    share_homes(pieces, small_[1], [&](const Piece& home, std::size_t at, std::size_t size) {
      const auto offset = static_cast<std::size_t>(home.device - memory_.data) + at;
      if (home.grain != 0)
        copy_changed(home.host + at, fresh + (offset - read_bytes_), old + offset, size,
                     home.grain);
    });
    for (const Rows& rows : found_.rows) {
      if (!rows.writes()) continue;
      rows.share([&](const std::byte*, runtime::Span row, std::size_t at) {
        copy_changed(row.first, fresh + (at - read_bytes_), old + at, row.size(), rows.grain());
      });
    }
  }
  for (const std::uint32_t number : large_) {
    if (pieces[number].grain != 0) give_back_large(queue, pieces[number]);
  }
  queue.finish(queue.last_queued());
}

void Image::release() {
  pinned_.reset();
  owner_ = {};
  memory_ = {};
  homes_.clear();
  for (std::vector<std::uint32_t>* homes : {&small_.front(), &small_.back(), &large_})
    homes->clear();
  small_bytes_ = 0;
  moved_ = {};
}

}  // namespace ingot::launcher
