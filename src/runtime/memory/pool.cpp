#include "runtime/memory/pool.hpp"

#include <algorithm>
#include <bit>

#include <ingot/core/errors.hpp>

#include "base/exit.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "runtime/device/backend.hpp"
#include "runtime/memory/host_access.hpp"
#include "runtime/queue/dispatch.hpp"
#include "runtime/queue/queue_state.hpp"
#include "runtime/queue/this_thread.hpp"

namespace ingot::runtime {
namespace {

constexpr std::size_t coarsest_step = std::size_t{256} << 10U;
/// With this much of one size cached and busy, the next array follows that work and adds no more.
constexpr std::size_t crowded_bytes = std::size_t{512} << 20U;
constexpr std::size_t crowded_blocks = 1024;
/// Dropped blocks that other libraries have had are worth a wait from this size on.
constexpr std::size_t most_lent_bytes = std::size_t{256} << 20U;
/// Blocks to look at, at each end of a bin.
constexpr std::size_t search_depth = 8;

/// Always more than `bytes`, so that one array's end is never another's start.
std::size_t capacity_for(std::size_t bytes) {
  const std::size_t step = std::clamp(std::bit_floor(bytes) / 4, Pool::alignment, coarsest_step);
  return (bytes / step * step) + step;
}

bool has_ended(const Stamp& stamp) { return stamp.queue->has_ended(stamp.serial); }

template <class Test>
std::optional<std::size_t> search(const std::deque<Allocation*>& bin, Test usable) {
  for (std::size_t i = 0; i < std::min(bin.size(), search_depth); ++i) {
    if (usable(*bin[bin.size() - 1 - i])) return bin.size() - 1 - i;
  }
  for (std::size_t i = 0; i + search_depth < bin.size() && i < search_depth; ++i) {
    if (usable(*bin[i])) return i;
  }
  return std::nullopt;
}

}  // namespace

const Pool::Bounds& Pool::bounds() {
  std::call_once(measuring_, [&] {
    const std::size_t total = backend_.capacity(Storage::device).total;
    bounds_.held = std::min(total, settings().memory_limit.value_or(total));
    bounds_.cached =
        settings().pool_bytes.value_or(total / (backend_.abilities().has_own_memory ? 4 : 8));
  });
  return bounds_;
}

Allocation& Pool::take(std::size_t bytes, Storage storage) {
  backend_.check_usable();
  return take(bytes, storage,
              storage == Storage::device ? existing_thread_queue(backend_) : nullptr, true);
}

Allocation& Pool::take_apart(std::size_t bytes, QueueState& queue) {
  return take(bytes, Storage::device, &queue, false);
}

Allocation& Pool::take(std::size_t bytes, Storage storage, QueueState* own, bool take_busy) {
  if (bytes >= bounds().held) refuse(bytes, storage);
  if (own == nullptr || own->capture() == 0) return take_block(bytes, storage, own, take_busy);

  // A graph may be launched on any stream, so it gets no block that is busy.
  Captures& captures = backend_.captures();
  if (Allocation* block = captures.reuse(*own, capacity_for(bytes))) {
    block->bytes = bytes;
    return *block;
  }
  Allocation& block = take_block(bytes, storage, nullptr, take_busy);
  captures.note_temporary(*own, block);
  return block;
}

Allocation& Pool::take_block(std::size_t bytes, Storage storage, const QueueState* own,
                             bool take_busy) {
  const std::size_t capacity = capacity_for(bytes);
  Allocation* block = reuse(capacity, storage, own, false);
  if (block == nullptr) {
    backend_.queues().poll();
    backend_.release_leftovers();
    if (has_lent(most_lent_bytes, crowded_blocks)) recall();
    block = reuse(capacity, storage, own, take_busy);
    // The host may touch shared memory through a bare pointer, which follows no history.
    if (block != nullptr && storage == Storage::shared) block->history.finish();
  }
  if (block == nullptr) {
    const std::shared_lock beside_others(resizing_);
    shrink_to(bounds_.cached, true);
    block = grow(capacity, storage);
  }
  if (block == nullptr) {
    trim();
    const std::scoped_lock alone(resizing_);
    shrink_to(0, true);
    block = grow(capacity, storage);
  }
  if (block == nullptr) refuse(bytes, storage);
  block->bytes = bytes;
  block->references.store(1, std::memory_order_release);
  return *block;
}

/// A cached block that is idle, or busy only on the queue `own`; with `take_busy`, any block of a
/// crowded bin.
Allocation* Pool::reuse(std::size_t capacity, Storage storage, const QueueState* own,
                        bool take_busy) {
  const auto usable = [&](const Allocation& block) {
    return block.history.all([&](const Stamp& s) { return s.queue == own || has_ended(s); });
  };
  const std::scoped_lock lock(mutex_);
  Bins& bins = bins_[static_cast<std::size_t>(storage)];
  for (auto entry = bins.lower_bound(capacity);
       entry != bins.end() && entry->first <= capacity + (capacity / 8); ++entry) {
    auto& [size, bin] = *entry;
    std::optional<std::size_t> at = search(bin, usable);
    const bool crowded =
        bin.size() >= crowded_blocks || (bin.size() > 1 && bin.size() * size >= crowded_bytes);
    if (!at && take_busy && crowded) at = 0;
    if (!at) continue;
    Allocation* block = bin[*at];
    bin.erase(bin.begin() + static_cast<std::ptrdiff_t>(*at));
    cached_ -= size;
    live_ += size;
    // The errors of ended work are no concern of the block's next owner.
    if (block->history.all(has_ended)) {
      block->history.writer = {};
      block->history.readers.clear();
    }
    return block;
  }
  return nullptr;
}

Allocation* Pool::grow(std::size_t capacity, Storage storage) {
  auto block = std::make_unique<Allocation>();
  const auto count = [&](bool as_live) {
    const std::scoped_lock lock(mutex_);
    if (as_live && live_ + cached_ + capacity > bounds_.held) return false;
    live_ = as_live ? live_ + capacity : live_ - capacity;
    return true;
  };
  // It counts first, so that threads which grow the pool at once stay within its bound.
  if (!count(true)) return nullptr;
  try {
    block->data = static_cast<std::byte*>(backend_.allocate(capacity, storage));
  } catch (const Error&) {
    count(false);
    throw;
  }
  if (block->data == nullptr) {
    count(false);
    return nullptr;
  }
  block->backend = &backend_;
  block->capacity = capacity;
  block->storage = storage;
  publish(*block);
  return block.release();
}

void Pool::give_back(Allocation& block) noexcept {
  if (block.storage == Storage::shared) recheck_host_access();
  block.history.for_each([&](Stamp& stamp) {
    if (!stamp.queue->cover_foreign_work(stamp)) block.lent = true;
  });
  {
    const std::scoped_lock lock(mutex_);
    block.cached_at = ++returns_;
    if (block.lent.load(std::memory_order_relaxed)) {
      lent_.push_back(&block);
      lent_bytes_ += block.capacity;
    } else {
      bins_[static_cast<std::size_t>(block.storage)][block.capacity].push_back(&block);
    }
    live_ -= block.capacity;
    cached_ += block.capacity;
    if (cached_ <= bounds_.cached || exiting()) return;
  }
  // Freeing a GPU's memory waits for all of its streams.
  if (!backend_.queues().poll() && backend_.abilities().orders_by_events) return;
  if (const std::shared_lock lock{resizing_, std::try_to_lock}) shrink_to(bounds_.cached, false);
}

bool Pool::has_lent(std::size_t bytes, std::size_t blocks) {
  const std::scoped_lock lock(mutex_);
  return lent_bytes_ > std::min(bytes, bounds_.cached) || lent_.size() >= blocks;
}

void Pool::recall() {
  std::unique_lock lock(mutex_);
  const std::uint64_t returned_before = returns_;
  lock.unlock();
  backend_.await_all_streams();
  backend_.queues().poll();
  lock.lock();
  std::erase_if(lent_, [&](Allocation* block) {
    if (block->cached_at > returned_before) return false;
    block->lent = false;
    lent_bytes_ -= block->capacity;
    bins_[static_cast<std::size_t>(block->storage)][block->capacity].push_back(block);
    return true;
  });
}

/// If more than `bytes` are cached, frees the oldest blocks until a quarter less is.
void Pool::shrink_to(std::size_t bytes, bool wait) {
  std::vector<Allocation*> blocks;
  {
    const std::scoped_lock lock(mutex_);
    if (cached_ <= bytes) return;
    for (const Bins& bins : bins_) {
      for (const auto& [size, bin] : bins) blocks.insert(blocks.end(), bin.begin(), bin.end());
    }
    std::sort(blocks.begin(), blocks.end(),
              [](const Allocation* a, const Allocation* b) { return a->cached_at < b->cached_at; });
    bins_ = {};
    std::size_t chosen = 0;
    for (Allocation* block : blocks) {
      if (cached_ > bytes - (bytes / 4) && (wait || block->history.all(has_ended))) {
        cached_ -= block->capacity;
        blocks[chosen++] = block;
      } else {
        bins_[static_cast<std::size_t>(block->storage)][block->capacity].push_back(block);
      }
    }
    blocks.resize(chosen);
  }
  for (Allocation* block : blocks) {
    block->history.finish();
    withdraw(*block);
    backend_.free(block->data, block->capacity, block->storage);
    delete block;
  }
}

void Pool::trim() {
  backend_.release_leftovers();
  if (has_lent(0, 1)) recall();
  const std::shared_lock beside_others(resizing_);
  shrink_to(0, true);
}

MemoryUse Pool::use() {
  backend_.check_usable();
  backend_.release_leftovers();
  const std::size_t most = bounds().held;
  const Capacity capacity = backend_.capacity(Storage::device);
  const std::scoped_lock lock(mutex_);
  return {.total = most,
          .free = std::min(capacity.free, most - std::min(most, live_ + cached_)),
          .live = live_,
          .cached = cached_};
}

void Pool::refuse(std::size_t bytes, Storage storage) {
  trim();
  const MemoryUse now = use();
  const std::size_t free = std::min(now.free, backend_.capacity(storage).free);
  throw OutOfMemory(
      "out of memory on " + describe(backend_.device()) + ": " + describe_bytes(bytes) +
          " were asked for and " + describe_bytes(free) + " are free. Arrays hold " +
          describe_bytes(now.live) +
          (settings().memory_limit == now.total ? ", within INGOT_MEMORY_LIMIT" : "") +
          ": drop some, or work in smaller pieces.",
      bytes, free);
}

}  // namespace ingot::runtime
