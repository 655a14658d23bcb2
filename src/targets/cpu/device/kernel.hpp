#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "abi/kernel_info.hpp"
#include "abi/launch.hpp"
#include "runtime/device/crew.hpp"
#include "runtime/device/executable.hpp"
#include "runtime/queue/command.hpp"
#include "targets/cpu/builtins/group.hpp"
#include "targets/cpu/codegen/loader.hpp"

namespace ingot::cpu {

/// One launch, as the CPU runs it.
struct Work {
  const runtime::Command& command;
  abi::LaunchHeader header;  ///< Under `parallel_for`, `begin` is 0 and `end` the whole range.
};

/// How a launch divides among the cores.
struct Division {
  Index tasks;  ///< Groups, or runs of `parallel_for` indices.
  Index grain;  ///< Tasks worth claiming at once. With `tasks <= grain`, one core is fastest.
  runtime::Claims claims;
};

/// Machine code in this process. Every core reads it, so it shares no cache line with the count of
/// its owners.
class alignas(64) Kernel final : public runtime::Executable {
 public:
  Kernel(const abi::Binary& binary, std::uint32_t id, std::shared_ptr<const abi::KernelInfo> info);

  [[nodiscard]] runtime::Footprint footprint() const override {
    return {abi::most_threads, std::nullopt, private_bytes_};
  }
  [[nodiscard]] std::optional<double> occupancy(Index /*threads*/, Index /*bytes*/) const override {
    return std::nullopt;
  }
  [[nodiscard]] void* native_handle() const override { return code_.entry.get(); }

  [[nodiscard]] Division divide(const Work& work, int cores) const;
  /// For `run` on this thread. Throws `std::bad_alloc` when the threads' private memory cannot be
  /// had.
  [[nodiscard]] Group prepare(const Work& work) const;
  /// Runs tasks `first` up to `last` of that division. Any thread may call it. It holds no lock and
  /// nothing to destroy, so a signal handler may jump out of it.
  void run(Group& group, const Work& work, Index first, Index last) const;

  /// What `run` needs at most.
  [[nodiscard]] std::size_t stack_bytes() const { return stack_bytes_; }
  /// Such as libm. Only those can use the x87 unit.
  [[nodiscard]] bool calls_libraries() const { return code_.calls_libraries; }

 private:
  [[nodiscard]] std::size_t slot_count(const Work& work) const;
  void run_once(Group& group, const Work& work) const;

  LoadedCode code_;
  Index lanes_;
  Index cost_;
  std::size_t frame_bytes_;
  std::size_t stack_bytes_;
  Index private_bytes_;
  bool suspends_;
  bool linear_lanes_;
  bool spins_;
};

}  // namespace ingot::cpu
