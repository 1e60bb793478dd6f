// Modules and libraries, which are one thing here, as are a CUfunction and a CUkernel.
#include "check/api/driver/frame.hpp"
#include "check/api/runtime/libraries.hpp"

using namespace smemkit;
using namespace smemkit::api;

namespace {

CUlibrary library_of(CUmodule module) { return reinterpret_cast<CUlibrary>(module); }
CUlibrary* library_of(CUmodule* module) { return reinterpret_cast<CUlibrary*>(module); }

template <class Result>
CUresult give_image_of(Result* result, const void* kernel) {
  return serve(Needs::kInit,
               [&](Device& gpu) { give(result, gpu.modules.kernel(kernel).image->handle); });
}

}  // namespace

CUresult cuModuleLoadData(CUmodule* module, const void* code) {
  return relay<Needs::kContext>(cudaLibraryLoadData, library_of(module), code, nullptr, nullptr, 0,
                                nullptr, nullptr, 0);
}
CUresult cuModuleLoadDataEx(CUmodule* module, const void* code, unsigned count,
                            CUjit_option* options, void** values) {
  return relay<Needs::kContext>(cudaLibraryLoadData, library_of(module), code,
                                reinterpret_cast<cudaJitOption*>(options), values, count, nullptr,
                                nullptr, 0);
}
CUresult cuModuleLoadFatBinary(CUmodule* module, const void* code) {
  return cuModuleLoadData(module, code);
}
CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return relay<Needs::kContext>(cudaLibraryLoadFromFile, library_of(module), path, nullptr, nullptr,
                                0, nullptr, nullptr, 0);
}
CUresult cuModuleUnload(CUmodule module) { return relay(cudaLibraryUnload, library_of(module)); }

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return cuLibraryGetKernel(reinterpret_cast<CUkernel*>(function), library_of(module), name);
}
CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  return cuLibraryGetGlobal(address, bytes, library_of(module), name);
}
CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  return cuLibraryGetKernelCount(count, library_of(module));
}
CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned room, CUmodule module) {
  return cuLibraryEnumerateKernels(reinterpret_cast<CUkernel*>(functions), room,
                                   library_of(module));
}
CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return serve(Needs::kInit, [&](Device&) { out(mode) = CU_MODULE_LAZY_LOADING; });
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* code, CUjit_option* options,
                           void** values, unsigned count, CUlibraryOption*, void**, unsigned) {
  return relay(cudaLibraryLoadData, library, code, reinterpret_cast<cudaJitOption*>(options),
               values, count, nullptr, nullptr, 0);
}
CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option* options,
                               void** values, unsigned count, CUlibraryOption*, void**, unsigned) {
  return relay(cudaLibraryLoadFromFile, library, path, reinterpret_cast<cudaJitOption*>(options),
               values, count, nullptr, nullptr, 0);
}
CUresult cuLibraryUnload(CUlibrary library) { return relay(cudaLibraryUnload, library); }

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return relay(cudaLibraryGetKernel, kernel, library, name);
}
CUresult cuLibraryGetKernelCount(unsigned* count, CUlibrary library) {
  return relay(cudaLibraryGetKernelCount, count, library);
}
CUresult cuLibraryEnumerateKernels(CUkernel* kernels, unsigned room, CUlibrary library) {
  return relay(cudaLibraryEnumerateKernels, kernels, room, library);
}
CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary library,
                            const char* name) {
  return relay(cudaLibraryGetGlobal, pointer_to(address), bytes, library, name);
}
CUresult cuLibraryGetManaged(CUdeviceptr* address, size_t* bytes, CUlibrary library,
                             const char* name) {
  return relay(cudaLibraryGetManaged, pointer_to(address), bytes, library, name);
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return serve(Needs::kContext,
               [&](Device& gpu) { give(module, loaded_image(gpu, library).handle); });
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return relay<Needs::kContext>(cudaGetKernel, reinterpret_cast<CUkernel*>(function), kernel);
}
CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return give_image_of(library, kernel);
}
CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return give_image_of(module, function);
}
