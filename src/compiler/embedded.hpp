#pragma once

#include <string_view>

namespace ingot::compiler {

/// The bitcode of the ordinary C++ that kernels may call: see the folder `support`.
std::string_view support_library();
/// That of the primitives which are the same on every target.
std::string_view primitive_library();

}  // namespace ingot::compiler
