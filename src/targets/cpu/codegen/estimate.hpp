#pragma once

// What a thread costs on this processor, alone or as one lane of a vector.

#include "compiler/analysis/checks.hpp"
#include "compiler/analysis/lane_plan.hpp"

namespace ingot::compiler {

/// Cycles for each thread, and the shares of them that lanes would not pay if they kept together.
struct Estimate {
  double cycles = 0;
  double gathering = 0;  ///< On accesses whose lanes lie far apart.
  double diverging = 0;  ///< On lanes that idle while others take another path.
  double by_lane = 0;    ///< On other operations that have no vector form.
  double spilling = 0;   ///< On values for which there are too few registers.
};

/// For `width` threads at once, where 1 stands for a thread at a time. Needs: the function that
/// `plan` was made of, at any width, and no barrier in it.
Estimate estimate(const llvm::Function& function, Evolution& evolution, const LanePlan& plan,
                  unsigned width);

}  // namespace ingot::compiler
