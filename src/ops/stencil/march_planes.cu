#include "backend/cuda_device.hpp"
#include "ops/common/grid.hpp"
#include "ops/common/tune.hpp"
#include "ops/stencil/march.cuh"
#include "ops/stencil/march.hpp"
#include "smemkit/device/arena.cuh"
#include "smemkit/device/launch.cuh"
#include "smemkit/device/tile.cuh"

namespace smemkit {
namespace {

// A thread holds two rows of four columns. Its neighbours along a row are other lanes; those above
// and below come through shared memory.
constexpr int kSide = 64;
constexpr int kLaneRows = 2;
constexpr int kLanesAcross = kSide / kLaneCols;
constexpr int kThreads = kLanesAcross * kSide / kLaneRows;
constexpr int kPrefetch = 2;

template <class T>
using Plane = device::Tile<T, kSide, kSide>;

template <class T>
struct Patch {
  Quad<T> rows[kLaneRows];
};

template <class T>
struct PlaneMarch {
  T* out;
  const T* in;
  int64_t out_strides[2];  // Of rows and of planes.
  int64_t in_strides[2];
  OverlappingTiles col_tiles;
  OverlappingTiles row_tiles;
  int planes;
  int piece_planes;
  int pieces;
  Indexer<2> batch_offsets;
  bool aligned;
  Boundary<T> boundary;
  T along_row[3];
  T above, below, behind, ahead;
};

/// A thread's place in the tile.
template <class T>
struct Place {
  LaneColumns<T> columns;
  int tile_row;
  int tile_col;
  int row;  // In the array.
};

template <bool kEdge, class T>
__device__ __forceinline__ Patch<T> step(const PlaneMarch<T>& march, const Place<T>& place, const Plane<T>& shared,
                                         int plane, Patch<T> behind, const Patch<T>& middle, Patch<T> ahead) {
  Patch<T> sums{};
#pragma unroll
  for (int y = 0; y < kLaneRows; ++y) {
    Quad<T> above = y > 0 ? middle.rows[0] : load_pack<kLaneCols>(&shared(max(place.tile_row - 1, 0), place.tile_col));
    Quad<T> below = y == 0 ? middle.rows[1] : load_pack<kLaneCols>(&shared(min(place.tile_row + kLaneRows, kSide - 1), place.tile_col));
    if constexpr (kEdge) {
      apply_boundary(above, middle.rows[y], below, place.row + y, march.row_tiles.extent(), march.boundary);
      apply_boundary(behind.rows[y], middle.rows[y], ahead.rows[y], plane, march.planes, march.boundary);
    }
    T wide[kLaneCols + 2];
    place.columns.template widen<kEdge>(wide, middle.rows[y]);
    add_weighted(sums.rows[y], march.behind, behind.rows[y].at);
    add_weighted(sums.rows[y], march.above, above.at);
#pragma unroll
    for (int x = 0; x < 3; ++x) add_weighted(sums.rows[y], march.along_row[x], wide + x);
    add_weighted(sums.rows[y], march.below, below.at);
    add_weighted(sums.rows[y], march.ahead, ahead.rows[y].at);
  }
  return sums;
}

template <class T, int kSteps>
__global__ void __launch_bounds__(kThreads, kSteps * sizeof(T) <= 4 ? 2 : 1)
    march_planes_kernel(const __grid_constant__ PlaneMarch<T> march, device::Arena<Plane<T>> arena) {
  Plane<T>* shared = arena.template get<0>();
  unsigned rest = blockIdx.x;
  const TileSpan cols = march.col_tiles.split(rest);
  const TileSpan rows = march.row_tiles.split(rest);
  const int begin = static_cast<int>(rest % march.pieces) * march.piece_planes;
  const int end = min(begin + march.piece_planes, march.planes);
  const auto offsets = march.batch_offsets(rest / march.pieces);
  const int lane = threadIdx.x % kLanesAcross;
  const int tile_row = threadIdx.x / kLanesAcross * kLaneRows;
  const Place<T> place{{cols, lane, march.col_tiles.extent(), march.aligned, march.boundary},
                       tile_row, lane * kLaneCols, rows.first + tile_row};

  const auto load = [&](int plane) {
    const T* in = march.in + offsets.of[1] + march.boundary.source(plane, march.planes) * march.in_strides[1];
    Patch<T> patch;
#pragma unroll
    for (int y = 0; y < kLaneRows; ++y) {
      const int row = march.boundary.source(place.row + y, march.row_tiles.extent());
      patch.rows[y] = place.columns.load(in + row * march.in_strides[0]);
    }
    return patch;
  };
  const auto on_end = [](int first, int count, int extent) { return first <= 0 || first + count >= extent; };
  constexpr int kWarpRows = device::kWarpSize / kLanesAcross * kLaneRows;
  const bool on_side = on_end(cols.first, kSide, march.col_tiles.extent()) ||
                       on_end(rows.first + tile_row / kWarpRows * kWarpRows, kWarpRows, march.row_tiles.extent());

  Patch<T> behind[kSteps] = {};
  Patch<T> middle[kSteps] = {};
  Patch<T> coming[kPrefetch];
#pragma unroll
  for (int k = 0; k < kPrefetch; ++k) coming[k] = load(begin - kSteps + k);
  // Each plane read moves every step on by one plane, each a plane behind the step before it.
#pragma unroll 1
  for (int plane = begin - kSteps; plane < end + kSteps; ++plane) {
#pragma unroll
    for (int s = 0; s < kSteps; ++s) {
#pragma unroll
      for (int y = 0; y < kLaneRows; ++y) store_pack(&shared[s](tile_row + y, place.tile_col), middle[s].rows[y]);
    }
    Patch<T> ahead = coming[0];
#pragma unroll
    for (int k = 1; k < kPrefetch; ++k) coming[k - 1] = coming[k];
    coming[kPrefetch - 1] = load(plane + kPrefetch);
    __syncthreads();

    const auto advance = [&](auto edge) {
#pragma unroll
      for (int s = 0; s < kSteps; ++s) {
        const Patch<T> result = step<decltype(edge)::value>(march, place, shared[s], plane - s - 1, behind[s], middle[s], ahead);
        behind[s] = middle[s];
        middle[s] = ahead;
        ahead = result;
      }
    };
    if (!march.boundary.wraps() && (on_side || on_end(plane - kSteps, kSteps, march.planes))) {
      advance(std::true_type{});
    } else {
      advance(std::false_type{});
    }

    const int done = plane - kSteps;
#pragma unroll
    for (int y = 0; y < kLaneRows; ++y) {
      const int row = place.row + y;
      if (done < begin || row < rows.begin || row >= rows.end) continue;
      place.columns.store(march.out + offsets.of[0] + done * march.out_strides[1] + row * march.out_strides[0], ahead.rows[y]);
    }
    __syncthreads();
  }
}

template <class T, int kSteps>
void launch_march(const Filter& filter, const MarchingStencil& stencil, int steps, const Queue& queue) {
  if constexpr (kSteps > 1) {
    if (steps < kSteps) return launch_march<T, kSteps / 2>(filter, stencil, steps, queue);
  }
  const Axes batch = batch_axes(filter, 3);
  const int64_t planes = filter.out.extents[2];
  const OverlappingTiles col_tiles(filter.out.extents[0], kSide, kLaneCols, filter.mode);
  const OverlappingTiles row_tiles(filter.out.extents[1], kSide, kSteps, filter.mode);
  const int64_t lines = int64_t{col_tiles.count()} * row_tiles.count() * size_of(batch);
  const int slots = gpu_limits(queue.device).sm_count * (kSteps * sizeof(T) <= 4 ? 2 : 1);
  const int piece_planes = tune("MARCH_PLANES", piece_length(planes, kSteps, lines, slots));
  const auto pieces = static_cast<int>(ceil_div(planes, piece_planes));
  const auto weight = [&](int z, int y, int x) { return static_cast<T>(stencil.weights[z][y][x]); };
  const PlaneMarch<T> march{
      static_cast<T*>(filter.out.data), static_cast<const T*>(filter.in.data),
      {filter.out.strides[1], filter.out.strides[2]}, {filter.in.strides[1], filter.in.strides[2]},
      col_tiles, row_tiles, static_cast<int>(planes), piece_planes, pieces, Indexer<2>(batch),
      filter.in.has_aligned_rows() && filter.out.has_aligned_rows(), {filter.mode, static_cast<T>(filter.cval)},
      {weight(1, 1, 0), weight(1, 1, 1), weight(1, 1, 2)}, weight(1, 0, 1), weight(1, 2, 1), weight(0, 1, 1), weight(2, 1, 1)};
  const device::Arena<Plane<T>> arena{kSteps};
  device::launch(march_planes_kernel<T, kSteps>, {grid_of(lines * pieces), kThreads, arena.bytes(), queue.stream.handle}, march, arena);
}

}  // namespace

void march_planes(const Filter& filter, const MarchingStencil& stencil, int steps, const Queue& queue) {
  (filter.out.dtype == DType::kFloat64 ? launch_march<double, 2> : launch_march<float, 4>)(filter, stencil, steps, queue);
}

}  // namespace smemkit
