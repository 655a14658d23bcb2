#pragma once

#include "metal/air/metallib.hpp"
#include "metal/module.hpp"

namespace ingot::metal {

/// A module with that one function as its kernel, which is refused if it cannot be read.
Module describe_air(const MetallibFunction& function);

}  // namespace ingot::metal
