#pragma once

#include <memory>
#include <string>

#include "runtime/command.hpp"
#include "targets/cuda/context.hpp"

namespace ingot::cuda {

/// A module with one kernel. Destroying it unloads the module, so its work must have ended.
class Function final : public runtime::Executable {
 public:
  Function(Context& context, const compiler::Binary& binary, std::uint32_t id,
           std::shared_ptr<const compiler::KernelInfo> info);
  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;
  ~Function() override;

  [[nodiscard]] runtime::Footprint footprint() const override { return footprint_; }
  [[nodiscard]] std::optional<double> occupancy(Index threads, Index bytes) const override;
  [[nodiscard]] void* native_handle() const override { return function_; }
  [[nodiscard]] bool block_in_memory() const override { return block_in_memory_; }

  /// Inside a scope. A range too large for one grid becomes several launches.
  void launch(const runtime::Command& command, abi::LaunchHeader header, StreamHandle stream) const;

 private:
  void prepare();
  void launch_grid(const runtime::Command& command, const abi::LaunchHeader& header,
                   const Dim3& groups, const Dim3& threads, StreamHandle stream) const;

  Context& context_;
  ModuleHandle module_ = nullptr;
  FunctionHandle function_ = nullptr;
  runtime::Footprint footprint_;
  bool block_in_memory_;
  Dim3 range_threads_;
  Dim3 range_tile_;
  Dim3 most_per_grid_;  ///< Indices of a range.
};

/// As `runtime::assemble`.
std::string assemble(Context& context, const std::string& ptx, const std::string& kernel_name);

}  // namespace ingot::cuda
