// Streams, their capture, and events.
#include "check/api/driver/frame.hpp"

using namespace smemkit;
using namespace smemkit::api;

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return relay<Needs::kContext>(cudaStreamCreateWithFlags, stream, flags);
}
CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return relay<Needs::kContext>(cudaStreamCreateWithPriority, stream, flags, priority);
}
CUresult cuStreamDestroy(CUstream stream) { return relay(cudaStreamDestroy, stream); }

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return relay(cudaStreamGetFlags, stream, flags);
}
CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return relay(cudaStreamGetPriority, stream, priority);
}
CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return relay(cudaStreamGetId, stream, id);
}
CUresult cuStreamGetDevice(CUstream stream, CUdevice* device) {
  return relay(cudaStreamGetDevice, stream, device);
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return serve(Needs::kInit, [&](Device& gpu) {
    const bool is_default = address_of(stream) <= address_of(cudaStreamPerThread);
    const device::Handle owner =
        is_default ? gpu.contexts.current() : stream_of(gpu, stream).context;
    fail_unless(owner != 0, cudaErrorDeviceUninitialized);
    give(context, owner);
  });
}
CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext* context, CUgreenCtx* green_context) {
  give_if_wanted(green_context, nullptr);
  return cuStreamGetCtx(stream, context);
}

CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID attribute,
                              const CUstreamAttrValue* value) {
  return relay(cudaStreamSetAttribute, stream, static_cast<cudaStreamAttrID>(attribute),
               reinterpret_cast<const cudaStreamAttrValue*>(value));
}

CUresult cuStreamSynchronize(CUstream stream) { return relay(cudaStreamSynchronize, stream); }
CUresult cuStreamQuery(CUstream stream) { return relay(cudaStreamQuery, stream); }
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return relay(cudaStreamWaitEvent, stream, event, flags);
}
CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* data,
                             unsigned flags) {
  return relay(cudaStreamAddCallback, stream, reinterpret_cast<cudaStreamCallback_t>(callback),
               data, flags);
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return relay(cudaStreamBeginCapture, stream, static_cast<cudaStreamCaptureMode>(mode));
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return relay(cudaStreamEndCapture, stream, graph);
}
CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                CUgraph* graph, const CUgraphNode** dependencies,
                                const CUgraphEdgeData** edges, size_t* dependency_count) {
  return relay(cudaStreamGetCaptureInfo, stream, reinterpret_cast<cudaStreamCaptureStatus*>(status),
               reinterpret_cast<unsigned long long*>(id), graph, dependencies,
               reinterpret_cast<const cudaGraphEdgeData**>(edges), dependency_count);
}
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return cuStreamGetCaptureInfo(stream, status, nullptr, nullptr, nullptr, nullptr, nullptr);
}
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return relay(cudaThreadExchangeStreamCaptureMode, reinterpret_cast<cudaStreamCaptureMode*>(mode));
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return relay<Needs::kContext>(cudaEventCreateWithFlags, event, flags);
}
CUresult cuEventDestroy(CUevent event) { return relay(cudaEventDestroy, event); }
CUresult cuEventRecord(CUevent event, CUstream stream) {
  return relay(cudaEventRecord, event, stream);
}
CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
  return relay(cudaEventRecordWithFlags, event, stream, flags);
}
CUresult cuEventSynchronize(CUevent event) { return relay(cudaEventSynchronize, event); }
CUresult cuEventQuery(CUevent event) { return relay(cudaEventQuery, event); }
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return relay(cudaEventElapsedTime, milliseconds, start, end);
}
