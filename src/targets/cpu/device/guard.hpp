#pragma once

// Runs kernels so that a stray access ends the kernel and not the process.

#include <optional>
#include <string>

#include "targets/cpu/device/kernel.hpp"

namespace ingot::cpu {

struct Fault {
  int signal = 0;  ///< 0 when the threads' private memory could not be had.
  const void* address = nullptr;
};

/// Installs the signal handlers, once. Faults outside kernels go to the handlers that were there.
void catch_faults();

/// Linux kills a process that faults while the signal is blocked. While this lives, the signals of
/// faults are open in this thread, and afterwards its mask is as it was. That takes a system call,
/// except on Ingot's own threads, inside another window, and if it is not `needed`.
class FaultWindow {
 public:
  explicit FaultWindow(bool needed) {
    if (needed) open();
  }
  FaultWindow(const FaultWindow&) = delete;
  FaultWindow& operator=(const FaultWindow&) = delete;
  ~FaultWindow() {
    if (opened_) close();
  }

 private:
  void open();
  static void close();

  bool opened_ = false;
};

/// `Kernel::run`, on a stack of Ingot's and in the default floating-point environment. A thread of
/// the program's must hold a `DefaultSse`.
std::optional<Fault> run_guarded(const Kernel& kernel, const Work& work, Index first,
                                 Index last) noexcept;

/// The cause and the way out.
std::string describe(const Fault& fault);

}  // namespace ingot::cpu
