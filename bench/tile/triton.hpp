#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/bench.hpp"

namespace ingot::bench {

/// The seconds that Triton's best configuration takes for each of `calls`, which are Python calls
/// of the problems in triton.cpp. Nothing without a `python3` that has Triton and PyTorch for CUDA.
std::optional<std::vector<double>> triton_seconds(const std::vector<std::string>& calls);

/// The seconds that `run` takes, measured as Triton's are.
double seconds_like_triton(const std::function<void()>& run);

}  // namespace ingot::bench
