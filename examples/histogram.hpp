#pragma once

// A 256-bin histogram. Each group counts in its own threadgroup memory, and adds its totals to the
// result once, so threads seldom compete for a counter in device memory.

#include <algorithm>
#include <cstdint>

#include <ingot/ingot.hpp>

namespace example {

using namespace ingot;

inline constexpr std::uint32_t bins = 256;

/// Samples that a thread fetches in one load.
template <class T>
struct alignas(16) Packet {
  T samples[16 / sizeof(T)];
};

template <class T>
void count_packets(View<std::uint64_t> counts, View<const Packet<T>> packets) {
  // A column for each lane, so that a SIMD-group's updates fall in 32 different banks.
  constexpr std::uint32_t lanes = threads_per_simdgroup();
  const auto columns = threadgroup_array<std::uint32_t, bins, lanes>();
  const std::uint32_t t = thread_index_in_threadgroup();
  const std::uint32_t lane = thread_index_in_simdgroup();
  const std::uint32_t threads = threads_per_threadgroup().x;

  for (std::uint32_t i = t; i < columns.size(); i += threads) columns[i] = 0;
  threadgroup_barrier(mem_flags::threadgroup);

  for (Index i = thread_position_in_grid().x; i < packets.size(); i += threads_per_grid().x) {
    const Packet<T> packet = packets[i];
    for (const std::uint32_t sample : packet.samples) {
      if (sample < bins) atomic(columns(sample, lane)) += 1;
    }
  }
  threadgroup_barrier(mem_flags::threadgroup);

  for (std::uint32_t bin = t; bin < bins; bin += threads) {
    std::uint64_t total = 0;
    for (std::uint32_t k = 0; k < lanes; ++k) total += columns(bin, (lane + k) % lanes);
    atomic(counts[bin]) += total;
  }
}

/// Sets `counts[v]` to how often `v` occurs among `samples`, for each `v` below 256.
template <class T>
void histogram(const Array<std::uint64_t>& counts, const Array<T>& samples) {
  static_assert(std::is_unsigned_v<T> && sizeof(T) <= 4);
  // Packets cover the aligned middle of a contiguous array.
  constexpr Index per_packet = 16 / sizeof(T);
  const auto address = reinterpret_cast<std::uintptr_t>(samples.data());
  const Index head = std::min<Index>(samples.size(), (-address % 16) / sizeof(T));
  const Index packets = samples.is_contiguous() ? (samples.size() - head) / per_packet : 0;
  const Index covered = packets * per_packet;

  counts.fill(0);
  parallel_for(samples.size() - covered, [=](Index i) {
    const std::uint32_t sample = samples[i < head ? i : i + covered];
    if (sample < bins) atomic(counts[sample]) += 1;
  });
  if (packets == 0) return;

  // Enough groups to fill a large GPU, and few enough that each has many packets.
  const Index groups = std::min<Index>(ceil_div(packets, 8192), 1024);
  launch<count_packets<T>>(
      {.groups = groups, .threads = 512}, counts,
      View(reinterpret_cast<const Packet<T>*>(samples.data() + head), packets));
}

}  // namespace example
