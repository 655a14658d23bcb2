#pragma once

// The runtime's place in the life of the process. Nothing in the library is destroyed at exit, so
// static destructors and detached threads may go on using it.

#include <functional>

namespace ingot::runtime {

/// Called before the runtime first makes a thread, an array or a GPU context, and at each later
/// entry. Throws an `Error` in a child that was forked after the first call.
void enter_runtime();

/// Whether this process is such a child, in which the runtime's locks and threads are lost.
bool forked() noexcept;

/// Has unfinished work drained at exit, ahead of every exit handler registered so far.
void drain_at_exit();

/// Once another thread has begun to exit, holds this one until the process is gone. If it outlives
/// a grace period, as when a static destructor joins this thread, throws an `Error`.
void yield_to_exit();

/// Holds up the start of exit for a scope, or yields to one that has started. This is for NVIDIA's
/// compiler, which registers exit handlers as it runs, and so ahead of any that Ingot has.
class ExitFence {
 public:
  ExitFence();
  ExitFence(const ExitFence&) = delete;
  ExitFence& operator=(const ExitFence&) = delete;
  ~ExitFence();
};

/// Starts a detached thread that takes none of the program's signals.
void start_thread(const char* name, std::function<void()> body);

}  // namespace ingot::runtime
