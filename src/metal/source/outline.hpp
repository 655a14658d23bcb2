#pragma once

// The kernels and function constants of a source. Tokens tell their names and attributes. Their
// types and the values of the attributes' expressions are Clang's to work out, so code is added
// that leaves those in variables: see stdlib/describe.hpp and ir/read_module.hpp.

#include <string>
#include <vector>

#include "metal/module.hpp"
#include "metal/source/rewrite.hpp"

namespace ingot::metal {

struct Outline {
  /// A kernel's body, which a template shares among its instances.
  struct Definition {
    /// Only names, attributes and conditions so far. A position has the attribute's name.
    std::vector<Parameter> parameters;
    std::string refusal;
  };

  /// What the host can launch.
  struct Instance {
    std::string name;
    Range declaration;
    std::string refusal{};
    bool of_template = false;
    // As C++:
    std::string signature{};
    std::string function{};
    std::string companion{};  ///< Returns the definition's `__ingot::about`.
    std::string limits{};     ///< From its own attributes, as the arguments of an `about`.
  };

  std::vector<Definition> definitions;
  std::vector<Instance> instances;
  std::vector<FunctionConstant> constants;  ///< Without their types and indices.
};

/// Finds them, and removes the explicit instantiations.
Outline make_outline(Tokens& tokens, const Declarations& declarations, const Refusals& refusals);

/// Adds the description of `outline.instances[number]`, and with `entry` the function to launch.
void describe_instance(Tokens& tokens, const Outline& outline, std::size_t number, bool entry);

}  // namespace ingot::metal
