#pragma once

// Pieces of error messages.

#include <cstddef>
#include <string>

#include <ingot/core/index.hpp>
#include <ingot/runtime/device.hpp>

namespace ingot::runtime {

/// "3 x 4".
std::string describe_shape(const Index* extents, int rank);
/// "1048576 bytes (1.0 MiB)".
std::string describe_bytes(std::size_t bytes);
/// "NVIDIA H100 (cuda:0)".
std::string describe(Device device);

}  // namespace ingot::runtime
