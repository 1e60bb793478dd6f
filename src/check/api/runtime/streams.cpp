// Streams, events and host functions.
#include <chrono>

#include "check/api/runtime/runtime.hpp"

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
    give(stream, gpu.streams.create((flags & cudaStreamNonBlocking) == 0, priority));
  });
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([&](Device& gpu) {
    object_of(gpu.streams.created, stream, cudaErrorInvalidResourceHandle);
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
  return await([&](Device& gpu) { gpu.streams.synchronize(stream_of(gpu, stream)); });
}
cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return ask_if_ready([&](Device& gpu) { return gpu.streams.query(stream_of(gpu, stream)); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  return call([&](Device& gpu) { gpu.streams.wait(stream_of(gpu, stream), event_of(gpu, event)); });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t, cudaStreamAttrID, const cudaStreamAttrValue*) {
  return no_effect();
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return submit(stream, [&](Device&) {
    require(function != nullptr);
    return device::HostCall{[=] { function(data); }};
  });
}

// Unlike a host function, a callback is also told of a device that has failed.
cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned) {
  return query([&](Device& gpu) {
    require(callback != nullptr);
    gpu.streams.submit(stream_of(gpu, stream),
                       device::HostCall{[=] { callback(stream, no_effect(), data); }},
                       HostSite::here());
  });
}

cudaError_t smemkit_check_submit(cudaStream_t stream, const char* name,
                                 const std::function<void(device::LibraryMemory&)>& work) {
  return submit(stream, [&](Device&) { return device::LibraryCall{name, work}; });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call([&](Device& gpu) {
    give(event, gpu.streams.events.add({.is_timed = (flags & cudaEventDisableTiming) == 0}));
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
      [&](Device& gpu) { gpu.streams.record(stream_of(gpu, stream), event_of(gpu, event)); });
}
cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned) {
  return cudaEventRecord(event, stream);
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return await([&](Device& gpu) { gpu.streams.synchronize(event_of(gpu, event)); });
}
cudaError_t cudaEventQuery(cudaEvent_t event) {
  return ask_if_ready([&](Device& gpu) { return gpu.streams.query(event_of(gpu, event)); });
}

// The time that the simulation took, which says nothing about a GPU's.
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return ask_if_ready([&](Device& gpu) {
    const device::Event &first = event_of(gpu, start), &last = event_of(gpu, end);
    if (!first.is_timed || !last.is_timed || !first.time || !last.time)
      throw Failure{cudaErrorInvalidResourceHandle};
    out(milliseconds) = std::chrono::duration<float, std::milli>(*last.time - *first.time).count();
    return gpu.scheduler.poll(first.frontier.clock) && gpu.scheduler.poll(last.frontier.clock);
  });
}
