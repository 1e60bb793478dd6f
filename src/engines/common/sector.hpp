#pragma once

#include "engines/common/arithmetic.hpp"
#include "smemkit/device/staging.hpp"

namespace smemkit {

using device::chunks_covering;
using device::kSectorBytes;

}  // namespace smemkit
