#pragma once

// The folder `stdlib`, which libingot carries so that a program needs no header at run time.

#include <string_view>

namespace ingot::metal {

std::string_view standard_macros();
std::string_view standard_library();

}  // namespace ingot::metal
