#pragma once

#include "engines/common/arithmetic.hpp"

namespace smemkit {

/// Global memory moves in sectors. An asynchronous copy whose lanes split sectors, in global or in
/// shared memory, fetches them twice: on an H100 that costs a tenth of the bandwidth.
inline constexpr int kSectorBytes = 32;

/// The chunks in the sectors that a row may touch. `ragged`: it may start within a sector.
constexpr int chunks_covering(int row_bytes, int chunk_bytes, bool ragged) {
  return round_up(row_bytes + (ragged ? kSectorBytes - chunk_bytes : 0), kSectorBytes) /
         chunk_bytes;
}

}  // namespace smemkit
