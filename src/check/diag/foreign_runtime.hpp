// What to say of code that drives the GPU through a CUDA runtime other than the checker's.
#pragma once

#include <filesystem>
#include <string_view>

#include "check/diag/finding.hpp"

namespace smemkit::diag {

// Whether this is the file name of one of NVIDIA's libraries that has such a runtime.
bool is_gpu_library(std::string_view name);

// `file` is the program or library that holds that runtime.
Incomplete describe_foreign_runtime(const std::filesystem::path& file);

}  // namespace smemkit::diag
