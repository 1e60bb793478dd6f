// The commands for copies, which streams and graphs both take.
#pragma once

#include "check/api/runtime/runtime.hpp"

namespace smemkit::api {

device::Copy linear_copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
device::Copy box_copy(const cudaMemcpy3DParms& parameters);

}  // namespace smemkit::api
