// The frame of the driver's functions. The driver and the runtime share their handles, and number
// their errors and attributes alike, so most functions only hand their arguments to the runtime's.
#pragma once

// The header's declarations make these functions exports.
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <functional>
#include <type_traits>

#include "check/api/runtime/runtime.hpp"

namespace smemkit::api {

// What a function needs before it looks at its arguments. Any use of a default stream needs a
// context too.
enum class Needs : uint8_t { kNothing, kInit, kContext };

// Runs `body`, which may call the runtime and throw its failures, under the device's lock. The
// thread's last error, which is the runtime's, stays as it was.
CUresult drive(Needs needs, const std::function<cudaError_t(Device&)>& body) noexcept;

// The same, for a body that fails only by throwing.
template <class Body>
CUresult serve(Needs needs, Body body) noexcept {
  return drive(needs, [&](Device& gpu) {
    body(gpu);
    return cudaSuccess;
  });
}

template <Needs kNeeds = Needs::kInit, class... Parameters>
CUresult relay(cudaError_t (*function)(Parameters...),
               std::type_identity_t<Parameters>... arguments) noexcept {
  return drive(kNeeds, [&](Device&) { return function(arguments...); });
}

// Passes on the failure of a runtime function, which has reported it already.
inline void step(cudaError_t code) { fail_unless(code == cudaSuccess, code); }

inline void* pointer_to(CUdeviceptr address) { return reinterpret_cast<void*>(address); }
inline void** pointer_to(CUdeviceptr* address) { return reinterpret_cast<void**>(address); }

// For the results that the caller may leave out.
template <class T>
void give_if_wanted(T* result, std::type_identity_t<T> value) {
  if (result != nullptr) *result = value;
}

}  // namespace smemkit::api
