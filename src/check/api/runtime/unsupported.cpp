// Weak definitions of all the runtime's functions; the other files replace those that they supply.

namespace smemkit::api {
int report_unsupported(const char* function) noexcept;
}

#define SMEMKIT_UNSUPPORTED(name)                                      \
  extern "C" __attribute__((weak, visibility("default"))) int name() { \
    return smemkit::api::report_unsupported(#name);                    \
  }

#include "driver_functions.inc"
#include "runtime_functions.inc"
