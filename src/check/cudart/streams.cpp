// Streams and events. Work is done by the time it has been submitted, so there is nothing to wait
// for.
#include <chrono>
#include <utility>

#include "check/cudart/runtime.hpp"

using namespace smemkit::cudart;

// The runtime's header leaves these two types for the runtime to define.
struct CUstream_st {  // NOLINT(readability-identifier-naming)
  unsigned flags = 0;
  int priority = 0;
};

struct CUevent_st {  // NOLINT(readability-identifier-naming)
  bool is_timed = true;
  std::optional<std::chrono::steady_clock::time_point> time;
  std::optional<cudaStream_t> captured_in;
};

namespace {

bool is_default(cudaStream_t stream) {
  return stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

CUstream_st settings_of(cudaStream_t stream) {
  return is_default(stream) ? CUstream_st{} : *stream;
}

CUevent_st& event_of(cudaEvent_t event) {
  require(event != nullptr, cudaErrorInvalidResourceHandle);
  return *event;
}

}  // namespace

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return call([&](Runtime&) {
    require(stream != nullptr);
    *stream = new CUstream_st{flags, priority};
  });
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([&](Runtime&) {
    require(!is_default(stream), cudaErrorInvalidResourceHandle);
    delete stream;
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return call([&](Runtime&) { out(flags) = settings_of(stream).flags; });
}
cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return call([&](Runtime&) { out(priority) = settings_of(stream).priority; });
}
cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return call([&](Runtime&) { out(id) = reinterpret_cast<uintptr_t>(stream); });
}
cudaError_t cudaStreamGetDevice(cudaStream_t, int* device) { return cudaGetDevice(device); }

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = -5;
  return no_effect();
}

cudaError_t cudaStreamSynchronize(cudaStream_t) { return synchronize(); }
cudaError_t cudaStreamQuery(cudaStream_t) { return synchronize(); }

// A stream that waits for a captured event joins its capture.
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  return call([&](Runtime& state) {
    const std::optional<cudaStream_t> origin = event_of(event).captured_in;
    if (origin && state.capture_of(*origin) != nullptr)
      state.captures[stream] = state.capture_of(*origin);
  });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t, cudaStreamAttrID, const cudaStreamAttrValue*) {
  return no_effect();
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  if (cudaStreamCaptureStatus capture{}; cudaStreamIsCapturing(stream, &capture) == cudaSuccess &&
                                         capture == cudaStreamCaptureStatusActive)
    return enqueue(stream, [=](Runtime&) { function(data); });
  const cudaError_t error = synchronize();
  if (error == cudaSuccess) function(data);
  return error;
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned) {
  callback(stream, synchronize(), data);
  return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  thread_local cudaStreamCaptureMode current = cudaStreamCaptureModeGlobal;
  return query([&](Runtime&) { std::swap(out(mode), current); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call([&](Runtime&) {
    require(event != nullptr);
    *event = new CUevent_st{.is_timed = (flags & cudaEventDisableTiming) == 0};
  });
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call([&](Runtime&) { delete &event_of(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call([&](Runtime& state) {
    event_of(event).time = std::chrono::steady_clock::now();
    event->captured_in = state.capture_of(stream) != nullptr ? std::optional(stream) : std::nullopt;
  });
}
cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned) {
  return cudaEventRecord(event, stream);
}
cudaError_t cudaEventSynchronize(cudaEvent_t) { return synchronize(); }
cudaError_t cudaEventQuery(cudaEvent_t) { return synchronize(); }

// The time that the simulation took, which says nothing about a GPU's.
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return call([&](Runtime&) {
    const CUevent_st &first = event_of(start), &last = event_of(end);
    if (!first.is_timed || !last.is_timed || !first.time || !last.time)
      throw Failure{cudaErrorInvalidResourceHandle};
    out(milliseconds) = std::chrono::duration<float, std::milli>(*last.time - *first.time).count();
  });
}
