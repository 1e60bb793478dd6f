#include "check/device/device.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>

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

void Device::refuse(std::string_view what) {
  report({.cause = diag::Cause::kUnsupportedApi,
          .message = fmt::format("unsupported {}", what),
          .notes = {"it returned cudaErrorNotSupported, and no later launch was run"}});
  has_refused = true;
  throw Failure{Error::kUnsupported};
}

Error Device::explain_exception() noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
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

void Device::reset() {
  streams.synchronize_all();
  memory.free_all_on_device();
  fault.reset();
}

void Device::end_process() {
  const std::unique_lock held(lock, std::try_to_lock);
  if (!held) return;
  reporter.write(undefined_results.on_program_end());
  flush_output();
  scheduler.report_launches_left();
}

}  // namespace smemkit::device
