#include "check/diag/interruption.hpp"

#include <atomic>

namespace smemkit::diag {
namespace {

constexpr std::array kSignals = {SIGINT, SIGTERM};

std::atomic<int> pending_signal{0};

void remember(int signal) { pending_signal.store(signal, std::memory_order_relaxed); }

}  // namespace

DeferredInterruption::DeferredInterruption() {
  struct sigaction action{};
  action.sa_handler = remember;
  action.sa_flags = SA_RESTART;
  for (size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], nullptr, &previous_[i]);
    if (previous_[i].sa_handler != SIG_IGN) sigaction(kSignals[i], &action, nullptr);
  }
}

DeferredInterruption::~DeferredInterruption() {
  for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &previous_[i], nullptr);
  if (const int signal = pending_signal.exchange(0)) std::raise(signal);
}

bool DeferredInterruption::requested() {
  return pending_signal.load(std::memory_order_relaxed) != 0;
}

}  // namespace smemkit::diag
