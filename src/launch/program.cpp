#include "launch/program.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>

#include <ingot/launch/cache.hpp>

#include "abi/loan.hpp"
#include "base/own_stack.hpp"
#include "base/round_up.hpp"
#include "base/settings.hpp"
#include "base/shipped.hpp"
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

template <class Make>
std::shared_ptr<Program> first_of(detail::KernelSource& source, const CompileOptions& options,
                                  const compiler::Traits& traits, Make make) {
  KernelState& state = state_of(source);
  std::unique_lock lock(state.mutex);
  if (const std::uint64_t now = compiler::unload_count();
      std::exchange(state.unloads, now) != now) {
    state.programs.clear();
  }
  const auto* found = find_recent(state.programs, [&](const auto& first) {
    return first->options == options && first->traits == traits;
  });
  if (found == nullptr)
    found = &add_recent(state.programs, std::make_shared<FirstProgram>(options, traits));
  if (std::shared_ptr<Program> program = (*found)->program.peek()) return program;
  const std::shared_ptr<FirstProgram> first = *found;
  lock.unlock();
  return first->program.get(make);
}

std::optional<compiler::HostCode> host_code_at(const void* address) {
  if (std::optional<compiler::HostCode> table = compiler::find_virtual_table(address)) return table;
  std::optional<compiler::Symbol> function = compiler::find_function(address);
  if (!function) return std::nullopt;
  return compiler::HostCode{std::move(*function), 0, address};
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
  program->borrows_ = analysis.loan && analysis.loan->borrows();
  program->analysis_key_ = key;
  program->key_ = key + to_bytes(analysis.links);
  return program;
}

const std::byte* Program::host_address(const compiler::Place& place, const void* block) const {
  const void* start =
      place.unit == compiler::Place::block ? block : units_[place.unit]->globals[place.global];
  return static_cast<const std::byte*>(start) + place.offset;
}

const void* Program::word_at(const compiler::Place& place, const void* block) const {
  const void* word = nullptr;
  std::memcpy(static_cast<void*>(&word), host_address(place, block), sizeof(word));
  return word;
}

const void* Program::function_at(const compiler::Place& place, const void* block) const {
  const void* address = word_at(place, block);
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
  if (std::shared_ptr<Program> program = found->second->peek()) return program;
  const std::shared_ptr<Lazy<Program>> pinned = found->second;
  if (effort == Effort::look && std::ranges::any_of(orders_, [&](const auto& order) {
        return is_under_way(*order) && order->pins == values;
      })) {
    return nullptr;
  }
  lock.unlock();
  return pinned->get([&] { return make(pinned_request(block), effort); });
}

std::shared_ptr<Program> Program::without_pins(Effort effort) {
  return unpinned_.get([&] {
    Request request = request_;
    request.pins_data = false;
    return make(std::move(request), effort);
  });
}

std::shared_ptr<Program> Program::with_host_code(std::span<const void* const> addresses,
                                                 Effort effort) {
  std::vector<const void*> fresh;
  std::vector<compiler::HostCode> added;
  for (const void* address : addresses) {
    if (std::ranges::count(request_.host_code, address, &compiler::HostCode::address) > 0 ||
        std::ranges::count(fresh, address) > 0) {
      continue;
    }
    if (std::optional<compiler::HostCode> code = host_code_at(address)) {
      fresh.push_back(address);
      added.push_back(std::move(*code));
    }
  }
  if (fresh.empty()) return shared_from_this();

  std::ranges::sort(fresh);
  std::unique_lock lock(mutex_);
  const auto* found = find_recent(with_code_, [&](const auto& p) { return p.first == fresh; });
  if (found == nullptr)
    found = &add_recent(with_code_, {std::move(fresh), std::make_shared<Lazy<Program>>()});
  const std::shared_ptr<Lazy<Program>> program = found->second;
  lock.unlock();
  return program->get([&] {
    Request request = request_;
    request.host_code.insert(request.host_code.end(), added.begin(), added.end());
    // Not by address, since libraries lie elsewhere in each run.
    std::ranges::sort(request.host_code, {}, [](const compiler::HostCode& code) {
      return std::tie(code.symbol.name, code.offset, code.symbol.unit->hash[0]);
    });
    return on_own_stack([&] { return make(std::move(request), effort); });
  });
}

