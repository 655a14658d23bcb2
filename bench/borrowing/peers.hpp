#pragma once

#include <vector>

/// The same loops in CUDA, for data in the host's vectors. Each copies only what it needs, keeps
/// its buffers from call to call, and waits.
namespace nvcc {

void triad(std::vector<float>& out, const std::vector<float>& x, const std::vector<float>& y,
           float factor);
void smooth(std::vector<float>& next, const std::vector<float>& heat,
            const std::vector<int>& starts, const std::vector<int>& columns);

}  // namespace nvcc
