// Device code that the program loads while it runs.
#pragma once

#include <string>

#include "check/api/runtime/runtime.hpp"

namespace smemkit::api {

// Fails for a handle that is not live.
device::Image& loaded_image(Device& gpu, cudaLibrary_t library);

// Fails if there is no such file.
std::string read_code(const char* path);

// Ends the logs that the options of a compilation ask for, since nothing is compiled.
void empty_logs(const cudaJitOption* options, void** values, unsigned count);

}  // namespace smemkit::api
