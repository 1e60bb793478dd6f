// The names that `--default-stream per-thread` makes a program call. Each runs the function of the
// plain name, with stream 0 meaning the calling thread's.
#include <utility>

#include "check/api/runtime/launch.hpp"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace {

template <auto kFunction, class... Arguments>
cudaError_t with_per_thread_stream(Arguments... arguments) {
  bool& uses = smemkit::api::uses_per_thread_stream();
  const bool before = std::exchange(uses, true);
  const cudaError_t error = kFunction(arguments...);
  uses = before;
  return error;
}

}  // namespace

// An indirect function is the one way to export a template's instance without spelling its type.
#define SMEMKIT_PER_THREAD(name, suffix)                                                           \
  extern "C" decltype(&(name)) smemkit_resolve_##name() { return with_per_thread_stream<(name)>; } \
  SMEMKIT_EXPORT decltype(name) name##_##suffix __attribute__((ifunc("smemkit_resolve_" #name)));

SMEMKIT_PER_THREAD(__cudaLaunchKernel, ptsz)
#include "per_thread_functions.inc"
