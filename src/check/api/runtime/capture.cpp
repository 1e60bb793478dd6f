// Building a graph by capturing streams.
#include <utility>

#include "check/api/runtime/runtime.hpp"

using namespace smemkit;
using namespace smemkit::api;

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return call([&](Device& gpu) {
    device::Stream& stream = stream_of(gpu, handle);
    require(mode >= cudaStreamCaptureModeGlobal && mode <= cudaStreamCaptureModeRelaxed);
    require(&stream != &gpu.streams.legacy(), cudaErrorStreamCaptureUnsupported);
    require(stream.capture() == nullptr, cudaErrorIllegalState);
    gpu.streams.begin_capture(stream, static_cast<device::Capture::Mode>(mode), HostSite::here());
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return call([&](Device& gpu) {
    device::Stream& stream = stream_of(gpu, handle);
    require(stream.capture() != nullptr, cudaErrorIllegalState);
    give(graph, gpu.streams.end_capture(stream));
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t** dependencies,
                                     const cudaGraphEdgeData** edges, size_t* dependency_count) {
  return call([&](Device& gpu) {
    const device::Capture* const capture = stream_of(gpu, stream).capture();
    const device::Handle handle = capture != nullptr ? capture->graph : 0;
    out(status) = capture != nullptr ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    if (id != nullptr) *id = handle;
    if (graph != nullptr) give(graph, handle);
    if (dependencies != nullptr) *dependencies = nullptr;
    if (edges != nullptr) *edges = nullptr;
    if (dependency_count != nullptr) *dependency_count = 0;
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamGetCaptureInfo(stream, status);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  thread_local cudaStreamCaptureMode current = cudaStreamCaptureModeGlobal;
  return query([&](Device&) { std::swap(out(mode), current); });
}
