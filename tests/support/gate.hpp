#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <thread>

#include <gtest/gtest.h>

#include <ingot/ingot.hpp>

namespace ingot::test {

/// Holds a queue up with a kernel that runs until the host lets it end. This shows what waits and
/// what does not with no reliance on timing. Launch other kernels once beforehand, since a GPU
/// cannot load one while another runs.
class Gate {
 public:
  explicit Gate(const Queue& queue = global_queue()) : flags_(2, Storage::shared) {
    flags_[0] = flags_[1] = 0;
    launch<hold>({.queue = queue}, flags_);
    watchdog_ = std::async(std::launch::async, [this, ended = ending_.get_future()] {
      if (ended.wait_for(std::chrono::seconds(20)) == std::future_status::timeout) {
        ADD_FAILURE() << "something waited for a queue that was being held up";
        open();
      }
    });
  }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() {
    ending_.set_value();
    open();
  }

  void open() const { std::atomic_ref(flags_.data()[0]).store(1); }
  [[nodiscard]] bool is_open() const { return std::atomic_ref(flags_.data()[0]).load() != 0; }

  /// Returns once the kernel runs, without calling Ingot.
  void await_start() const {
    while (std::atomic_ref(flags_.data()[1]).load() == 0 && !is_open()) pause(1);
  }

  /// Opens from another thread, by when this one will have blocked.
  void open_soon(int milliseconds = 40) const {
    opener_ = std::async(std::launch::async, [this, milliseconds] {
      pause(milliseconds);
      open();
    });
  }

  static void pause(int milliseconds) {
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
  }

 private:
  static void hold(View<int> flags) {
    std::atomic_ref(flags[1]).store(1);
    while (std::atomic_ref(flags[0]).load() == 0) {
    }
  }

  Array<int> flags_;
  std::promise<void> ending_;
  std::future<void> watchdog_;
  mutable std::future<void> opener_;
};

}  // namespace ingot::test
