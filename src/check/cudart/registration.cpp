// How device code becomes known: through the calls that nvcc generates, or as a library.
#include <cstring>

#include "check/cudart/fatbin.hpp"
#include "check/cudart/runtime.hpp"
#include "check/ptx/lexer.hpp"

using namespace smemkit;
using namespace smemkit::cudart;

namespace {

Image& image_of(void* handle) { return *static_cast<Image*>(handle); }

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the names are the compiler's
SMEMKIT_EXPORT void* __cudaRegisterFatBinary(void* data) {
  Image* image = nullptr;
  query([&](Runtime& state) { image = &state.images.emplace_back(Image{.data = data}); });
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
  query([&](Runtime& state) {
    state.kernels_by_handle[host_function] = &state.add_kernel(image_of(image), name);
  });
}

SMEMKIT_EXPORT void __cudaRegisterVar(void* image, const void* host_variable, char*,
                                      const char* name) {
  query([&](Runtime& state) { state.variables[host_variable] = {&image_of(image), name}; });
}

SMEMKIT_EXPORT void __cudaRegisterManagedVar(void* image, void** host_pointer, char*,
                                             const char* name) {
  query([&](Runtime& state) {
    const Symbol symbol{&image_of(image), name};
    if (const sim::Allocation* const allocation = state.module_of(symbol).variable(name))
      state.variables[*host_pointer = allocation->data] = symbol;
  });
}

SMEMKIT_EXPORT cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return cudaGetKernel(kernel, function);
}
// NOLINTEND(bugprone-reserved-identifier)

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return query([&](Runtime& state) {
    out(kernel) = reinterpret_cast<cudaKernel_t>(&state.kernel(function));
  });
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return call([&](Runtime& state) {
    out(address) = reinterpret_cast<void*>(state.variable(symbol).address);
  });
}

cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return call([&](Runtime& state) { out(size) = state.variable(symbol).size; });
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption*, void**,
                                unsigned, cudaLibraryOption*, void**, unsigned) {
  return call([&](Runtime& state) {
    require(code != nullptr);
    Image& image = state.images.emplace_back(Image{.data = code});
    out(library) = reinterpret_cast<cudaLibrary_t>(&image);
    if (!find_container(code).empty()) {
      state.module_of({&image, "library"});
      return;
    }
    try {
      image.module =
          std::make_unique<sim::Module>(static_cast<const char*>(code), state.memory,
                                        state.architecture().reserved_shared_bytes_per_block);
    } catch (const ptx::SyntaxError& error) {
      state.refuse(std::string("library: ") + error.what());
    }
  });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return call([&](Runtime& state) {
    require(library != nullptr && name != nullptr);
    Image& image = image_of(library);
    require(image.module && image.module->function(name) != nullptr, cudaErrorSymbolNotFound);
    out(kernel) = reinterpret_cast<cudaKernel_t>(&state.add_kernel(image, name));
  });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t) { return no_effect(); }
