#include "targets/cpu/device/guard.hpp"

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <mutex>
#include <utility>

#include "base/own_stack.hpp"
#include "runtime/device/process.hpp"

namespace ingot::cpu {
namespace {

using runtime::fault_signals;

struct Landing {
  sigjmp_buf jump;
  volatile int signal;
  const void* volatile address;
};

constinit thread_local Landing* landing = nullptr;

/// A mask as Linux itself has it. glibc's functions for its own would double the cost of a window.
using Signals = std::uint64_t;

constexpr Signals only(int signal) { return Signals{1} << static_cast<unsigned>(signal - 1); }

constexpr Signals all_faults = [] {
  Signals all = 0;
  for (const int signal : fault_signals) all |= only(signal);
  return all;
}();

void change_mask(int how, Signals signals, Signals* before = nullptr) {
  syscall(SYS_rt_sigprocmask, how, &signals, before, sizeof signals);
}

/// Any process can also send a fault's signal. If it reaches a thread only because Ingot keeps it
/// open there, the thread blocks it, at once or when its window closes, and sends it on.
struct Window {
  volatile bool open;
  volatile bool shut_out;  ///< An own thread has blocked them, for one that was sent on.
  volatile bool holds;
  Signals unwanted;  ///< What the thread would block but for the window.
  std::array<siginfo_t, fault_signals.size()> held;
};

constinit thread_local Window window{};

/// What the program had asked for.
struct Disposition {
  struct sigaction action;
  std::atomic<bool> spent;  ///< With SA_RESETHAND, once it has run.

  [[nodiscard]] bool has(unsigned flag) const {
    return (static_cast<unsigned>(action.sa_flags) & flag) != 0;
  }
  [[nodiscard]] bool is_handler() const {
    return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
  }
};

std::array<Disposition, fault_signals.size()> dispositions;

std::size_t place_of(int signal) {
  std::size_t place = 0;
  while (fault_signals[place] != signal) ++place;
  return place;
}

/// Whether no instruction of this thread caused it.
bool was_sent(const siginfo_t& info) {
  return info.si_code <= 0 || (info.si_signo == SIGBUS && info.si_code == BUS_MCEERR_AO);
}

/// Linux lets only the main thread name the sender of a `kill`.
void send_on(const siginfo_t& info) {
  const int callers_errno = errno;
  if (info.si_code == SI_TKILL) {
    std::raise(info.si_signo);
  } else if (syscall(SYS_rt_sigqueueinfo, getpid(), info.si_signo, &info) != 0) {
    kill(getpid(), info.si_signo);
  }
  errno = callers_errno;
}

/// Returns whether the signal was not for this thread.
bool turn_away(const siginfo_t& info, ucontext_t& context) {
  const bool own = runtime::on_own_thread();
  if (own && info.si_code == SI_TKILL) return false;
  if (window.open && (own || (window.unwanted & only(info.si_signo)) != 0)) {
    window.held[place_of(info.si_signo)] = info;
    window.holds = true;
    return true;
  }
  if (!own) return false;
  change_mask(SIG_BLOCK, all_faults);
  for (const int signal : fault_signals) sigaddset(&context.uc_sigmask, signal);
  window.shut_out = true;
  send_on(info);
  return true;
}

void pass_on(int signal, siginfo_t* info, void* context) {
  Disposition& previous = dispositions[place_of(signal)];
  if (previous.action.sa_handler == SIG_IGN && was_sent(*info)) return;
  if (!previous.is_handler() || (previous.has(SA_RESETHAND) && previous.spent.exchange(true))) {
    // On return the instruction faults again, and the process ends as it would have.
    std::signal(signal, SIG_DFL);
    if (was_sent(*info)) std::raise(signal);
  } else if (previous.has(SA_SIGINFO)) {
    previous.action.sa_sigaction(signal, info, context);
  } else {
    previous.action.sa_handler(signal);
  }
}

/// Whether the fault is in a handler of the program's that interrupted the kernel. Then a second
/// signal's frame lies behind this one's. The walk ends at the kernel, which has no unwind tables.
bool is_in_a_handler(const ucontext_t& context) {
  // The unwinder would read the code at an address that it does not know, which may be a stray one.
  void* place = std::bit_cast<void*>(context.uc_mcontext.gregs[REG_RIP] + 1);
  if (_Unwind_FindEnclosingFunction(place) == nullptr) return false;
  int signals = 0;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* count) {
        int interrupted = 0;
        _Unwind_GetIPInfo(frame, &interrupted);
        return (*static_cast<int*>(count) += interrupted) < 2 ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &signals);
  return signals == 2;
}

[[noreturn, gnu::force_align_arg_pointer]] void land() { siglongjmp(landing->jump, 1); }

void on_fault(int signal, siginfo_t* info, void* context) {
  ucontext_t& interrupted = *static_cast<ucontext_t*>(context);
  if (was_sent(*info) && turn_away(*info, interrupted)) return;
  if (was_sent(*info) || landing == nullptr || is_in_a_handler(interrupted)) {
    pass_on(signal, info, context);
    return;
  }
  landing->signal = signal;
  landing->address = info->si_addr;
  // Only a handler that returns has Linux restore the thread's mask and its alternate stack.
  interrupted.uc_mcontext.gregs[REG_RIP] = reinterpret_cast<greg_t>(&land);
}

}  // namespace

