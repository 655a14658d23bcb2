#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <ingot/random/choice.hpp>

namespace ingot::detail::tandem {

struct AliasTable {
  std::vector<ChoiceColumn> columns;
  std::uint64_t capacity;
};

/// Throws an `Error` that names the first bad weight.
AliasTable build_alias_table(std::span<const double> weights);

}  // namespace ingot::detail::tandem
