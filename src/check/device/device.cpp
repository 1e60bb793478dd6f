#include "check/device/device.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "check/device/leaks.hpp"

namespace smemkit::device {

Device& the_device() {
  static Device* const device = [] {
    try {
      return new Device;
    } catch (const std::exception& error) {
      std::fprintf(stderr, "smemkit: %s\n", error.what());
      std::abort();
    }
  }();
  return *device;
}

void Device::flush_output() {
  if (pending_output.empty()) return;
  std::fwrite(pending_output.data(), 1, pending_output.size(), stdout);
  std::fflush(stdout);
  pending_output.clear();
}

void Device::report(diag::Incomplete incomplete) {
  if (incomplete.locations.empty()) {
    if (const diag::SourceLocation line = analysis::HostSite::here().python_line(); line.known())
      incomplete.locations = {{line, "reached here"}};
  }
  reporter.write_once(incomplete);
}

void Device::refuse(std::string_view what) {
  refuse({.cause = diag::Cause::kUnsupportedApi, .message = fmt::format("unsupported {}", what)});
}

void Device::refuse(diag::Incomplete reason) {
  if (diag::LabelledLocation call = analysis::HostSite::here().location("called here");
      call.where.known())
    reason.locations = {std::move(call)};
  reason.notes = {"the call failed as not supported, and no later launch was run"};
  report(reason);
  has_refused = true;
  throw Failure{Error::kUnsupported};
}

Error Device::explain_exception(const analysis::HostSite& site) noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    if (const auto& misuse = failure.misuse) misuses.report(*misuse, site);
    return failure.error;
  } catch (const std::bad_alloc&) {
    report({.cause = diag::Cause::kLimit, .message = "the checker ran out of memory"});
    return Error::kOutOfMemory;
  } catch (const std::exception& error) {
    report({.message = fmt::format("the checker failed: {}", error.what())});
    fault = Error::kCheckerFailed;
    return Error::kCheckerFailed;
  }
}

void Device::end_context(Handle context, const analysis::HostSite& site) {
  streams.synchronize_all();
  report_leaks(context);
  memory.free_all(context, site);
  streams.created.destroy_if(site, [&](const Stream& stream) { return stream.context == context; });
  streams.events.destroy_if(site, [&](const Event& event) { return event.context == context; });
  if (Context* const ended = contexts.all.find(context)) ended->is_active = false;
  fault.reset();
}

void Device::end_process() {
  const std::unique_lock held(lock, std::try_to_lock);
  if (!held) return;
  reporter.follow();
  reporter.write(undefined_results.on_program_end());
  flush_output();
  scheduler.report_launches_left();
  misuses.report_repeats();
  report_leaks();
}

// After a fault, the program's frees fail.
void Device::report_leaks(std::optional<Handle> context) {
  if (settings.leaks && !fault && !has_refused) reporter.write(find_leaks(memory, context));
}

}  // namespace smemkit::device