void catch_faults() {
  static std::once_flag once;
  std::call_once(once, [] {
    for (const int signal : fault_signals) {
      Disposition& previous = dispositions[place_of(signal)];
      sigaction(signal, nullptr, &previous.action);
      // Linux then sets up for Ingot's handler just what the program's one expects.
      struct sigaction action = previous.action;
      if (!previous.is_handler()) action.sa_flags = SA_ONSTACK | SA_RESTART;
      action.sa_flags = (action.sa_flags & (SA_NODEFER | SA_ONSTACK | SA_RESTART)) | SA_SIGINFO;
      action.sa_sigaction = on_fault;
      sigaction(signal, &action, nullptr);
    }
  });
}

void FaultWindow::open() {
  Window& state = window;
  if (state.open) return;
  opened_ = true;
  const bool blocked_before = (std::exchange(state.unwanted, 0) & all_faults) != 0;
  state.open = true;
  if (!runtime::on_own_thread()) {
    if (!blocked_before) {  // To ask is quicker than to change.
      syscall(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, &state.unwanted, sizeof(Signals));
      if ((state.unwanted & all_faults) == 0) return;
    }
    // A signal that was pending arrives after the old mask is written.
    change_mask(SIG_UNBLOCK, all_faults, &state.unwanted);
  } else if (state.shut_out) {
    state.shut_out = false;
    change_mask(SIG_UNBLOCK, all_faults);
  }
}

void FaultWindow::close() {
  Window& state = window;
  if ((state.unwanted & all_faults) != 0) change_mask(SIG_BLOCK, state.unwanted & all_faults);
  state.open = false;
  if (!state.holds) return;
  state.holds = false;
  if (runtime::on_own_thread()) {
    change_mask(SIG_BLOCK, all_faults);
    state.shut_out = true;
  }
  for (siginfo_t& held : state.held) {
    if (held.si_signo != 0) send_on(held);
    held.si_signo = 0;
  }
}

std::optional<Fault> run_guarded(const Kernel& kernel, const Work& work, Index first,
                                 Index last) noexcept {
  const FaultWindow signals(work.command.may_fault && !window.open);
  Landing here;  // NOLINT(cppcoreguidelines-pro-type-member-init): sigsetjmp fills the buffer.
  here.signal = 0;
  here.address = nullptr;
  bool ended = false;
  try {
    Group group = kernel.prepare(work);
    landing = &here;
    const auto run = [&] {
      if (sigsetjmp(here.jump, 0) != 0) return;
      kernel.run(group, work, first, last);
      ended = true;
    };
    if (kernel.calls_libraries()) {
      on_own_stack(run, kernel.stack_bytes());
    } else {
      call_on_own_stack(detail::Callback(&run), kernel.stack_bytes());
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the fault without a signal.
  }
  landing = nullptr;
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
