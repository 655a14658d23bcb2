#pragma once

#include <string>

#include "harness/bench.hpp"

namespace ingot::bench {

/// Work that PyTorch does too, as a Python expression of the tensors `a` and `b`.
struct TorchCase {
  std::string name;
  Work work;
  double target;
  std::function<void()> run;
  std::function<bool()> check;
  std::string python;
};

/// Times the cases, and then their peers in one `python3` on `count` floats each, in the same way.
void compare_with_pytorch(const std::vector<TorchCase>& cases, Index count);

}  // namespace ingot::bench
