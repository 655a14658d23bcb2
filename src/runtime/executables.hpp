#pragma once

#include <cstdint>
#include <memory>

#include <ingot/runtime/device.hpp>

#include "compiler/kernel_info.hpp"
#include "runtime/executable.hpp"

namespace ingot::runtime {

/// What `register_kernel` numbered, or null if it is gone.
std::shared_ptr<const compiler::KernelInfo> find_kernel(std::uint32_t id);

/// A handle on `loaded` that may be dropped while the device is still running it.
std::shared_ptr<const Executable> keep_for_work(Device device,
                                                std::shared_ptr<const Executable> loaded);

}  // namespace ingot::runtime
