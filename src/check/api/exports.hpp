// What the runtime and the stand-ins for other libraries export besides a header's declarations.
#pragma once

#include <driver_types.h>

#include <functional>

#include "check/device/failure.hpp"
#include "check/device/library_memory.hpp"

#define SMEMKIT_EXPORT extern "C" __attribute__((visibility("default")))

// Reports `what` as unsupported, so that no later launch runs.
SMEMKIT_EXPORT void smemkit_check_refuse(const char* what);

// Reports the running call. `returned` names its error code, or is empty.
SMEMKIT_EXPORT void smemkit_check_misuse(const smemkit::device::Misuse& misuse,
                                         const char* returned);

// Gives the place of the running call.
SMEMKIT_EXPORT void smemkit_check_site(smemkit::analysis::HostSite& site);

// Gives a stream the work of a library, which findings call `name`.
SMEMKIT_EXPORT cudaError_t
smemkit_check_submit(cudaStream_t stream, const char* name,
                     const std::function<void(smemkit::device::LibraryMemory&)>& work);
