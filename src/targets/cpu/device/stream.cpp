#include "targets/cpu/device/stream.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include <ingot/core/errors.hpp>
#include <ingot/detail/core/floating_point.hpp>

#include "base/settings.hpp"
#include "runtime/device/backend.hpp"
#include "runtime/device/crew.hpp"
#include "runtime/device/host.hpp"
#include "runtime/queue/inbox.hpp"
#include "runtime/queue/waiting.hpp"
#include "targets/cpu/device/guard.hpp"
#include "targets/cpu/device/kernel.hpp"

namespace ingot::cpu {
namespace {

using runtime::Command;

class KernelLoop final : public runtime::Loop {
 public:
  KernelLoop(const Kernel& kernel, const Work& work) : kernel_(kernel), work_(work) {}

  void run(Index first, Index last) noexcept override {
    if (stopped_.load(std::memory_order_relaxed)) return;
    const std::optional<Fault> fault = run_guarded(kernel_, work_, first, last);
    if (!fault || stopped_.exchange(true)) return;
    fault_ = fault;
    // Threads that spin for the lost ones poll these.
    std::atomic_ref(work_.header.status->busy_groups).store(INT32_MIN / 2);
    std::atomic_ref(work_.header.status->failed_launch).store(work_.header.launch);
  }

  [[nodiscard]] const std::optional<Fault>& fault() const { return fault_; }

 private:
  const Kernel& kernel_;
  std::atomic<bool> stopped_ = false;
  Work work_;  ///< A copy, which spares the other cores a cache miss.
  std::optional<Fault> fault_;
};

class HostStopwatch final : public runtime::Stopwatch {
 public:
  void stop() override { end_ = runtime::Clock::now(); }

  [[nodiscard]] Reading read() const override {
    using Seconds = std::chrono::duration<double>;
    return {Seconds(start_.time_since_epoch()).count(), Seconds(end_ - start_).count()};
  }

 private:
  runtime::Clock::time_point start_ = runtime::Clock::now();
  runtime::Clock::time_point end_;
};

struct CommandList final : runtime::Graph {
  explicit CommandList(std::span<const runtime::StoredCommand> list)
      : commands(list.begin(), list.end()) {}
  std::vector<runtime::StoredCommand> commands;
};

void fill(const Command& command) {
  // Every run starts at a multiple of the grain, and so at the start of the pattern.
  runtime::share(static_cast<Index>(command.bytes), Index{256} << 10U,
                 [&](Index first, Index last) {
                   std::byte* to = static_cast<std::byte*>(command.to) + first;
                   const auto bytes = static_cast<std::size_t>(last - first);
                   const std::uint32_t pattern = command.pattern;
                   if (command.period == 1) {
                     std::memset(to, static_cast<int>(pattern & 0xffU), bytes);
                     return;
                   }
                   for (std::size_t i = 0; i < bytes / 4; ++i)
                     std::memcpy(to + (4 * i), &pattern, 4);
                   std::memcpy(to + (bytes / 4 * 4), &pattern, bytes % 4);
                 });
}

class CpuStream final : public runtime::Stream {
 public:
  CpuStream() {
    status_.failure = &failure_;
    catch_faults();
  }

  void execute(const Command& command) override {
    switch (command.kind) {
      case Command::Kind::order:
        break;
      [[likely]] case Command::Kind::kernel:
        launch(command);
        break;
      case Command::Kind::fill:
        fill(command);
        break;
      case Command::Kind::copy:
        runtime::host_copy(command.to, command.from, command.bytes);
        break;
      case Command::Kind::replay:
        for (const auto& step : static_cast<const CommandList&>(*command.graph).commands) {
          status_.replay = command.seed;
          execute(step.get());
        }
        break;
    }
    status_.replay = 0;
  }

  void rest() noexcept override {
    signals_.reset();
    environment_.reset();
  }

  std::unique_ptr<runtime::Stopwatch> start_stopwatch() override {
    return std::make_unique<HostStopwatch>();
  }

  std::shared_ptr<const runtime::Graph> make_graph(
      std::span<const runtime::StoredCommand> commands) override {
    return std::make_shared<CommandList>(commands);
  }

  bool report_if_ended(runtime::Inbox& inbox, std::uint64_t serial) override {
    if (failure_.kernel != 0) inbox.add_failure(std::exchange(failure_, {}), Device(), serial);
    if (const std::uint64_t words = std::exchange(status_.print_cursor, 0); words > 0) {
      inbox.add_messages(
          {{status_.print_words, std::min<std::uint64_t>(words, status_.print_capacity)},
           std::exchange(status_.print_dropped, 0)});
    }
    return true;
  }

 private:
  void launch(const Command& command) {
    if (command.prints && print_words_.empty()) {
      print_words_.resize(settings().print_bytes / sizeof(std::uint64_t));
      status_.print_words = print_words_.data();
      status_.print_capacity = static_cast<std::uint32_t>(print_words_.size());
    }
    const auto& kernel = static_cast<const Kernel&>(*command.executable);
    const Work work{command, runtime::launch_header(command, &status_, launches_)};
    const Division division = kernel.divide(work, cores_);
    status_.busy_groups = 0;
    KernelLoop loop(kernel, work);
    if (!environment_) environment_.emplace();
    if (command.may_fault && !signals_) signals_.emplace(true);
    if (division.tasks <= division.grain) {
      loop.run(0, division.tasks);
    } else {
      runtime::share_loop(loop, division.tasks, division.grain, division.claims);
    }
    if (const std::optional<Fault>& fault = loop.fault()) {
      throw CommandBufferError("kernel '" + kernel.info().name + "' faulted on " +
                               runtime::describe(Device()) + ": " + describe(*fault));
    }
  }

  const int cores_ = runtime::host_cores();

  // These serve a whole run of commands, since no code of the program's comes between them.
  std::optional<FaultWindow> signals_;
  std::optional<detail::DefaultSse> environment_;

  std::uint32_t launches_ = 0;
  abi::QueueStatus status_{};
  abi::FailureRecord failure_{};
  std::vector<std::uint64_t> print_words_;
};

}  // namespace

std::unique_ptr<runtime::Stream> make_stream() { return std::make_unique<CpuStream>(); }

}  // namespace ingot::cpu
