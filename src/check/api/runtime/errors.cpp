#include <algorithm>
#include <utility>

#include "check/api/runtime/runtime.hpp"

using namespace smemkit::api;

namespace {

struct ErrorText {
  cudaError_t code;
  const char* name;
  const char* description;
};

#define SMEMKIT_ERROR(code, description) {code, #code, description}

// The errors that this runtime returns or that programs commonly raise themselves, in NVIDIA's
// words.
constexpr ErrorText kErrors[] = {
    SMEMKIT_ERROR(cudaSuccess, "no error"),
    SMEMKIT_ERROR(cudaErrorInvalidValue, "invalid argument"),
    SMEMKIT_ERROR(cudaErrorMemoryAllocation, "out of memory"),
    SMEMKIT_ERROR(cudaErrorInitializationError, "initialization error"),
    SMEMKIT_ERROR(cudaErrorCudartUnloading, "driver shutting down"),
    SMEMKIT_ERROR(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    SMEMKIT_ERROR(cudaErrorInvalidPitchValue, "invalid pitch argument"),
    SMEMKIT_ERROR(cudaErrorInvalidSymbol, "invalid device symbol"),
    SMEMKIT_ERROR(cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
    SMEMKIT_ERROR(cudaErrorMissingConfiguration, "__global__ function call is not configured"),
    SMEMKIT_ERROR(cudaErrorInvalidDeviceFunction, "invalid device function"),
    SMEMKIT_ERROR(cudaErrorNoDevice, "no CUDA-capable device is detected"),
    SMEMKIT_ERROR(cudaErrorInvalidDevice, "invalid device ordinal"),
    SMEMKIT_ERROR(cudaErrorNoKernelImageForDevice,
                  "no kernel image is available for execution on the device"),
    SMEMKIT_ERROR(cudaErrorDeviceUninitialized, "invalid device context"),
    SMEMKIT_ERROR(cudaErrorFileNotFound, "file not found"),
    SMEMKIT_ERROR(cudaErrorContextIsDestroyed, "context is destroyed"),
    SMEMKIT_ERROR(cudaErrorUnsupportedLimit, "limit is not supported on this architecture"),
    SMEMKIT_ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    SMEMKIT_ERROR(cudaErrorIllegalState, "the operation cannot be performed in the present state"),
    SMEMKIT_ERROR(cudaErrorSymbolNotFound, "named symbol not found"),
    SMEMKIT_ERROR(cudaErrorNotReady, "device not ready"),
    SMEMKIT_ERROR(cudaErrorIllegalAddress, "an illegal memory access was encountered"),
    SMEMKIT_ERROR(cudaErrorLaunchOutOfResources, "too many resources requested for launch"),
    SMEMKIT_ERROR(cudaErrorAssert, "device-side assert triggered"),
    SMEMKIT_ERROR(cudaErrorHostMemoryAlreadyRegistered,
                  "part or all of the requested memory range is already mapped"),
    SMEMKIT_ERROR(cudaErrorHostMemoryNotRegistered,
                  "pointer does not correspond to a registered memory region"),
    SMEMKIT_ERROR(cudaErrorLaunchFailure, "unspecified launch failure"),
    SMEMKIT_ERROR(cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
    SMEMKIT_ERROR(cudaErrorNotPermitted, "operation not permitted"),
    SMEMKIT_ERROR(cudaErrorNotSupported, "operation not supported"),
    SMEMKIT_ERROR(cudaErrorStreamCaptureUnsupported,
                  "operation not permitted when stream is capturing"),
    SMEMKIT_ERROR(cudaErrorStreamCaptureInvalidated,
                  "operation failed due to a previous error during capture"),
    SMEMKIT_ERROR(cudaErrorStreamCaptureMerge,
                  "operation would result in a merge of separate capture sequences"),
    SMEMKIT_ERROR(cudaErrorStreamCaptureUnmatched,
                  "capture was not ended in the same stream as it began"),
    SMEMKIT_ERROR(cudaErrorStreamCaptureUnjoined, "capturing stream has unjoined work"),
    SMEMKIT_ERROR(cudaErrorStreamCaptureIsolation,
                  "dependency created on uncaptured work in another stream"),
    SMEMKIT_ERROR(cudaErrorStreamCaptureImplicit,
                  "operation would make the legacy stream depend on a capturing blocking stream"),
    SMEMKIT_ERROR(cudaErrorCapturedEvent,
                  "operation not permitted on an event last recorded in a capturing stream"),
    SMEMKIT_ERROR(cudaErrorStreamCaptureWrongThread,
                  "attempt to terminate a thread-local capture sequence from another thread"),
    SMEMKIT_ERROR(cudaErrorGraphExecUpdateFailure,
                  "the graph update was not performed because it included changes which violated "
                  "constraints specific to instantiated graph update"),
    SMEMKIT_ERROR(cudaErrorInvalidClusterSize,
                  "a kernel launch error has occurred due to cluster misconfiguration"),
    SMEMKIT_ERROR(cudaErrorUnknown, "unknown error"),
};

const char* look_up(cudaError_t code, const char* ErrorText::* field) {
  const auto* const found = std::ranges::find(kErrors, code, &ErrorText::code);
  return found == std::end(kErrors) ? "unrecognized error code" : found->*field;
}

}  // namespace

namespace smemkit::api {

int report_unsupported(const char* function) noexcept {
  return query([&](Device& gpu) { gpu.refuse(std::string("call to `") + function + "`"); });
}

}  // namespace smemkit::api

void smemkit_check_refuse(const char* what) {
  query([&](Device& gpu) { gpu.refuse(what); });
}

void smemkit_check_misuse(const smemkit::device::Misuse& misuse, const char* returned) {
  query([&](Device& gpu) { gpu.misuses.report(misuse, HostSite::here(), returned); });
}

void smemkit_check_site(HostSite& site) { site = HostSite::here(); }

const char* cudaGetErrorName(cudaError_t error) { return look_up(error, &ErrorText::name); }
const char* cudaGetErrorString(cudaError_t error) {
  return look_up(error, &ErrorText::description);
}

cudaError_t cudaGetLastError() { return std::exchange(last_error(), cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error(); }
