#pragma once

#include "compiler/job.hpp"

namespace ingot::compiler {

/// False only if the kernel is proved to raise no signal, provided that the memory of its views is
/// there. Needs the block described.
bool may_fault(const Job& job);

/// On a load: the kernel reaches it only with an address inside its view, whatever memory holds.
inline constexpr const char* checked_metadata = "ingot.checked";
/// Needs the block described.
void mark_checked_loads(Job& job);

}  // namespace ingot::compiler
