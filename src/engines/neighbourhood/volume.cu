#include <algorithm>
#include <span>

#include "engines/common/arithmetic.hpp"
#include "engines/common/grid.hpp"
#include "engines/common/indexer.hpp"
#include "engines/common/weight.hpp"
#include "engines/neighbourhood/values.cuh"
#include "engines/neighbourhood/volume.hpp"
#include "smemkit/device/launch.cuh"
#include "smemkit/device/thread.cuh"

// A warp walks a patch of rows from plane to plane. Each plane that it reads adds to the sums of
// three, which stay in registers, so no input is read for a second plane.
namespace smemkit {
namespace {

constexpr int kWarps = 4;
constexpr int kPatchRows = 4;
constexpr int kPiecePlanes = 32;

template <class T>
constexpr int kLaneCols = 16 / sizeof(Working<T>);

template <class T>
struct VolumeFilter {
  using Acc = Working<T>;

  T* out;
  const T* in;
  int cols, rows, planes;
  int64_t out_strides[2];  // Of rows and of planes.
  int64_t in_strides[2];
  Indexer<2> batch_offsets;  // From a block's number: in the output and the input.
  Indexer<3> corner;         // Its first plane, row and column.
  Mode mode;
  Acc cval, divisor, inverse;
  Acc weights[3][3][3];
};

/// `kStar`: only the centre and its six neighbours have weights.
template <class T, bool kStar>
__global__ void __launch_bounds__(kWarps* device::kWarpSize, 4)
    volume_kernel(const __grid_constant__ VolumeFilter<T> filter) {
  using Acc = Working<T>;
  constexpr int kCols = kLaneCols<T>;
  using Sums = Pack<Acc, kCols>;
  const auto offsets = filter.batch_offsets(blockIdx.x);
  const auto corner = filter.corner(blockIdx.x);
  const int lane = threadIdx.x % device::kWarpSize;
  const auto begin = static_cast<int>(corner.of[0]);
  const int end = min(begin + kPiecePlanes, filter.planes);
  const int first_row =
      static_cast<int>(corner.of[1]) + threadIdx.x / device::kWarpSize * kPatchRows;
  const int col = static_cast<int>(corner.of[2]) + lane * kCols;
  if (first_row >= filter.rows) return;

  // Lanes get their neighbours' values by shuffle. Those at the ends of the patch load theirs.
  const bool inside = col < filter.cols;
  const bool leftmost = lane == 0;
  const bool rightmost = inside && (lane == device::kWarpSize - 1 || col + kCols == filter.cols);
  const int outer_col = source_index(leftmost ? col - 1 : col + kCols, filter.cols, filter.mode);
  const bool loads_outer = (leftmost || rightmost) && outer_col >= 0;
  int row_offsets[kPatchRows + 2];
#pragma unroll
  for (int y = 0; y < kPatchRows + 2; ++y) {
    row_offsets[y] = source_index(first_row + y - 1, filter.rows, filter.mode) *
                     static_cast<int>(filter.in_strides[0]);
  }

  Sums finishing[kPatchRows] = {};  // Of the plane before the one being read.
  Sums started[kPatchRows] = {};    // Of the plane being read.
#pragma unroll 1
  for (int plane = begin - 1; plane <= end; ++plane) {
    const int source = source_index(plane, filter.planes, filter.mode);
    const T* in = filter.in + offsets.of[1] + source * filter.in_strides[1];
    Pack<T, kCols> packs[kPatchRows + 2] = {};
    T outer[kPatchRows + 2] = {};
#pragma unroll
    for (int y = 0; y < kPatchRows + 2; ++y) {
      if ((source | row_offsets[y]) < 0) continue;
      if (inside) packs[y] = load_pack<kCols>(in + row_offsets[y] + col);
      if (loads_outer && (!kStar || (y > 0 && y <= kPatchRows)))
        outer[y] = in[row_offsets[y] + outer_col];
    }

    Sums fresh[kPatchRows] = {};
#pragma unroll
    for (int y = 0; y < kPatchRows + 2; ++y) {
      const bool constant = (source | row_offsets[y]) < 0;
      Acc values[kCols + 2];
#pragma unroll
      for (int k = 0; k < kCols; ++k)
        values[k + 1] = constant ? filter.cval : static_cast<Acc>(packs[y].at[k]);
      if (!kStar || (y > 0 && y <= kPatchRows)) {
        const Acc beyond = constant || outer_col < 0 ? filter.cval : static_cast<Acc>(outer[y]);
        values[0] = __shfl_up_sync(device::kAllLanes, values[kCols], 1);
        values[kCols + 1] = __shfl_down_sync(device::kAllLanes, values[1], 1);
        if (leftmost) values[0] = beyond;
        if (rightmost) values[kCols + 1] = beyond;
      }
#pragma unroll
      for (int tap = 0; tap < 27; ++tap) {
        const int dz = tap / 9;
        const int dy = tap / 3 % 3;
        const int dx = tap % 3;
        const int to = y - dy;
        if (to < 0 || to >= kPatchRows || (kStar && (dz != 1) + (dy != 1) + (dx != 1) > 1))
          continue;
        add_weighted((dz == 0   ? fresh
                      : dz == 1 ? started
                                : finishing)[to]
                         .at,
                     filter.weights[dz][dy][dx], values + dx);
      }
    }

    T* out = filter.out + offsets.of[0] + (plane - 1) * filter.out_strides[1] +
             first_row * filter.out_strides[0] + col;
#pragma unroll
    for (int y = 0; y < kPatchRows; ++y) {
      if (plane > begin && inside && first_row + y < filter.rows) {
        store_pack(out + y * filter.out_strides[0],
                   to_results<T>(finishing[y], filter.divisor, filter.inverse));
      }
      finishing[y] = started[y];
      started[y] = fresh[y];
    }
  }
}

template <class T>
bool try_type(const Filter& filter, const WeightAt& weight_at, double divisor, const Queue& queue) {
  using Acc = Working<T>;
  constexpr int kPatchCols = device::kWarpSize * kLaneCols<T>;
  const PerAxis& extents = filter.out.extents;
  const int64_t col_tiles = ceil_div(extents[0], kPatchCols);
  // No lane may be at both ends of a patch, and offsets within a plane must be positive ints.
  if (extents[0] % kLaneCols<T> != 0 || extents[0] % kPatchCols == kLaneCols<T> ||
      2 * extents[0] < col_tiles * kPatchCols || extents[1] < 2 * kPatchRows || extents[2] < 4 ||
      extents[2] > 1 << 29 || filter.in.strides[1] <= 0 ||
      extents[1] * filter.in.strides[1] + extents[0] > 1 << 29) {
    return false;
  }
  Axes batch = batch_axes(filter, 3);
  const Axes corners{{size_of(batch)},
                     {ceil_div(extents[2], kPiecePlanes), {kPiecePlanes, 0, 0}},
                     {ceil_div(extents[1], kWarps * kPatchRows), {0, kWarps * kPatchRows, 0}},
                     {col_tiles, {0, 0, kPatchCols}}};
  batch.push_back({size_of(corners) / size_of(batch)});
  VolumeFilter<T> volume{static_cast<T*>(filter.out.data),
                         static_cast<const T*>(filter.in.data),
                         static_cast<int>(extents[0]),
                         static_cast<int>(extents[1]),
                         static_cast<int>(extents[2]),
                         {filter.out.strides[1], filter.out.strides[2]},
                         {filter.in.strides[1], filter.in.strides[2]},
                         Indexer<2>(merged(batch)),
                         Indexer<3>(merged(corners)),
                         filter.boundary().mode,
                         static_cast<Acc>(filter.boundary().cval),
                         static_cast<Acc>(divisor),
                         1 / static_cast<Acc>(divisor)};
  const Neighbourhood weights = neighbourhood_of(filter, weight_at);
  std::ranges::transform(std::span(&weights.at[0][0][0], 27), &volume.weights[0][0][0],
                         weight_as<Acc>);
  device::launch(weights.is_star ? volume_kernel<T, true> : volume_kernel<T, false>,
                 {grid_of(size_of(batch)), kWarps * device::kWarpSize, 0, queue.stream.handle},
                 volume);
  return true;
}

}  // namespace

bool try_volume_filter(const Filter& filter, const WeightAt& weight_at, double divisor,
                       const Queue& queue) {
  if (filter.windowed_rank() != 3 || !filter.has_radius_one() ||
      !filter.is_aligned_and_of_one_type())
    return false;
  // For halves, the other kernels are twice as fast where one of the axes has no window.
  if (size_of(filter.out.dtype) == 2 && filter.windowed_axes().size() < 3) return false;
  switch (filter.out.dtype) {
    case DType::kFloat16:
      return try_type<__half>(filter, weight_at, divisor, queue);
    case DType::kBFloat16:
      return try_type<__nv_bfloat16>(filter, weight_at, divisor, queue);
    case DType::kFloat64:
      return try_type<double>(filter, weight_at, divisor, queue);
    default:
      return try_type<float>(filter, weight_at, divisor, queue);
  }
}

}  // namespace smemkit
