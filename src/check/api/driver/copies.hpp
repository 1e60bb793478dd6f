// The driver's descriptions of a copy, in the runtime's terms.
#pragma once

#include "check/api/driver/frame.hpp"

namespace smemkit::api {

cudaMemcpy3DParms parameters_of(const CUDA_MEMCPY3D& copy);

}  // namespace smemkit::api
