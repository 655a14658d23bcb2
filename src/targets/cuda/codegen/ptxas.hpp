#pragma once

#include <optional>
#include <string>

namespace ingot::cuda {

/// A cubin, made by the CUDA toolkit's assembler, which needs no GPU. Nothing if there is none that
/// knows the architecture.
std::optional<std::string> run_ptxas(const std::string& ptx, int architecture);

}  // namespace ingot::cuda
