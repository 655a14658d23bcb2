#pragma once

// What the plugin's part in Clang's front end leaves for its pass. The two may run in different
// processes, so it travels in the module: the table as a comment in its assembly, and a function's
// type as the name of its section. Functions go by no symbol, since only Clang's code generator
// knows how it numbers lambdas.

#include <cstdint>
#include <string>
#include <vector>

#include "abi/host_type.hpp"

namespace ingot::plugin {

inline constexpr const char* table_comment = "# ingot types ";

// Each is followed by a number.
/// An entry point, and its block's type.
inline constexpr const char* entry_section = "ingot.entry.";
/// The function that calls a `std::function`'s target, and the type of such a `std::function`.
inline constexpr const char* invoker_section = "ingot.invoker.";
/// A constructor of a polymorphic class whose name has an unnamed type in it, and that class.
inline constexpr const char* constructor_section = "ingot.constructor.";
/// A static local variable, and its place in `TypeTable::locals`.
inline constexpr const char* local_section = "ingot.local.";
/// A `Lister::find`, and the `key` of its members.
inline constexpr const char* lister_section = "ingot.lister.";

struct TypeTable {
  struct Symbol {
    std::string name;
    std::uint32_t type;

    static void list(auto& io, auto& symbol) { io(symbol.name, symbol.type); }
  };

  std::vector<abi::loan::Type> types;
  std::vector<Symbol> variables;
  std::vector<Symbol> virtual_tables;
  std::vector<std::uint32_t> locals;  ///< Their types, or `no_target`.

  static void list(auto& io, auto& t) { io(t.types, t.variables, t.virtual_tables, t.locals); }
};

}  // namespace ingot::plugin
