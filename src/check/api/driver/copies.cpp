// Copies and fills.
#include "check/api/driver/copies.hpp"

using namespace smemkit;
using namespace smemkit::api;

namespace {

constexpr cudaMemcpyKind kUp = cudaMemcpyHostToDevice, kDown = cudaMemcpyDeviceToHost,
                         kWithin = cudaMemcpyDeviceToDevice;

// A CUDA_MEMCPY2D has a part of a CUDA_MEMCPY3D's fields.
template <class Description>
cudaMemcpy3DParms plane_of(const Description& copy) {
  const auto pointer = [](CUmemorytype type, const void* host, CUdeviceptr device) {
    require(type != CU_MEMORYTYPE_ARRAY, "the array is not a live one");
    require(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED,
            "a memory type is not a CUmemorytype");
    return type == CU_MEMORYTYPE_HOST ? const_cast<void*>(host) : pointer_to(device);
  };
  const bool is_to_device = copy.dstMemoryType == CU_MEMORYTYPE_DEVICE;
  return {.srcPos = {copy.srcXInBytes, copy.srcY},
          .srcPtr = {pointer(copy.srcMemoryType, copy.srcHost, copy.srcDevice), copy.srcPitch},
          .dstPos = {copy.dstXInBytes, copy.dstY},
          .dstPtr = {pointer(copy.dstMemoryType, copy.dstHost, copy.dstDevice), copy.dstPitch},
          .extent = {copy.WidthInBytes, copy.Height, 1},
          .kind = copy.srcMemoryType == CU_MEMORYTYPE_DEVICE ? (is_to_device ? kWithin : kDown)
                  : is_to_device                             ? kUp
                                                             : cudaMemcpyDefault};
}

using api::parameters_of;
cudaMemcpy3DParms parameters_of(const CUDA_MEMCPY2D& copy) { return plane_of(copy); }

template <class Description>
CUresult copy_box(const Description* copy, CUstream stream, Form form) {
  return drive(Needs::kInit, [&](Device&) {
    const cudaMemcpy3DParms parameters = parameters_of(out(copy));
    return form == Form::kSynchronous ? cudaMemcpy3D(&parameters)
                                      : cudaMemcpy3DAsync(&parameters, stream);
  });
}

// `width` counts values.
template <class Value>
CUresult fill_rows(CUdeviceptr address, size_t pitch, Value value, size_t width, size_t height,
                   CUstream stream = nullptr, Form form = Form::kSynchronous) {
  const auto make = [&](Device&) {
    require(width <= SIZE_MAX / sizeof value);
    require(address % sizeof value == 0 && (height <= 1 || pitch % sizeof value == 0),
            "the address and the pitch must be multiples of the value's size");
    require(height <= 1 || width * sizeof value <= pitch, "a row is wider than the pitch");
    return device::Fill{{.address = address, .pitch = pitch, .must_be_known = true},
                        {width * sizeof value, height},
                        value,
                        sizeof value};
  };
  return drive(Needs::kInit, [&](Device&) { return submit(stream, make, form); });
}

}  // namespace

cudaMemcpy3DParms smemkit::api::parameters_of(const CUDA_MEMCPY3D& copy) {
  cudaMemcpy3DParms parameters = plane_of(copy);
  parameters.srcPos.z = copy.srcZ;
  parameters.dstPos.z = copy.dstZ;
  parameters.srcPtr.ysize = copy.srcHeight;
  parameters.dstPtr.ysize = copy.dstHeight;
  parameters.extent.depth = copy.Depth;
  return parameters;
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return relay(cudaMemcpy, pointer_to(to), pointer_to(from), bytes, cudaMemcpyDefault);
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  return relay(cudaMemcpy, pointer_to(to), from, bytes, kUp);
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  return relay(cudaMemcpy, to, pointer_to(from), bytes, kDown);
}
CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return relay(cudaMemcpy, pointer_to(to), pointer_to(from), bytes, kWithin);
}
CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext, CUdeviceptr from, CUcontext, size_t bytes) {
  return cuMemcpyDtoD(to, from, bytes);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return relay(cudaMemcpyAsync, pointer_to(to), pointer_to(from), bytes, cudaMemcpyDefault, stream);
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return relay(cudaMemcpyAsync, pointer_to(to), from, bytes, kUp, stream);
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return relay(cudaMemcpyAsync, to, pointer_to(from), bytes, kDown, stream);
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return relay(cudaMemcpyAsync, pointer_to(to), pointer_to(from), bytes, kWithin, stream);
}
CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext, CUdeviceptr from, CUcontext, size_t bytes,
                           CUstream stream) {
  return cuMemcpyDtoDAsync(to, from, bytes, stream);
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D* copy) {
  return copy_box(copy, nullptr, Form::kSynchronous);
}
CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* copy) { return cuMemcpy2D(copy); }
CUresult cuMemcpy3D(const CUDA_MEMCPY3D* copy) {
  return copy_box(copy, nullptr, Form::kSynchronous);
}
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream stream) {
  return copy_box(copy, stream, Form::kAsynchronous);
}
CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* copy, CUstream stream) {
  return copy_box(copy, stream, Form::kAsynchronous);
}

CUresult cuMemsetD8(CUdeviceptr address, uint8_t value, size_t count) {
  return fill_rows(address, 0, value, count, 1);
}
CUresult cuMemsetD8Async(CUdeviceptr address, uint8_t value, size_t count, CUstream stream) {
  return fill_rows(address, 0, value, count, 1, stream, Form::kAsynchronous);
}
CUresult cuMemsetD2D8(CUdeviceptr address, size_t pitch, uint8_t value, size_t width,
                      size_t height) {
  return fill_rows(address, pitch, value, width, height);
}
CUresult cuMemsetD2D8Async(CUdeviceptr address, size_t pitch, uint8_t value, size_t width,
                           size_t height, CUstream stream) {
  return fill_rows(address, pitch, value, width, height, stream, Form::kAsynchronous);
}

CUresult cuMemsetD16(CUdeviceptr address, uint16_t value, size_t count) {
  return fill_rows(address, 0, value, count, 1);
}
CUresult cuMemsetD16Async(CUdeviceptr address, uint16_t value, size_t count, CUstream stream) {
  return fill_rows(address, 0, value, count, 1, stream, Form::kAsynchronous);
}
CUresult cuMemsetD2D16(CUdeviceptr address, size_t pitch, uint16_t value, size_t width,
                       size_t height) {
  return fill_rows(address, pitch, value, width, height);
}
CUresult cuMemsetD2D16Async(CUdeviceptr address, size_t pitch, uint16_t value, size_t width,
                            size_t height, CUstream stream) {
  return fill_rows(address, pitch, value, width, height, stream, Form::kAsynchronous);
}

CUresult cuMemsetD32(CUdeviceptr address, uint32_t value, size_t count) {
  return fill_rows(address, 0, value, count, 1);
}
CUresult cuMemsetD32Async(CUdeviceptr address, uint32_t value, size_t count, CUstream stream) {
  return fill_rows(address, 0, value, count, 1, stream, Form::kAsynchronous);
}
CUresult cuMemsetD2D32(CUdeviceptr address, size_t pitch, uint32_t value, size_t width,
                       size_t height) {
  return fill_rows(address, pitch, value, width, height);
}
CUresult cuMemsetD2D32Async(CUdeviceptr address, size_t pitch, uint32_t value, size_t width,
                            size_t height, CUstream stream) {
  return fill_rows(address, pitch, value, width, height, stream, Form::kAsynchronous);
}
