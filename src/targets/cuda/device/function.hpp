#pragma once

#include <memory>
#include <string>

#include "runtime/queue/command.hpp"
#include "targets/cuda/device/context.hpp"

namespace ingot::cuda {

/// Loaded PTX or a cubin. Destroying it unloads the code, so its work must have ended.
class Module {
 public:
  /// Throws a `CompileError` with the driver's log, in which `subject` names the code.
  Module(Context& context, const std::string& code, const std::string& subject);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  [[nodiscard]] Context& context() const { return context_; }
  [[nodiscard]] ModuleHandle handle() const { return handle_; }

 private:
  Context& context_;
  ModuleHandle handle_ = nullptr;
};

/// One kernel of a module. Each subclass knows one way of passing the arguments.
class Function : public runtime::Executable {
 public:
  Function(std::shared_ptr<const Module> module, const std::string& symbol, std::uint32_t id,
           std::shared_ptr<const abi::KernelInfo> info);

  [[nodiscard]] runtime::Footprint footprint() const override { return footprint_; }
  [[nodiscard]] std::optional<double> occupancy(Index threads, Index bytes) const override;
  [[nodiscard]] void* native_handle() const override { return function_; }
  /// Of the shared memory that the code declares.
  [[nodiscard]] std::size_t static_bytes() const { return static_bytes_; }

  /// Inside a scope.
  virtual void launch(const runtime::Command& command, abi::LaunchHeader header,
                      StreamHandle stream) const = 0;

 protected:
  void launch_grid(const Dim3& groups, const Dim3& threads, std::size_t dynamic_bytes,
                   const void* const* parameters, StreamHandle stream,
                   bool starts_early = false) const;

 private:
  [[noreturn]] void fail_launch(Result result) const;

  std::shared_ptr<const Module> module_;
  FunctionHandle function_ = nullptr;
  runtime::Footprint footprint_;
  std::size_t static_bytes_ = 0;
};

/// A kernel from Ingot's compiler, which takes a header and a block.
class CompiledFunction final : public Function {
 public:
  CompiledFunction(Context& context, const abi::Binary& binary, std::uint32_t id,
                   const std::shared_ptr<const abi::KernelInfo>& info);

  [[nodiscard]] bool block_in_memory() const override { return block_in_memory_; }
  [[nodiscard]] runtime::WorkspaceNeed workspace_need(
      const runtime::Command& launch) const override;

  /// What is too large for one grid, or for its workspace, becomes several launches.
  void launch(const runtime::Command& command, abi::LaunchHeader header,
              StreamHandle stream) const override;

 private:
  /// The groups of the largest grid that the launch has a use for.
  [[nodiscard]] Dim3 whole_grid(const runtime::Command& command) const;

  bool block_in_memory_;
  bool starts_early_;
  std::size_t workspace_bytes_;  ///< Of a thread.
  Dim3 range_threads_;
  Dim3 range_tile_;
  Index cores_;
  Dim3 most_groups_;
};

/// Turns PTX into a cubin. Throws a `CompileError` with the driver's log.
std::string assemble(Context& context, const std::string& ptx, const std::string& kernel_name);

}  // namespace ingot::cuda
