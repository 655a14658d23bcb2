// Streams share no lock and no helper thread. So two commands that the runtime has not ordered are
// unordered for the thread sanitizer too. It sees what fills and copies touch, but not kernels.

#include "fake/device/stream.hpp"

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <thread>
#include <utility>

#include "base/settings.hpp"
#include "runtime/device/process.hpp"
#include "targets/cpu/device/guard.hpp"

namespace ingot::fake {
namespace {

using runtime::Command, runtime::StoredCommand;

/// A thread that runs tasks in order. A count of tasks serves as an event.
class Engine {
 public:
  Engine() {
    runtime::start_thread("fake-stream", [this] { run(); });
  }

  /// Waits while the list is full, as a driver does.
  void post(std::function<void()> task) {
    std::unique_lock lock(mutex_);
    ending_.wait(lock, [&] { return tasks_.size() < 1024; });
    tasks_.push_back(std::move(task));
    posting_.notify_one();
  }

  std::uint64_t record() {
    const std::scoped_lock lock(mutex_);
    return ended_ + tasks_.size();
  }

  bool has_passed(std::uint64_t event) {
    const std::scoped_lock lock(mutex_);
    return ended_ >= event;
  }

  void await(std::uint64_t event) {
    std::unique_lock lock(mutex_);
    ending_.wait(lock, [&] { return ended_ >= event; });
  }

