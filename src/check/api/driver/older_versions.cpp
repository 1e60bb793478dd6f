// The symbols that programs get from an older cuda.h, from ctypes, or by asking cuGetProcAddress
// for an older version. Those that take 32-bit addresses stay unsupported.
#include "check/api/driver/frame.hpp"

using namespace smemkit::api;

// cuda.h makes each plain name a macro for the newest version, so these are named to the assembler.
#define SMEMKIT_OLDER(symbol, ...)                                  \
  SMEMKIT_EXPORT CUresult older_##symbol(__VA_ARGS__) asm(#symbol); \
  CUresult older_##symbol(__VA_ARGS__)

// NOLINTBEGIN(readability-identifier-naming)
SMEMKIT_OLDER(cuGetProcAddress, const char* name, void** function, int version, cuuint64_t flags) {
  const CUresult result = cuGetProcAddress(name, function, version, flags, nullptr);
  return result == CUDA_SUCCESS && *function == nullptr ? CUDA_ERROR_NOT_FOUND : result;
}
SMEMKIT_OLDER(cuDeviceGetUuid, CUuuid* uuid, CUdevice device) {
  return cuDeviceGetUuid(uuid, device);
}

SMEMKIT_OLDER(cuCtxCreate_v2, CUcontext* context, unsigned flags, CUdevice device) {
  return cuCtxCreate(context, nullptr, flags, device);
}
SMEMKIT_OLDER(cuCtxCreate_v3, CUcontext* context, CUexecAffinityParam* affinities, int count,
              unsigned flags, CUdevice device) {
  CUctxCreateParams parameters{count != 0 ? affinities : nullptr, count};
  return cuCtxCreate(context, &parameters, flags, device);
}
SMEMKIT_OLDER(cuCtxDestroy, CUcontext context) { return cuCtxDestroy(context); }
SMEMKIT_OLDER(cuCtxPushCurrent, CUcontext context) { return cuCtxPushCurrent(context); }
SMEMKIT_OLDER(cuCtxPopCurrent, CUcontext* context) { return cuCtxPopCurrent(context); }
SMEMKIT_OLDER(cuDevicePrimaryCtxRelease, CUdevice device) {
  return cuDevicePrimaryCtxRelease(device);
}
SMEMKIT_OLDER(cuDevicePrimaryCtxReset, CUdevice device) { return cuDevicePrimaryCtxReset(device); }
SMEMKIT_OLDER(cuDevicePrimaryCtxSetFlags, CUdevice device, unsigned flags) {
  return cuDevicePrimaryCtxSetFlags(device, flags);
}

SMEMKIT_OLDER(cuMemHostRegister, void* pointer, size_t bytes, unsigned flags) {
  return cuMemHostRegister(pointer, bytes, flags);
}
SMEMKIT_OLDER(cuStreamDestroy, CUstream stream) { return cuStreamDestroy(stream); }
SMEMKIT_OLDER(cuEventDestroy, CUevent event) { return cuEventDestroy(event); }
SMEMKIT_OLDER(cuEventElapsedTime, float* milliseconds, CUevent start, CUevent end) {
  return cuEventElapsedTime(milliseconds, start, end);
}
SMEMKIT_OLDER(cuStreamGetCaptureInfo_v2, CUstream stream, CUstreamCaptureStatus* status,
              cuuint64_t* id, CUgraph* graph, const CUgraphNode** dependencies, size_t* count) {
  return cuStreamGetCaptureInfo(stream, status, id, graph, dependencies, nullptr, count);
}
// NOLINTEND(readability-identifier-naming)
