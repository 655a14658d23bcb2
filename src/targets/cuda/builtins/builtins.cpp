// NVIDIA's primitives, and the code that hands out a parallel_for's indices. Compiled to bitcode,
// and inlined into every kernel.

#include <ingot/detail/kernel/primitives.hpp>

#include "abi/launch.hpp"
#include "abi/patience.hpp"
#include "abi/stacks.hpp"
#include "targets/cuda/builtins/settings.hpp"

using ingot::abi::LaunchHeader;
using ingot::cuda::Setting;
using std::int64_t;
using std::uint32_t;

extern "C" {
void device_fence() asm("llvm.nvvm.membar.gl");
void sleep_for(uint32_t nanoseconds) asm("llvm.nvvm.nanosleep");
}

/// A thread's hold on a shared stack, which ends with the thread even if that fails.
// NOLINTNEXTLINE(misc-use-internal-linkage,cppcoreguidelines-special-member-functions)
struct StackLock {
  uint32_t* held = nullptr;

  [[gnu::always_inline]] void release() {
    if (held == nullptr) return;
    device_fence();
    __atomic_store_n(held, 0, __ATOMIC_RELAXED);
    held = nullptr;
  }
  [[gnu::always_inline]] ~StackLock() { release(); }
};

// NOLINTNEXTLINE(misc-use-internal-linkage): functions that take it must keep theirs.
struct Thread {
  const LaunchHeader* header;
  int64_t index[3];
  uint32_t rounds = 0;
  ingot::abi::Watch watch{};
  StackLock stack{};
};

#define INGOT_SPECIAL_REGISTER(name)                              \
  uint32_t name##_x() asm("llvm.nvvm.read.ptx.sreg." #name ".x"); \
  uint32_t name##_y() asm("llvm.nvvm.read.ptx.sreg." #name ".y"); \
  uint32_t name##_z() asm("llvm.nvvm.read.ptx.sreg." #name ".z"); \
  [[gnu::always_inline]] inline uint32_t name(int axis) {         \
    if (axis == 0) return name##_x();                             \
    return axis == 1 ? name##_y() : name##_z();                   \
  }

extern "C" {
/// The pass `check_steps_ahead` replaces this.
bool ingot_checks_will_pass();

INGOT_SPECIAL_REGISTER(tid)
INGOT_SPECIAL_REGISTER(ntid)
INGOT_SPECIAL_REGISTER(ctaid)
INGOT_SPECIAL_REGISTER(nctaid)

void barrier_of_threads(uint32_t barrier) asm("llvm.nvvm.barrier.cta.sync.all");
/// For warps whose live threads arrive together.
void barrier_of_warps(uint32_t barrier) asm("llvm.nvvm.barrier.cta.sync.aligned.all");
std::uint64_t nanoseconds() asm("llvm.nvvm.read.ptx.sreg.globaltimer");
void warp_sync(uint32_t lanes) asm("llvm.nvvm.bar.warp.sync");
uint32_t ballot(uint32_t lanes, bool predicate) asm("llvm.nvvm.vote.ballot.sync");
uint32_t shuffle_index(uint32_t, uint32_t, uint32_t, uint32_t) asm("llvm.nvvm.shfl.sync.idx.i32");
uint32_t shuffle_xor(uint32_t, uint32_t, uint32_t, uint32_t) asm("llvm.nvvm.shfl.sync.bfly.i32");
uint32_t shuffle_up(uint32_t, uint32_t, uint32_t, uint32_t) asm("llvm.nvvm.shfl.sync.up.i32");
uint32_t shuffle_down(uint32_t, uint32_t, uint32_t, uint32_t) asm("llvm.nvvm.shfl.sync.down.i32");

[[gnu::const]] int64_t ingot_setting(int which);
void ingot_body(Thread* thread, const void* block);

[[gnu::visibility("default")]] extern __attribute__((address_space(3))) char threadgroup_memory[];
}

