#include "targets/cpu/guard.hpp"

#include <xmmintrin.h>
#include <array>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <new>

namespace ingot::cpu {
namespace {

/// Round to nearest, keep subnormals, trap nothing.
constexpr unsigned default_mxcsr = 0x1f80;

struct Landing {
  sigjmp_buf jump;
  volatile int signal;
  const void* volatile address;
};

thread_local Landing* landing = nullptr;
std::array<struct sigaction, NSIG> previous_actions;

void pass_on(int signal, siginfo_t* info, void* context) {
  const struct sigaction& previous = previous_actions[static_cast<std::size_t>(signal)];
  const bool sent = info->si_code <= 0;
  if (previous.sa_handler == SIG_IGN && sent) return;
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
    // On return the instruction faults again, and the process ends as it would have.
    std::signal(signal, SIG_DFL);
    if (sent) std::raise(signal);
    return;
  }
  if ((static_cast<unsigned>(previous.sa_flags) & SA_RESETHAND) != 0) std::signal(signal, SIG_DFL);
  if ((previous.sa_flags & SA_SIGINFO) != 0) {
    previous.sa_sigaction(signal, info, context);
  } else {
    previous.sa_handler(signal);
  }
}

void on_fault(int signal, siginfo_t* info, void* context) {
  if (landing == nullptr || info->si_code <= 0) {
    pass_on(signal, info, context);
    return;
  }
  landing->signal = signal;
  landing->address = info->si_addr;
  siglongjmp(landing->jump, 1);
}

bool run_or_land(Landing& here, const Kernel& kernel, const Work& work, int cores, Index first,
                 Index last) {
  if (sigsetjmp(here.jump, 0) != 0) return false;
  try {
    kernel.run(work, cores, first, last);
  } catch (const std::bad_alloc&) {
    return false;
  }
  return true;
}

}  // namespace

void catch_faults() {
  static std::once_flag once;
  std::call_once(once, [] {
    struct sigaction action{};
    action.sa_sigaction = on_fault;
    // The signal stays unblocked, so the jump need not restore a mask: saving one is a system call.
    action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
      sigaction(signal, &action, &previous_actions[static_cast<std::size_t>(signal)]);
    }
  });
}

std::optional<Fault> run_guarded(const Kernel& kernel, const Work& work, int cores, Index first,
                                 Index last) noexcept {
  const unsigned own_mxcsr = _mm_getcsr();
  _mm_setcsr(default_mxcsr);
  Landing here;  // NOLINT(cppcoreguidelines-pro-type-member-init): sigsetjmp fills the buffer.
  here.signal = 0;
  here.address = nullptr;
  landing = &here;
  const bool ended = run_or_land(here, kernel, work, cores, first, last);
  landing = nullptr;
  _mm_setcsr(own_mxcsr);
  if (ended) return std::nullopt;
  return Fault{here.signal, here.address};
}

std::string describe(const Fault& fault) {
  if (fault.signal == 0) {
    return "there is no memory for its threads' private arrays. Use smaller ones, or fewer threads "
           "in a group.";
  }
  if (fault.signal == SIGFPE) {
    return "an integer division by zero, or one that overflows. Turn bounds_checks on to find it.";
  }
  if (fault.signal == SIGILL) return "it reached an illegal instruction, or unreachable code.";
  std::array<char, 32> address{};
  std::snprintf(address.data(), address.size(), "%p", fault.address);
  return std::string("an illegal memory access at address ") + address.data() +
         ". Look for an unchecked index or a stray pointer.";
}

}  // namespace ingot::cpu
