// The frame of the CUDA runtime's functions: they check their arguments, turn handles into the
// device's objects, and turn its failures into error codes.
#pragma once

// The header's declarations make these functions the library's exports.
#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#include <mutex>

#include "check/api/exports.hpp"
#include "check/device/device.hpp"

namespace smemkit::api {

using analysis::HostSite;
using device::address_of;
using device::Device;
using device::Form;
using device::the_device;

// Thrown inside `call` to make it return `code`.
struct Failure {
  cudaError_t code;
};

inline void require(bool condition, cudaError_t code = cudaErrorInvalidValue) {
  if (!condition) throw Failure{code};
}

template <class T>
T& out(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

cudaError_t code_of(device::Error error);

// This thread's.
cudaError_t& last_error();

// Turns the exception in flight into an error code.
cudaError_t handle_exception() noexcept;

// The frame of a function that works even when the device has failed.
template <class Body>
cudaError_t query(Body body) noexcept {
  Device& gpu = the_device();
  const std::lock_guard lock(gpu.lock);
  try {
    body(gpu);
    return cudaSuccess;
  } catch (...) {
    return last_error() = handle_exception();
  }
}

inline void require_working(const Device& gpu) {
  if (gpu.fault) throw Failure{code_of(*gpu.fault)};
}

// The frame of a function that needs the device.
template <class Body>
cudaError_t call(Body body) noexcept {
  return query([&](Device& gpu) {
    require_working(gpu);
    body(gpu);
  });
}

// For a call that needs the device and has no effect here.
cudaError_t no_effect() noexcept;

// The frame of a function that waits for the device, which may fail in the meantime.
template <class Body>
cudaError_t await(Body body) noexcept {
  return call([&](Device& gpu) {
    body(gpu);
    require_working(gpu);
  });
}

// Whether the program came in through a `_ptsz` or `_ptds` name, for which stream 0 is the calling
// thread's own.
bool& uses_per_thread_stream();

// Fails for a handle that is not live.
device::Stream& stream_of(Device& gpu, cudaStream_t stream);

template <class T>
T& object_of(device::Handles<T>& objects, const void* handle,
             cudaError_t code = cudaErrorInvalidValue) {
  T* const object = objects.find(address_of(handle));
  require(object != nullptr, code);
  return *object;
}

inline device::Event& event_of(Device& gpu, cudaEvent_t event) {
  return object_of(gpu.streams.events, event, cudaErrorInvalidResourceHandle);
}

template <class Pointer>
void give(Pointer* result, device::Handle handle) {
  out(result) = reinterpret_cast<Pointer>(handle);
}

// The frame of a function that gives a stream the command which `make(gpu)` returns.
template <class Make>
cudaError_t submit(cudaStream_t stream, Make make, Form form = Form::kAsynchronous) noexcept {
  return call([&](Device& gpu) {
    gpu.streams.submit(stream_of(gpu, stream), make(gpu), HostSite::here(), form);
    if (form == Form::kSynchronous) require_working(gpu);
  });
}

}  // namespace smemkit::api
