// The CPU's primitives, and the loops that run a kernel's body. Compiled to bitcode, and inlined
// into every kernel. For a vector of threads, a position is that of its first lane.

#include <ctime>

#include <ingot/detail/kernel/primitives.hpp>

#include "abi/patience.hpp"
#include "targets/cpu/builtins/group.hpp"

using ingot::cpu::Group;
using ingot::cpu::Setting;
using ingot::cpu::Slot;
using ingot::cpu::Wait;
using std::int64_t;
using std::uint32_t;

/// A copy of what the body asks about, which LLVM keeps in registers.
struct Vector {  // NOLINT(misc-use-internal-linkage): the C functions below take it.
  Group* shared;
  Group group;
  uint32_t thread[3];
  uint32_t index;
  uint32_t lanes;
  std::byte* frame;
  Slot* slot;
  // The bits that some and all of the sites have at which this round's vectors stopped.
  uint32_t in_some_site;
  uint32_t in_every_site;
};

extern "C" {
[[gnu::const]] int64_t ingot_setting(int which);
void ingot_body(Vector* vector, const void* block);
}

namespace {

[[gnu::always_inline]] inline int64_t setting(Setting which) {
  return ingot_setting(static_cast<int>(which));
}

[[gnu::always_inline]] inline uint32_t size_or(Setting which, uint32_t otherwise) {
  return setting(which) != 0 ? static_cast<uint32_t>(setting(which)) : otherwise;
}

[[gnu::always_inline]] inline uint32_t first_lanes(int64_t remaining) {
  const int64_t count = remaining < setting(Setting::lanes) ? remaining : setting(Setting::lanes);
  return static_cast<uint32_t>((std::uint64_t{1} << static_cast<unsigned>(count)) - 1);
}

[[gnu::always_inline]] inline Vector start(Group* group) {
  Vector v{group, *group, {0, 0, 0}, 0, 0, group->frames, nullptr, 0, 0};
  v.group.size[0] = size_or(Setting::size_x, group->size[0]);
  v.group.size[1] = size_or(Setting::size_y, group->size[1]);
  v.group.size[2] = size_or(Setting::size_z, group->size[2]);
  return v;
}

[[gnu::always_inline]] inline void run_vector(Vector& v, const void* block, uint32_t x, uint32_t y,
                                              uint32_t z, uint32_t index, uint32_t threads) {
  v.thread[0] = x;
  v.thread[1] = y;
  v.thread[2] = z;
  v.index = index;
  v.lanes = first_lanes(threads);
  ingot_body(&v, block);
}

/// Vectors wait only at barriers, so they need the scheduler only to report a mismatch.
[[gnu::always_inline]] inline bool in_step() {
  return setting(Setting::suspends) != 0 && setting(Setting::lanes) > 1;
}

[[gnu::always_inline]] inline bool is_ready(Slot& slot, bool starting) {
  if (!in_step()) return slot.wait == Wait::none;
  if (starting) slot.resume = 0;
  return starting || slot.wait != Wait::done;
}

/// Runs each of the group's vectors until it waits or ends.
[[gnu::always_inline]] inline void run_round(Vector& v, const void* block, bool starting) {
  const auto lanes = static_cast<uint32_t>(setting(Setting::lanes));
  const bool suspends = setting(Setting::suspends) != 0;
  const bool linear = setting(Setting::linear_lanes) != 0;
  const uint32_t* size = v.group.size;
  const uint32_t width = linear ? size[0] * size[1] * size[2] : size[0];
  const uint32_t height = linear ? 1 : size[1];
  const uint32_t depth = linear ? 1 : size[2];
  const bool whole = setting(Setting::size_x) != 0 && width % lanes == 0;
  int64_t number = 0;
  for (uint32_t z = 0; z < depth; ++z) {
    for (uint32_t y = 0; y < height; ++y) {
      for (uint32_t x = 0; x < width; x += lanes, ++number) {
        if (suspends) {
          v.slot = v.group.slots + number;
          if (!is_ready(*v.slot, starting)) continue;
          v.slot->wait = Wait::done;
          v.frame = v.group.frames + (number * setting(Setting::frame_bytes));
        }
        run_vector(v, block, x, y, z, (((z * height) + y) * width) + x, whole ? lanes : width - x);
      }
    }
  }
}

/// Returns whether the group is known to have ended.
[[gnu::always_inline]] inline bool run_group(Vector& v, const void* block) {
  bool starting = true;
  do {
    v.in_some_site = 0;
    v.in_every_site = ~0U;
    run_round(v, block, starting);
    starting = false;
  } while (in_step() && v.in_some_site == v.in_every_site);
  return setting(Setting::suspends) == 0 || (in_step() && v.in_every_site == ~0U);
}

[[gnu::always_inline]] inline void run_row(Vector& v, const void* block) {
  int64_t& i = v.group.position[0];
  const int64_t lanes = setting(Setting::lanes);
  for (; setting(Setting::whole_vectors) != 0 && i + lanes <= v.group.end; i += lanes) {
    v.lanes = first_lanes(lanes);
    ingot_body(&v, block);
  }
  for (; i < v.group.end; i += lanes) {
    v.lanes = first_lanes(lanes);
    if (v.group.end - i < lanes) [[unlikely]]
      v.lanes >>= static_cast<unsigned>(lanes - (v.group.end - i));
    // Or else this copy of the body would keep its code for full vectors.
    if (setting(Setting::whole_vectors) != 0 && v.lanes == first_lanes(lanes))
      __builtin_unreachable();
    ingot_body(&v, block);
  }
}

/// Never 0.
[[gnu::always_inline]] inline int64_t group_number(const Vector* v) {
  const Group& group = v->group;
  return (((group.position[2] * group.count[1]) + group.position[1]) * group.count[0]) +
         group.position[0] + 1;
}

void wait(Vector* v, Wait reason, uint32_t lanes, uint32_t value) {
  v->slot->wait = reason;
  v->slot->lanes = lanes;
  v->slot->value = value;
}

}  // namespace

