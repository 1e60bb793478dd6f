#pragma once

#include "engines/common/indexer.hpp"
#include "engines/common/sector.hpp"
#include "smemkit/device/row_transfer.cuh"

namespace smemkit {

using device::as_global;
using device::Bytes;
using device::fetch;
using device::RowPlace;

}  // namespace smemkit
