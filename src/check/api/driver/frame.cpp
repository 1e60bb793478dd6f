#include "check/api/driver/frame.hpp"

#include <algorithm>
#include <utility>

using namespace smemkit::api;

namespace {

#define SMEMKIT_RESULT(name) {name, #name},
constexpr std::pair<CUresult, const char*> kResultNames[] = {
#include "driver_results.inc"
};

// Null for a number that is no CUresult.
const char* name_of(CUresult result) {
  const auto* const found =
      std::ranges::find(kResultNames, result, [](const auto& each) { return each.first; });
  return found == std::end(kResultNames) ? nullptr : found->second;
}

CUresult result_of(cudaError_t code) {
  if (code == cudaErrorInvalidDeviceFunction) return CUDA_ERROR_INVALID_HANDLE;
  const auto same = static_cast<CUresult>(code);
  return name_of(same) != nullptr ? same : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

namespace smemkit::api {

const char* driver_error_name(cudaError_t code) { return name_of(result_of(code)); }

CUresult drive(Needs needs, const std::function<cudaError_t(Device&)>& body) noexcept {
  const cudaError_t earlier = last_error();
  const bool was_in_driver = std::exchange(is_in_driver(), true);
  const cudaError_t code = query([&](Device& gpu) {
    // Libraries learn from this failure whether CUDA is in use.
    fail_unless(needs == Needs::kNothing || gpu.contexts.is_initialized,
                cudaErrorInitializationError);
    if (needs == Needs::kContext) require_context(gpu);
    step(body(gpu));
  });
  is_in_driver() = was_in_driver;
  last_error() = earlier;
  return result_of(code);
}

}  // namespace smemkit::api

CUresult cuGetErrorName(CUresult result, const char** name) {
  return serve(Needs::kNothing,
               [&](Device&) { fail_unless((out(name) = name_of(result)) != nullptr); });
}

CUresult cuGetErrorString(CUresult result, const char** text) {
  return serve(Needs::kNothing, [&](Device&) {
    fail_unless((out(text) = name_of(result)) != nullptr);
    const auto code = static_cast<cudaError_t>(result);
    if (std::string_view(cudaGetErrorName(code)).starts_with("cuda"))
      *text = cudaGetErrorString(code);
  });
}
