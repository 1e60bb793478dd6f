// A kernel's attributes.
#pragma once

#include "check/api/runtime/runtime.hpp"

namespace smemkit::api {

// Without `with_resources`, those that depend on its machine code stay 0.
cudaFuncAttributes describe_kernel(Device& gpu, const device::Kernel& kernel, bool with_resources);

}  // namespace smemkit::api
