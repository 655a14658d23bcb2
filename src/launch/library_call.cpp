// Checks and queues a call of a library's function.

#include <ingot/array/storage.hpp>

#include "launch/checks.hpp"
#include "launch/library_arguments.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/text.hpp"

namespace ingot {
namespace {

using launcher::refuse_launch;

/// The allocations that a call reaches, which stay alive as long as this does.
class Reached {
 public:
  Reached(const std::string& kernel, Device device) : kernel_(kernel), device_(device) {}

  /// `position` counts the arguments from 1, and is 0 for a resource.
  void add(const void* pointer, bool writes, std::size_t position) {
    if (pointer == nullptr) return;
    const std::optional<runtime::Located> found = runtime::locate(pointer, device_);
    if (!found) {
      refuse_launch(kernel_, holder(position) +
                                 " points into no live array. Copy host data with to_device, and "
                                 "give memory from cudaMalloc to wrap_device.");
    }
    owners_.emplace_back(found->allocation);
    if (found->device != device_) {
      refuse_launch(kernel_, "it would run on " + runtime::describe(device_) + ", but " +
                                 holder(position) + " is on " + runtime::describe(found->device) +
                                 ". Make an array on this device and copy(from, to) into it.");
    }
    uses_.push_back({found->allocation, writes});
  }

  [[nodiscard]] std::span<const runtime::Use> uses() const { return uses_; }

 private:
  static std::string holder(std::size_t position) {
    return position == 0 ? "a resource" : "argument " + std::to_string(position);
  }

  const std::string& kernel_;
  Device device_;
  std::vector<detail::Owner> owners_;
  std::vector<runtime::Use> uses_;
};

void check_launch(const std::string& kernel, const launcher::LoadedFunction& function,
                  const Launch& config) {
  if (const Device device = runtime::launch_device(config); device != function.device) {
    refuse_launch(kernel, "its library is loaded on " + runtime::describe(function.device) +
                              ", and it would run on " + runtime::describe(device) +
                              ". Call it on a queue of the library's device.");
  }
  if (config.options != CompileOptions()) {
    refuse_launch(kernel, "it is already compiled, so the launch cannot have options.");
  }
  launcher::check_geometry(
      kernel, config, {.required_threads = function.signature.required_threads}, function.device);
  const Index most = function.executable->footprint().max_threads;
  if (config.threads.count() > most) {
    refuse_launch(kernel, "a group has " + std::to_string(config.threads.count()) +
                              " threads, but its registers or launch bounds limit it to " +
                              std::to_string(most) + ". Use more groups of fewer threads.");
  }
}

}  // namespace

void LibraryFunction::launch(const Launch& config, const detail::CallArgument* arguments,
                             std::size_t count) const {
  const std::string& kernel = loaded_->executable->info().name;
  check_launch(kernel, *loaded_, config);
  compiler::Analysis needs;
  needs.threadgroup_bytes = loaded_->threadgroup_bytes;
  const std::size_t threadgroup_bytes = launcher::checked_threadgroup_bytes(
      kernel, needs, config.threadgroup_memory, loaded_->device);
  const std::vector<std::byte> block =
      launcher::pack_arguments(kernel, loaded_->signature, {arguments, count});

  Reached reached(kernel, loaded_->device);
  for (std::size_t i = 0; i < count; ++i) {
    if (arguments[i].kind != detail::CallArgument::Kind::pointer) continue;
    reached.add(arguments[i].address, arguments[i].writable, i + 1);
  }
  for (const Resource& resource : config.resources) reached.add(resource.address, true, 0);
  if (config.groups.count() == 0) return;

  runtime::Dispatch dispatch;
  dispatch.executable = loaded_->executable;
  dispatch.groups = config.groups;
  dispatch.threads = config.threads;
  dispatch.slots = config.threadgroup_memory;
  dispatch.threadgroup_bytes = threadgroup_bytes;
  dispatch.block = block;
  dispatch.uses = reached.uses();
  runtime::enqueue(loaded_->device, std::move(dispatch), config);
}

}  // namespace ingot
