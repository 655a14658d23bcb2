#include "fake/device/memory.hpp"

#include <sys/mman.h>
#include <bit>
#include <cstdint>
#include <stdexcept>

namespace ingot::fake {
namespace {

/// Enough for all that a run of the tests allocates.
constexpr std::size_t address_space = std::size_t{128} << 30U;
constexpr std::size_t page = 4096;
constexpr auto relaxed = std::memory_order_relaxed;

/// New pages, in place of those at `address` unless that is null.
std::byte* map_pages(void* address, std::size_t bytes, int protection) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED : 0);
  void* pages = mmap(address, bytes, protection, flags, -1, 0);
  if (pages == MAP_FAILED) throw std::runtime_error("the fake device cannot map its memory");
  return static_cast<std::byte*>(pages);
}

}  // namespace

Memory::Memory(std::size_t bytes)
    : total_(bytes), start_(map_pages(nullptr, 2 * address_space, PROT_NONE)), used_(bytes / 4) {}

runtime::Capacity Memory::capacity() const {
  return {.total = total_, .free = total_ - used_.load(relaxed)};
}

void* Memory::allocate(std::size_t bytes) {
  std::size_t used = used_.load(relaxed);
  do {
    if (used + bytes > total_) return nullptr;
  } while (!used_.compare_exchange_weak(used, used + bytes, relaxed));
  // With a page between neighbours.
  const std::size_t offset = next_.fetch_add(((bytes / page) + 2) * page, relaxed);
  if (offset + bytes > address_space) throw std::runtime_error("the fake device has no addresses");
  map_pages(reach(start_ + offset), bytes, PROT_READ | PROT_WRITE);
  return start_ + offset;
}

void Memory::free(void* memory, std::size_t bytes) {
  map_pages(reach(memory), bytes, PROT_NONE);
  used_.fetch_sub(bytes, relaxed);
}

// Only what has been given out, as numbers and stale padding often fall in the whole space.
bool Memory::has(const void* address) const {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start_) <
         next_.load(relaxed);
}

std::byte* Memory::reach(const void* address) const {
  return static_cast<std::byte*>(const_cast<void*>(address)) + (has(address) ? address_space : 0);
}

void* Memory::address_of(void* bytes) const {
  auto* address = std::bit_cast<void*>(std::bit_cast<std::uintptr_t>(bytes) - address_space);
  return has(address) ? address : bytes;
}

}  // namespace ingot::fake
