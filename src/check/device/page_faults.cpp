#include "check/device/page_faults.hpp"

#include <ucontext.h>

#include <cerrno>
#include <csignal>
#include <utility>

namespace smemkit::device {
namespace {

constexpr greg_t kTrapFlag = 0x100;  // of EFLAGS
constexpr greg_t kWriteFault = 2;    // of a page fault's error code

FaultListener* fault_listener = nullptr;
struct sigaction displaced_segv, displaced_trap;
thread_local bool is_stepping = false;

greg_t* registers_in(void* context) { return static_cast<ucontext_t*>(context)->uc_mcontext.gregs; }

// The program's handler may have displaced ours in its turn, and so hand the signal back by raising
// it again. Then nobody wants it.
void pass_on(const struct sigaction& handler, int number, siginfo_t* info, void* context) {
  thread_local bool has_passed_on_fault = false;
  const bool is_fault = info->si_code > 0;
  const bool is_handed_back = std::exchange(has_passed_on_fault, is_fault) && !is_fault;
  if (is_handed_back || handler.sa_handler == SIG_DFL || handler.sa_handler == SIG_IGN) {
    signal(number, SIG_DFL);
    raise(number);
    return;
  }
  if ((handler.sa_flags & SA_RESETHAND) != 0) signal(number, SIG_DFL);
  if ((handler.sa_flags & SA_SIGINFO) != 0) return handler.sa_sigaction(number, info, context);
  handler.sa_handler(number);
}

void on_segv(int number, siginfo_t* info, void* context) {
  using enum FaultListener::Answer;
  const int error = errno;
  greg_t* const registers = registers_in(context);
  const FaultListener::Answer answer =
      info->si_code != SEGV_ACCERR
          ? kNotMine
          : fault_listener->on_fault(reinterpret_cast<uintptr_t>(info->si_addr),
                                     (registers[REG_ERR] & kWriteFault) != 0);
  errno = error;
  if (answer == kNotMine) return pass_on(displaced_segv, number, info, context);
  if (answer == kRetry) return;
  registers[REG_EFL] |= kTrapFlag;
  is_stepping = true;
}

void on_trap(int number, siginfo_t* info, void* context) {
  if (!std::exchange(is_stepping, false)) return pass_on(displaced_trap, number, info, context);
  const int error = errno;
  registers_in(context)[REG_EFL] &= ~kTrapFlag;
  fault_listener->on_stepped();
  errno = error;
}

void install(int number, void (*handler)(int, siginfo_t*, void*), struct sigaction& displaced) {
  struct sigaction ours{}, before{};
  ours.sa_sigaction = handler;
  ours.sa_flags = SA_SIGINFO | SA_RESTART;
  sigfillset(&ours.sa_mask);
  sigaction(number, &ours, &before);
  if (before.sa_sigaction != handler) displaced = before;
}

}  // namespace

void listen_for_faults(FaultListener& listener) {
  fault_listener = &listener;
  install(SIGSEGV, on_segv, displaced_segv);
  install(SIGTRAP, on_trap, displaced_trap);
}

}  // namespace smemkit::device
