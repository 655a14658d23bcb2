#pragma once

// What generated kernels are compiled against.

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>

#include <ingot/ingot.hpp>

#include "fuzz/layout.hpp"

namespace fuzz {

/// `out` is laid out as `layout.hpp` says. `p` is a number that the compiler cannot know.
using Kernel = void (*)(ingot::View<const u32> in, ingot::View<const u8> bytes,
                        ingot::View<u32> out, u32 p);

/// Makes kernels known to the runner. Their seeds count up from `first_seed`.
bool add_kernels(u64 first_seed, std::initializer_list<Kernel> list);

}  // namespace fuzz
