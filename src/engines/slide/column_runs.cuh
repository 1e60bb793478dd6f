#pragma once

#include "engines/common/element_batch.cuh"
#include "engines/slide/columns_plan.hpp"
#include "smemkit/device/row_transfer.cuh"
#include "smemkit/device/thread.cuh"

namespace smemkit {

/// A thread's rows of the columns kernel, in registers: where its windows start, and where they
/// end.
template <class T>
class ColumnRuns {
 public:
  static constexpr int kRows = column_rows(sizeof(T));
  static constexpr int kRun = kRows / 2;
  using Runs = T[2][kRun];

  /// A warp's sources for the starts and the ends, with the boundary mode applied.
  struct alignas(16) Sources {
    int rows[2][kRows];
  };

  /// The whole warp calls. Its rows begin `first` positions after `tile_start`.
  __device__ __forceinline__ ColumnRuns(const ColumnsJob& job, const char* line, int64_t tile_start,
                                        int first, Sources& sources) {
    const uint32_t start_constants = list(job, tile_start + first, sources.rows[0]);
    const uint32_t end_constants = list(job, tile_start + first + job.window, sources.rows[1]);
    __syncwarp();
    const char* column = device::as_global(afresh(line));
    with_stored_type<T>(job.in.dtype, [&]<class In>(std::type_identity<In>) {
#pragma unroll
      for (int k = 0; k < 2 * kRows; ++k) {
        const int64_t row = sources.rows[k / kRows][k % kRows];
        at(k < kRows ? starts : ends, k % kRows) =
            read_as<T, In>(column + row * job.in.stride_bytes);
      }
    });
    pad(job, start_constants, job.plan.start_length - first, starts);
    pad(job, end_constants, job.plan.tile_length - first, ends);
  }

  /// Puts the second run in the place of the first, so that one copy of a loop's body serves both.
  __device__ __forceinline__ void advance() {
#pragma unroll
    for (int k = 0; k < kRun; ++k) {
      starts[0][k] = starts[1][k];
      ends[0][k] = ends[1][k];
    }
  }

  Runs starts;
  Runs ends;

 private:
  __device__ __forceinline__ static T& at(Runs& runs, int k) { return runs[k / kRun][k % kRun]; }

  /// Returns a bit for each row that is the constant.
  __device__ __forceinline__ static uint32_t list(const ColumnsJob& job, int64_t position,
                                                  int* rows) {
    const int lane = threadIdx.x % kColumnLanes;
    const auto row =
        static_cast<int>(source_index<int64_t>(position + lane, job.in.length, job.mode));
    if (lane < kRows) rows[lane] = max(row, 0);
    return __ballot_sync(device::kAllLanes, row < 0 && lane < kRows);
  }

  /// Fills in the constants, and the rows from `count` on, which are no part of the tile.
  __device__ __forceinline__ static void pad(const ColumnsJob& job, uint32_t constants, int count,
                                             Runs& runs) {
    if (constants != 0) {
#pragma unroll
      for (int k = 0; k < kRows; ++k) {
        if ((constants >> k & 1) != 0) at(runs, k) = static_cast<T>(job.cval);
      }
    }
    if (count < kRows) {
#pragma unroll
      for (int k = 0; k < kRows; ++k) {
        if (k >= count) at(runs, k) = static_cast<T>(job.nothing);
      }
    }
  }
};

}  // namespace smemkit
