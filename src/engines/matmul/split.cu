#include "engines/common/grid.hpp"
#include "engines/matmul/split.hpp"
#include "engines/matmul/split_sums.cuh"
#include "smemkit/device/launch.cuh"
#include "smemkit/device/thread.cuh"
#include "smemkit/device/tile_io.cuh"

// Two passes over an operand: one finds each row's range, and the other writes the split rows.
namespace smemkit::gemm {
namespace {

constexpr int kSplitThreads = 256;
constexpr int kRows = 32;
constexpr int kDepth = 128;
constexpr int kRowLanes = kSplitThreads / kRows;
constexpr int kChunk = kSplitDepth / kRowLanes;
constexpr int kLines = kDepth / kSplitDepth;

struct SplitPass {
  Matrices operand;
  bool k_major;
  int64_t rows;
  int64_t k;
  Indexer<1> matrices;
  Divisor tiles_down;
  Divisor tiles_along;
  RowRange* ranges;
  __half* halves;
  int64_t halves_per_row;
};

/// One chunk of each line of a row; `kRowLanes` neighbouring lanes share the row.
struct RowShare {
  bool exists;
  int64_t row;  // Among those of all matrices.
  int64_t k;    // Of the tile.
  float values[kLines][kChunk];
};

__device__ __forceinline__ RowShare load_share(const SplitPass& pass, int64_t tile) {
  __shared__ union {
    device::Tile<float, kRows, kDepth> along;
    device::Tile<float, kDepth, kRows, device::Padded<1>> across;
  } tiles;
  const int64_t band = pass.tiles_along.divide(tile);
  const int64_t matrix = pass.tiles_down.divide(band);
  const int64_t top = pass.tiles_down.remainder(band) * kRows;
  const int64_t k = pass.tiles_along.remainder(tile) * kDepth;
  const float* data = static_cast<const float*>(pass.operand.data) + pass.matrices(matrix).of[0];
  using Source = device::MatrixView<const float>;
  if (pass.k_major) {
    device::load_tile<kSplitThreads>(
        tiles.along, Source{data, pass.rows, pass.k, pass.operand.row_stride}, {top, k});
  } else {
    device::load_tile<kSplitThreads>(
        tiles.across, Source{data, pass.k, pass.rows, pass.operand.col_stride}, {k, top});
  }
  __syncthreads();

  const int row = threadIdx.x / kRowLanes;
  RowShare share{top + row < pass.rows, matrix * pass.rows + top + row, k};
#pragma unroll
  for (int line = 0; line < kLines; ++line) {
    const int first = line * kSplitDepth + threadIdx.x % kRowLanes * kChunk;
    Chunk<float, kChunk> chunk;
    if (pass.k_major) {
      chunk = reinterpret_cast<const Chunk<float, kChunk>&>(tiles.along(row, first));
    } else {
#pragma unroll
      for (int v = 0; v < kChunk; ++v) chunk.values[v] = tiles.across(first + v, row);
    }
#pragma unroll
    for (int v = 0; v < kChunk; ++v) share.values[line][v] = chunk.values[v];
  }
  return share;
}

__global__ void __launch_bounds__(kSplitThreads)
    row_range_kernel(const __grid_constant__ SplitPass pass) {
  const RowShare share = load_share(pass, blockIdx.x);
  RowRange range{};
#pragma unroll
  for (int index = 0; index < kLines * kChunk; ++index) {
    const uint32_t magnitude =
        __float_as_uint(share.values[index / kChunk][index % kChunk]) << 1 >> 1;
    range = {max(range.largest, magnitude), max(range.negated_smallest, 0 - magnitude)};
  }
#pragma unroll
  for (int distance = 1; distance < kRowLanes; distance *= 2) {
    const RowRange other = device::shuffle(range, threadIdx.x ^ distance);
    range = {max(range.largest, other.largest),
             max(range.negated_smallest, other.negated_smallest)};
  }
  if (!share.exists || threadIdx.x % kRowLanes != 0) return;
  atomicMax(&pass.ranges[share.row].largest, range.largest);
  atomicMax(&pass.ranges[share.row].negated_smallest, range.negated_smallest);
}

__global__ void __launch_bounds__(kSplitThreads)
    split_rows_kernel(const __grid_constant__ SplitPass pass) {
  // Backwards, to begin with what the first pass left in L2.
  const RowShare share = load_share(pass, gridDim.x - 1 - blockIdx.x);
  if (!share.exists) return;
  const int shift = kScaledExponent - RowScale(pass.ranges[share.row]).exponent;
#pragma unroll
  for (int line = 0; line < kLines; ++line) {
    const int64_t k = share.k + line * kSplitDepth;
    if (k >= pass.k) break;
    Chunk<__half, kChunk> high;
    Chunk<__half, kChunk> low;
#pragma unroll
    for (int v = 0; v < kChunk; ++v) {
      const float scaled = times_power_of_two(share.values[line][v], shift);
      high.values[v] = __float2half_rn(scaled);
      low.values[v] = __float2half_rn((scaled - __half2float(high.values[v])) * kLowScale);
    }
    auto* chunks = reinterpret_cast<Chunk<__half, kChunk>*>(
        pass.halves + share.row * pass.halves_per_row + 2 * k);
    chunks[threadIdx.x % kRowLanes] = high;
    chunks[threadIdx.x % kRowLanes + kRowLanes] = low;
  }
}

Matrices split_operand(const Product& product, const Matrices& operand, int64_t rows, void* ranges,
                       void* halves, int64_t halves_per_row, Stream stream) {
  Axes distinct;
  for (int axis = product.batch_rank - 1; axis >= 0; --axis) {
    const int64_t stride = operand.batch_strides[axis];
    if (stride != 0) distinct.push_back({product.batch_extents[axis], {stride}});
  }
  const SplitPass pass{.operand = operand,
                       .k_major = is_k_major(operand),
                       .rows = rows,
                       .k = product.k,
                       .matrices = Indexer<1>(distinct),
                       .tiles_down = Divisor(ceil_div(rows, kRows)),
                       .tiles_along = Divisor(ceil_div(product.k, kDepth)),
                       .ranges = static_cast<RowRange*>(ranges),
                       .halves = static_cast<__half*>(halves),
                       .halves_per_row = halves_per_row};
  const int64_t tiles = size_of(distinct) * pass.tiles_down.value() * pass.tiles_along.value();
  const device::LaunchConfig config{grid_of(tiles), kSplitThreads, 0, stream.handle};
  device::launch(row_range_kernel, config, pass);
  device::launch(split_rows_kernel, config, pass);
  return packed_like(product, operand, halves, halves_per_row, 1, rows * halves_per_row);
}

}  // namespace

SplitProduct split_operands(const Product& product, void* scratch, Stream stream) {
  const SplitLayout layout(product);
  char* bytes = static_cast<char*>(scratch);
  device::throw_if_failed(
      cudaMemsetAsync(bytes + layout.a_ranges, 0, layout.bytes - layout.a_ranges, stream.handle),
      "clearing scratch memory");
  Product split = product;
  split.dtype = DType::kFloat16;
  split.k = layout.halves_per_row;
  split.a =
      split_operand(product, product.a, product.m, bytes + layout.a_ranges, bytes, split.k, stream);
  split.b = split_operand(product, product.b, product.n, bytes + layout.b_ranges,
                          bytes + layout.b_halves, split.k, stream);

  Product ranges = product;
  ranges.a = packed_like(product, product.a, nullptr, 1, 0, product.m);
  ranges.b = packed_like(product, product.b, nullptr, 1, 0, product.n);
  return {split,
          {.a = reinterpret_cast<const RowRange*>(bytes + layout.a_ranges),
           .b = reinterpret_cast<const RowRange*>(bytes + layout.b_ranges),
           .batch = Indexer<2>(batch_axes(ranges)),
           .redo = reinterpret_cast<uint32_t*>(bytes + layout.redo)}};
}

}  // namespace smemkit::gemm