namespace {

constexpr uint32_t all_lanes = ~0U;
constexpr uint32_t last_lane = 31;

[[gnu::always_inline]] inline int64_t setting(Setting which) {
  return ingot_setting(static_cast<int>(which));
}

[[gnu::always_inline]] inline uint32_t size(int axis) {
  const int64_t known = ingot_setting(static_cast<int>(Setting::size_x) + axis);
  return known != 0 ? static_cast<uint32_t>(known) : ntid(axis);
}

[[gnu::always_inline]] inline uint32_t position(int axis) {
  return ingot_setting(static_cast<int>(Setting::size_x) + axis) == 1 ? 0 : tid(axis);
}

/// A thread takes several indices so that their loads are in flight together: in one dimension a
/// group's width apart, which keeps each load coalesced, and otherwise in neighbouring rows.
template <class Int>
[[gnu::always_inline]] inline void run_range(const LaunchHeader* header, const void* block) {
  const int64_t rank = setting(Setting::rank);
  const auto steps = static_cast<Int>(setting(Setting::steps));
  const auto begin = [&](int axis) { return static_cast<Int>(header->begin[axis]); };
  const auto end = [&](int axis) { return static_cast<Int>(header->end[axis]); };
  // No index has its top bit set. Once LLVM sees that, the checks of all the steps can be merged.
  const Int mask = steps > 1 ? ~Int{0} >> 1U : ~Int{0};
  const Int x =
      (begin(0) + (Int{ctaid(0)} * size(0) * (rank == 1 ? steps : 1)) + position(0)) & mask;
  const Int y =
      rank < 2 ? 0 : (begin(1) + (((Int{ctaid(1)} * size(1)) + position(1)) * steps)) & mask;
  const Int z = rank < 3 ? 0 : begin(2) + (Int{ctaid(2)} * size(2)) + position(2);
  if ((rank > 1 && x >= end(0)) || (rank > 2 && z >= end(2))) return;

  const Int first = rank == 1 ? x : y;
  const Int last = rank == 1 ? end(0) : end(1);
  const Int step = rank == 1 ? size(0) : 1;
  const auto run = [&](int64_t at) __attribute__((always_inline)) {
    Thread thread{header, {rank == 1 ? at : static_cast<int64_t>(x), at, static_cast<int64_t>(z)}};
    ingot_body(&thread, block);
  };
  if (first + ((steps - 1) * step) < last && (steps == 1 || ingot_checks_will_pass())) {
#pragma clang loop unroll(full)
    for (Int k = 0; k < steps; ++k)
      run(static_cast<int64_t>(first) + static_cast<int64_t>(k * step));
  } else if (steps > 1) {
#pragma clang loop unroll(disable)
    for (Int k = 0; k < steps && first + (k * step) < last; ++k) {
      const Int at = first + (k * step);
      run(static_cast<int64_t>(at));
    }
  }
}

}  // namespace

