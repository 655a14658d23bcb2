#include "compiler/units.hpp"

#include <pthread.h>
#include <zstd.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>

#include <ingot/core/errors.hpp>

#include "abi/host_type.hpp"
#include "abi/unit_format.hpp"
#include "base/exit.hpp"
#include "compiler/libm.hpp"
#include "compiler/overrides.hpp"

namespace ingot::compiler {
namespace {

template <class Visit>
void for_each_name(const char* names, Visit visit) {
  for (std::string_view name = names; !name.empty(); name = name.end() + 1) visit(name);
}

struct Table {
  const Unit* unit;
  std::string_view name;
  const void* start;
};

struct Registry {
  std::mutex mutex;
  std::vector<const Unit*> units;
  /// Names are indexed on first need, so that starting a program costs nothing per symbol.
  std::size_t indexed = 0;
  std::unordered_multimap<std::string_view, const Unit*> definitions;
  std::unordered_multimap<const void*, std::pair<const Unit*, std::string_view>> functions;
  std::map<const void*, Table> tables;  ///< By their ends.
  std::unordered_map<std::string_view, const void*> listers;
  std::unordered_map<const Unit*, std::unique_ptr<char[]>> unpacked;
  std::vector<Override> overrides;
  bool knows_overrides = false;

  void index() {
    for (; indexed < units.size(); ++indexed) {
      const Unit* unit = units[indexed];
      if (unit->format != detail::unit_format) continue;
      for_each_name(unit->exports, [&](std::string_view name) { definitions.emplace(name, unit); });
      const void* const* address = unit->functions;
      for_each_name(unit->function_names, [&](std::string_view name) {
        if (name.starts_with(embedded::table_prefix)) {
          tables.emplace(address[1], Table{unit, name, address[0]});
        } else if (name.starts_with(abi::loan::lister_prefix)) {
          listers.emplace(name, *address);
        } else if (name != embedded::table_end) {
          functions.emplace(*address, std::pair(unit, name));
        }
        ++address;
      });
    }
  }

  /// A name that the library of `near` does not use came from some other library's code.
  [[nodiscard]] bool is_overridden(std::string_view symbol, const Unit& unit,
                                   const Unit& near) const {
    const auto any = [&](auto test) {
      return std::ranges::any_of(overrides,
                                 [&](const Override& o) { return o.symbol == symbol && test(o); });
    };
    const bool near_decides = unit.library == near.library ||
                              any([&](const Override& o) { return o.user.contains(near.library); });
    return any([&](const Override& o) {
      return o.loser.contains(unit.library) &&
             (near_decides ? o.user.contains(near.library)
                           : !o.user_defines || o.user.contains(unit.library));
    });
  }

  const Unit* definition(std::string_view symbol, const Unit& near) {
    index();
    const Unit* found = nullptr;
    for (auto [entry, last] = definitions.equal_range(symbol); entry != last; ++entry) {
      const Unit* unit = entry->second;
      if (is_overridden(symbol, *unit, near)) continue;
      if (unit->library == near.library) return unit;
      if (found == nullptr) found = unit;
    }
    return found;
  }

