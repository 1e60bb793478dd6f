// The driver's functions for tensor maps, and for loading and launching a kernel. The driver and
// the runtime number their errors and attributes alike, and share their handles.
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <string>

#include "check/api/exports.hpp"

namespace {

CUresult result_of(cudaError_t error) { return static_cast<CUresult>(error); }

CUresult misused(CUresult result, const char* what) {
  const char* name = nullptr;
  cuGetErrorName(result, &name);
  smemkit_check_misuse({what}, name);
  return result;
}

CUresult bad_argument() { return misused(CUDA_ERROR_INVALID_VALUE, smemkit::device::kBadArgument); }

void* pointer_to(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

CUresult only_context(CUcontext* context, CUdevice device) {
  static char identity;
  if (context == nullptr) return bad_argument();
  *context = reinterpret_cast<CUcontext>(&identity);
  return result_of(cudaSetDevice(device));
}

}  // namespace

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) { return result_of(cudaDriverGetVersion(version)); }
CUresult cuDeviceGetCount(int* count) { return result_of(cudaGetDeviceCount(count)); }

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return ordinal == 0 ? result_of(cudaGetDevice(device)) : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return result_of(cudaDeviceGetAttribute(value, static_cast<cudaDeviceAttr>(attribute), device));
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  if (name == nullptr || size <= 0) return bad_argument();
  cudaDeviceProp properties{};
  const cudaError_t error = cudaGetDeviceProperties(&properties, device);
  std::snprintf(name, size, "%s", properties.name);
  return result_of(error);
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) {
  size_t free_bytes = 0;
  return result_of(cudaMemGetInfo(&free_bytes, bytes));
}

CUresult cuCtxCreate(CUcontext* context, CUctxCreateParams*, unsigned, CUdevice device) {
  return only_context(context, device);
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return only_context(context, device);
}
CUresult cuCtxGetCurrent(CUcontext* context) { return only_context(context, 0); }
CUresult cuCtxSetCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuCtxDestroy(CUcontext) { return CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxSynchronize() { return result_of(cudaDeviceSynchronize()); }
CUresult cuStreamSynchronize(CUstream stream) { return result_of(cudaStreamSynchronize(stream)); }

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  if (address == nullptr || bytes == 0) return bad_argument();
  void* pointer = nullptr;
  const cudaError_t error = cudaMalloc(&pointer, bytes);
  *address = reinterpret_cast<CUdeviceptr>(pointer);
  return result_of(error);
}
CUresult cuMemFree(CUdeviceptr address) { return result_of(cudaFree(pointer_to(address))); }
CUresult cuMemsetD8(CUdeviceptr address, unsigned char value, size_t count) {
  return result_of(cudaMemset(pointer_to(address), value, count));
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  return result_of(cudaMemcpy(pointer_to(to), from, bytes, cudaMemcpyHostToDevice));
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  return result_of(cudaMemcpy(to, pointer_to(from), bytes, cudaMemcpyDeviceToHost));
}

CUresult cuModuleLoadData(CUmodule* module, const void* code) {
  return result_of(cudaLibraryLoadData(reinterpret_cast<cudaLibrary_t*>(module), code, nullptr,
                                       nullptr, 0, nullptr, nullptr, 0));
}

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  std::ifstream file(path == nullptr ? "" : path, std::ios::binary);
  if (!file) return CUDA_ERROR_FILE_NOT_FOUND;
  return cuModuleLoadData(module, std::string(std::istreambuf_iterator(file), {}).c_str());
}

CUresult cuModuleUnload(CUmodule) { return CUDA_SUCCESS; }

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return result_of(cudaLibraryGetKernel(reinterpret_cast<cudaKernel_t*>(function),
                                        reinterpret_cast<cudaLibrary_t>(module), name));
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return result_of(
      cudaFuncSetAttribute(function, static_cast<cudaFuncAttribute>(attribute), value));
}

// The largest block among those that fill an SM best.
CUresult cuOccupancyMaxPotentialBlockSize(int* blocks, int* threads, CUfunction function,
                                          CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes,
                                          int limit) {
  constexpr int kWarpSize = 32, kMaxThreads = 1024;
  if (blocks == nullptr || threads == nullptr || limit < 0) return bad_argument();
  int sm_count = 0;
  cudaDeviceGetAttribute(&sm_count, cudaDevAttrMultiProcessorCount, 0);
  *blocks = *threads = 0;
  for (int size = limit == 0 ? kMaxThreads : std::min(limit, kMaxThreads); size > 0;
       size = (size - 1) / kWarpSize * kWarpSize) {
    int per_sm = 0;
    const cudaError_t error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        &per_sm, function, size,
        shared_bytes_for != nullptr ? shared_bytes_for(size) : shared_bytes);
    if (error != cudaSuccess) return result_of(error);
    if (per_sm * sm_count * size <= *blocks * *threads) continue;
    *blocks = per_sm * sm_count;
    *threads = size;
  }
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** extra) {
  if (extra != nullptr) {
    smemkit_check_refuse("launch with `extra` arguments");
    return CUDA_ERROR_NOT_SUPPORTED;
  }
  if (function == nullptr) return misused(CUDA_ERROR_INVALID_HANDLE, "the function is null");
  return result_of(cudaLaunchKernel(function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z},
                                    arguments, shared_bytes, stream));
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  if (name == nullptr) return bad_argument();
  *name = error == CUDA_SUCCESS                ? "CUDA_SUCCESS"
          : error == CUDA_ERROR_INVALID_VALUE  ? "CUDA_ERROR_INVALID_VALUE"
          : error == CUDA_ERROR_INVALID_HANDLE ? "CUDA_ERROR_INVALID_HANDLE"
          : error == CUDA_ERROR_NOT_FOUND      ? "CUDA_ERROR_NOT_FOUND"
          : error == CUDA_ERROR_NOT_SUPPORTED  ? "CUDA_ERROR_NOT_SUPPORTED"
                                               : "CUDA_ERROR_UNKNOWN";
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  if (text == nullptr) return bad_argument();
  *text = cudaGetErrorString(static_cast<cudaError_t>(error));
  return CUDA_SUCCESS;
}

CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
                                void* data, const cuuint64_t* extents, const cuuint64_t* strides,
                                const cuuint32_t* box, const cuuint32_t* steps,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  void* encode = nullptr;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, CUDA_VERSION, 0, nullptr);
  return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(
      map, type, rank, data, extents, strides, box, steps, interleave, swizzle, promotion, fill);
}
