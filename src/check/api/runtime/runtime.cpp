#include "check/api/runtime/runtime.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "check/api/runtime/capture_rules.hpp"

namespace smemkit::api {
namespace {

pid_t first_user = 0;  // the process that first needed the device
thread_local bool is_in_host_function = false;

bool is_forked() { return first_user != 0 && first_user != getpid(); }

// The driver learns from the findings file that this library took the place of NVIDIA's.
[[gnu::constructor]] void on_load() { the_device(); }
[[gnu::destructor]] void on_exit() {
  if (!is_forked()) the_device().end_process();
}

cudaError_t report(cudaError_t code, const std::optional<device::Misuse>& misuse) {
  if (!misuse) return code;
  const HostSite site = HostSite::here();
  // cuBLAS has names of its own for it.
  const std::string function = site.api_name();
  the_device().misuses.report(*misuse, site,
                              function.starts_with("cuda") ? cudaGetErrorName(code)
                              : is_in_driver()             ? driver_error_name(code)
                                                           : "");
  return code;
}

}  // namespace

cudaError_t code_of(device::Error error) {
  using enum device::Error;
  switch (error) {
    case kInvalidValue:
      return cudaErrorInvalidValue;
    case kOutOfMemory:
      return cudaErrorMemoryAllocation;
    case kUnknownKernel:
      return cudaErrorInvalidResourceHandle;
    case kUnknownVariable:
      return cudaErrorInvalidSymbol;
    case kUnreadableCode:
      return cudaErrorNoKernelImageForDevice;
    case kInvalidCluster:
      return cudaErrorInvalidClusterSize;
    case kTooManyResidentBlocks:
      return cudaErrorCooperativeLaunchTooLarge;
    case kTooManyRegisters:
      return cudaErrorLaunchOutOfResources;
    case kAlreadyRegistered:
      return cudaErrorHostMemoryAlreadyRegistered;
    case kUnsupported:
      return cudaErrorNotSupported;
    case kAssertion:
      return cudaErrorAssert;
    case kLaunchFailed:
      return cudaErrorLaunchFailure;
    case kCheckerFailed:
      break;
  }
  return cudaErrorUnknown;
}

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

cudaError_t handle_exception() noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    return report(failure.code, failure.misuse);
  } catch (const device::Failure& failure) {
    return report(code_of(failure.error), failure.misuse);
  } catch (...) {
    return code_of(the_device().explain_exception());
  }
}

void require_device_access() {
  if (first_user == 0) {
    first_user = getpid();
    // NVIDIA's runtime, too, registers its end when it is first used.
    std::atexit([] { the_device().misuses.ignore_from_now(); });
  }
  if (is_forked())
    throw Failure{cudaErrorInitializationError,
                  device::Misuse{"the process was forked after CUDA had been used",
                                 "fork before the first CUDA call, or start the child with exec"}};
  if (is_in_host_function)
    throw Failure{cudaErrorNotPermitted,
                  device::Misuse{"a stream's host function may not call CUDA",
                                 "let it tell another thread to make the call"}};
  if (!is_in_driver()) the_device().contexts.ensure_current();
}

bool& is_in_driver() {
  thread_local bool is_in = false;
  return is_in;
}

void require_context(Device& gpu) {
  const device::Handle context = gpu.contexts.current();
  if (gpu.contexts.is_active(context)) return;
  if (context == 0)
    throw Failure{cudaErrorDeviceUninitialized,
                  device::Misuse{"this thread has no current context",
                                 "call cuCtxSetCurrent in each thread that uses the driver"}};
  device::Misuse misuse{"the current context has ended", "end it after its last use"};
  if (const HostSite* const site = gpu.contexts.all.destroyed_at(context))
    misuse.related = {{*site, "destroyed here"}};
  throw Failure{cudaErrorContextIsDestroyed, std::move(misuse)};
}

void run_host_function(const std::function<void()>& function) {
  is_in_host_function = true;
  function();
  is_in_host_function = false;
}

cudaError_t no_effect() noexcept {
  return call([](Device&) {});
}

bool& uses_per_thread_stream() {
  thread_local bool uses = false;
  return uses;
}

device::Stream& stream_of(Device& gpu, cudaStream_t stream) {
  if (stream == nullptr) stream = uses_per_thread_stream() ? cudaStreamPerThread : cudaStreamLegacy;
  if (is_in_driver() && (stream == cudaStreamLegacy || stream == cudaStreamPerThread))
    require_context(gpu);
  if (stream == cudaStreamLegacy) return gpu.streams.legacy();
  if (stream == cudaStreamPerThread) return gpu.streams.per_thread();
  return object_of(gpu.streams.created, stream, "stream", cudaErrorInvalidResourceHandle);
}

void refuse_handle(const void* handle, const HostSite* destroyed_at, const char* noun,
                   cudaError_t code) {
  device::Misuse misuse{
      fmt::format("the {} is {}", noun, handle == nullptr ? "null" : "not a live one"),
      "check that it was created, and that the call which did so succeeded"};
  if (destroyed_at != nullptr)
    misuse = {.what = fmt::format("the {} has been destroyed", noun),
              .help = "destroy it after its last use",
              .related = {{*destroyed_at, "destroyed here"}}};
  if (handle != nullptr) misuse.notes = {"on a GPU this may crash, or use another object"};
  throw Failure{code, std::move(misuse)};
}

cudaError_t submit(cudaStream_t stream, const std::function<device::Command(Device&)>& make,
                   Form form) noexcept {
  return call([&](Device& gpu) {
    device::Stream& queue = stream_for_work(gpu, stream);
    gpu.streams.submit(queue, make(gpu), HostSite::here(), form);
    if (form == Form::kSynchronous) require_working(gpu);
  });
}

}  // namespace smemkit::api
