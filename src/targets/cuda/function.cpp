#include "targets/cuda/function.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include <ingot/core/errors.hpp>

#include "runtime/process.hpp"
#include "runtime/text.hpp"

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

/// The copy engine wants its descriptors, which lie in the argument block, on 64 bytes. LLVM must
/// not be told, as `make_kernel` explains.
std::string with_aligned_sources(std::string ptx) {
  constexpr std::string_view block = ".param .align 16 ";
  const std::size_t place = ptx.find(block);
  if (place != std::string::npos && ptx.find("cp.async.bulk.tensor") != std::string::npos) {
    ptx.replace(place, block.size(), ".param .align 64 ");
  }
  return ptx;
}

}  // namespace

std::string assemble(Context& context, const std::string& ptx, const std::string& kernel_name) {
  // The linker compiles each function apart. In one that makes a call, if only to divide, it then
  // waits after every wgmma and places registers worse. Matrix products stay text, which loading
  // compiles whole, through the driver's own cache.
  if (ptx.find("cp.async") != std::string::npos || ptx.find("wgmma.") != std::string::npos) {
    return with_aligned_sources(ptx);
  }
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
                   std::uint32_t id, std::shared_ptr<const compiler::KernelInfo> info)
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
                           const void* const* parameters, StreamHandle stream) const {
  const auto u = [](auto value) { return static_cast<unsigned>(value); };
  const Result result =
      driver().launch(function_, u(groups.x), u(groups.y), u(groups.z), u(threads.x), u(threads.y),
                      u(threads.z), u(dynamic_bytes), stream, parameters, nullptr);
  if (result != result::success)
    module_->context().fail(result, "launch " + subject_of(info().name));
}

CompiledFunction::CompiledFunction(Context& context, const compiler::Binary& binary,
                                   std::uint32_t id,
                                   const std::shared_ptr<const compiler::KernelInfo>& info)
    : Function(std::make_shared<Module>(context, binary.code, subject_of(info->name)),
               binary.symbol, id, info),
      block_in_memory_(binary.block_in_memory),
      range_threads_(binary.range_threads),
      range_tile_(binary.range_tile) {
  const Dim3& groups = context.backend().limits().max_groups;
  most_per_grid_ = {groups.x * range_tile_.x, groups.y * range_tile_.y, groups.z * range_tile_.z};
}

void CompiledFunction::launch(const runtime::Command& command, abi::LaunchHeader header,
                              StreamHandle stream) const {
  const std::array<const void*, 2> parameters{&header, command.block.data()};
  if (!command.is_range) {
    launch_grid(command.groups, command.threads, command.threadgroup_bytes, parameters.data(),
                stream);
    return;
  }
  const Dim3& range = command.range;
  // Sets the part that starts at `begin`, and returns its groups.
  const auto cut = [&](int axis, Index begin) {
    const Index size = std::min(range[axis] - begin, most_per_grid_[axis]);
    header.begin[axis] = begin;
    header.end[axis] = begin + size;
    return ceil_div(size, range_tile_[axis]);
  };
  for (Index z = 0; z < range.z; z = header.end[2]) {
    for (Index y = 0; y < range.y; y = header.end[1]) {
      for (Index x = 0; x < range.x; x = header.end[0]) {
        const Dim3 groups{cut(0, x), cut(1, y), cut(2, z)};
        launch_grid(groups, range_threads_, command.threadgroup_bytes, parameters.data(), stream);
      }
    }
  }
}

}  // namespace ingot::cuda
