#pragma once

// The bitcode libraries that libingot carries.

#include <string_view>

namespace ingot::compiler {

/// Ordinary C++ that kernels may call: see the folder `support`.
std::string_view support_library();
std::string_view cpu_builtins();
std::string_view cuda_builtins();
/// What AIR calls, and the values of position attributes: see the folder `metal/builtins`.
std::string_view metal_builtins();
/// NVIDIA's maths library; empty if the build did not find it.
std::string_view embedded_libdevice();

}  // namespace ingot::compiler
