#include "compiler/units.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <unordered_map>

#include "runtime/dispatch.hpp"

namespace ingot::compiler {
namespace {

template <class Visit>
void for_each_name(const char* names, Visit visit) {
  for (std::string_view name = names; !name.empty(); name = name.end() + 1) visit(name);
}

struct Registry {
  std::mutex mutex;
  std::vector<const Unit*> units;
  /// Names are indexed on first need, so that starting a program costs nothing per symbol.
  std::size_t indexed = 0;
  std::unordered_multimap<std::string_view, const Unit*> definitions;
  std::unordered_multimap<const void*, std::pair<const Unit*, std::string_view>> functions;

  void index() {
    for (; indexed < units.size(); ++indexed) {
      const Unit* unit = units[indexed];
      if (unit->format != detail::unit_format) continue;
      for_each_name(unit->exports, [&](std::string_view name) { definitions.emplace(name, unit); });
      const void* const* address = unit->functions;
      for_each_name(unit->function_names, [&](std::string_view name) {
        functions.emplace(*address++, std::pair(unit, name));
      });
    }
  }

  const Unit* definition(std::string_view symbol, const Unit& near) {
    const auto [first, last] = definitions.equal_range(symbol);
    const auto own = std::find_if(
        first, last, [&](const auto& entry) { return entry.second->library == near.library; });
    if (own != last) return own->second;
    return first == last ? nullptr : first->second;
  }
};

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

constinit std::atomic<std::uint64_t> unloads = 0;

}  // namespace

const Unit* find_definition(std::string_view symbol, const Unit& near) {
  const std::scoped_lock lock(registry().mutex);
  registry().index();
  return registry().definition(symbol, near);
}

std::optional<Symbol> find_function(const void* address) {
  const std::scoped_lock lock(registry().mutex);
  registry().index();
  const auto [first, last] = registry().functions.equal_range(address);
  if (first == last) return std::nullopt;
  const auto [unit, name] = first->second;
  return Symbol{unit, std::string(name)};
}

std::uint64_t unload_count() { return unloads.load(std::memory_order_acquire); }

std::optional<std::vector<const Unit*>> units_of(const Request& request,
                                                 const std::vector<Link>& links) {
  std::vector<const Unit*> units;
  const auto add = [&](const Unit* unit) {
    if (unit != nullptr && std::ranges::find(units, unit) == units.end()) units.push_back(unit);
  };
  add(request.unit);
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
}

void ingot_unregister_unit(const ingot::detail::Unit* unit) noexcept {
  // At exit the code stays mapped, and a detached thread may still be launching it.
  if (ingot::runtime::exiting()) return;
  auto& registry = ingot::compiler::registry();
  const std::scoped_lock lock(registry.mutex);
  std::erase(registry.units, unit);
  registry.indexed = 0;
  registry.definitions.clear();
  registry.functions.clear();
  ++ingot::compiler::unloads;
}
