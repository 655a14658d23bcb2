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
constinit std::atomic<std::size_t> in_background = 0;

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

struct FirstProgram {
  CompileOptions options;
  compiler::Traits traits;
  Lazy<Program> program{};
};

/// What a `KernelSource` points at. It is never freed, since any thread may be using it.
struct KernelState {
  std::mutex mutex;
  std::uint64_t unloads = 0;
  std::vector<std::shared_ptr<FirstProgram>> programs;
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

std::shared_ptr<FirstProgram> first_of(detail::KernelSource& source, const CompileOptions& options,
                                       const compiler::Traits& traits) {
  KernelState& state = state_of(source);
  const std::scoped_lock lock(state.mutex);
  if (const std::uint64_t now = compiler::unload_count();
      std::exchange(state.unloads, now) != now) {
    state.programs.clear();
  }
  const auto* found = find_recent(state.programs, [&](const auto& first) {
    return first->options == options && first->traits == traits;
  });
  if (found != nullptr) return *found;
  return add_recent(state.programs, std::make_shared<FirstProgram>(options, traits));
}

bool is_under_way(const Order& order) { return order.placed && !order.ended; }

}  // namespace

std::shared_ptr<Program> Program::make(Request request, Effort effort) {
  auto program = std::make_shared<Program>();
  compiler::Analysis& analysis = program->analysis_;
  const std::string key = cache_key(to_bytes(request) + compiler::identity_of_overrides());
  std::optional<std::vector<const compiler::Unit*>> units;
  std::optional<std::string> entry = take_kept_entry(key);
  if (!entry) entry = read_entry(key);
  if (entry) {
    analysis = read_analysis(*entry);
    units = compiler::units_of(request, analysis.links);
  }
  if (!units) {
    if (effort == Effort::look) return nullptr;
    try {
      analysis = compiler::analyze(request, {});
    } catch (const CompileError&) {
      report_refusal(request, key);
      throw;
    }
    write_entry(key, to_bytes(analysis));
    units = compiler::units_of(request, analysis.links);
  }
  if (!units) throw CompileError("a library that kernel '" + request.name + "' needs was unloaded");
  program->request_ = std::move(request);
  program->units_ = std::move(*units);
  program->key_ = key + to_bytes(analysis.links);
  return program;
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
  for (const compiler::WantedData& wanted : analysis_.wanted_data)
    values += bytes_of(wanted, block);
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

std::shared_ptr<Program> Program::with_pins(const void* block, Effort effort) {
  const std::string values = pins_of(block);
  std::unique_lock lock(mutex_);
  const auto* found = find_recent(pinned_, [&](const auto& p) { return p.first == values; });
  if (found == nullptr) {
    if (pinned_.size() == most_kept / 2 && !std::exchange(warned_, true)) {
      std::fprintf(
          stderr,
          "ingot: warning: kernel '%s' has been compiled for %zu specialised values, and more "
          "keep coming. Pass a value that changes often without specialize().\n",
          name().c_str(), pinned_.size());
    }
    found = &add_recent(pinned_, {values, std::make_shared<Lazy<Program>>()});
  }
  const std::shared_ptr<Lazy<Program>> pinned = found->second;
  if (effort == Effort::look && std::ranges::any_of(orders_, [&](const auto& order) {
        return is_under_way(*order) && order->pins == values;
      })) {
    return pinned->peek();
  }
  lock.unlock();
  return pinned->get([&] { return make(pinned_request(block), effort); });
}

std::shared_ptr<Program> Program::without_pins(Effort effort) {
  return unpinned_.get([&] {
    Request request = request_;
    request.pins_data = false;
    return on_own_stack([&] { return make(std::move(request), effort); });
  });
}

std::shared_ptr<Program::Slot> Program::slot_in(Slots& slots, Device device, const Facts& facts,
                                                bool adds) {
  const auto* found = find_recent(
      slots, [&](const auto& slot) { return slot->device == device && slot->facts == facts; });
  if (found != nullptr) return *found;
  return adds ? add_recent(slots, std::make_shared<Slot>(device, facts)) : nullptr;
}

std::shared_ptr<Program::Slot> Program::slot_for(Device device, const Facts& facts) {
  const std::scoped_lock lock(mutex_);
  auto exact = slot_in(variants_, device, facts, variants_.size() < most_exact_variants);
  return exact ? exact : slot_in(variants_, device, coarsened(facts), true);
}

Facts Program::facts_of_variant(Device device, const Facts& facts) {
  return slot_for(device, facts)->facts;
}

std::shared_ptr<const Variant> Program::variant(Device device, const Facts& facts, Effort effort) {
  const std::shared_ptr<Slot> slot = slot_for(device, facts);
  return slot->variant.get([&]() -> std::shared_ptr<const Variant> {
    if (effort == Effort::look && is_under_way(*order({}, device, slot->facts))) return nullptr;
    return on_own_stack([&] { return make_variant(*slot, effort, true); });
  });
}

std::shared_ptr<const Variant> Program::other_variant(Device device, const Facts& facts) {
  const std::scoped_lock lock(mutex_);
  for (const std::shared_ptr<Slot>& slot : variants_) {
    if (slot->device != device || !can_serve(slot->facts, facts, request_.rank)) continue;
    if (auto variant = slot->variant.peek()) return variant;
  }
  return nullptr;
}

std::shared_ptr<const Variant> Program::general_variant(Device device, const Facts& facts,
                                                        Effort effort) {
  const Facts general = general_facts(request_, analysis_, facts.threads);
  if (!can_serve(general, facts, request_.rank)) return nullptr;
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Slot> slot = slot_in(generals_, device, general, true);
  lock.unlock();
  return slot->variant.get(
      [&] { return on_own_stack([&] { return make_variant(*slot, effort, false); }); });
}

std::shared_ptr<Order> Program::order(std::string pins, Device device, const Facts& facts) {
  const std::scoped_lock lock(mutex_);
  const auto* found = find_recent(orders_, [&](const auto& order) {
    return order->device == device && order->pins == pins && order->facts == facts;
  });
  if (found != nullptr) return *found;
  return add_recent(orders_, std::make_shared<Order>(std::move(pins), device, facts));
}

std::string Program::key_of(const Facts& facts, const targets::Target& target) const {
  return cache_key(key_ + to_bytes(facts) + target.identity());
}

void Program::compile_ahead(Device device, const Facts& facts) const {
  const targets::Target& target = targets::choose(device);
  const std::string key = key_of(facts, target);
  if (take_kept_entry(key) || read_entry(key)) return;
  const abi::Binary binary = target.build(request_, analysis_, facts, {});
  // The driver compiles such code as it loads it, and keeps the result in a cache of its own.
  if (binary.loads_as_text) std::ignore = load(device, facts, binary);
  write_entry(key, to_bytes(binary));
}

std::shared_ptr<const Variant> Program::make_variant(const Slot& slot, Effort effort,
                                                     bool counts) const {
  const auto& [device, facts, variant] = slot;
  const targets::Target& target = targets::choose(device, request_.options.target);
  const std::string key = key_of(facts, target);
  // Otherwise a launch that looks and then compiles would be dumped twice.
  if (effort == Effort::look && is_listing()) return nullptr;
  dump(*this, facts, target, key);
  if (const std::optional<std::string> entry = take_kept_entry(key)) {
    return load(device, facts, read_binary(*entry));
  }
  if (const std::optional<std::string> entry = read_entry(key)) {
    if (counts) ++from_disk;
    return load(device, facts, read_binary(*entry));
  }
  if (effort == Effort::look) return nullptr;
  abi::Binary binary;
  try {
    binary = target.build(request_, analysis_, facts, {});
  } catch (const CompileError& error) {
    capture(*this, facts, target, error.what());
    throw;
  }
  write_entry(key, to_bytes(binary));
  if (counts) ++compiled;
  return load(device, facts, std::move(binary));
}

std::shared_ptr<const Variant> Program::load(Device device, const Facts& facts,
                                             abi::Binary binary) const {
  const targets::Target& target = targets::choose(device, request_.options.target);
  const bool native = target.device.has_value();
  std::shared_ptr<const runtime::Executable> executable =
      native ? runtime::load(device, binary, std::make_shared<abi::KernelInfo>(analysis_.info))
             : nullptr;
  const Index most = native ? executable->footprint().max_threads : device.limits().max_threads;
  return std::make_shared<Variant>(Variant{device, facts, target, std::move(binary.notes),
                                           binary.threadgroup_bytes, std::move(executable), most});
}

std::shared_ptr<Program> first_program(const detail::Call& call, const CompileOptions& options,
                                       Device device, Index dynamic_bytes) {
  return on_own_stack([&] {
    compiler::Traits traits = targets::choose(device, options.target).traits();
    if (int& bytes = traits[detail::TargetTrait::threadgroup_bytes]; dynamic_bytes > 0) {
      bytes = static_cast<int>(
          std::clamp<Index>(device.limits().threadgroup_memory - dynamic_bytes, 0, bytes));
    }
    return first_of(*call.source, options, traits)->program.get([&] {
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
      return Program::make(std::move(request), Effort::compile);
    });
  });
}

std::shared_ptr<Program> completed(std::shared_ptr<Program> program, const void* block,
                                   Effort effort) {
  while (program && !program->analysis().complete()) {
    program = on_own_stack([&] { return program->with_pins(block, effort); });
  }
  return program;
}

std::shared_ptr<Program> find_program(const detail::Call& call, const CompileOptions& options,
                                      Device device, Index dynamic_bytes) {
  return completed(first_program(call, options, device, dynamic_bytes), call.block,
                   Effort::compile);
}

void count_order() {
  ++compiled;
  ++in_background;
}

void forget_programs(detail::KernelSource& source) {
  KernelState& state = state_of(source);
  const std::scoped_lock lock(state.mutex);
  state.programs.clear();
}

}  // namespace launcher

CacheCounts cache_counts() {
  return {launcher::compiled, launcher::from_disk, launcher::in_background};
}

}  // namespace ingot
