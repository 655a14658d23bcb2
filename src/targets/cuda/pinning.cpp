#include "targets/cuda/pinning.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <mutex>

namespace ingot::cuda {
namespace {

using Address = std::uintptr_t;

constexpr Address page = 4096;

struct Segment {
  Address first;
  int users;
  bool ours;  ///< Not pinned by its owner already.
};

std::mutex segments_mutex;
/// By end, so that `upper_bound` finds the first to reach past an address.
std::map<Address, Segment> segments;

Address first_page(const void* memory) { return std::bit_cast<Address>(memory) / page * page; }
Address end_page(const void* memory, std::size_t bytes) {
  return (std::bit_cast<Address>(memory) + bytes + page - 1) / page * page;
}

bool is_pinned(Address address) {
  unsigned type = 0;
  return driver().pointer_attribute(&type, PointerAttribute::memory_type,
                                    std::bit_cast<const void*>(address)) == result::success &&
         type == memory_type_host;
}

Result add_segment(Address first, Address end) {
  const bool ours = !is_pinned(first) || !is_pinned(end - 1);
  if (ours) {
    const auto* start = std::bit_cast<const void*>(first);
    const Result result = driver().host_register(start, end - first, host_portable_and_mapped);
    if (result != result::success &&
        driver().host_register(start, end - first,
                               host_portable_and_mapped | host_register_read_only) !=
            result::success) {
      return result;
    }
  }
  segments.emplace(end, Segment{first, 1, ours});
  return result::success;
}

void release(Address first, Address end) {
  auto entry = segments.upper_bound(first);
  while (first < end && entry != segments.end() && entry->second.first < end) {
    Segment& segment = entry->second;
    if (--segment.users > 0) {
      ++entry;
      continue;
    }
    if (segment.ours) driver().host_unregister(std::bit_cast<const void*>(segment.first));
    entry = segments.erase(entry);
  }
}

}  // namespace

Result pin(const void* memory, std::size_t bytes) {
  const Address first = first_page(memory);
  const Address end = end_page(memory, bytes);
  const std::scoped_lock lock(segments_mutex);
  for (Address at = first; at < end;) {
    const auto next = segments.upper_bound(at);
    if (next != segments.end() && next->second.first <= at) {
      ++next->second.users;
      at = next->first;
      continue;
    }
    // The two outer pages stand alone. Otherwise a neighbour that shares one would keep all the
    // rest pinned after their owner had freed them.
    Address stop = at == first || at == end - page ? at + page : end - page;
    if (next != segments.end()) stop = std::min(stop, next->second.first);
    if (const Result result = add_segment(at, stop); result != result::success) {
      release(first, at);
      return result;
    }
    at = stop;
  }
  return result::success;
}

void unpin(const void* memory, std::size_t bytes) {
  const std::scoped_lock lock(segments_mutex);
  release(first_page(memory), end_page(memory, bytes));
}

}  // namespace ingot::cuda
