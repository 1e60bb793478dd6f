// The names that `--default-stream per-thread` makes a program call. Each runs the function of the
// plain name, with stream 0 meaning the calling thread's.
#pragma once

#include <utility>

#include "check/api/runtime/runtime.hpp"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace smemkit::api {

template <auto kFunction, class... Arguments>
auto with_per_thread_stream(Arguments... arguments) -> decltype(kFunction(arguments...)) {
  bool& uses = uses_per_thread_stream();
  const bool before = std::exchange(uses, true);
  const auto code = kFunction(arguments...);
  uses = before;
  return code;
}

}  // namespace smemkit::api

// An indirect function is the one way to export a template's instance without spelling its type.
#define SMEMKIT_PER_THREAD(name, suffix)                  \
  extern "C" decltype(&(name)) smemkit_resolve_##name() { \
    return smemkit::api::with_per_thread_stream<(name)>;  \
  }                                                       \
  SMEMKIT_EXPORT decltype(name) name##_##suffix __attribute__((ifunc("smemkit_resolve_" #name)));
