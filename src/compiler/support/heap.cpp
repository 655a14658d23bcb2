// The allocator of a launch's heap, for every target. It is linked once a kernel is optimised.
//
// A block is a header of one unit, and a payload whose size is rounded up to a class. New blocks
// come from the top of the heap. A freed one goes on a lock-free list of its class, in the shard
// from which it was asked for. Only when the top is used up do threads take turns, to split larger
// blocks and to merge free neighbours.
//
// A header is sealed with its place, size and state. No link is followed and no block is freed
// unless the seal holds, so a stray write or a second `delete` costs memory at worst.

#include <bit>
#include <utility>

#include "abi/heap.hpp"
#include "abi/launch.hpp"

using ingot::abi::Heap;
using std::uint32_t;
using std::uint64_t;

extern "C" {
[[gnu::const]] const Heap* ingot_heap();
[[gnu::const]] const ingot::abi::LaunchHeader* ingot_header();
/// The number of this thread's core on a CPU. Elsewhere, one that differs between threads.
[[gnu::const]] uint32_t ingot_heap_shard();
}

namespace {

/// A block goes by the unit at which its payload starts, so 0 is none.
using Block = uint32_t;

enum class State : uint32_t {
  used = 0x9e37'79b9,
  free = 0x7f4a'7c15,
  cached = 0x2545'f491,
  merging = 0xf39c'c060,
  absorbed = 0x5ced'c834,
  inner = 0x1082'276b,  ///< Stands before an aligned address. Its `units` lead back to the block.
};

struct Header {
  uint32_t seal;
  uint32_t units;
  Block next;
  uint32_t shard;
};
static_assert(sizeof(Header) == Heap::unit);

/// A core takes this much from the top at once, so that its blocks share no cache line with others.
constexpr uint32_t spare_units = 512;
/// Larger blocks are shared by all threads, since few may fill the heap.
constexpr uint32_t most_sharded_units = 4096;
/// With more threads than this short of room, merging would take long and serve few.
constexpr uint32_t most_waiting = 1024;

template <class T>
T load(const T& place) {
  return __atomic_load_n(&place, __ATOMIC_RELAXED);
}
template <class T>
void store(T& place, T value) {
  __atomic_store_n(&place, value, __ATOMIC_RELAXED);
}
template <class T>
bool change(T& place, T& expected, T value) {
  return __atomic_compare_exchange_n(&place, &expected, value, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED);
}
void acquire() { __atomic_thread_fence(__ATOMIC_ACQUIRE); }
void release() { __atomic_thread_fence(__ATOMIC_RELEASE); }

// Up to 8 units each size is a class. Beyond that there are four to each doubling.

uint32_t dropped_bits(uint32_t units) { return 29 - __builtin_clz(units | 4U); }
uint32_t class_of(uint32_t units) {
  return (4 * dropped_bits(units)) + (units >> dropped_bits(units));
}
uint32_t rounded_up(uint32_t units) {
  const uint32_t step = (1U << dropped_bits(units)) - 1;
  return (units + step) & ~step;
}

class Allocator {
 public:
  Allocator(const Heap& heap, uint32_t shard) : heap_(heap), own_(shard) {}

  [[nodiscard]] Header& header(Block block) const { return *(payload<Header>(block) - 1); }
  template <class T = void>
  [[nodiscard]] T* payload(Block block) const {
    return reinterpret_cast<T*>(heap_.data + (block * Heap::unit));
  }
  /// Far outside the heap if the address is not aligned.
  [[nodiscard]] uint64_t unit_at(const void* address) const {
    return std::rotr(reinterpret_cast<uint64_t>(address) - reinterpret_cast<uint64_t>(heap_.data),
                     std::countr_zero(Heap::unit));
  }
  [[nodiscard]] Block block_at(const void* address) const {
    return unit_at(address) < heap_.units ? unit_at(address) : 0;
  }

  [[nodiscard]] bool is(Block block, State state) const {
    return block - 1 < heap_.units &&
           load(header(block).seal) == seal(block, load(header(block).units), state);
  }
  void mark(Block block, uint32_t units, State state) const {
    store(header(block).units, units);
    store(header(block).seal, seal(block, units, state));
  }

  [[nodiscard]] void* take_cached(uint32_t units) const {
    const uint32_t count = heap_.shards[own_].cached[units];
    if (count == 0) return nullptr;
    const Block block = heap_.caches[own_].blocks[units][count - 1];
    void* memory = payload(block);
    header(block).seal = seal(block, units, State::used);
    heap_.shards[own_].cached[units] = count - 1;
    return memory;
  }

