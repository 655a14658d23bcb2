#pragma once

#include <ingot/core/index.hpp>
#include <ingot/detail/core/api.hpp>
#include <ingot/detail/core/callback.hpp>

namespace ingot::detail {

/// For a kernel whose specialised values follow its sizes, and must be constants. Each callback
/// makes one launch of it and does nothing else, and both launches give the same bits. `best` runs,
/// unless it would have to be compiled and `plain` would not: it is then compiled in the
/// background. The launch costs as much as `threads` light threads would. `next` never runs: it is
/// the plain launch of other sizes, to compile ahead.
INGOT_API void launch_either(Callback best, Callback plain, Callback next, Index threads);

}  // namespace ingot::detail
