#include "launch/program.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>

#include <ingot/launch/cache.hpp>

#include "base/own_stack.hpp"
#include "base/round_up.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "compiler/units.hpp"
#include "launch/checks.hpp"
#include "launch/disk_cache.hpp"
#include "launch/facts.hpp"
#include "launch/listing.hpp"
#include "launch/names.hpp"
#include "launch/serialize.hpp"
#include "runtime/queue/dispatch.hpp"

namespace ingot {
namespace launcher {
namespace {

using abi::Facts;
using compiler::Request;

constexpr std::size_t most_kept = 64;
/// Past this many variants, new ones leave out the facts that vary the most.
constexpr std::size_t most_exact_variants = 12;

constinit std::atomic<std::size_t> compiled = 0;
constinit std::atomic<std::size_t> from_disk = 0;

/// Finds an entry, and makes it the most recently used.
template <class Entry, class Test>
Entry* find_recent(std::vector<Entry>& entries, Test matches) {
  const auto found = std::ranges::find_if(entries, matches);
  if (found == entries.end()) return nullptr;
  std::rotate(entries.begin(), found, found + 1);
  return &entries.front();
}

template <class Entry>
Entry& add_recent(std::vector<Entry>& entries, Entry entry) {
  if (entries.size() == most_kept) entries.pop_back();
  return *entries.insert(entries.begin(), std::move(entry));
}

/// What a `KernelSource` points at. It is never freed, since any thread may be using it.
struct KernelState {
  std::mutex mutex;
  std::uint64_t unloads = 0;
  std::vector<std::pair<CompileOptions, std::shared_ptr<Program>>> programs;
};

KernelState& state_of(detail::KernelSource& source) {
  const std::atomic_ref slot(source.state);
  void* state = slot.load(std::memory_order_acquire);
  if (state == nullptr) {
    auto fresh = std::make_unique<KernelState>();
    if (slot.compare_exchange_strong(state, fresh.get())) state = fresh.release();
  }
  return *static_cast<KernelState*>(state);
}

/// As C++ lays out a `Block`: the range, the callable, and then the arguments as one struct.
std::vector<compiler::Span> parts_of(const detail::Call& call) {
  std::vector<detail::BlockPart> types;
  for (const auto* part = call.parts; part != nullptr && part->alignment != 0; ++part) {
    types.push_back(*part);
    if (types.size() > 2) types[1].alignment = std::max(types[1].alignment, part->alignment);
  }
  std::vector<compiler::Span> parts;
  std::size_t end = std::max(call.rank, 1) * sizeof(Index);
  for (const auto [size, alignment] : types) {
    const std::size_t offset = round_up(end, alignment);
    parts.push_back({static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size)});
    end = offset + std::max<std::size_t>(size, 1);
  }
  return parts;
}

std::string bytes_of(const compiler::WantedData& wanted, const void* block) {
  std::string bytes(static_cast<const char*>(block) + wanted.offset, wanted.size);
  for (char& byte : bytes) byte = static_cast<char>(byte & wanted.bits);
  return bytes;
}

std::shared_ptr<Program> unpinned_program(const detail::Call& call, const CompileOptions& options,
                                          const compiler::Traits& traits) {
  KernelState& state = state_of(*call.source);
  const std::scoped_lock lock(state.mutex);
  if (const std::uint64_t now = compiler::unload_count();
      std::exchange(state.unloads, now) != now) {
    state.programs.clear();
  }
  if (auto* found = find_recent(state.programs, [&](const auto& p) {
        return p.first == options && p.second->request().traits == traits;
      })) {
    return found->second;
  }
  Request request{call.source->unit,
                  call.source->index,
                  call.rank,
                  name_of(call, options),
                  options,
                  {},
                  {},
                  traits,
                  parts_of(call)};
  check_options(request.name, options);
  request.options.debug_level = std::max(options.debug_level, settings().debug_level);
  return add_recent(state.programs, {options, std::make_shared<Program>(std::move(request))})
      .second;
}

}  // namespace

Program::Program(Request request) : request_(std::move(request)) {
  const std::string key = cache_key(to_bytes(request_) + compiler::identity_of_overrides());
  std::optional<std::vector<const compiler::Unit*>> units;
  if (const std::optional<std::string> entry = read_entry(key)) {
    analysis_ = read_analysis(*entry);
    units = compiler::units_of(request_, analysis_.links);
  }
  if (!units) {
    try {
      analysis_ = compiler::analyze(request_, {});
    } catch (const CompileError&) {
      report_refusal(request_, key);
      throw;
    }
    write_entry(key, to_bytes(analysis_));
    units = compiler::units_of(request_, analysis_.links);
  }
  if (!units) throw CompileError("a library that kernel '" + name() + "' needs was unloaded");
  units_ = std::move(*units);
  key_ = key + to_bytes(analysis_.links);
}

const std::byte* Program::host_address(const compiler::Place& place, const void* block) const {
  const void* start =
      place.unit == compiler::Place::block ? block : units_[place.unit]->globals[place.global];
  return static_cast<const std::byte*>(start) + place.offset;
}

const void* Program::function_at(const compiler::Place& place, const void* block) const {
  const void* address = nullptr;
  std::memcpy(static_cast<void*>(&address), host_address(place, block), sizeof(address));
  // Among several candidates, some may be pointers to data, which must not make new variants.
  if (analysis_.wanted_functions.size() == 1 || compiler::find_function(address)) return address;
  return nullptr;
}

std::string Program::pins_of(const void* block) const {
  std::string values;
  for (const compiler::WantedData& wanted : analysis_.wanted_data) values += bytes_of(wanted, block);
  for (const compiler::Place& place : analysis_.wanted_functions) {
    const void* address = function_at(place, block);
    values.append(reinterpret_cast<const char*>(&address), sizeof(address));
  }
  return values;
}

Request Program::pinned_request(const void* block) const {
  Request request = request_;
  for (const compiler::WantedData& wanted : analysis_.wanted_data) {
    request.data.push_back({wanted.offset, bytes_of(wanted, block), wanted.bits});
  }
  for (const compiler::Place& place : analysis_.wanted_functions) {
    const compiler::Symbol function =
        compiler::find_function(function_at(place, block)).value_or(compiler::Symbol{});
    const bool in_block = place.unit == compiler::Place::block;
    request.functions.push_back(
        {in_block ? nullptr : units_[place.unit], place.global, place.offset, function});
    if (request.name == unnamed_function && function.unit != nullptr)
      request.name = function_name(function.name);
  }
  return request;
}

std::shared_ptr<Program> Program::with_pins(const void* block) {
  const std::string values = pins_of(block);
  const auto matches = [&](const auto& entry) { return entry.first == values; };
  const std::scoped_lock lock(mutex_);
  if (auto* found = find_recent(pinned_, matches)) return found->second;
  if (pinned_.size() == most_kept / 2 && !std::exchange(warned_, true)) {
    std::fprintf(
        stderr,
        "ingot: warning: kernel '%s' has been compiled for %zu specialised values, and more "
        "keep coming. Pass a value that changes often without specialize().\n",
        name().c_str(), pinned_.size());
  }
  return add_recent(pinned_, {values, std::make_shared<Program>(pinned_request(block))}).second;
}

std::shared_ptr<const Variant> Program::find_variant(Device device, const Facts& facts) {
  const auto* found = find_recent(variants_, [&](const auto& variant) {
    return variant->device == device && variant->facts == facts;
  });
  return found == nullptr ? nullptr : *found;
}

std::shared_ptr<const Variant> Program::variant(Device device, const Facts& facts) {
  const std::scoped_lock lock(mutex_);
  if (auto found = find_variant(device, facts)) return found;
  const Facts wanted = variants_.size() < most_exact_variants ? facts : coarsened(facts);
  if (auto found = find_variant(device, wanted)) return found;
  return add_recent(variants_, on_own_stack([&] { return make_variant(device, wanted); }));
}

std::shared_ptr<const Variant> Program::make_variant(Device device, const Facts& facts) const {
  const targets::Target& target = targets::choose(device, request_.options.target);
  const bool native = target.device.has_value();
  const std::string key = cache_key(key_ + to_bytes(facts) + target.identity());
  dump(*this, facts, target, key);

  abi::Binary binary;
  if (const std::optional<std::string> entry = read_entry(key)) {
    binary = read_binary(*entry);
    ++from_disk;
  } else {
    try {
      binary = target.build(request_, analysis_, facts, {});
    } catch (const CompileError& error) {
      capture(*this, facts, target, error.what());
      throw;
    }
    write_entry(key, to_bytes(binary));
    ++compiled;
  }
  std::shared_ptr<const runtime::Executable> executable =
      native ? runtime::load(device, binary, std::make_shared<abi::KernelInfo>(analysis_.info))
             : nullptr;
  const Index most = native ? executable->footprint().max_threads : device.limits().max_threads;
  return std::make_shared<Variant>(Variant{device, facts, target, std::move(binary.notes),
                                           binary.threadgroup_bytes, std::move(executable), most});
}

std::shared_ptr<Program> find_program(const detail::Call& call, const CompileOptions& options,
                                      Device device, Index dynamic_bytes) {
  return on_own_stack([&] {
    compiler::Traits traits = targets::choose(device, options.target).traits();
    if (int& bytes = traits[detail::TargetTrait::threadgroup_bytes]; dynamic_bytes > 0) {
      bytes = static_cast<int>(
          std::clamp<Index>(device.limits().threadgroup_memory - dynamic_bytes, 0, bytes));
    }
    std::shared_ptr<Program> program = unpinned_program(call, options, traits);
    while (!program->analysis().complete()) program = program->with_pins(call.block);
    return program;
  });
}

void forget_programs(detail::KernelSource& source) {
  KernelState& state = state_of(source);
  const std::scoped_lock lock(state.mutex);
  state.programs.clear();
}

}  // namespace launcher

CacheCounts cache_counts() { return {launcher::compiled, launcher::from_disk}; }

}  // namespace ingot
