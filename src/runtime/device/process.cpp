#include "runtime/device/process.hpp"

#include <pthread.h>
#include <unistd.h>
#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <tuple>

#include <ingot/core/errors.hpp>

#include "base/exit.hpp"
#include "runtime/device/affinity.hpp"
#include "runtime/device/backend.hpp"
#include "runtime/device/background.hpp"
#include "runtime/queue/dispatch.hpp"

// The library is linked with --wrap=__cxa_atexit, which sends the registration of each of its
// static destructors here.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __real___cxa_atexit(void (*function)(void*), void* argument, void* library);
extern "C" int __wrap___cxa_atexit(void (* /*function*/)(void*), void* /*argument*/,
                                   void* /*library*/) {
  return 0;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace ingot::runtime {
namespace {

using namespace std::chrono_literals;

/// How long exit waits for work that nobody waited for.
constexpr auto exit_patience = 10s;
/// Longer than that, so that a held thread outlasts the drain.
constexpr auto exit_grace = exit_patience + 5s;

std::atomic<bool> is_started = false;
std::atomic<bool> is_child = false;
std::atomic<bool> failed_unseen = false;
thread_local bool runs_exit = false;
constinit thread_local bool is_own_thread = false;

std::atomic<bool> fences_closed = false;
std::atomic<int> fences = 0;

void close_fences(void* /*unused*/) {
  if (!is_started || is_child) return;
  runs_exit = true;
  const auto deadline = Clock::now() + exit_patience;
  close_background(deadline);  // That work may need a fence.
  fences_closed = true;
  while (fences > 0 && Clock::now() < deadline) std::this_thread::sleep_for(200us);
}

/// `exit` destroys its own thread's `thread_local` objects before it runs any handler.
[[gnu::constructor]] void watch_main_thread() {
  struct Watch {
    ~Watch() { close_fences(nullptr); }
  };
  if (gettid() != getpid()) return;
  [[maybe_unused]] thread_local const Watch watch;
}

[[noreturn]] void outwait_exit() {
  static const auto end = Clock::now() + exit_grace;
  std::this_thread::sleep_until(end);
  throw Error("the GPU is closed, because the process is exiting. Join threads before main ends.");
}

void drain(void* /*unused*/) {
  if (!is_started || is_child) return;
  close_fences(nullptr);
  is_exiting = true;
  static const auto deadline = Clock::now() + exit_patience;
  for (Backend* backend : started_backends()) {
    if (!backend->queues().drain_for_exit(deadline)) failed_unseen = true;
    backend->close(deadline);
  }
}

/// glibc lets a handler call `exit` again. That runs the handlers that are left, flushes the
/// streams, and ends with the new status.
void replace_success(int status, void* /*unused*/) {
  if (static_cast<std::uint8_t>(status) == 0) std::exit(EXIT_FAILURE);
}

/// Runs after the program's static destructors, which may have queued more. A handler that it
/// registers runs once every library's destructors have.
[[gnu::destructor]] void drain_last() {
  drain(nullptr);
  if (failed_unseen && !is_child) on_exit(replace_success, nullptr);
}

struct ThreadStart {
  const char* name;
  std::function<void()> body;
};

void* run_thread(void* argument) {
  const std::unique_ptr<ThreadStart> start(static_cast<ThreadStart*>(argument));
  is_own_thread = true;  // Before a handler can ask.
  sigset_t faults;
  sigemptyset(&faults);
  for (const int fault : fault_signals) sigaddset(&faults, fault);
  pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
  use_all_cores();
  pthread_setname_np(pthread_self(), start->name);
  std::fesetenv(FE_DFL_ENV);
  start->body();
  return nullptr;
}

}  // namespace

void start_runtime() {
  if (is_child.load(std::memory_order_relaxed)) {
    throw Error(
        "Ingot cannot be used in a process that was forked after its parent started using it: "
        "threads and GPU contexts do not survive fork. Fork before the first use, or call exec.");
  }
  if (is_started.load(std::memory_order_relaxed) || is_started.exchange(true)) return;
  pthread_atfork(nullptr, nullptr, [] {
    is_child = true;
    runtime_is_ready = false;
  });
  drain_at_exit();
  runtime_is_ready = true;
}

bool forked() noexcept { return is_child.load(std::memory_order_relaxed); }

void drain_at_exit() { __real___cxa_atexit(drain, nullptr, nullptr); }

void yield_to_exit() {
  if (exiting() && !runs_exit) outwait_exit();
}

ExitFence::ExitFence() {
  ++fences;  // Before the flag is read, so that `close_fences` cannot miss this thread.
  if (!fences_closed || runs_exit) return;
  --fences;
  outwait_exit();
}

ExitFence::~ExitFence() {
  // For an exit that another thread than the main one calls.
  static std::once_flag once;
  std::call_once(once, [] { __real___cxa_atexit(close_fences, nullptr, nullptr); });
  --fences;
}

void start_thread(const char* name, std::function<void()> body) {
  constexpr std::size_t least_stack_bytes = std::size_t{2} << 20U;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  std::size_t stack_bytes = 0;
  pthread_attr_getstacksize(&attributes, &stack_bytes);
  pthread_attr_setstacksize(&attributes, std::max(stack_bytes, least_stack_bytes));

  auto start = std::make_unique<ThreadStart>(ThreadStart{name, std::move(body)});
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run_thread, start.get());
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw Error("cannot start a thread: " + std::generic_category().message(error));
  std::ignore = start.release();
}

bool on_own_thread() noexcept { return is_own_thread; }

}  // namespace ingot::runtime