 private:
  [[noreturn]] void run() {
    for (std::unique_lock lock(mutex_);;) {
      posting_.wait(lock, [&] { return !tasks_.empty(); });
      std::function<void()> task = std::exchange(tasks_.front(), nullptr);
      // Now and then it falls behind, so that whatever does not wait for it comes too early.
      const bool lags = ended_ % 29 == 0;
      lock.unlock();
      if (lags) std::this_thread::sleep_for(std::chrono::microseconds(300));
      std::exchange(task, nullptr)();
      lock.lock();
      tasks_.pop_front();
      ++ended_;
      ending_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable posting_;
  std::condition_variable ending_;
  std::deque<std::function<void()>> tasks_;  ///< The first may be running.
  std::uint64_t ended_ = 0;
};

class EngineStopwatch final : public runtime::Stopwatch {
 public:
  explicit EngineStopwatch(Engine& engine) : engine_(engine) { note(0); }
  void stop() override { note(1); }
  [[nodiscard]] Reading read() const override {
    engine_.await(event_);
    return {(*times_)[0], (*times_)[1] - (*times_)[0]};
  }

 private:
  void note(std::size_t which) {
    engine_.post([times = times_, which] {
      const auto now = std::chrono::steady_clock::now().time_since_epoch();
      (*times)[which] = std::chrono::duration<double>(now).count();
    });
    event_ = engine_.record();
  }

  Engine& engine_;
  std::shared_ptr<std::array<double, 2>> times_ = std::make_shared<std::array<double, 2>>();
  std::uint64_t event_ = 0;
};

struct CommandList final : runtime::Graph {
  explicit CommandList(std::span<const StoredCommand> list) : commands(list.begin(), list.end()) {}
  std::vector<StoredCommand> commands;
};

class FakeStream final : public runtime::Stream {
 public:
  FakeStream(runtime::Backend& backend, const Memory& memory) : backend_(backend), memory_(memory) {
    status_.failure = &failure_;
    cpu::catch_faults();
  }

  void execute(const Command& command) override { send(command, 0); }

  void follow(Stream& other) override {
    Engine& earlier = static_cast<FakeStream&>(other).engine_;
    engine_.post([&earlier, event = earlier.record()] { earlier.await(event); });
  }

  std::unique_ptr<runtime::Stopwatch> start_stopwatch() override {
    return std::make_unique<EngineStopwatch>(engine_);
  }

  runtime::Printed take_printed() override {
    finish();
    const std::uint64_t words = std::exchange(status_.print_cursor, 0);
    return {{status_.print_words, std::min<std::uint64_t>(words, status_.print_capacity)},
            std::exchange(status_.print_dropped, 0)};
  }

  std::optional<abi::FailureRecord> take_failure() noexcept override {
    const std::atomic_ref kernel(failure_.kernel);
    if (kernel.load() == 0) return std::nullopt;
    const abi::FailureRecord record = failure_;
    kernel.store(0);
    return record;
  }

  std::shared_ptr<const runtime::Graph> make_graph(
      std::span<const StoredCommand> commands) override {
    return std::make_shared<CommandList>(commands);
  }

  bool idle() noexcept override { return engine_.has_passed(engine_.record()); }
  void finish() noexcept override { engine_.await(engine_.record()); }

  std::uint64_t progress(std::uint64_t issued) noexcept override {
    const std::scoped_lock lock(milestones_mutex_);
    if (milestones_.empty() || milestones_.back().serial < issued) {
      milestones_.push_back({issued, engine_.record()});
    }
    while (!milestones_.empty() && engine_.has_passed(milestones_.front().event)) {
      passed_ = std::max(passed_, milestones_.front().serial);
      milestones_.pop_front();
    }
    return passed_;
  }

 private:
  struct Milestone {
    std::uint64_t serial;
    std::uint64_t event;
  };

  void send(Command command, std::uint64_t replay) {
    if (command.kind == Command::Kind::order) return;
    if (command.kind == Command::Kind::replay) {
      for (const auto& step : static_cast<const CommandList&>(*command.graph).commands) {
        send(step.get(), command.seed);
      }
      return;
    }
    // As on a GPU, work in flight does not keep its kernel loaded.
    command.executable = {std::shared_ptr<void>(), command.executable.get()};
    std::vector<std::byte> block(command.block.begin(), command.block.end());
    translate(block);
    command.block = block;
    engine_.post([this, replay, stored = StoredCommand(std::move(command))] {
      status_.replay = replay;
      if (!backend_.lost()) run(stored.get());
    });
  }

  /// Takes any word that could be an address on the device for one. With `back`, undoes that.
  void translate(std::span<std::byte> block, bool back = false) const {
    for (void* word = nullptr; block.size() >= sizeof word; block = block.subspan(sizeof word)) {
      std::memcpy(static_cast<void*>(&word), block.data(), sizeof word);
      void* other = back ? memory_.address_of(word) : memory_.reach(word);
      if (other != word) std::memcpy(block.data(), static_cast<const void*>(&other), sizeof word);
    }
  }

  void run(const Command& command) {
    std::byte* to = memory_.reach(command.to);
    if (command.kind == Command::Kind::kernel) {
      launch(command);
    } else if (command.kind == Command::Kind::copy) {
      std::memcpy(to, memory_.reach(command.from), command.bytes);
      if (memory_.has(command.to) != memory_.has(command.from))
        translate({to, command.bytes}, memory_.has(command.from));
    } else {
      std::memcpy(to, &command.pattern, std::min<std::size_t>(command.period, command.bytes));
      for (std::size_t done = command.period; done < command.bytes; done *= 2) {
        std::memcpy(to + done, to, std::min(done, command.bytes - done));
      }
    }
  }

  void launch(const Command& command) {
    if (command.prints && print_words_.empty()) {
      print_words_.resize(settings().print_bytes / sizeof(std::uint64_t));
      status_.print_words = print_words_.data();
      status_.print_capacity = static_cast<std::uint32_t>(print_words_.size());
    }
    const auto& kernel = static_cast<const cpu::Kernel&>(*command.executable);
    const cpu::Work work{command, runtime::launch_header(command, &status_, launches_)};
    if (const auto fault = cpu::run_guarded(kernel, work, 0, kernel.divide(work, 1).tasks)) {
      backend_.lose("is lost after " + describe(*fault));
    }
  }

  runtime::Backend& backend_;
  const Memory& memory_;

  // What kernels use.
  std::uint32_t launches_ = 0;
  abi::QueueStatus status_{};
  abi::FailureRecord failure_{};
  std::vector<std::uint64_t> print_words_;

  std::mutex milestones_mutex_;
  std::deque<Milestone> milestones_;
  std::uint64_t passed_ = 0;

  Engine engine_;
};

}  // namespace

std::unique_ptr<runtime::Stream> make_stream(runtime::Backend& backend, const Memory& memory) {
  return std::make_unique<FakeStream>(backend, memory);
}

}  // namespace ingot::fake
