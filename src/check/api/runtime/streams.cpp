// Streams, events and host functions.
#include <chrono>

#include "check/api/runtime/capture_rules.hpp"

using namespace smemkit;
using namespace smemkit::api;

namespace {

// Not being ready is an answer, and does not become the thread's last error.
template <class IsReady>
cudaError_t ask_if_ready(IsReady is_ready) {
  bool ready = false;
  const cudaError_t error = call([&](Device& gpu) { ready = is_ready(gpu); });
  return error != cudaSuccess || ready ? error : cudaErrorNotReady;
}

}  // namespace

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return call([&](Device& gpu) {
    require((flags & ~cudaStreamNonBlocking) == 0, kBadFlags);
    give(stream, gpu.streams.create((flags & cudaStreamNonBlocking) == 0, priority));
  });
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([&](Device& gpu) {
    device::Stream& ending =
        object_of(gpu.streams.created, stream, "stream", cudaErrorInvalidResourceHandle);
    if (ending.capture() != nullptr && ending.capture()->origin == &ending)
      gpu.streams.end_capture(ending);
    gpu.streams.created.destroy(address_of(stream), HostSite::here());
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return call([&](Device& gpu) {
    out(flags) = stream_of(gpu, stream).is_blocking() ? cudaStreamDefault : cudaStreamNonBlocking;
  });
}
cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return call([&](Device& gpu) { out(priority) = stream_of(gpu, stream).priority; });
}
cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return call([&](Device& gpu) { out(id) = stream_of(gpu, stream).last.timeline; });
}
cudaError_t cudaStreamGetDevice(cudaStream_t, int* device) { return cudaGetDevice(device); }

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = -5;
  return no_effect();
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return await([&](Device& gpu) { gpu.streams.synchronize(stream_for_host(gpu, stream)); });
}
cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return ask_if_ready([&](Device& gpu) { return gpu.streams.query(stream_for_host(gpu, stream)); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned flags) {
  return call([&](Device& gpu) {
    require((flags & ~cudaEventWaitExternal) == 0, kBadFlags);
    device::Stream& stream = stream_for_work(gpu, handle);
    const device::Event& awaited = event_of(gpu, event);
    if (flags == cudaEventWaitExternal && stream.capture() != nullptr)
      return gpu.streams.submit(stream, device::Marker{.awaited_event = address_of(event)},
                                HostSite::here());
    require_can_wait(gpu, stream, awaited);
    gpu.streams.wait(stream, awaited);
  });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID,
                                   const cudaStreamAttrValue*) {
  return call([&](Device& gpu) { stream_of(gpu, stream); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return submit(stream, [&](Device&) {
    require(function != nullptr);
    return device::HostCall{[=] { run_host_function([&] { function(data); }); }};
  });
}

// Unlike a host function, a callback is also told of a device that has failed.
cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned) {
  return query([&](Device& gpu) {
    require(callback != nullptr);
    device::Stream& queue = stream_for_work(gpu, stream);
    if (device::Capture* const capture = queue.capture())
      break_capture(*capture, cudaErrorStreamCaptureUnsupported,
                    {"a callback cannot be captured", "use cudaLaunchHostFunc"});
    const auto notify = [=] {
      run_host_function([&, status = no_effect()] { callback(stream, status, data); });
    };
    gpu.streams.submit(queue, device::HostCall{notify}, HostSite::here());
  });
}

cudaError_t smemkit_check_submit(cudaStream_t stream, const char* name,
                                 const std::function<void(device::LibraryMemory&)>& work) {
  return submit(stream, [&](Device&) { return device::LibraryCall{name, work}; });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call([&](Device& gpu) {
    const bool is_timed = (flags & cudaEventDisableTiming) == 0;
    const unsigned allowed =
        cudaEventBlockingSync | cudaEventDisableTiming | (is_timed ? 0 : cudaEventInterprocess);
    require((flags & ~allowed) == 0, kBadFlags);
    give(event, gpu.streams.events.add({.is_timed = is_timed, .context = gpu.contexts.current()}));
  });
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call([&](Device& gpu) {
    event_of(gpu, event);
    gpu.streams.events.destroy(address_of(event), HostSite::here());
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call(
      [&](Device& gpu) { gpu.streams.record(stream_for_work(gpu, stream), event_of(gpu, event)); });
}
cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  if (flags == cudaEventRecordDefault) return cudaEventRecord(event, stream);
  return submit(stream, [&](Device& gpu) {
    require(flags == cudaEventRecordExternal, kBadFlags);
    require(stream_of(gpu, stream).capture() != nullptr,
            "cudaEventRecordExternal is only for a stream that is being captured",
            cudaErrorIllegalState);
    event_of(gpu, event);
    return device::Marker{.recorded_event = address_of(event)};
  });
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return await([&](Device& gpu) { gpu.streams.synchronize(event_for_host(gpu, event)); });
}
cudaError_t cudaEventQuery(cudaEvent_t event) {
  return ask_if_ready([&](Device& gpu) { return gpu.streams.query(event_for_host(gpu, event)); });
}

// The time that the simulation took, which says nothing about a GPU's.
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return ask_if_ready([&](Device& gpu) {
    const device::Event &first = uncaptured_event(gpu, start), &last = uncaptured_event(gpu, end);
    require(first.is_timed && last.is_timed, "an event was created with cudaEventDisableTiming",
            cudaErrorInvalidResourceHandle);
    if (!first.time || !last.time)
      throw Failure{cudaErrorInvalidResourceHandle,
                    device::Misuse{"an event has not been recorded"}};
    float& elapsed = out(milliseconds);
    if (!gpu.streams.query(last) || !gpu.streams.query(first)) return false;
    elapsed = std::chrono::duration<float, std::milli>(*last.time - *first.time).count();
    return true;
  });
}