extern "C" {

void cpu_run_groups(Group* group, const void* block) {
  Vector v = start(group);
  while (run_group(v, block) && ++v.group.position[0] < v.group.end) {
  }
}

/// For groups whose threads share nothing: a row of all of them at a time, which is memory order.
void cpu_run_rows(Group* group, const void* block) {
  Vector v = start(group);
  const auto lanes = static_cast<uint32_t>(setting(Setting::lanes));
  const uint32_t* size = v.group.size;
  const bool whole = setting(Setting::size_x) != 0 && size[0] % lanes == 0;
  const int64_t first = v.group.position[0];
  for (uint32_t z = 0; z < size[2]; ++z) {
    for (uint32_t y = 0; y < size[1]; ++y) {
      for (v.group.position[0] = first; v.group.position[0] < v.group.end; ++v.group.position[0]) {
        for (uint32_t x = 0; x < size[0]; x += lanes) {
          run_vector(v, block, x, y, z, (((z * size[1]) + y) * size[0]) + x,
                     whole ? lanes : size[0] - x);
        }
      }
    }
  }
}

void cpu_run_line(Group* group, const void* block) {
  Vector v = start(group);
  run_row(v, block);
}

void cpu_run_range(Group* group, const void* block) {
  Vector v = start(group);
  const int64_t first = v.group.position[0];
  do {
    v.group.position[0] = first;
    run_row(v, block);
  } while (++v.group.position[1] < v.group.end_row);
}

const ingot::abi::LaunchHeader* cpu_header(Vector* v) { return v->group.header; }
std::byte* cpu_threadgroup_base(Vector* v) { return v->group.threadgroup; }
std::byte* cpu_frame(Vector* v) { return v->frame; }
uint32_t cpu_first_lanes(Vector* v) { return v->lanes; }
uint32_t cpu_heap_shard(Vector* v) { return v->group.seat; }
int64_t cpu_lane(Vector* /*v*/) { return 0; }

uint32_t cpu_thread_position(Vector* v, int axis) { return v->thread[axis]; }
uint32_t cpu_thread_index(Vector* v) { return v->index; }
uint32_t cpu_group_size(Vector* v, int axis) { return v->group.size[axis]; }
uint32_t cpu_group_count(Vector* v, int axis) { return v->group.count[axis]; }
int64_t cpu_range_index(Vector* v, int axis) { return v->group.position[axis]; }
uint32_t cpu_group_position(Vector* v, int axis) {
  return static_cast<uint32_t>(v->group.position[axis]);
}

ingot::abi::FailureRecord* cpu_failure_record(Vector* v) { return &v->shared->failure; }

[[gnu::cold, gnu::noinline]] void cpu_write_failure(ingot::abi::FailureRecord* failure,
                                                    uint32_t site, int64_t index, int64_t extent,
                                                    int64_t x, int64_t y, int64_t z) {
  if (failure->kernel == 0) *failure = {1, site, index, extent, {x, y, z}};
}

void cpu_record_failure(Vector* v, uint32_t site, int64_t index, int64_t extent, int64_t x,
                        int64_t y, int64_t z) {
  ingot::abi::FailureRecord& failure = v->shared->failure;
  if (failure.kernel == 0) failure = {1, site, index, extent, {x, y, z}};
  if (setting(Setting::may_wait_in_vain) != 0 && v->shared->failed_group != group_number(v)) {
    v->shared->failed_group = group_number(v);
    v->shared->watch = {};
  }
}

// Each of these is followed by a return to the scheduler, which leaves any result in the slot.

uint32_t cpu_resume_point(Vector* v) { return v->slot->resume; }
void cpu_suspend(Vector* v, uint32_t point) { v->slot->resume = point; }
uint32_t cpu_reply(Vector* v) { return v->slot->value; }

void cpu_barrier_at(Vector* v, uint32_t site) {
  v->slot->wait = Wait::barrier;
  v->slot->value = site;
  v->in_some_site |= site;
  v->in_every_site &= site;
}

void cpu_simd_barrier(Vector* v, uint32_t lanes) { wait(v, Wait::simd_barrier, lanes, 0); }

void cpu_yield(Vector* v) {
  if (setting(Setting::suspends) != 0) {
    v->slot->wait = Wait::yield;
  } else {
    __builtin_ia32_pause();
  }
}

/// Only a thread that may be waiting asks. The one that it waits for may be in a group that is
/// busy.
uint32_t cpu_clock(Vector* v) {
  std::int32_t* busy_groups = &v->group.header->status->busy_groups;
  if (v->shared->busy) __atomic_fetch_sub(busy_groups, 1, __ATOMIC_RELAXED);
  v->shared->busy = false;
  if (__atomic_load_n(busy_groups, __ATOMIC_RELAXED) > 0) return 0;
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<uint32_t>((now.tv_sec * 1'000'000) + (now.tv_nsec / 1000));
}

bool cpu_waits_in_vain(Vector* v) {
  return v->shared->failed_group == group_number(v) &&
         ingot::abi::gives_up(*v->group.header, cpu_clock(v), &v->shared->watch, 0);
}

uint32_t cpu_simd_converge(Vector* v, uint32_t rank) {
  wait(v, Wait::converge, ~0U, rank);
  return 0;
}

uint32_t cpu_simd_ballot(Vector* v, uint32_t lanes, bool predicate) {
  wait(v, Wait::ballot, lanes, predicate ? 1 : 0);
  return 0;
}

uint32_t cpu_simd_shuffle(Vector* v, uint32_t lanes, uint32_t value, uint32_t operand, int mode) {
  using ingot::detail::ShuffleMode;
  const uint32_t lane = v->index % ingot::detail::simd_width;
  uint32_t source = operand;
  if (mode == static_cast<int>(ShuffleMode::butterfly)) source = lane ^ operand;
  if (mode == static_cast<int>(ShuffleMode::up)) source = lane - operand;
  if (mode == static_cast<int>(ShuffleMode::down)) source = lane + operand;
  v->slot->source = source < ingot::detail::simd_width ? source : lane;
  wait(v, Wait::shuffle, lanes, value);
  return 0;
}
}
