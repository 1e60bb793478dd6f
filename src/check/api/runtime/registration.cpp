// The calls through which nvcc makes a program's own device code known.
#include "check/api/runtime/runtime.hpp"

using namespace smemkit;
using namespace smemkit::api;

namespace {

device::Image& image_of(void* handle) { return *static_cast<device::Image*>(handle); }

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the names are the compiler's
SMEMKIT_EXPORT void* __cudaRegisterFatBinary(void* data) {
  device::Image* image = nullptr;
  query([&](Device& gpu) { image = &gpu.modules.add_image(data); });
  return image;
}

SMEMKIT_EXPORT void __cudaRegisterFatBinaryEnd(void*) {}
SMEMKIT_EXPORT void __cudaUnregisterFatBinary(void*) {}
SMEMKIT_EXPORT void __cudaRegisterHostVar() {}
SMEMKIT_EXPORT void __cudaRegisterUnifiedTable() {}
SMEMKIT_EXPORT char __cudaInitModule(void*) { return 1; }

// Further arguments follow these, in all three, and are not needed.
SMEMKIT_EXPORT void __cudaRegisterFunction(void* image, const void* host_function, char*,
                                           const char* name) {
  query([&](Device& gpu) { gpu.modules.add_kernel(image_of(image), name, host_function); });
}

SMEMKIT_EXPORT void __cudaRegisterVar(void* image, const void* host_variable, char*,
                                      const char* name) {
  query([&](Device& gpu) { gpu.modules.add_variable(host_variable, {&image_of(image), name}); });
}

SMEMKIT_EXPORT void __cudaRegisterManagedVar(void* image, void** host_pointer, char*,
                                             const char* name) {
  query([&](Device& gpu) {
    const device::Symbol symbol{&image_of(image), name};
    if (const sim::Allocation* const allocation = gpu.modules.module_of(symbol).variable(name))
      gpu.modules.add_variable(*host_pointer = reinterpret_cast<void*>(allocation->address),
                               symbol);
  });
}

SMEMKIT_EXPORT cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return cudaGetKernel(kernel, function);
}
// NOLINTEND(bugprone-reserved-identifier)

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return query([&](Device& gpu) {
    out(kernel) = reinterpret_cast<cudaKernel_t>(&gpu.modules.kernel(function));
  });
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return look_for([&](Device& gpu) {
    out(address) = reinterpret_cast<void*>(gpu.modules.variable(symbol).address);
  });
}

cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return look_for([&](Device& gpu) { out(size) = gpu.modules.variable(symbol).size; });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* symbol) {
  return call([&](Device& gpu) { give(function, address_of(&gpu.modules.kernel(symbol))); });
}
