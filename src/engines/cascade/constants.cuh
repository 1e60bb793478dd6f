#pragma once

#include "engines/cascade/conversions.cuh"
#include "engines/cascade/items.cuh"
#include "engines/cascade/places.cuh"
#include "smemkit/device/thread.cuh"

namespace smemkit::cascade {

/// Puts each constant in the cells of a pass's source that lie outside its axis. Ends with a
/// barrier if there are any.
template <class Cell>
__device__ __forceinline__ void fill_constants(const PassInTile<Cell>& tile, const Corner& corner) {
  const Pass& pass = tile.pass;
#pragma unroll 1
  for (int number = 0; number < pass.fill_count; ++number) {
    const auto [axis, bits] = pass.fills[number];
    const int64_t first = (axis == kCols   ? corner.at[kCols]
                           : axis == kRows ? corner.at[kRows]
                                           : corner.at[kPlanes]) -
                          pass.reach[axis];
    const auto begin = static_cast<int>(max(-first, int64_t{0}));
    const auto end =
        static_cast<int>(min(tile.program.axes[axis].extent - first, int64_t{pass.extents[axis]}));
    if (begin == 0 && end == pass.extents[axis]) continue;
    const int warps = blockDim.x / device::kWarpSize;
#pragma unroll 1
    for (int row = threadIdx.x / device::kWarpSize;
         row < pass.extents[kRows] * pass.extents[kPlanes]; row += warps) {
      const int position = axis == kRows ? row % pass.extents[kRows] : row / pass.extents[kRows];
      if (axis != kCols && position >= begin && position < end) continue;
      const int kept = axis == kCols ? end - begin : 0;
      Cell* const cells = tile.source_at(row * tile.program.pitch).get();
#pragma unroll 1
      for (int col = threadIdx.x % device::kWarpSize; col < pass.extents[kCols] - kept;
           col += device::kWarpSize)
        cells[col < begin ? col : col + kept] = with_same_bits<Cell>(bits);
    }
    __syncthreads();
  }
}

}  // namespace smemkit::cascade
