#include "library/via_metal.hpp"

#include <cstdio>
#include <map>
#include <mutex>

#include <ingot/array/create.hpp>

#include "abi/export_bindings.hpp"
#include "base/settings.hpp"
#include "launch/binding.hpp"
#include "launch/disk_cache.hpp"
#include "launch/facts.hpp"
#include "launch/launch.hpp"
#include "launch/listing.hpp"
#include "launch/serialize.hpp"
#include "library/library.hpp"
#include "runtime/queue/command.hpp"
#include "runtime/queue/inbox.hpp"
#include "runtime/queue/recording.hpp"

namespace ingot::launcher {
namespace {

using detail::CallArgument;

struct ReadBack {
  exported::Bindings bindings;
  std::shared_ptr<const LoadedFunction> function;
};

/// One line of a refusal, after its "cannot compile kernel 'name':".
std::string first_reason(const std::string& refusal, const std::string& name) {
  const std::size_t start =
      refusal.find_first_not_of(" \n-", refusal.find(name + "':") + name.size() + 2);
  return refusal.substr(start, refusal.find('\n', start) - start);
}

void warn(const std::string& name, const std::string& reason) {
  std::fprintf(stderr, "ingot: warning: kernel '%s' does not run via Metal: %s\n", name.c_str(),
               reason.c_str());
}

std::optional<ReadBack> export_and_read(const Program& program, const abi::Facts& facts,
                                        Device device, const std::string& key) {
  const compiler::Request& request = program.request();
  const targets::Target& target = targets::choose(device, request.options.target);
  dump(program, facts, target, cache_key(key));
  std::string source;
  try {
    source = target.build(request, program.analysis(), facts, {}).code;
  } catch (const CompileError& refusal) {
    warn(program.name(), first_reason(refusal.what(), program.name()));
    return std::nullopt;
  }
  const LoadedFunctions functions =
      load_metal_source(source, "exported.metal", {.fastmath = request.options.fastmath});
  return ReadBack{exported::read_bindings(source), functions.at(0)->with_constants({})};
}

/// Kept for good, like the result of a refusal, since this is a mode for tests.
const std::optional<ReadBack>& read_back(const Program& program, const Binding& binding,
                                         Device device) {
  static constinit std::mutex mutex;
  static auto* const known = new std::map<std::string, std::optional<ReadBack>>;
  abi::Facts observed;
  observe_arguments(observed, program.analysis(), binding, false);
  abi::Facts facts;
  facts.pointers = observed.pointers;
  const std::string key = program.key() + to_bytes(facts);
  const std::scoped_lock lock(mutex);
  if (!known->contains(key)) known->emplace(key, export_and_read(program, facts, device, key));
  return known->at(key);
}

Launch geometry_of(const runtime::Dispatch& shape, int rank, Device device) {
  if (rank == 0) return {.groups = shape.groups, .threads = shape.threads};
  abi::Facts facts;
  observe_range(facts, shape.range, rank, targets::choose(device).coalesces);
  const auto along = [&](int axis) { return ceil_div(shape.range[axis], facts.threads[axis]); };
  return {.groups = {along(0), along(1), along(2)}, .threads = facts.threads};
}

bool fits_one_grid(const Launch& config, Device device) {
  const auto fits = [&](int axis) {
    return config.groups[axis] <= device.limits().max_groups[axis] &&
           config.groups[axis] * config.threads[axis] <= Index{UINT32_MAX};
  };
  return fits(0) && fits(1) && fits(2);
}

/// Only a kernel that is compiled for such a pointer fails where it uses it.
bool may_reach_the_host(const Program& program, const Binding& binding) {
  for (std::size_t i = 0; i < binding.targets().size(); ++i) {
    const auto* pointer = binding.read<const void*>(program.analysis().pointers[i].offset);
    if (pointer != nullptr && binding.targets()[i] == nullptr) return true;
  }
  return false;
}

/// The C++ kernel's own types have kept it from writing to what is const.
CallArgument buffer(const void* address) {
  return {CallArgument::Kind::pointer, sizeof(address), address, 0, true};
}

void throw_failure(const exported::FailureRecord& record, const Program& program, Device device) {
  if (record.failed == 0) return;
  const auto info = std::make_shared<const abi::KernelInfo>(program.analysis().info);
  const auto [x, y, z] = record.position;
  runtime::Inbox inbox;
  inbox.add_failure(
      {runtime::register_kernel(info), record.site, record.index, record.extent, {x, y, z}}, device,
      runtime::Inbox::any_serial);
  runtime::Errors errors;
  inbox.deliver(runtime::Inbox::any_serial, errors);
  runtime::throw_any(errors);
}

void run(const ReadBack& kernel, const Program& program, const Binding& binding, Launch config,
         const ThreadgroupMemory& slots) {
  const exported::Bindings& bindings = kernel.bindings;
  const Device device = runtime::launch_device(config);
  std::vector<std::byte> block(binding.block().begin(), binding.block().end());
  block.resize(bindings.argument_bytes);
  const Array<exported::FailureRecord> failure = to_device({exported::FailureRecord{}}, device);
  std::vector<CallArgument> arguments{{CallArgument::Kind::structure, block.size(), block.data()},
                                      buffer(failure.data())};
  for (const exported::ArrayBinding& array : bindings.arrays) {
    const auto* address = binding.read<const void*>(array.offset);
    if (!array.buffer) continue;
    arguments.push_back(buffer(address));
    // An application would not write it, so the kernel must not need it.
    std::fill_n(block.begin() + array.offset, sizeof(address), std::byte{});
  }
  for (std::size_t i = 0; i < binding.targets().size(); ++i) {
    if (binding.targets()[i] == nullptr) continue;
    config.resources.emplace_back(binding.read<const void*>(program.analysis().pointers[i].offset));
  }

  exported::LaunchRecord launch{program.analysis().info.uses_seed ? runtime::next_seed() : 0, {}};
  config.threadgroup_memory.slots = bindings.threadgroup_slots;
  for (std::size_t slot = 0; slot < bindings.threadgroup_slots; ++slot) {
    launch.slot_bytes[slot] = static_cast<std::uint32_t>(slots.bytes[slot]);
    config.threadgroup_memory.bytes[slot] = ceil_div(slots.bytes[slot], 16) * 16;
  }
  if (bindings.launch_buffer) {
    arguments.push_back({CallArgument::Kind::structure, sizeof(launch), &launch});
  }
  kernel.function->launch(config, arguments);
  if (!bindings.sites.empty()) throw_failure(failure.to_vector()[0], program, device);
}

}  // namespace

bool launch_via_metal(const detail::Call& call, const Launch& config, CompileOptions options) {
  // A call with no parts is Metal code already, and a recorded launch cannot be waited for.
  if (call.parts == nullptr || options.target != targets::Choice() ||
      runtime::current_recording() != nullptr) {
    return false;
  }
  const Device device = runtime::launch_device(config);
  runtime::Dispatch shape;
  if (!check_shape(*find_program(call, options, device), call, config, options, device, shape))
    return true;
  options.target = AppleTarget{.metal = *settings().via_metal};
  const std::shared_ptr<Program> program = find_program(call, options, device);
  Launch changed = geometry_of(shape, call.rank, device);
  if (const std::uint32_t chosen = program->analysis().chosen_threads;
      chosen != 0 && !options.required_threads) {
    changed.threads = chosen;
  }
  if (!fits_one_grid(changed, device)) {
    warn(program->name(), "its range does not fit one grid");
    return false;
  }
  Binding binding;
  binding.bind(*program, call, device, config.resources);
  if (may_reach_the_host(*program, binding)) {
    warn(program->name(), "a union among its arguments may point into host memory");
    return false;
  }
  const std::optional<ReadBack>& kernel = read_back(*program, binding, device);
  if (!kernel) return false;
  changed.queue = config.queue;
  changed.submit = config.submit;
  changed.resources = config.resources;
  run(*kernel, *program, binding, std::move(changed), config.threadgroup_memory);
  return true;
}

}  // namespace ingot::launcher
