#pragma once

// Runs kernels so that a stray access ends the kernel and not the process.

#include <optional>
#include <string>

#include "targets/cpu/kernel.hpp"

namespace ingot::cpu {

struct Fault {
  int signal = 0;  ///< 0 when the threads' private memory could not be had.
  const void* address = nullptr;
};

/// Installs the signal handlers, once. Faults outside kernels go to the handlers that were there.
void catch_faults();

/// `Kernel::run`, in the default floating-point mode whatever the thread's own.
std::optional<Fault> run_guarded(const Kernel& kernel, const Work& work, int cores, Index first,
                                 Index last) noexcept;

/// The cause and the way out.
std::string describe(const Fault& fault);

}  // namespace ingot::cpu
