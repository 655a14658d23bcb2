#pragma once

#include <cfenv>

namespace ingot::compiler {

/// While it lives, this thread rounds to nearest, keeps subnormals and has no traps. Compilers fold
/// calls of libm with the processor, and what they make is cached for every caller.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;
  ~DefaultFloatingPoint() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace ingot::compiler
