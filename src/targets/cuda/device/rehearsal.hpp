#pragma once

#include <memory>

#include "runtime/device/backend.hpp"

namespace ingot::cuda {

/// For a run that ships kernels for a GPU which the machine lacks: the CPU, with that GPU's limits.
/// Ingot's libraries and the program then plan their launches as they would there.
std::unique_ptr<runtime::Backend> make_rehearsal(int architecture);

bool is_rehearsal(Device device);

}  // namespace ingot::cuda
