#include "targets/cuda/device/function.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include <ingot/core/errors.hpp>

#include "base/text.hpp"
#include "runtime/device/process.hpp"
#include "runtime/memory/workspace.hpp"

namespace ingot::cuda {
namespace {

/// Options that make the driver's compiler say what is wrong.
class ErrorLog {
 public:
  static constexpr std::array options{LinkOption::error_log, LinkOption::error_log_size};

  void** values() { return values_.data(); }

  void check(Context& context, Result result, const std::string& subject) const {
    if (result == result::success) return;
    context.check_survived(result);
    std::string text = "cannot compile " + subject + " for " +
                       runtime::describe(context.backend().device()) + ": " + describe(result);
    if (text_[0] != '\0') text += std::string("\n") + text_.data();
    throw CompileError(text);
  }

 private:
  std::array<char, 8192> text_{};
  std::array<void*, 2> values_{text_.data(), std::bit_cast<void*>(text_.size() - 1)};
};

std::string subject_of(const std::string& kernel_name) { return "kernel '" + kernel_name + "'"; }

Dim3 halved(Dim3 group) {
  Index& side = group.y > 1 ? group.y : group.x;
  (group.z > 1 ? group.z : side) /= 2;
  return group;
}

/// Makes the groups of a small range smaller, until every multiprocessor has a few.
Dim3 spread(const Dim3& range, Dim3 group, Index cores) {
  while (group.count() > 32 && range.count() < 4 * cores * group.count()) group = halved(group);
  return group;
}

/// The largest part of `grid` that the command's workspace has room for. An axis is filled before
/// the next, so that groups start in the order of their numbers, as they do in one grid.
Dim3 turn_of(const Dim3& grid, const runtime::Command& command) {
  runtime::Workspace workspace{};
  std::memcpy(&workspace, command.block.data(), sizeof(workspace));
  const Index x = std::min(grid.x, workspace.groups);
  const Index y = std::min(grid.y, workspace.groups / x);
  return {x, y, std::min(grid.z, workspace.groups / (x * y))};
}

}  // namespace

std::string assemble(Context& context, const std::string& ptx, const std::string& kernel_name) {
  const runtime::ExitFence fence;
  const Context::Scope scope(context);
  ErrorLog log;
  LinkHandle link = nullptr;
  context.check(
      driver().link_create(ErrorLog::options.size(), ErrorLog::options.data(), log.values(), &link),
      "start the PTX compiler");
  const std::unique_ptr<OpaqueLink, Result (*)(LinkHandle)> owner(link, driver().link_destroy);
  log.check(context,
            driver().link_add(link, input_ptx, ptx.c_str(), ptx.size() + 1, "kernel.ptx", 0,
                              nullptr, nullptr),
            subject_of(kernel_name));
  void* cubin = nullptr;
  std::size_t size = 0;
  log.check(context, driver().link_complete(link, &cubin, &size), subject_of(kernel_name));
  return {static_cast<const char*>(cubin), size};
}

Module::Module(Context& context, const std::string& code, const std::string& subject)
    : context_(context) {
  const runtime::ExitFence fence;
  const Context::Scope scope(context);
  ErrorLog log;
  log.check(context,
            driver().module_load(&handle_, code.c_str(), ErrorLog::options.size(),
                                 ErrorLog::options.data(), log.values()),
            subject);
}

Module::~Module() {
  context_.attempt([&] { driver().module_unload(handle_); });
}

Function::Function(std::shared_ptr<const Module> module, const std::string& symbol,
                   std::uint32_t id, std::shared_ptr<const abi::KernelInfo> info)
    : Executable(id, std::move(info)), module_(std::move(module)) {
  Context& context = module_->context();
  const runtime::ExitFence fence;  // The driver may put loading off until now.
  const Context::Scope scope(context);
  ErrorLog().check(context, driver().module_function(&function_, module_->handle(), symbol.c_str()),
                   subject_of(this->info().name));
  const auto get = [&](FunctionAttribute attribute) {
    int value = 0;
    context.check(driver().function_get(&value, attribute, function_), "inspect a kernel");
    return value;
  };
  footprint_ = {.max_threads = get(FunctionAttribute::max_threads),
                .registers = get(FunctionAttribute::registers),
                .local_bytes = get(FunctionAttribute::local_bytes)};
  static_bytes_ = static_cast<std::size_t>(get(FunctionAttribute::shared_bytes));
  // Only a permission: each launch still takes just what it asks for.
  const auto most = static_cast<int>(context.backend().limits().threadgroup_memory);
  context.check(driver().function_set(function_, FunctionAttribute::max_dynamic_shared_bytes,
                                      most - static_cast<int>(static_bytes_)),
                "allow a kernel all threadgroup memory");
}

std::optional<double> Function::occupancy(Index threads, Index bytes) const {
  const Context::Scope scope(module_->context());
  int groups = 0;
  if (driver().active_blocks(&groups, function_, static_cast<int>(threads),
                             static_cast<std::size_t>(bytes)) != result::success) {
    return std::nullopt;
  }
  return static_cast<double>(groups * ceil_div(threads, 32) * 32) /
         module_->context().attribute(DeviceAttribute::threads_per_multiprocessor);
}

void Function::launch_grid(const Dim3& groups, const Dim3& threads, std::size_t dynamic_bytes,
                           const void* const* parameters, StreamHandle stream,
                           bool starts_early) const {
  const auto u = [](auto value) { return static_cast<unsigned>(value); };
  if (starts_early) {
    static constexpr LaunchAttribute early{LaunchAttribute::starts_early, {1}};
    const LaunchConfig config{{u(groups.x), u(groups.y), u(groups.z)},
                              {u(threads.x), u(threads.y), u(threads.z)},
                              u(dynamic_bytes),
                              stream,
                              &early,
                              1};
    const Result result = driver().launch_with(&config, function_, parameters, nullptr);
    if (result != result::success) fail_launch(result);
    return;
  }
  const Result result =
      driver().launch(function_, u(groups.x), u(groups.y), u(groups.z), u(threads.x), u(threads.y),
                      u(threads.z), u(dynamic_bytes), stream, parameters, nullptr);
  if (result != result::success) fail_launch(result);
}

void Function::fail_launch(Result result) const {
  Context& context = module_->context();
  context.check_survived(result);
  const std::string action = "launch " + subject_of(info().name);
  const auto each = static_cast<std::size_t>(footprint_.local_bytes.value_or(0));
  const auto threads =
      static_cast<std::size_t>(context.backend().limits().cores *
                               context.attribute(DeviceAttribute::threads_per_multiprocessor));
  const std::size_t free = context.backend().capacity(Storage::device).free;
  constexpr Result invalid_value = 1;
  const bool lacks_room =
      result == result::out_of_memory || (result == invalid_value && each * threads > free);
  if (each == 0 || !lacks_room) context.fail(result, action);
  throw OutOfMemory("cannot " + action + " on " + runtime::describe(context.backend().device()) +
                        ": the driver reserves its " + std::to_string(each) +
                        " bytes of local variables and stack for each of the " +
                        std::to_string(threads) + " threads that the GPU can hold, which is " +
                        describe_bytes(each * threads) + ", and " + describe_bytes(free) +
                        " are free. Drop some arrays and trim() the device, or use smaller "
                        "variables.",
                    each * threads, free);
}

CompiledFunction::CompiledFunction(Context& context, const abi::Binary& binary, std::uint32_t id,
                                   const std::shared_ptr<const abi::KernelInfo>& info)
    : Function(std::make_shared<Module>(context, binary.code, subject_of(info->name)),
               binary.symbol, id, info),
      block_in_memory_(binary.block_in_memory),
      // Graphs can hold such a launch from CUDA 12.3 on.
      starts_early_(binary.starts_early && driver_version() >= 12030),
      workspace_bytes_(binary.private_bytes),
      range_threads_(binary.range_threads),
      range_tile_(binary.range_tile),
      cores_(context.backend().limits().cores),
      most_groups_(context.backend().limits().max_groups) {
  // A multiprocessor's registers may have room for half a group more.
  if (range_tile_ == range_threads_ && range_threads_.count() > 1 && workspace_bytes_ == 0 &&
      occupancy(range_threads_.count() / 2, 0) > occupancy(range_threads_.count(), 0)) {
    range_tile_ = range_threads_ = halved(range_threads_);
  }
}

Dim3 CompiledFunction::whole_grid(const runtime::Command& command) const {
  if (!command.is_range) return command.groups;
  const auto along = [&](int axis) {
    return std::min(ceil_div(command.range[axis], range_tile_[axis]), most_groups_[axis]);
  };
  return {along(0), along(1), along(2)};
}

runtime::WorkspaceNeed CompiledFunction::workspace_need(const runtime::Command& launch) const {
  const Dim3& threads = launch.is_range ? range_threads_ : launch.threads;
  return {.group_bytes = workspace_bytes_ * static_cast<std::size_t>(threads.count()),
          .groups = whole_grid(launch).count()};
}

void CompiledFunction::launch(const runtime::Command& command, abi::LaunchHeader header,
                              StreamHandle stream) const {
  const std::array<const void*, 2> parameters{&header, command.block.data()};
  if (!command.is_range && workspace_bytes_ == 0) {
    launch_grid(command.groups, command.threads, command.threadgroup_bytes, parameters.data(),
                stream, starts_early_);
    return;
  }
  const Dim3 most = workspace_bytes_ == 0 ? most_groups_ : turn_of(whole_grid(command), command);
  // A range is counted in indices, and any other launch in groups.
  const Dim3& whole = command.is_range ? command.range : command.groups;
  Dim3 tile = command.is_range ? range_tile_ : Dim3();
  Dim3 threads = command.is_range ? range_threads_ : command.threads;
  if (workspace_bytes_ == 0 && tile == threads) threads = tile = spread(whole, threads, cores_);
  const Dim3 step{most.x * tile.x, most.y * tile.y, most.z * tile.z};
  // Sets the part that starts at `begin`, and returns its groups.
  const auto cut = [&](int axis, Index begin) {
    const Index size = std::min(whole[axis] - begin, step[axis]);
    header.begin[axis] = begin;
    header.end[axis] = command.is_range ? begin + size : whole[axis];
    return ceil_div(size, tile[axis]);
  };
  for (Index z = 0; z < whole.z; z += step.z) {
    for (Index y = 0; y < whole.y; y += step.y) {
      for (Index x = 0; x < whole.x; x += step.x) {
        const Dim3 groups{cut(0, x), cut(1, y), cut(2, z)};
        launch_grid(groups, threads, command.threadgroup_bytes, parameters.data(), stream);
      }
    }
  }
}

}  // namespace ingot::cuda
