#include "check/api/runtime/capture_rules.hpp"

#include <functional>
#include <thread>

namespace smemkit::api {
namespace {

using device::Capture;

bool forbids_unsafe_calls(const Capture& capture) {
  const cudaStreamCaptureMode mode = thread_capture_mode();
  if (mode == cudaStreamCaptureModeRelaxed || capture.mode == Capture::Mode::kRelaxed) return false;
  return capture.thread == std::this_thread::get_id() ||
         (mode == cudaStreamCaptureModeGlobal && capture.mode == Capture::Mode::kGlobal);
}

// Invalidates every capture that `is_hit`, and fails if there is one.
template <class Predicate>
void break_captures(Device& gpu, Predicate is_hit, cudaError_t code, const char* what,
                    const char* help) {
  Capture* last = nullptr;
  for (const auto& capture : gpu.streams.captures()) {
    if (!is_hit(*capture)) continue;
    if (last != nullptr) last->is_invalidated = true;
    last = capture.get();
  }
  if (last != nullptr) break_capture(*last, code, {what, help});
}

void require_apart_from_legacy(Device& gpu, const device::Stream& stream) {
  if (&stream != &gpu.streams.legacy()) return;
  break_captures(
      gpu, std::mem_fn(&Capture::holds_blocking_stream), cudaErrorStreamCaptureImplicit,
      "it uses the legacy default stream, which would wait for a stream that is being captured",
      "give the call the captured stream; cudaMemcpy and cudaMemset need their Async forms");
}

device::Misuse describe_captured_event() {
  return {"the event was last recorded in a capture, where it only marks an edge",
          "record it outside the capture, or with cudaEventRecordExternal"};
}

}  // namespace

cudaStreamCaptureMode& thread_capture_mode() {
  thread_local cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  return mode;
}

void break_capture(Capture& capture, cudaError_t code, device::Misuse misuse) {
  capture.is_invalidated = true;
  misuse.related.push_back({capture.site, "the capture begins here"});
  misuse.notes.emplace_back("the capture is lost: cudaStreamEndCapture gives no graph");
  throw Failure{code, std::move(misuse)};
}

void require_safe_for_captures(Device& gpu) {
  break_captures(gpu, forbids_unsafe_calls, cudaErrorStreamCaptureUnsupported,
                 "it is not allowed while a stream is being captured",
                 "move it out of the capture; to allocate within a graph, use cudaMallocAsync");
}

void require_no_capture(Device& gpu) {
  break_captures(
      gpu, [](const Capture&) { return true; }, cudaErrorStreamCaptureUnsupported,
      "it would wait for a stream that is being captured",
      "captured work runs only when its graph is launched: wait after that");
}

device::Stream& stream_for_work(Device& gpu, cudaStream_t handle) {
  device::Stream& stream = stream_of(gpu, handle);
  require_apart_from_legacy(gpu, stream);
  // The call that invalidated it has the finding.
  fail_unless(stream.capture() == nullptr || !stream.capture()->is_invalidated,
              cudaErrorStreamCaptureInvalidated);
  return stream;
}

device::Stream& stream_for_host(Device& gpu, cudaStream_t handle) {
  device::Stream& stream = stream_of(gpu, handle);
  if (Capture* const capture = stream.capture())
    break_capture(*capture, cudaErrorStreamCaptureUnsupported,
                  {"the stream is being captured",
                   "captured work runs only when its graph is launched: wait after that"});
  require_apart_from_legacy(gpu, stream);
  require_safe_for_captures(gpu);
  return stream;
}

device::Event& uncaptured_event(Device& gpu, cudaEvent_t handle) {
  device::Event& event = event_of(gpu, handle);
  if (event.frontier.capture == nullptr) return event;
  throw Failure{
      event.frontier.active_capture() != nullptr ? cudaErrorCapturedEvent : cudaErrorInvalidValue,
      describe_captured_event()};
}

device::Event& event_for_host(Device& gpu, cudaEvent_t handle) {
  if (Capture* const capture = event_of(gpu, handle).frontier.active_capture())
    break_capture(*capture, cudaErrorCapturedEvent, describe_captured_event());
  require_safe_for_captures(gpu);
  return uncaptured_event(gpu, handle);
}

void require_can_wait(Device& gpu, const device::Stream& stream, const device::Event& event) {
  Capture* const own = stream.capture();
  Capture* const other = event.frontier.active_capture();
  require(other != nullptr || event.frontier.capture == nullptr,
          "the event was last recorded in a capture that has ended");
  if (other != nullptr && &stream == &gpu.streams.legacy())
    break_capture(*other, cudaErrorStreamCaptureImplicit,
                  {"the legacy default stream cannot join a capture", "use a created stream"});
  if (own == nullptr || own == other) return;
  if (other != nullptr) {
    other->is_invalidated = true;
    break_capture(*own, cudaErrorStreamCaptureMerge,
                  {"the stream and the event belong to different captures",
                   "begin one capture, and let the other stream join it by waiting for an event"});
  }
  if (event.time)
    break_capture(*own, cudaErrorStreamCaptureIsolation,
                  {"a captured stream waits for an event from outside the capture",
                   "wait before the capture begins, or pass cudaEventWaitExternal"});
}

}  // namespace smemkit::api
