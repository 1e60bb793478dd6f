#include "check/api/runtime/libraries.hpp"

#include <filesystem>
#include <fstream>
#include <iterator>
#include <vector>

using namespace smemkit;
using namespace smemkit::api;

namespace {

std::vector<std::string_view> kernel_names(const device::Image& image) {
  std::vector<std::string_view> names;
  for (const ptx::Function& function : image.module->syntax().functions)
    if (function.is_kernel) names.push_back(function.name);
  return names;
}

cudaKernel_t kernel_handle(Device& gpu, device::Image& image, std::string_view name) {
  return reinterpret_cast<cudaKernel_t>(&gpu.modules.loaded_kernel(image, name));
}

}  // namespace

namespace smemkit::api {

device::Image& loaded_image(Device& gpu, cudaLibrary_t library) {
  return *object_of(gpu.modules.libraries, library, "module", cudaErrorInvalidResourceHandle);
}

std::string read_code(const char* path) {
  require(path != nullptr);
  std::ifstream file(path, std::ios::binary);
  fail_unless(file && !std::filesystem::is_directory(path), cudaErrorFileNotFound);
  return {std::istreambuf_iterator(file), {}};
}

void empty_logs(const cudaJitOption* options, void** values, unsigned count) {
  require(count == 0 || (options != nullptr && values != nullptr));
  for (unsigned k = 0; k < count; ++k) {
    if (options[k] != cudaJitInfoLogBuffer && options[k] != cudaJitErrorLogBuffer) continue;
    // The option for a log's size has the next number.
    for (unsigned size = 0; size < count; ++size) {
      if (options[size] == options[k] + 1 && values[size] != nullptr && values[k] != nullptr)
        *static_cast<char*>(values[k]) = '\0';
    }
  }
}

}  // namespace smemkit::api

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption* options,
                                void** values, unsigned count, cudaLibraryOption*, void**,
                                unsigned) {
  return call([&](Device& gpu) {
    require(code != nullptr);
    empty_logs(options, values, count);
    give(library, gpu.modules.load_library(code).handle);
  });
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path,
                                    cudaJitOption* options, void** values, unsigned count,
                                    cudaLibraryOption*, void**, unsigned) {
  return call([&](Device& gpu) {
    empty_logs(options, values, count);
    give(library, gpu.modules.load_file(read_code(path)).handle);
  });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return call([&](Device& gpu) {
    loaded_image(gpu, library);
    gpu.modules.libraries.destroy(address_of(library), HostSite::here());
  });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return call([&](Device& gpu) {
    require(name != nullptr);
    device::Image& image = loaded_image(gpu, library);
    const ptx::Function* const function = image.module->function(name);
    fail_unless(function != nullptr && function->is_kernel, cudaErrorSymbolNotFound);
    out(kernel) = kernel_handle(gpu, image, name);
  });
}

cudaError_t cudaLibraryGetKernelCount(unsigned* count, cudaLibrary_t library) {
  return call([&](Device& gpu) { out(count) = kernel_names(loaded_image(gpu, library)).size(); });
}

cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t* kernels, unsigned room,
                                        cudaLibrary_t library) {
  return call([&](Device& gpu) {
    require(kernels != nullptr);
    device::Image& image = loaded_image(gpu, library);
    const std::vector<std::string_view> names = kernel_names(image);
    for (size_t k = 0; k < room && k < names.size(); ++k)
      kernels[k] = kernel_handle(gpu, image, names[k]);
  });
}

cudaError_t cudaLibraryGetGlobal(void** address, size_t* bytes, cudaLibrary_t library,
                                 const char* name) {
  return call([&](Device& gpu) {
    require(name != nullptr && (address != nullptr || bytes != nullptr));
    const sim::Allocation* const variable = loaded_image(gpu, library).module->variable(name);
    fail_unless(variable != nullptr, cudaErrorSymbolNotFound);
    if (address != nullptr) give(address, variable->address);
    if (bytes != nullptr) *bytes = variable->size;
  });
}

cudaError_t cudaLibraryGetManaged(void** address, size_t* bytes, cudaLibrary_t library,
                                  const char* name) {
  return cudaLibraryGetGlobal(address, bytes, library, name);
}
