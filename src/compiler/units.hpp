#pragma once

// The embedded code of every file that is loaded in this process. Any thread may call these.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "compiler/compiler.hpp"

namespace ingot::compiler {

/// The unit that defines `symbol`, by preference one in the same library as `near`; or null.
const Unit* find_definition(std::string_view symbol, const Unit& near);

/// The function that the host has at `address`, in a unit that defines or declares it.
std::optional<Symbol> find_function(const void* address);

/// Changes whenever a unit is unloaded, after which pointers to units must be found anew.
std::uint64_t unload_count();

/// The units that `links` were taken from, after the request's own; nothing if any has changed.
std::optional<std::vector<const Unit*>> units_of(const Request& request,
                                                 const std::vector<Link>& links);

}  // namespace ingot::compiler