std::shared_ptr<Program> Program::with_borrowing(compiler::Borrowing borrowing) {
  return by_borrowing_[static_cast<std::size_t>(borrowing)].get([&] {
    Request request = request_;
    request.borrowing = borrowing;
    return make(std::move(request), Effort::compile);
  });
}

std::shared_ptr<Program> Program::with_most_code() {
  const std::scoped_lock lock(mutex_);
  return most_code_ ? most_code_ : shared_from_this();
}

void Program::note_most_code(std::shared_ptr<Program> program) {
  // What is pinned holds only for one launch.
  if (program->request_.data.size() != request_.data.size() ||
      program->request_.functions.size() != request_.functions.size()) {
    return;
  }
  const std::scoped_lock lock(mutex_);
  most_code_ = std::move(program);
}

std::shared_ptr<Program> Program::next(const void* block, Effort effort) {
  if (!analysis_.complete()) return with_pins(block, effort);
  std::vector<const void*> words;
  words.reserve(analysis_.code_places.size());
  for (const compiler::Place& place : analysis_.code_places) words.push_back(word_at(place, block));
  return with_host_code(words, effort);
}

const std::shared_ptr<Program::Slot>* Program::slot_in(Slots& slots, Device device,
                                                       const Facts& facts, bool adds) {
  const auto* found = find_recent(
      slots, [&](const auto& slot) { return slot->device == device && slot->facts == facts; });
  if (found != nullptr || !adds) return found;
  return &add_recent(slots, std::make_shared<Slot>(device, facts));
}

const std::shared_ptr<Program::Slot>& Program::slot_for(Device device, const Facts& facts) {
  const auto* exact = slot_in(variants_, device, facts, variants_.size() < most_exact_variants);
  return exact != nullptr ? *exact : *slot_in(variants_, device, coarsened(facts), true);
}

Facts Program::facts_of_variant(Device device, const Facts& facts) {
  const std::scoped_lock lock(mutex_);
  return slot_for(device, facts)->facts;
}

std::shared_ptr<const Variant> Program::variant(Device device, const Facts& facts, Effort effort) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Slot>& found = slot_for(device, facts);
  if (std::shared_ptr<const Variant> ready = found->variant.peek()) return ready;
  const std::shared_ptr<Slot> slot = found;
  lock.unlock();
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
  const std::shared_ptr<Slot> slot = *slot_in(generals_, device, general, true);
  lock.unlock();
  return slot->variant.get([&] { return make_variant(*slot, effort, false); });
}

std::shared_ptr<Order> Program::order(std::string pins, Device device, const Facts& facts) {
  const std::scoped_lock lock(mutex_);
  const auto* found = find_recent(orders_, [&](const auto& order) {
    return order->device == device && order->pins == pins && order->facts == facts;
  });
  if (found != nullptr) return *found;
  return add_recent(orders_, std::make_shared<Order>(std::move(pins), device, facts));
}

std::string Program::key_of(const Facts& facts, const std::string& identity) const {
  return cache_key(key_ + to_bytes(facts) + identity);
}

void Program::ship_analysis() {
  if (!is_shipped_.exchange(true)) ship_entry(analysis_key_, [&] { return to_bytes(analysis_); });
}

void Program::ship_variant(const targets::Target& target, Device device, const Facts& facts) {
  std::unique_lock lock(mutex_);
  if (slot_in(shipped_, device, facts, false) != nullptr) return;
  slot_in(shipped_, device, facts, true);
  // A launch takes the first of these, or the second once it has many variants.
  std::vector<Facts> wanted{facts};
  if (shipped_.size() > most_exact_variants) wanted.push_back(coarsened(facts));
  lock.unlock();
  for (const Facts& each : wanted) {
    ship_entry(key_of(each, target.portable_identity()),
               [&] { return to_bytes(target.build_portable(request_, analysis_, each)); });
  }
}