  [[nodiscard]] Block take(uint32_t units, const ingot::abi::LaunchHeader& launch) const {
    Block block = pop(shard_for(units, own_).lists[class_of(units)]);
    if (block == 0) block = take_from_spare(units);
    if (block == 0) block = take_from_top(units);
    if (block == 0) block = take_in_turn(units, launch);
    if (block == 0) return 0;
    store(header(block).shard, own_);
    mark(block, load(header(block).units), State::used);
    return block;
  }

  /// Only the core that asked for a block caches it. Any other must claim it.
  [[nodiscard]] bool give_to_cache(Block block) const {
    Header& own = header(block);
    const uint32_t units = own.units;
    if (units >= Heap::cached_sizes || own.shard != own_ ||
        own.seal != seal(block, units, State::used)) {
      return false;
    }
    const uint32_t count = heap_.shards[own_].cached[units];
    if (count == Heap::most_cached) return false;
    own.seal = seal(block, units, State::cached);
    heap_.caches[own_].blocks[units][count] = block;
    heap_.shards[own_].cached[units] = count + 1;
    return true;
  }

  /// Of threads that free the same block, one succeeds.
  [[nodiscard]] bool give(Block block) const {
    if (is(block, State::inner)) {
      if (!claim(block, State::inner, State::absorbed)) return false;
      block -= load(header(block).units);
    }
    if (!claim(block, State::used, State::free)) return false;
    stock(block, load(header(block).shard) & heap_.shard_mask);
    return true;
  }

 private:
  [[nodiscard]] uint32_t seal(Block block, uint32_t units, State state) const {
    return heap_.salt ^ block ^ __builtin_bswap32(units) ^ static_cast<uint32_t>(state);
  }
  [[nodiscard]] bool claim(Block block, State from, State to) const {
    if (block - 1 >= heap_.units) return false;
    const uint32_t units = load(header(block).units);
    uint32_t expected = seal(block, units, from);
    return change(header(block).seal, expected, seal(block, units, to));
  }

  [[nodiscard]] Heap::Shard& shard_for(uint32_t units, uint32_t shard) const {
    return heap_.shards[units > most_sharded_units ? 0 : shard];
  }
  static uint64_t with_first(uint64_t list, Block first) { return (list | ~0U) + 1 + first; }

  void push(Block block, uint32_t shard) const {
    const uint32_t units = load(header(block).units);
    uint64_t& list = shard_for(units, shard).lists[class_of(units)];
    for (uint64_t seen = load(list);;) {
      store(header(block).next, static_cast<Block>(seen));
      release();
      if (change(list, seen, with_first(seen, block))) return;
    }
  }

  /// Pushes, and tells the next merge.
  void stock(Block block, uint32_t shard) const {
    push(block, shard);
    uint64_t& word = heap_.control->stocked[shard / 64];
    const uint64_t bit = uint64_t{1} << (shard % 64);
    if ((load(word) & bit) != 0) return;
    __atomic_fetch_or(&word, bit, __ATOMIC_RELAXED);
    release();
    store(heap_.control->any_stocked, 1U);
  }

  [[nodiscard]] Block pop(uint64_t& list) const {
    for (uint64_t seen = load(list); static_cast<Block>(seen) != 0;) {
      acquire();
      const auto block = static_cast<Block>(seen);
      const Block next = block <= heap_.units ? load(header(block).next) : 0;
      if (change(list, seen, with_first(seen, next))) return is(block, State::free) ? block : 0;
    }
    return 0;
  }

  [[nodiscard]] Block take_from_top(uint32_t units) const {
    uint64_t& top = heap_.control->top;
    if (load(top) + units >= heap_.units) return 0;
    const uint64_t start = __atomic_fetch_add(&top, uint64_t{units} + 1, __ATOMIC_RELAXED);
    if (start >= heap_.units) return 0;
    acquire();  // A merge may have lowered the top.
    const auto block = static_cast<Block>(start + 1);
    if (start + units < heap_.units) {
      store(header(block).units, units);
      return block;
    }
    mark(block, heap_.units - block, State::free);
    stock(block, 0);
    return 0;
  }

  /// Shortens a block to `units`, and returns the rest in that state, or 0 if there is none.
  [[nodiscard]] Block cut(Block block, uint32_t units, State state) const {
    const uint32_t rest = load(header(block).units) - units;
    if (rest == 0) return 0;
    store(header(block).units, units);
    mark(block + units + 1, rest - 1, state);
    return block + units + 1;
  }

  [[nodiscard]] Block take_from_spare(uint32_t units) const {
    if (heap_.caches == nullptr || units >= Heap::cached_sizes) return 0;
    Block& spare = heap_.shards[own_].spare;
    Block block = spare;
    if (!is(block, State::cached) || load(header(block).units) < units) {
      if (claim(block, State::cached, State::free)) stock(block, 0);
      // What one core has is lost to the others, so they stop while there is room.
      const bool is_ample = load(heap_.control->top) + spare_units < heap_.units / 2;
      block = is_ample ? take_from_top(spare_units) : 0;
    }
    spare = block == 0 ? 0 : cut(block, units, State::cached);
    return block;
  }

