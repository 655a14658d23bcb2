#pragma once

#include <cstdint>
#include <memory>

#include "compiler/kernel_info.hpp"

namespace ingot::runtime {

/// What `register_kernel` numbered, or null if it is gone.
std::shared_ptr<const compiler::KernelInfo> find_kernel(std::uint32_t id);

}  // namespace ingot::runtime
