#include "runtime/device/background.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <utility>

#include <ingot/core/errors.hpp>

#include "base/settings.hpp"
#include "runtime/device/host.hpp"
#include "runtime/device/process.hpp"

// LeakSanitizer defines these, in a program that has it.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] void __lsan_disable();
extern "C" [[gnu::weak, gnu::visibility("default")]] void __lsan_enable();
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace ingot::runtime {
namespace {

constexpr std::size_t most_waiting = 256;

/// A thread cannot take back a priority that it has given up, so certain work has its own.
struct Shift {
  std::deque<std::function<void()>> waiting;
  int threads = 0;
};

struct Background {
  std::mutex mutex;
  std::condition_variable idle;
  std::array<Shift, 2> shifts;
  bool closed = false;

  Shift& shift(Need need) { return shifts[need == Need::certain ? 0 : 1]; }
};

Background& background() {
  static Background instance;
  return instance;
}

/// Work that exit abandons may be on a stack that the sanitizer does not search. So it is told that
/// the work's own memory is no leak, and finds through that whatever else the work holds.
void perform(std::function<void()> work) {
  if (__lsan_disable != nullptr) __lsan_disable();
  (*std::make_unique<std::function<void()>>(std::move(work)))();
  if (__lsan_enable != nullptr) __lsan_enable();
}

void work_off(Need need) {
  if (need != Need::certain) {
    constexpr int tenth_of_a_core = 10;
    const auto self = static_cast<id_t>(gettid());
    setpriority(PRIO_PROCESS, self, getpriority(PRIO_PROCESS, self) + tenth_of_a_core);
  }
  Background& all = background();
  Shift& shift = all.shift(need);
  std::unique_lock lock(all.mutex);
  while (!shift.waiting.empty()) {
    std::function<void()> work = std::move(shift.waiting.front());
    shift.waiting.pop_front();
    lock.unlock();
    perform(std::move(work));
    lock.lock();
  }
  --shift.threads;
  all.idle.notify_all();
}

}  // namespace

bool run_in_background(Need need, std::function<void()> work) {
  enter_runtime();
  Background& all = background();
  Shift& shift = all.shift(need);
  const std::scoped_lock lock(all.mutex);
  if (all.closed || shift.waiting.size() == most_waiting) return false;
  if (shift.threads < host_cores()) {
    try {
      start_thread("ingot-compiler", [need] { work_off(need); });
      ++shift.threads;
    } catch (const Error&) {
      if (shift.threads == 0) return false;
    }
  }
  shift.waiting.insert(need == Need::likely ? shift.waiting.begin() : shift.waiting.end(),
                       std::move(work));
  return true;
}

void finish_background() {
  if (forked()) return;
  Background& all = background();
  std::unique_lock lock(all.mutex);
  all.idle.wait(lock, [&] {
    return all.closed || std::ranges::all_of(all.shifts, [](auto& s) { return s.threads == 0; });
  });
}

void close_background(std::chrono::steady_clock::time_point deadline) {
  Background& all = background();
  std::deque<std::function<void()>> abandoned;  // These outlive the lock.
  std::deque<std::function<void()>> unkept;
  std::unique_lock lock(all.mutex);
  if (std::exchange(all.closed, true)) return;
  abandoned.swap(all.shift(Need::possible).waiting);
  all.idle.notify_all();
  Shift& certain = all.shift(Need::certain);
  if (certain.threads > 0 && (settings().cache_dir.empty() || settings().cache_bytes == 0)) {
    certain.waiting.swap(unkept);  // No later run could use it.
    return;
  }
  all.idle.wait_until(lock, deadline, [&] { return certain.threads == 0; });
}

}  // namespace ingot::runtime