  const Unit* replacement(const Override& override) {
    index();
    for (auto [entry, last] = definitions.equal_range(override.symbol); entry != last; ++entry) {
      if (override.winner.contains(entry->second->library)) return entry->second;
    }
    return nullptr;
  }
};

Registry& registry() {
  static auto* const instance = [] {
    // A child unregisters its units as it exits, and a thread of the parent may be compiling.
    const auto unlock = [] { registry().mutex.unlock(); };
    pthread_atfork([] { registry().mutex.lock(); }, unlock, unlock);
    return new Registry;
  }();
  return *instance;
}

/// Locks the registry, with its overrides up to date.
std::unique_lock<std::mutex> consult() {
  Registry& all = registry();
  std::unique_lock lock(all.mutex);
  while (!all.knows_overrides) {
    std::vector<const void*> libraries;
    for (const Unit* unit : all.units) {
      if (std::ranges::find(libraries, unit->library) == libraries.end())
        libraries.push_back(unit->library);
    }
    const auto state = [&] { return std::pair(all.units.size(), unloads.load()); };
    const auto before = state();
    lock.unlock();  // Units register under the dynamic linker's lock.
    std::vector<Override> overrides = find_overrides(libraries);
    lock.lock();
    if (state() != before) continue;
    all.overrides = std::move(overrides);
    all.knows_overrides = true;
  }
  return lock;
}

}  // namespace

std::string_view bitcode_of(const Unit& unit) {
  const std::size_t size = ZSTD_getFrameContentSize(unit.bitcode, unit.bitcode_size);
  if (size == ZSTD_CONTENTSIZE_ERROR) return {unit.bitcode, unit.bitcode_size};
  const std::scoped_lock lock(registry().mutex);
  std::unique_ptr<char[]>& kept = registry().unpacked[&unit];
  if (kept == nullptr) {
    auto bytes = std::make_unique_for_overwrite<char[]>(size);
    const std::size_t result = ZSTD_decompress(bytes.get(), size, unit.bitcode, unit.bitcode_size);
    if (result != size) {
      throw CompileError(std::string("cannot read embedded code: ") + ZSTD_getErrorName(result));
    }
    kept = std::move(bytes);
  }
  return {kept.get(), size};
}

const Unit* find_definition(std::string_view symbol, const Unit& near) {
  const auto lock = consult();
  return registry().definition(symbol, near);
}

std::optional<Symbol> find_function(const void* address) {
  const auto lock = consult();
  registry().index();
  std::optional<Symbol> found;
  for (auto [entry, last] = registry().functions.equal_range(address); entry != last; ++entry) {
    const auto [unit, name] = entry->second;
    found = Symbol{unit, std::string(name)};
    if (!registry().is_overridden(name, *unit, *unit)) break;
  }
  return found;
}

std::optional<HostCode> find_virtual_table(const void* pointer) {
  const std::scoped_lock lock(registry().mutex);
  registry().index();
  // No object points at a table's start. One with no virtual function points at its end.
  const auto found = registry().tables.lower_bound(pointer);
  if (found == registry().tables.end() || !std::less()(found->second.start, pointer))
    return std::nullopt;
  const auto& [unit, name, start] = found->second;
  const auto offset = static_cast<const char*>(pointer) - static_cast<const char*>(start);
  return HostCode{{unit, std::string(name)}, static_cast<std::uint32_t>(offset), pointer};
}

const void* find_lister(std::string_view name) {
  const auto lock = consult();
  registry().index();
  return registry().listers.at(name);
}

std::vector<OverriddenSymbol> overridden_in(const Unit& unit) {
  const auto lock = consult();
  std::vector<OverriddenSymbol> symbols;
  for (const Override& override : registry().overrides) {
    if (!override.user.contains(unit.library)) continue;
    const Unit* replacement = registry().replacement(override);
    // A vendor's libm or a sanitizer's, for which there is no unit, computes the usual functions.
    if (override.loser.contains(unit.library) ||
        (replacement != nullptr && replacement != &unit && is_libm(override.symbol))) {
      symbols.push_back({override.symbol, replacement, override.winner_file});
    }
  }
  return symbols;
}

std::string identity_of_overrides() {
  const auto lock = consult();
  std::string identity;
  for (const Override& override : registry().overrides) {
    // Not the file's folder, which changes if the program is moved.
    identity += override.symbol + '\0' +
                override.winner_file.substr(override.winner_file.rfind('/') + 1) + '\0';
    // Which files use it and lose it, since their addresses change from run to run.
    for (const Unit* unit : registry().units) {
      identity += static_cast<char>((override.user.contains(unit->library) ? 1 : 0) +
                                    (override.loser.contains(unit->library) ? 2 : 0));
    }
  }
  return identity;
}

std::optional<std::vector<const Unit*>> units_of(const Request& request,
                                                 const std::vector<Link>& links) {
  std::vector<const Unit*> units;
  const auto add = [&](const Unit* unit) {
    if (unit != nullptr && std::ranges::find(units, unit) == units.end()) units.push_back(unit);
  };
  add(request.unit);
  for (const HostCode& code : request.host_code) add(code.symbol.unit);
  for (const PinnedFunction& pin : request.functions) add(pin.function.unit);
  for (const Link& link : links) {
    const Unit* unit = find_definition(link.symbol, *request.unit);
    if (unit == nullptr || !std::ranges::equal(unit->hash, link.hash)) return std::nullopt;
    add(unit);
  }
  return units;
}

}  // namespace ingot::compiler

void ingot_register_unit(const ingot::detail::Unit* unit) noexcept {
  auto& registry = ingot::compiler::registry();
  const std::scoped_lock lock(registry.mutex);
  registry.units.push_back(unit);
  registry.knows_overrides = false;
}

void ingot_unregister_unit(const ingot::detail::Unit* unit) noexcept {
  // At exit the code stays mapped, and a detached thread may still be launching it.
  if (ingot::exiting()) return;
  auto& registry = ingot::compiler::registry();
  const std::scoped_lock lock(registry.mutex);
  std::erase(registry.units, unit);
  registry.unpacked.erase(unit);
  registry.indexed = 0;
  registry.knows_overrides = false;
  registry.definitions.clear();
  registry.functions.clear();
  registry.tables.clear();
  registry.listers.clear();
  ++ingot::compiler::unloads;
}