void Program::compile_ahead(Device device, const Facts& facts) const {
  const targets::Target& target = targets::choose(device);
  const std::string key = key_of(facts, target.identity());
  if (take_kept_entry(key) || read_cached_entry(key) ||
      read_shipped_entry(key_of(facts, target.portable_identity()))) {
    return;
  }
  const abi::Binary binary = target.build(request_, analysis_, facts, {});
  // The driver compiles such code as it loads it, and keeps the result in a cache of its own.
  if (binary.loads_as_text) std::ignore = load(device, facts, binary);
  write_entry(key, to_bytes(binary));
}

std::shared_ptr<const Variant> Program::make_variant(const Slot& slot, Effort effort,
                                                     bool counts) const {
  const auto& [device, facts, variant] = slot;
  const targets::Target& target = running_target(device, request_.options);
  const std::string key = key_of(facts, target.identity());
  // Otherwise a launch that looks and then compiles would be dumped twice.
  if (effort == Effort::look && is_listing()) return nullptr;
  dump(*this, facts, target, key);
  if (auto kept = load_entry(slot, take_kept_entry(key))) return kept;
  std::shared_ptr<const Variant> stored;
  if (target.device && !shipped_targets().empty())
    stored = load_entry(slot, read_shipped_entry(key_of(facts, target.portable_identity())));
  if (!stored) stored = load_entry(slot, read_cached_entry(key));
  if (stored) {
    if (counts) ++from_disk;
    return stored;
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

std::shared_ptr<const Variant> Program::load_entry(const Slot& slot,
                                                   const std::optional<std::string>& entry) const {
  try {
    return entry ? load(slot.device, slot.facts, read_binary(*entry)) : nullptr;
  } catch (const CompileError&) {
    return nullptr;  // Such as a cubin that is newer than the driver.
  }
}

std::shared_ptr<const Variant> Program::load(Device device, const Facts& facts,
                                             abi::Binary binary) const {
  const targets::Target& target = running_target(device, request_.options);
  const bool native = target.device.has_value();
  std::shared_ptr<const runtime::Executable> executable =
      native ? runtime::load(device, binary, std::make_shared<abi::KernelInfo>(analysis_.info))
             : nullptr;
  const Index most = native ? executable->footprint().max_threads : device.limits().max_threads;
  return std::make_shared<Variant>(Variant{device, facts, target, std::move(binary.notes),
                                           binary.threadgroup_bytes, std::move(executable), most});
}

const targets::Target& running_target(Device device, const CompileOptions& options) {
  const targets::Target& target = targets::choose(device, options.target);
  return target.understudy != nullptr ? *target.understudy : target;
}

std::shared_ptr<Program> first_program(const detail::Call& call, const CompileOptions& options,
                                       Device device, Index dynamic_bytes,
                                       const targets::Target* target) {
  if (target == nullptr) target = &running_target(device, options);
  compiler::Traits traits = target->traits();
  // An understudy has more than the device that it plays.
  if (int& bytes = traits[detail::TargetTrait::threadgroup_bytes];
      dynamic_bytes > 0 || target->device) {
    bytes = static_cast<int>(
        std::clamp<Index>(device.limits().threadgroup_memory - dynamic_bytes, 0, bytes));
  }
  return first_of(*call.source, options, traits, [&] {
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
}

std::shared_ptr<Program> completed(std::shared_ptr<Program> program, const void* block,
                                   Effort effort) {
  for (const Program* last = nullptr; program && program.get() != last;) {
    last = program.get();
    program = program->next(block, effort);
  }
  return program;
}

std::shared_ptr<Program> find_program(const detail::Call& call, const CompileOptions& options,
                                      Device device, Index dynamic_bytes, Effort effort) {
  return on_own_stack([&] {
    return completed(first_program(call, options, device, dynamic_bytes), call.block, effort);
  });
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