  [[nodiscard]] Block take_in_turn(uint32_t units, const ingot::abi::LaunchHeader& launch) const {
    Heap::Control& control = *heap_.control;
    if (heap_.caches != nullptr) empty_cache();
    if (is_refused(units) || load(control.waiting) >= most_waiting) return 0;
    Block block = 0;
    if (__atomic_fetch_add(&control.waiting, 1, __ATOMIC_RELAXED) < most_waiting) {
      for (uint32_t open = 0; load(control.lock) != 0 || !change(control.lock, open, 1U);
           open = 0) {
        // A fault may have ended the thread that has the lock.
        if (load(launch.status->failed_launch) == launch.launch) return 0;
      }
      acquire();
      if (!is_refused(units)) {
        store(control.refused, 0U);
        block = take_part(units);
        if (block == 0 && merge()) block = take_part(units);
        if (block == 0) store(control.refused, units);
      }
      release();
      store(control.lock, 0U);
    }
    __atomic_fetch_sub(&control.waiting, 1, __ATOMIC_RELAXED);
    return block;
  }

  [[nodiscard]] bool is_refused(uint32_t units) const {
    if (load(heap_.control->any_stocked) != 0) return false;
    acquire();
    return load(heap_.control->refused) - 1 < units;
  }

  /// From the top, or from any block of the first shard that is large enough.
  [[nodiscard]] Block take_part(uint32_t units) const {
    if (const Block block = take_from_top(units)) return block;
    for (uint32_t size = class_of(units); size <= class_of(heap_.units); ++size) {
      const Block block = pop(heap_.shards[0].lists[size]);
      if (block == 0) continue;
      if (const Block rest = cut(block, units, State::free)) push(rest, 0);
      return block;
    }
    return 0;
  }

  /// Moves a list's blocks to the front of `chain`.
  void gather(Block first, Block& chain) const {
    while (claim(first, State::free, State::merging)) {
      const Block next = load(header(first).next);
      store(header(first).next, chain);
      chain = first;
      first = next;
    }
  }

  void gather_shard(Heap::Shard& shard, uint32_t largest, Block& chain) const {
    for (uint32_t size = 0; size <= class_of(largest); ++size) {
      uint64_t seen = load(shard.lists[size]);
      while (static_cast<Block>(seen) != 0 &&
             !change(shard.lists[size], seen, with_first(seen, 0))) {
      }
      if (static_cast<Block>(seen) == 0) continue;
      acquire();
      gather(static_cast<Block>(seen), chain);
    }
  }

  void empty_cache() const {
    const auto let_go = [&](Block block) {
      if (claim(block, State::cached, State::free)) stock(block, own_);
    };
    Heap::Shard& shard = heap_.shards[own_];
    let_go(std::exchange(shard.spare, 0));
    for (uint32_t units = 0; units < Heap::cached_sizes; ++units) {
      while (shard.cached[units] > 0)
        let_go(heap_.caches[own_].blocks[units][--shard.cached[units]]);
    }
  }

  /// All free blocks outside the cores' caches, or none if none was freed since the last time.
  [[nodiscard]] Block gather_all() const {
    release();
    if (__atomic_exchange_n(&heap_.control->any_stocked, 0, __ATOMIC_RELAXED) == 0) return 0;
    acquire();
    Block chain = 0;
    for (uint32_t first = 0; first <= heap_.shard_mask; first += 64) {
      uint64_t& word = heap_.control->stocked[first / 64];
      if (load(word) == 0) continue;
      for (uint64_t bits = __atomic_exchange_n(&word, 0, __ATOMIC_RELAXED); bits != 0;
           bits &= bits - 1) {
        gather_shard(heap_.shards[first + __builtin_ctzll(bits)], most_sharded_units, chain);
      }
    }
    gather_shard(heap_.shards[0], heap_.units, chain);
    return chain;
  }

  /// Joins free neighbours, and leaves them in the first shard or gives them back to the top.
  [[nodiscard]] bool merge() const {
    const Block chain = gather_all();
    if (chain == 0) return false;
    const auto end_of = [&](Block block) { return block + load(header(block).units); };
    const auto in_chain = [&](Block block) {
      return is(block, State::merging) || is(block, State::absorbed);
    };
    for (Block block = chain; in_chain(block); block = load(header(block).next)) {
      while (is(block, State::merging) && claim(end_of(block) + 1, State::merging, State::absorbed))
        mark(block, end_of(end_of(block) + 1) - block, State::merging);
    }
    // Absorbed headers are part of the chain, so no block may be given out until it is walked.
    Block runs = 0;
    for (Block block = chain, next = 0; in_chain(block); block = next) {
      next = load(header(block).next);
      if (!claim(block, State::merging, State::free)) continue;
      store(header(block).next, runs);
      runs = block;
    }
    release();
    for (Block block = runs, next = 0; is(block, State::free); block = next) {
      next = load(header(block).next);
      uint64_t top = load(heap_.control->top);
      const bool is_last = end_of(block) == (top < heap_.units ? top : heap_.units);
      if (!is_last || !change(heap_.control->top, top, uint64_t{block} - 1)) push(block, 0);
    }
    return true;
  }

