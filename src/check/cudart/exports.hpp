// What the runtime and the stand-ins for other libraries export besides a header's declarations.
#pragma once

#define SMEMKIT_EXPORT extern "C" __attribute__((visibility("default")))

// Reports `what` as unsupported, so that no later launch runs.
SMEMKIT_EXPORT void smemkit_check_refuse(const char* what);
