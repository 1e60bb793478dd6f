// The ways to a function of the driver other than its symbol.
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>

#include "check/api/driver/frame.hpp"
#include "check/diag/foreign_runtime.hpp"

using namespace smemkit;
using namespace smemkit::api;

namespace {

struct EntryPoint {
  std::string_view name;
  int since;  // a CUDA version
  std::string_view suffix;
};

// The versions of one function are in rising order.
constexpr EntryPoint kEntryPoints[] = {
#include "driver_entry_points.inc"
};

// These ask for the private interface too, and work without it.
constexpr std::string_view kCompilers[] = {"libnvrtc", "libnvJitLink", "libnvvm", "libnvfatbin"};

void* own_symbol(const std::string& name) {
  static void* const self = dlopen("libcudart.so.13", RTLD_LAZY | RTLD_NOLOAD);
  return dlsym(self, name.c_str());
}

// A function that the checker lacks is found too, and is reported when it is called.
CUdriverProcAddressQueryResult find_entry_point(const char* name, void** function, int version,
                                                uint64_t flags) {
  out(function) = nullptr;
  require(name != nullptr);
  require(flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, kBadFlags);
  auto status = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  std::string symbol;
  for (const EntryPoint& entry : kEntryPoints) {
    if (entry.name != name) continue;
    status = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    if (entry.since <= version) symbol = fmt::format("{}{}", entry.name, entry.suffix);
  }
  if (symbol.empty()) return status;
  if (flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) {
    for (const char* suffix : {"_ptsz", "_ptds"})
      if (*function == nullptr) *function = own_symbol(symbol + suffix);
  }
  if (*function == nullptr) *function = own_symbol(symbol);
  return CU_GET_PROC_ADDRESS_SUCCESS;
}

std::filesystem::path file_that_holds(const void* code) {
  Dl_info file{};
  return dladdr(code, &file) != 0 ? file.dli_fname : "the program";
}

}  // namespace

CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* status) {
  return serve(Needs::kNothing, [&](Device&) {
    give_if_wanted(status, find_entry_point(name, function, version, flags));
  });
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags,
                                             cudaDriverEntryPointQueryResult* status) {
  return query([&](Device& gpu) {
    gpu.contexts.is_initialized = true;
    if (flags == cudaEnableDefault && uses_per_thread_stream())
      flags = cudaEnablePerThreadDefaultStream;
    give_if_wanted(status, static_cast<cudaDriverEntryPointQueryResult>(
                               find_entry_point(name, function, version, flags)));
  });
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, status);
}

// The door to the driver's undocumented functions. NVIDIA's runtime goes through it at its first
// call, so this is where a copy that is linked statically shows that it is in use.
CUresult cuGetExportTable(const void** table, const CUuuid*) {
  const std::filesystem::path asker = file_that_holds(__builtin_return_address(0));
  return serve(Needs::kNothing, [&](Device& gpu) {
    give_if_wanted(table, nullptr);
    const std::string name = asker.filename();
    if (std::ranges::none_of(kCompilers, [&](auto each) { return name.starts_with(each); }))
      gpu.refuse(diag::describe_foreign_runtime(asker));
    throw Failure{cudaErrorNotSupported};
  });
}
