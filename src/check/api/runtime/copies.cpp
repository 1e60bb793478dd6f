// memcpy and memset, in one, two and three dimensions.
#include "check/api/runtime/copies.hpp"

#include <algorithm>

#include "check/device/pointer_faults.hpp"

using namespace smemkit;
using namespace smemkit::api;

namespace {

constexpr const char* kWiderThanPitch = "a row is wider than the pitch; both are in bytes";

device::Rows rows_of(const cudaPitchedPtr& array, const cudaPos& origin, bool must_be_known) {
  return {.address =
              address_of(array.ptr) + (origin.z * array.ysize + origin.y) * array.pitch + origin.x,
          .pitch = array.pitch,
          .slice_pitch = array.ysize * array.pitch,
          .must_be_known = must_be_known};
}

device::Copy rows_copy(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                       size_t height, cudaMemcpyKind kind) {
  // CUDA has another code for this where there is one row.
  require(height != 1 ||
              ((to_pitch == 0 || width <= to_pitch) && (from_pitch == 0 || width <= from_pitch)),
          kWiderThanPitch);
  return box_copy({.srcPtr = {const_cast<void*>(from), from_pitch},
                   .dstPtr = {to, to_pitch},
                   .extent = {width, height, 1},
                   .kind = kind});
}

// `with_host` is the direction that the call may have between the symbol and the host.
void* symbol_address(Device& gpu, const void* symbol, size_t offset, size_t bytes,
                     cudaMemcpyKind kind, cudaMemcpyKind with_host) {
  require(kind == with_host || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault,
          "the direction does not have the symbol on the device", cudaErrorInvalidMemcpyDirection);
  const sim::Allocation& variable = gpu.modules.variable(symbol);
  if (offset > variable.size || bytes > variable.size - offset)
    throw Failure{cudaErrorInvalidValue,
                  device::describe_overrun(variable, offset, bytes, "the copy")};
  return reinterpret_cast<void*>(variable.address + offset);
}

device::Fill box_fill(cudaPitchedPtr array, int value, cudaExtent extent) {
  require(extent.height <= 1 || extent.width <= array.pitch, kWiderThanPitch);
  return {rows_of(array, {}, true),
          {extent.width, extent.height, extent.depth},
          static_cast<uint8_t>(value)};
}

template <class Make>
cudaError_t submit_synchronous(Make make) {
  return submit(nullptr, make, Form::kSynchronous);
}

}  // namespace

namespace smemkit::api {

device::Copy linear_copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  const uint64_t distance =
      std::max(address_of(to), address_of(from)) - std::min(address_of(to), address_of(from));
  // CUDA does not notice this. Ranges that only seem to overlap, as one leaves its allocation, fail
  // later.
  const sim::Allocation* const allocation = the_device().memory.find_live(address_of(to));
  if (distance != 0 && distance < bytes && allocation != nullptr &&
      allocation->contains(address_of(from), bytes) && allocation->contains(address_of(to), bytes))
    the_device().misuses.report(
        {"the source and the destination overlap, which leaves the result undefined",
         "copy through another buffer"},
        HostSite::here());
  return rows_copy(to, bytes, from, bytes, bytes, 1, kind);
}

device::Copy box_copy(const cudaMemcpy3DParms& parameters) {
  const cudaMemcpy3DParms& p = parameters;
  const cudaExtent& extent = p.extent;
  require(p.srcArray == nullptr && p.dstArray == nullptr, "the array is not a live one");
  require(extent.height <= 1 || (extent.width <= p.srcPtr.pitch && extent.width <= p.dstPtr.pitch),
          kWiderThanPitch, cudaErrorInvalidPitchValue);
  require(p.kind >= cudaMemcpyHostToHost && p.kind <= cudaMemcpyDefault,
          "the direction is not a cudaMemcpyKind", cudaErrorInvalidMemcpyDirection);
  const bool within_device = p.kind == cudaMemcpyDeviceToDevice;
  return {rows_of(p.dstPtr, p.dstPos, within_device || p.kind == cudaMemcpyHostToDevice),
          rows_of(p.srcPtr, p.srcPos, within_device || p.kind == cudaMemcpyDeviceToHost),
          {extent.width, extent.height, extent.depth}};
}

}  // namespace smemkit::api

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return submit_synchronous([&](Device&) { return linear_copy(to, from, bytes, kind); });
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return submit(stream, [&](Device&) { return linear_copy(to, from, bytes, kind); });
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device,
                           size_t bytes) {
  return submit_synchronous([&](Device&) {
    require_only_device(to_device | from_device);
    return linear_copy(to, from, bytes, cudaMemcpyDeviceToDevice);
  });
}
cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                size_t bytes, cudaStream_t stream) {
  return submit(stream, [&](Device&) {
    require_only_device(to_device | from_device);
    return linear_copy(to, from, bytes, cudaMemcpyDeviceToDevice);
  });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* parameters) {
  return submit_synchronous([&](Device&) { return box_copy(out(parameters)); });
}
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* parameters, cudaStream_t stream) {
  return submit(stream, [&](Device&) { return box_copy(out(parameters)); });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind kind) {
  return submit_synchronous(
      [&](Device&) { return rows_copy(to, to_pitch, from, from_pitch, width, height, kind); });
}
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return submit(stream, [&](Device&) {
    return rows_copy(to, to_pitch, from, from_pitch, width, height, kind);
  });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return submit_synchronous([&](Device& gpu) {
    return linear_copy(symbol_address(gpu, symbol, offset, bytes, kind, cudaMemcpyHostToDevice),
                       from, bytes, kind);
  });
}
cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return submit(stream, [&](Device& gpu) {
    return linear_copy(symbol_address(gpu, symbol, offset, bytes, kind, cudaMemcpyHostToDevice),
                       from, bytes, kind);
  });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  return submit_synchronous([&](Device& gpu) {
    return linear_copy(to, symbol_address(gpu, symbol, offset, bytes, kind, cudaMemcpyDeviceToHost),
                       bytes, kind);
  });
}
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return submit(stream, [&](Device& gpu) {
    return linear_copy(to, symbol_address(gpu, symbol, offset, bytes, kind, cudaMemcpyDeviceToHost),
                       bytes, kind);
  });
}

cudaError_t cudaMemset3D(cudaPitchedPtr array, int value, cudaExtent extent) {
  return submit_synchronous([&](Device&) { return box_fill(array, value, extent); });
}
cudaError_t cudaMemset2D(void* pointer, size_t pitch, int value, size_t width, size_t height) {
  return cudaMemset3D({pointer, pitch}, value, {width, height, 1});
}
cudaError_t cudaMemset(void* pointer, int value, size_t bytes) {
  return cudaMemset2D(pointer, bytes, value, bytes, 1);
}
cudaError_t cudaMemset3DAsync(cudaPitchedPtr array, int value, cudaExtent extent,
                              cudaStream_t stream) {
  return submit(stream, [&](Device&) { return box_fill(array, value, extent); });
}
cudaError_t cudaMemset2DAsync(void* pointer, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return cudaMemset3DAsync({pointer, pitch}, value, {width, height, 1}, stream);
}
cudaError_t cudaMemsetAsync(void* pointer, int value, size_t bytes, cudaStream_t stream) {
  return cudaMemset2DAsync(pointer, bytes, value, bytes, 1, stream);
}
