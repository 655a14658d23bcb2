#pragma once

// Reads where a host object's member leads.

#include <cstddef>
#include <cstring>

#include "abi/loan.hpp"
#include "runtime/memory/layout.hpp"

namespace ingot::launcher {

/// More than a process can address.
inline constexpr std::size_t most_bytes = std::size_t{1} << 48U;

template <class T>
T read_at(const std::byte* address) {
  T value;
  std::memcpy(static_cast<void*>(&value), address, sizeof(T));
  return value;
}

/// For a member that needs no function to tell it.
inline runtime::Span plain_extent(const abi::loan::Member& member, const std::byte* word,
                                  const abi::loan::Region& region) {
  using abi::loan::Kind;
  auto* pointer = read_at<std::byte*>(word);
  if (member.kind == Kind::range) return {pointer, read_at<std::byte*>(word + member.extent)};
  if (member.kind == Kind::object)
    return {pointer - member.start, pointer - member.start + region.element_bytes};
  const std::size_t count =
      member.fixed + (member.extent == 0 ? 0 : read_at<std::size_t>(word + member.extent));
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, region.element_bytes, &bytes) || bytes > most_bytes)
    bytes = most_bytes + 1;
  return {pointer, pointer + bytes};
}

}  // namespace ingot::launcher
