// The frame of the CUDA runtime's functions: they check their arguments, turn handles into the
// device's objects, and turn its failures into error codes.
#pragma once

// The header's declarations make these functions the library's exports.
#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#include <functional>
#include <mutex>
#include <optional>

#include "check/analysis/python_stack.hpp"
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
  std::optional<device::Misuse> misuse = std::nullopt;  // what to report, if anything
};

// For a rule that the program must keep.
inline void require(bool condition, const char* otherwise = device::kBadArgument,
                    cudaError_t code = cudaErrorInvalidValue) {
  if (!condition) throw Failure{code, device::Misuse{otherwise}};
}

// For a failure that correct programs handle, or that only follows from one already reported.
inline void fail_unless(bool condition, cudaError_t code = cudaErrorInvalidValue) {
  if (!condition) throw Failure{code};
}

inline constexpr const char* kBadFlags = "the flags are not valid";

template <class T>
T& out(T* pointer) {
  require(pointer != nullptr, "a pointer argument is null");
  return *pointer;
}

inline void require_only_device(int device) {
  require(device == 0, "there is no such device: the checker has only device 0",
          cudaErrorInvalidDevice);
}

cudaError_t code_of(device::Error error);

// This thread's.
cudaError_t& last_error();

// Turns the exception in flight into an error code, and reports it if it is the program's fault.
cudaError_t handle_exception() noexcept;

// The frame of a function that works even when the device has failed.
template <class Body>
cudaError_t query(Body body) noexcept {
  Device& gpu = the_device();
  const analysis::PythonCall python_call;
  const std::lock_guard lock(gpu.lock);
  try {
    // A GPU would stay dead, and leave all later tests unchecked.
    if (gpu.reporter.follow()) gpu.fault.reset();
    body(gpu);
    return cudaSuccess;
  } catch (...) {
    return last_error() = handle_exception();
  }
}

inline void require_working(const Device& gpu) {
  if (gpu.fault) throw Failure{code_of(*gpu.fault)};
}

// Fails in a host function, and in a child that was forked after the device was first used. The
// runtime's own functions get a context from this.
void require_device_access();

// Whether the program came in through a function of the driver.
bool& is_in_driver();
// The driver's name for a failure.
const char* driver_error_name(cudaError_t code);
// Fails unless the thread has a context that can be used.
void require_context(Device& gpu);

// The frame of a function that needs the device.
template <class Body>
cudaError_t call(Body body) noexcept {
  return query([&](Device& gpu) {
    require_working(gpu);
    require_device_access();
    body(gpu);
  });
}

// The frame of a function that programs use to learn whether a kernel or a variable exists.
template <class Body>
cudaError_t look_for(Body body) noexcept {
  return call([&](Device& gpu) {
    try {
      body(gpu);
    } catch (const device::Failure& failure) {
      throw device::Failure{failure.error};
    }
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

// `destroyed_at` is null unless the handle is known to have been one.
[[noreturn]] void refuse_handle(const void* handle, const HostSite* destroyed_at, const char* noun,
                                cudaError_t code);

// `noun` is as in "stream".
template <class T>
T& object_of(device::Handles<T>& objects, const void* handle, const char* noun,
             cudaError_t code = cudaErrorInvalidValue) {
  T* const object = objects.find(address_of(handle));
  if (object == nullptr)
    refuse_handle(handle, objects.destroyed_at(address_of(handle)), noun, code);
  return *object;
}

inline device::Event& event_of(Device& gpu, cudaEvent_t event) {
  return object_of(gpu.streams.events, event, "event", cudaErrorInvalidResourceHandle);
}

template <class Pointer>
void give(Pointer* result, device::Handle handle) {
  out(result) = reinterpret_cast<Pointer>(handle);
}

// The frame of a function that gives a stream the command which `make(gpu)` returns.
cudaError_t submit(cudaStream_t stream, const std::function<device::Command(Device&)>& make,
                   Form form = Form::kAsynchronous) noexcept;

// Runs a function that the program has queued, which may not use the device.
void run_host_function(const std::function<void()>& function);

}  // namespace smemkit::api
