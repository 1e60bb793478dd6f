// What a program may not do while a stream is captured. A breach fails the call, and most also
// invalidate the capture. The rules and codes are those that an H100 shows.
#pragma once

#include "check/api/runtime/runtime.hpp"

namespace smemkit::api {

// Decides which captures forbid this thread's unsafe calls.
cudaStreamCaptureMode& thread_capture_mode();

// Invalidates the capture, and fails.
[[noreturn]] void break_capture(device::Capture& capture, cudaError_t code, device::Misuse misuse);

// For a call that no graph can replay, such as cudaMalloc.
void require_safe_for_captures(Device& gpu);

// For a call that waits for the whole device.
void require_no_capture(Device& gpu);

// The stream, if it can be given work.
device::Stream& stream_for_work(Device& gpu, cudaStream_t handle);

// The stream or the event, if the host can wait for it or ask about it.
device::Stream& stream_for_host(Device& gpu, cudaStream_t handle);
device::Event& event_for_host(Device& gpu, cudaEvent_t handle);

// The event, if it stands for a time.
device::Event& uncaptured_event(Device& gpu, cudaEvent_t handle);

void require_can_wait(Device& gpu, const device::Stream& stream, const device::Event& event);

}  // namespace smemkit::api
