#pragma once

// Shares a loop among the cores. The caller works too, and never waits for a helper to arrive, so a
// loop makes progress even while another holds all the helpers. It exists in place of oneTBB for
// its latency, which bench/runtime measures against it.

#include <cstddef>
#include <cstdint>

#include <ingot/core/index.hpp>

namespace ingot::runtime {

class Loop {
 public:
  Loop() = default;
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  /// Runs tasks `first` up to `last`, on any thread.
  virtual void run(Index first, Index last) noexcept = 0;

 protected:
  ~Loop() = default;
};

/// How a thread decides how many tasks to take at once.
enum class Claims : std::uint8_t {
  by_count,  ///< For tasks that cost alike.
  by_time,   ///< For tasks whose cost is not known, and may differ widely.
  in_order,  ///< For tasks that must start in index order, because they may wait for earlier ones.
};

/// Runs all of `tasks`, at least `grain` at a time.
void share_loop(Loop& loop, Index tasks, Index grain, Claims claims = Claims::by_count);

/// Differs among the threads that run one loop, and is below `host_cores()`.
int own_seat();

template <class Body>
void share(Index tasks, Index grain, Body body) {
  class Adapter final : public Loop {
   public:
    explicit Adapter(Body& body) : body_(body) {}
    void run(Index first, Index last) noexcept override { body_(first, last); }

   private:
    Body& body_;
  } adapter(body);
  share_loop(adapter, tasks, grain);
}

/// `memmove` on all cores.
void host_copy(void* to, const void* from, std::size_t bytes);

}  // namespace ingot::runtime