  const Heap& heap_;
  uint32_t own_;
};

// These stay calls. That keeps kernels short, and keeps LLVM from moving an access to one object
// past those to the next that has its memory.

uint32_t units_for(uint64_t bytes) { return rounded_up((bytes + Heap::unit - 1) / Heap::unit); }

[[gnu::noinline]] void* heap_take(const Heap* heap, uint32_t shard, uint64_t bytes,
                                  const ingot::abi::LaunchHeader* launch) {
  if (bytes >= heap->units * Heap::unit) return nullptr;
  const Allocator allocator(*heap, shard & heap->shard_mask);
  const Block block = allocator.take(units_for(bytes == 0 ? 1 : bytes), *launch);
  return block == 0 ? nullptr : allocator.payload(block);
}

[[gnu::noinline]] void* heap_allocate(const Heap* heap, uint32_t shard, uint64_t bytes,
                                      const ingot::abi::LaunchHeader* launch) {
  if (bytes - 1 < (Heap::cached_sizes - 1) * Heap::unit && heap->caches != nullptr) {
    if (void* memory = Allocator(*heap, shard).take_cached(units_for(bytes))) return memory;
  }
  return heap_take(heap, shard, bytes, launch);
}

[[gnu::noinline]] bool heap_give(const Heap* heap, void* memory) {
  const Allocator allocator(*heap, 0);
  return allocator.give(allocator.block_at(memory));
}

[[gnu::noinline]] bool heap_free(const Heap* heap, uint32_t shard, void* memory) {
  const Allocator allocator(*heap, shard);
  const uint64_t block = allocator.unit_at(memory);
  return (heap->caches != nullptr && block - 1 < heap->units && allocator.give_to_cache(block)) ||
         heap_give(heap, memory);
}

}  // namespace

extern "C" {

/// Null if there is no room.
void* ingot_heap_allocate(uint64_t bytes, uint64_t alignment) {
  const uint64_t slack = alignment > Heap::unit ? alignment - Heap::unit : 0;
  auto* memory = static_cast<std::byte*>(heap_allocate(
      ingot_heap(), ingot_heap_shard(),
      __builtin_elementwise_add_sat(bytes + (slack != 0 && bytes == 0 ? 1 : 0), slack),
      ingot_header()));
  const uint64_t skip = -reinterpret_cast<uint64_t>(memory) & (slack | (Heap::unit - 1));
  if (slack == 0 || skip == 0) return memory;
  const Allocator allocator(*ingot_heap(), 0);
  allocator.mark(allocator.block_at(memory + skip), skip / Heap::unit, State::inner);
  return memory + skip;
}

/// Returns whether `memory` was allocated.
bool ingot_heap_free(void* memory) { return heap_free(ingot_heap(), ingot_heap_shard(), memory); }

/// The bytes that may be used from `memory` on, or 0 if it is not allocated.
uint64_t ingot_heap_room(void* memory) {
  const Allocator allocator(*ingot_heap(), 0);
  const Block start = allocator.block_at(memory);
  const Block block =
      start - (allocator.is(start, State::inner) ? load(allocator.header(start).units) : 0);
  if (!allocator.is(block, State::used)) return 0;
  return (block + load(allocator.header(block).units) - start) * Heap::unit;
}

uint64_t ingot_heap_bytes() { return ingot_heap()->units * Heap::unit; }

bool ingot_in_heap(uint64_t start, uint64_t bytes) {
  const uint64_t offset = start - reinterpret_cast<uint64_t>(ingot_heap()->data);
  return offset <= ingot_heap_bytes() && bytes <= ingot_heap_bytes() - offset;
}

/// Notes in a block that is in use which one its thread allocated before.
void ingot_heap_chain(void* memory, void* previous) {
  const Allocator allocator(*ingot_heap(), 0);
  store(allocator.header(allocator.block_at(memory)).next, allocator.block_at(previous));
}

/// Frees such a chain from `last` back to `kept`, which stays.
void ingot_heap_unwind(void* last, void* kept) {
  const Allocator allocator(*ingot_heap(), 0);
  for (Block block = allocator.block_at(last);
       block - 1 < ingot_heap()->units && block != allocator.block_at(kept);) {
    const Block previous = load(allocator.header(block).next);
    if (!ingot_heap_free(allocator.payload(block))) return;
    block = previous;
  }
}
}
