#include "check/api/runtime/runtime.hpp"

namespace smemkit::api {
namespace {

// The driver learns from the findings file that this library took the place of NVIDIA's.
[[gnu::constructor]] void on_load() { the_device(); }
[[gnu::destructor]] void on_exit() { the_device().end_process(); }

}  // namespace

cudaError_t code_of(device::Error error) {
  using enum device::Error;
  switch (error) {
    case kInvalidValue:
      return cudaErrorInvalidValue;
    case kOutOfMemory:
      return cudaErrorMemoryAllocation;
    case kUnknownKernel:
      return cudaErrorInvalidDeviceFunction;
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
    return failure.code;
  } catch (...) {
    return code_of(the_device().explain_exception());
  }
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
  if (stream == cudaStreamLegacy) return gpu.streams.legacy();
  if (stream == cudaStreamPerThread) return gpu.streams.per_thread();
  return object_of(gpu.streams.created, stream, cudaErrorInvalidResourceHandle);
}

}  // namespace smemkit::api
