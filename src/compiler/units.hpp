#pragma once

// The embedded code of every file that is loaded in this process. Any thread may call these.

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/compiler.hpp"

namespace ingot::compiler {

/// Valid until the unit is unloaded. The first call unpacks it, if the plugin compressed it.
std::string_view bitcode_of(const Unit& unit);

/// The unit that defines `symbol`, by preference one in the same library as `near`; or null. A
/// definition that the dynamic linker has overridden does not count.
const Unit* find_definition(std::string_view symbol, const Unit& near);

/// The function that the host has at `address`, in a unit that defines or declares it.
std::optional<Symbol> find_function(const void* address);

/// The table that `pointer` leads into, as an object's pointer to its virtual table does.
std::optional<HostCode> find_virtual_table(const void* pointer);

/// The host's address of the function that lists the memory of a `BorrowedMemory` type.
const void* find_lister(std::string_view name);

struct OverriddenSymbol {
  std::string name;
  const Unit* replacement;  ///< Null if the override has no embedded code.
  std::string file;         ///< That has the override; empty for the executable.
};

/// What the library of `unit` defines, and yet takes from elsewhere.
std::vector<OverriddenSymbol> overridden_in(const Unit& unit);

/// Every override in this process, for cache keys. Mostly empty.
std::string identity_of_overrides();

inline constinit std::atomic<std::uint64_t> unloads = 0;

/// Changes whenever a unit is unloaded, after which pointers to units must be found anew.
inline std::uint64_t unload_count() { return unloads.load(std::memory_order_acquire); }

/// The units that `links` were taken from, after the request's own; nothing if any has changed.
std::optional<std::vector<const Unit*>> units_of(const Request& request,
                                                 const std::vector<Link>& links);

}  // namespace ingot::compiler
