#pragma once

#include "compiler/job.hpp"

namespace ingot::compiler {

/// Answers `ingot_choose_threads`, and notes the answer for the launch. Needs: units linked.
void choose_threads(Job& job);

}  // namespace ingot::compiler