extern "C" {

void cuda_run_groups(const LaunchHeader* header, const void* block) {
  Thread thread{header, {0, 0, 0}};
  ingot_body(&thread, block);
}

void cuda_run_range(const LaunchHeader* header, const void* block) {
  if (setting(Setting::narrow) != 0) {
    run_range<uint32_t>(header, block);
  } else {
    run_range<std::uint64_t>(header, block);
  }
}

const LaunchHeader* cuda_header(Thread* thread) { return thread->header; }
void* cuda_threadgroup_base(Thread* /*thread*/) {
  return (void*)threadgroup_memory;  // NOLINT: only a C cast changes the address space.
}

uint32_t cuda_thread_position(Thread* /*thread*/, int axis) { return tid(axis); }
uint32_t cuda_group_size(Thread* /*thread*/, int axis) { return ntid(axis); }
int64_t cuda_range_index(Thread* thread, int axis) { return thread->index[axis]; }
uint32_t cuda_thread_index(Thread* /*thread*/) {
  return (((position(2) * size(1)) + position(1)) * size(0)) + position(0);
}

// A launch that runs in turns tells each turn its first group, and the size of the whole grid.

uint32_t cuda_group_position(Thread* thread, int axis) {
  if (setting(Setting::in_turns) == 0) return ctaid(axis);
  return static_cast<uint32_t>(thread->header->begin[axis]) + ctaid(axis);
}
uint32_t cuda_group_count(Thread* thread, int axis) {
  if (setting(Setting::in_turns) == 0) return nctaid(axis);
  return static_cast<uint32_t>(thread->header->end[axis]);
}
int64_t cuda_thread_in_turn(Thread* thread) {
  const int64_t group = (((int64_t{ctaid(2)} * nctaid(1)) + ctaid(1)) * nctaid(0)) + ctaid(0);
  return (group * size(0) * size(1) * size(2)) + cuda_thread_index(thread);
}

uint32_t cuda_heap_shard(Thread* thread) { return cuda_thread_in_turn(thread); }

std::byte* cuda_shared_stack(Thread* thread, const ingot::abi::Stacks* stacks) {
  return stacks->data + ((cuda_thread_in_turn(thread) & stacks->mask) * stacks->stride);
}

/// A thread that has a stack waits for no other, so this wait ends.
void cuda_enter_stack(Thread* thread, const ingot::abi::Stacks* stacks) {
  if (thread->stack.held != nullptr) return;
  uint32_t* lock = stacks->locks + (cuda_thread_in_turn(thread) & stacks->mask);
  constexpr uint32_t longest_nap = 32'768;
  for (uint32_t nap = 256; __atomic_exchange_n(lock, 1, __ATOMIC_RELAXED) != 0;
       nap = __builtin_elementwise_min(2 * nap, longest_nap)) {
    sleep_for(nap);
  }
  device_fence();
  thread->stack.held = lock;
}

void cuda_leave_stack(Thread* thread, const ingot::abi::Stacks* /*stacks*/) {
  thread->stack.release();
}

/// One thread of the launch wins the right to write to the host, where writes are slow.
[[gnu::noinline, gnu::cold, clang::nomerge]] void cuda_write_failure(const LaunchHeader* header,
                                                                     uint32_t site, int64_t index,
                                                                     int64_t extent, int64_t x,
                                                                     int64_t y, int64_t z) {
  uint32_t* failed = &header->status->failed_launch;
  if (__atomic_exchange_n(failed, header->launch, __ATOMIC_RELAXED) == header->launch) return;
  ingot::abi::FailureRecord* record = header->status->failure;
  if (record->kernel != 0) return;
  record->site = site;
  record->index = index;
  record->extent = extent;
  record->thread[0] = x;
  record->thread[1] = y;
  record->thread[2] = z;
  __atomic_store_n(&record->kernel, header->kernel, __ATOMIC_RELEASE);
}

void cuda_record_failure(Thread* thread, uint32_t site, int64_t index, int64_t extent, int64_t x,
                         int64_t y, int64_t z) {
  cuda_write_failure(thread->header, site, index, extent, x, y, z);
}

void cuda_barrier_at(Thread* /*thread*/, uint32_t /*site*/) {
  if (setting(Setting::lanes_part) != 0) {
    barrier_of_threads(0);
  } else {
    barrier_of_warps(0);
  }
}

void cuda_simd_barrier(Thread* /*thread*/, uint32_t lanes) { warp_sync(lanes); }
/// The hardware switches between threads by itself.
void cuda_yield(Thread* /*thread*/) {}
uint32_t cuda_clock(Thread* /*thread*/) { return static_cast<uint32_t>(nanoseconds() >> 10U); }

/// Seldom looks, since the launch's status is far away.
bool cuda_waits_in_vain(Thread* thread) {
  const LaunchHeader& header = *thread->header;
  return ++thread->rounds % 256 == 0 &&
         __atomic_load_n(&header.status->failed_launch, __ATOMIC_RELAXED) == header.launch &&
         ingot::abi::gives_up(header, cuda_clock(thread), &thread->watch, 0);
}

uint32_t cuda_simd_ballot(Thread* /*thread*/, uint32_t lanes, bool predicate) {
  return ballot(lanes, predicate);
}

uint32_t cuda_simd_shuffle(Thread* /*thread*/, uint32_t lanes, uint32_t value, uint32_t operand,
                           int mode) {
  switch (static_cast<ingot::detail::ShuffleMode>(mode)) {
    case ingot::detail::ShuffleMode::index:
      return shuffle_index(lanes, value, operand, last_lane);
    case ingot::detail::ShuffleMode::butterfly:
      return shuffle_xor(lanes, value, operand, last_lane);
    case ingot::detail::ShuffleMode::up:
      return shuffle_up(lanes, value, operand, 0);
    default:
      return shuffle_down(lanes, value, operand, last_lane);
  }
}

/// A vote among all lanes waits for those that have not exited, wherever in the code they vote.
uint32_t cuda_simd_converge(Thread* /*thread*/, uint32_t rank) {
  while (true) {
    uint32_t lowest = rank;
    uint32_t together = 0;
    for (uint32_t unseen = ballot(all_lanes, true); unseen != 0;) {
      const uint32_t other = shuffle_index(all_lanes, rank, __builtin_ctz(unseen), last_lane);
      const uint32_t there = ballot(all_lanes, rank == other);
      if (other == rank) together = there;
      lowest = __builtin_elementwise_min(lowest, other);
      unseen &= ~there;
    }
    if (lowest == rank) return together;
  }
}
}
