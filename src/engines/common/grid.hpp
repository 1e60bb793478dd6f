#pragma once

#include <cstdint>
#include <string>

#include "smemkit/error.hpp"

namespace smemkit {

/// A block count as a grid's x extent. Only a broadcast view of trillions of elements has too many.
inline unsigned grid_of(int64_t blocks) {
  if (blocks > INT32_MAX) {
    throw Error(Error::Kind::kInvalidArgument, "the array needs " + std::to_string(blocks) +
                                                   " blocks; a launch has at most 2^31 - 1");
  }
  return static_cast<unsigned>(blocks);
}

}  // namespace smemkit
