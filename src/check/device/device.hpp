// The simulated GPU, of which a process has one. The fronts in api/ drive it, under its lock.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "check/analysis/undefined_results.hpp"
#include "check/device/contexts.hpp"
#include "check/device/failure.hpp"
#include "check/device/fair_lock.hpp"
#include "check/device/host_guard.hpp"
#include "check/device/memory.hpp"
#include "check/device/misuses.hpp"
#include "check/device/modules.hpp"
#include "check/device/narrowing.hpp"
#include "check/device/race_watch.hpp"
#include "check/device/reporter.hpp"
#include "check/device/scheduler.hpp"
#include "check/device/streams.hpp"
#include "check/device/virtual_memory.hpp"
#include "check/diag/settings.hpp"

namespace smemkit::device {

struct Device {
  diag::Settings settings = diag::Settings::from_environment();
  Reporter reporter{settings.findings_path};
  FairLock lock;

  Contexts contexts;
  Memory memory{*this};
  VirtualMemory virtual_memory{*this};
  analysis::UndefinedResults undefined_results{memory.global()};
  Modules modules{*this};
  Scheduler scheduler{*this};
  Streams streams{*this};
  Narrowing narrowing{*this};
  RaceWatch races{*this};
  HostGuard host_guard{*this};
  Misuses misuses{*this};

  // After a kernel has trapped or was given up, every call that needs the device fails.
  std::optional<Error> fault;
  // What follows an unsupported call may rely on it, and would raise false alarms.
  bool has_refused = false;
  std::string pending_output;  // of printf, until the host next waits for the device
  uint64_t traced_launches = 0;
  uint64_t stack_limit_bytes = diag::Architecture::kDefaultStackBytes;  // per thread

  const diag::Architecture& architecture() const { return *settings.architecture; }

  void flush_output();
  // One without a place gets the user's line of Python, if there is one.
  void report(diag::Incomplete incomplete);
  // Reports `what` as unsupported, and fails.
  [[noreturn]] void refuse(std::string_view what);
  [[noreturn]] void refuse(diag::Incomplete reason);
  // Reports the exception in flight, which the call at `site` has led to, and returns its error.
  Error explain_exception(const analysis::HostSite& site = {}) noexcept;

  // Waits for all work, ends all that the program has made in the context, and forgets any fault.
  void end_context(Handle context, const analysis::HostSite& site);
  void end_process();

 private:
  void report_leaks(std::optional<Handle> context = std::nullopt);
};

// Lives until the process ends, since a program's own destructors may call CUDA.
Device& the_device();

}  // namespace smemkit::device
