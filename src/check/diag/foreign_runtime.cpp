#include "check/diag/foreign_runtime.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <string_view>

namespace smemkit::diag {
namespace {

constexpr std::string_view kGpuLibraries[] = {
    "libcublas",   "libcudnn", "libcufft", "libcurand", "libcusolver", "libcusparse",
    "libcutensor", "libnccl",  "libnpp",   "libcupti",  "libnvjpeg",   "libnvshmem"};

// The first part of the path below the folder of installed Python packages; empty if it is in none.
std::string python_package_of(const std::filesystem::path& file) {
  auto part = std::ranges::find_if(
      file, [](const auto& each) { return each == "site-packages" || each == "dist-packages"; });
  if (part != file.end()) ++part;
  return part == file.end() ? "" : part->string();
}

}  // namespace

bool is_gpu_library(std::string_view name) {
  return std::ranges::any_of(kGpuLibraries, [&](auto each) { return name.starts_with(each); });
}

Incomplete describe_foreign_runtime(const std::filesystem::path& file) {
  const std::string name = file.filename(), package = python_package_of(file);
  if (is_gpu_library(name)) {
    return {
        .cause = Cause::kUnsupportedApi,
        .message = fmt::format("the program uses {}, whose GPU work the checker cannot run", name),
        .help = {"for the check, leave that call out, or compute its result on the CPU"}};
  }
  Incomplete reason{
      .cause = Cause::kUncheckedProcess,
      .message = fmt::format("{} brings its own CUDA runtime, so its kernels are not checked",
                             file.string()),
      .help = {"build everything that uses CUDA with version 13's `nvcc -cudart shared`"}};
  if (package == "cuda") {
    reason.help = {
        "in place of `cuda.bindings.runtime`, use `cuda.bindings.driver` or `cuda.core`, and "
        "compile to PTX"};
  } else if (package == "warp") {
    reason.help = {
        "Warp's kernels cannot be checked: leave out the tests that import it, or run those on "
        "Warp's device \"cpu\" without smemkit"};
  } else if (!package.empty()) {
    reason.help = {
        fmt::format("for the check, leave out this use of the package `{}`, or compute its result "
                    "on the CPU and copy that to the device",
                    package),
        "or build the package from source, for CUDA 13, with NVCC_APPEND_FLAGS='-cudart shared "
        "-lineinfo' and embedded PTX"};
  }
  return reason;
}

}  // namespace smemkit::diag
