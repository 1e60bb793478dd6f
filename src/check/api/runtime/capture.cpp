// Building a graph by capturing streams.
#include <algorithm>
#include <thread>
#include <utility>
#include <vector>

#include "check/api/runtime/capture_rules.hpp"

using namespace smemkit;
using namespace smemkit::api;

namespace {

// The first node that `last` neither are nor depend on; null if there is none.
const device::Node* find_unjoined(const device::Graph& graph, std::vector<device::NodeIndex> last) {
  std::vector<bool> is_joined(graph.nodes.size());
  while (!last.empty()) {
    const device::NodeIndex node = last.back();
    last.pop_back();
    if (is_joined[node]) continue;
    is_joined[node] = true;
    std::ranges::copy(graph.nodes[node].dependencies, std::back_inserter(last));
  }
  for (device::NodeIndex node = 0; node < is_joined.size(); ++node)
    if (!is_joined[node]) return &graph.nodes[node];
  return nullptr;
}

}  // namespace

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return call([&](Device& gpu) {
    device::Stream& stream = stream_of(gpu, handle);
    require(mode >= cudaStreamCaptureModeGlobal && mode <= cudaStreamCaptureModeRelaxed,
            "the mode is not valid");
    if (&stream == &gpu.streams.legacy())
      throw Failure{cudaErrorStreamCaptureUnsupported,
                    device::Misuse{"the legacy default stream cannot be captured",
                                   "capture a stream from cudaStreamCreate, and launch on that"}};
    require(stream.capture() == nullptr, "the stream is already being captured",
            cudaErrorIllegalState);
    gpu.streams.begin_capture(stream, static_cast<device::Capture::Mode>(mode), HostSite::here());
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return call([&](Device& gpu) {
    device::Stream& stream = stream_of(gpu, handle);
    out(graph) = nullptr;
    require(stream.capture() != nullptr, "the stream is not being captured", cudaErrorIllegalState);
    device::Capture& capture = *stream.capture();
    if (capture.origin != &stream)
      break_capture(capture, cudaErrorStreamCaptureUnmatched,
                    {"the capture began in another stream"});
    const device::Handle made = gpu.streams.end_capture(stream);
    if (capture.mode != device::Capture::Mode::kRelaxed &&
        capture.thread != std::this_thread::get_id())
      break_capture(
          capture, cudaErrorStreamCaptureWrongThread,
          {"another thread began the capture", "begin it with cudaStreamCaptureModeRelaxed"});
    fail_unless(!capture.is_invalidated, cudaErrorStreamCaptureInvalidated);
    const device::Graph& nodes =
        object_of(gpu.streams.graphs, reinterpret_cast<void*>(made), "capture's graph");
    if (const device::Node* const node = find_unjoined(nodes, stream.frontier.nodes))
      break_capture(
          capture, cudaErrorStreamCaptureUnjoined,
          {.what = "a stream that joined the capture has work that this one does not wait for",
           .help = "record an event at the end of that stream, and make this one wait for it",
           .related = {{node->site, "never waited for"}}});
    give(graph, made);
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t** dependencies,
                                     const cudaGraphEdgeData** edges, size_t* dependency_count) {
  return call([&](Device& gpu) {
    const device::Stream& asked = stream_of(gpu, stream);
    fail_unless(
        &asked != &gpu.streams.legacy() ||
            std::ranges::none_of(gpu.streams.captures(), &device::Capture::holds_blocking_stream),
        cudaErrorStreamCaptureImplicit);
    const device::Capture* const capture = asked.capture();
    const device::Handle handle = capture != nullptr ? capture->graph : 0;
    out(status) = capture == nullptr        ? cudaStreamCaptureStatusNone
                  : capture->is_invalidated ? cudaStreamCaptureStatusInvalidated
                                            : cudaStreamCaptureStatusActive;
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
  return query([&](Device&) { std::swap(out(mode), thread_capture_mode()); });
}
