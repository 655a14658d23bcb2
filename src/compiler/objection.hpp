#pragma once

namespace ingot::compiler {

/// On a declared variable that a kernel must not use: a node with the reason, then after a newline
/// the way out. A use that simplification removes does not count.
inline constexpr const char* objection_metadata = "ingot.objection";

}  // namespace ingot::compiler
