// The primitives that need nothing of a target but the launch's header.

#include "compiler/abi.hpp"

extern "C" {

[[gnu::const]] const ingot::abi::LaunchHeader* ingot_header();
/// About microseconds, from any start.
std::uint32_t ingot_clock();

std::uint64_t ingot_launch_seed() { return ingot_header()->seed + ingot_header()->status->replay; }

std::uint32_t ingot_dynamic_memory_size(std::uint32_t slot) {
  return ingot_header()->slot_bytes[slot];
}

bool ingot_launch_failed() {
  const ingot::abi::LaunchHeader* header = ingot_header();
  return __atomic_load_n(&header->status->failed_launch, __ATOMIC_RELAXED) == header->launch;
}

/// Called each time round a loop after the launch has failed, with a digest of the values that
/// decide whether the loop ends. Nothing tells whom a thread waits for, so it is taken to wait for
/// a failed one if those values stay within their old range for long. Each thread that gives up
/// shortens the wait of the next, since a grid can have any number of them, one after another.
bool ingot_gives_up(ingot::abi::Watch* watch, std::int32_t seen) {
  constexpr std::uint32_t first_patience[] = {2'000'000, 30'000'000};
  constexpr std::uint32_t least_patience = 250;
  /// More than this between two rounds was not spent waiting.
  constexpr std::uint32_t longest_round = 10'000;

  const std::uint32_t now = ingot_clock() | 1U;
  if (watch->last_round == 0) *watch = {now, {0, 0}, seen, seen};
  const std::uint32_t round = __builtin_elementwise_min(now - watch->last_round, longest_round);
  const bool news = seen < watch->least_seen || seen > watch->greatest_seen;
  *watch = {now,
            {news ? 0 : watch->waited[0] + round, watch->waited[1] + round},
            __builtin_elementwise_min(seen, watch->least_seen),
            __builtin_elementwise_max(seen, watch->greatest_seen)};

  const std::uint64_t launch = ingot_header()->launch;
  const auto runs_out = [&](int which) __attribute__((always_inline)) {
    std::uint64_t* shared = &ingot_header()->status->patience[which];
    const std::uint64_t word = __atomic_load_n(shared, __ATOMIC_RELAXED);
    const std::uint32_t patience =
        word >> 32U == launch ? static_cast<std::uint32_t>(word) : first_patience[which];
    if (watch->waited[which] < patience) return false;
    const std::uint32_t next = __builtin_elementwise_max(watch->waited[which] / 4, least_patience);
    if (next < patience) __atomic_store_n(shared, (launch << 32U) | next, __ATOMIC_RELAXED);
    return true;
  };
  return runs_out(0) || runs_out(1);
}

/// Whether one of the launch's arrays holds all these bytes.
bool ingot_reaches(const ingot::abi::Reach* reach, std::uint64_t start, std::uint64_t bytes) {
  bool found = false;
  for (std::uint64_t i = 0; i < reach->count; ++i) {
    const std::uint64_t offset = start - reach->ranges[i].start;
    const std::uint64_t room = reach->ranges[i].bytes;
    found |= offset <= room && bytes <= room - offset;
  }
  return found;
}

/// Where to write a message's `count` arguments, or null if the buffer is full.
std::uint64_t* ingot_print_reserve(std::uint32_t print, std::uint32_t count) {
  const ingot::abi::LaunchHeader* header = ingot_header();
  ingot::abi::QueueStatus* status = header->status;
  const std::uint64_t start =
      __atomic_fetch_add(&status->print_cursor, count + 1, __ATOMIC_RELAXED);
  if (start + count >= status->print_capacity) {
    __atomic_fetch_add(&status->print_dropped, 1, __ATOMIC_RELAXED);
    if (start < status->print_capacity) status->print_words[start] = 0;
    return nullptr;
  }
  status->print_words[start] = (std::uint64_t{header->kernel} << 32U) | print;
  return &status->print_words[start + 1];
}
}
