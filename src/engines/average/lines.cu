#include "backend/visit_dtype.hpp"
#include "engines/average/lines.hpp"
#include "engines/common/grid.hpp"
#include "engines/neighbourhood/box_program.hpp"
#include "engines/neighbourhood/values.cuh"
#include "engines/slide/run.cuh"
#include "smemkit/device/block_reduce.cuh"
#include "smemkit/device/block_scan.cuh"
#include "smemkit/device/launch.cuh"

namespace smemkit {
namespace {

template <class Acc>
constexpr int kLineRun = sizeof(Acc) == 8 ? kLongRunOfDoubles : kLongRunOfFloats;

struct Plus {
  template <class Acc>
  __device__ Acc operator()(Acc a, Acc b) const {
    return a + b;
  }
};

struct LinesJob {
  const void* in;
  void* out;
  void* sums;
  bool out_is_working;  // Otherwise it has the input's type.
  Indexer<2> offsets;   // Of a line, in the output and the input.
  Divisor tiles;
  Divisor summed_tiles;
  int64_t in_length;
  int64_t out_length;
  int64_t before;
  int middle_tiles;
  int head;
  Mode mode;
  double cval;
  double divisor;
  double inverse;
};

/// A thread's share of the tile that starts at `first`: every `kLineThreads`th value.
template <class In, class Acc = Working<In>>
__device__ __forceinline__ Pack<Acc, kLineRun<Acc>> load_share(const LinesJob& job, const In* line,
                                                               int64_t first) {
  constexpr int kRun = kLineRun<Acc>;
  constexpr int kLast = kRun * kLineThreads - 1;
  Pack<Acc, kRun> share{};
  if (first >= 0 && first + kLast < job.in_length) {
#pragma unroll
    for (int k = 0; k < kRun; ++k)
      share.at[k] = static_cast<Acc>((line + first + threadIdx.x)[k * kLineThreads]);
    return share;
  }
  // Most tiles beyond the ends are still one piece of the line, forward or backward.
  const int64_t from = source_index(first, job.in_length, job.mode);
  const int64_t to = source_index(first + kLast, job.in_length, job.mode);
  if (min(from, to) >= 0 && abs(to - from) == kLast && (to > from || job.mode != Mode::kWrap)) {
    const int step = to > from ? 1 : -1;
    const In* own = line + from + step * static_cast<int>(threadIdx.x);
#pragma unroll
    for (int k = 0; k < kRun; ++k) share.at[k] = static_cast<Acc>(own[step * k * kLineThreads]);
    return share;
  }
  // Rolled, to keep the kernel small. The values pass through the array like a queue, since an
  // index that varied would move it to local memory.
#pragma unroll 1
  for (int k = 0; k < kRun; ++k) {
#pragma unroll
    for (int slot = 0; slot < kRun - 1; ++slot) share.at[slot] = share.at[slot + 1];
    const int64_t source =
        source_index(first + threadIdx.x + k * kLineThreads, job.in_length, job.mode);
    share.at[kRun - 1] = source < 0 ? static_cast<Acc>(job.cval) : static_cast<Acc>(line[source]);
  }
  return share;
}

/// Of those among the tile's first `count` values.
template <class Acc, int kRun>
__device__ __forceinline__ Acc sum_of_share(const Pack<Acc, kRun>& share, int count) {
  Acc sum = 0;
#pragma unroll
  for (int k = 0; k < kRun; ++k) {
    if (k * kLineThreads < count - static_cast<int>(threadIdx.x)) sum += share.at[k];
  }
  return sum;
}

/// Tile `t` here starts where the windows of result tile `t + 1` do.
template <class In>
__global__ void __launch_bounds__(kLineThreads)
    tile_sums_kernel(const __grid_constant__ LinesJob job) {
  using Acc = Working<In>;
  constexpr int kTile = kLineRun<Acc> * kLineThreads;
  __shared__ device::BlockReduceStorage<Acc, kLineThreads> storage[2];
  const int64_t line = job.summed_tiles.divide(blockIdx.x);
  const int64_t tile = blockIdx.x - line * job.summed_tiles.value();
  const auto share = load_share(job, static_cast<const In*>(job.in) + job.offsets(line).of[1],
                                (tile + 1) * kTile - job.before);
  const Pack<Acc, 2> sums{
      {device::block_reduce(sum_of_share(share, kTile), Plus{}, storage[0]),
       device::block_reduce(sum_of_share(share, job.head), Plus{}, storage[1])}};
  if (threadIdx.x == 0) static_cast<Pack<Acc, 2>*>(job.sums)[blockIdx.x] = sums;
}

/// This thread's part of the middle, which starts at `first`.
template <class In, class Acc = Working<In>>
__device__ __forceinline__ Acc middle_share(const LinesJob& job, const In* in, int64_t first,
                                            int64_t line, int64_t tile) {
  constexpr int kTile = kLineRun<Acc> * kLineThreads;
  Acc sum = 0;
  if (job.sums == nullptr) {
#pragma unroll 1
    for (int left = job.middle_tiles * kTile + job.head; left > 0; left -= kTile, first += kTile)
      sum += sum_of_share(load_share(job, in, first), left);
    return sum;
  }
  const auto* sums =
      static_cast<const Acc*>(job.sums) + 2 * (line * job.summed_tiles.value() + tile);
#pragma unroll 4
  for (int k = threadIdx.x; k <= job.middle_tiles; k += kLineThreads)
    sum += sums[2 * k + (k == job.middle_tiles ? 1 : 0)];
  return sum;
}

template <class Out, class Acc>
__device__ __forceinline__ void store_line_tile(const LinesJob& job, int64_t offset, int64_t left,
                                                const Acc* sums) {
  Out* out = static_cast<Out*>(job.out) + offset + threadIdx.x;
  const int count = static_cast<int>(min(left, int64_t{INT32_MAX})) - static_cast<int>(threadIdx.x);
#pragma unroll
  for (int k = 0; k < kLineRun<Acc> * kLineThreads; k += kLineThreads) {
    const Acc mean = operators::divide(sums[threadIdx.x + k], static_cast<Acc>(job.divisor),
                                       static_cast<Acc>(job.inverse));
    if (k < count) out[k] = static_cast<Out>(mean);
  }
}

template <class In>
__global__ void __launch_bounds__(kLineThreads, 8)
    lines_kernel(const __grid_constant__ LinesJob job) {
  using Acc = Working<In>;
  constexpr int kRun = kLineRun<Acc>;
  constexpr int kTile = kRun * kLineThreads;
  __shared__ Acc starts[kTile], ends[kTile], later_starts[kLineThreads];
  __shared__ device::BlockScanStorage<Acc, kLineThreads> scan_storage[2];
  __shared__ device::BlockReduceStorage<Acc, kLineThreads> reduce_storage;
  const int64_t line = job.tiles.divide(blockIdx.x);
  const int64_t tile = blockIdx.x - line * job.tiles.value();
  const auto [out_offset, in_offset] = job.offsets(line).of;
  const In* in = static_cast<const In*>(job.in) + in_offset;
  const int64_t first = tile * kTile - job.before;
  const int thread = threadIdx.x;

  const auto start_share = load_share(job, in, first);
  const auto end_share = load_share(job, in, first + (job.middle_tiles + 1) * kTile + job.head);
#pragma unroll
  for (int k = 0; k < kRun; ++k) {
    starts[thread + k * kLineThreads] = start_share.at[k];
    ends[thread + k * kLineThreads] = end_share.at[k];
  }
  const Acc middle = device::block_reduce(middle_share(job, in, first + kTile, line, tile), Plus{},
                                          reduce_storage);  // Its barrier completes the tiles.

  // A run's middle also has the later runs of `starts`, which are scanned from the last, and the
  // earlier runs of `ends`.
  const int mirrored = kLineThreads - 1 - thread;
  Acc start_total = 0;
  Acc end_total = 0;
  Acc own_ends[kRun];
#pragma unroll
  for (int k = 0; k < kRun; ++k) {
    start_total += starts[mirrored * kRun + k];
    end_total += own_ends[k] = ends[thread * kRun + k];
  }
  later_starts[mirrored] =
      device::block_scan(start_total, Plus{}, Acc{0}, scan_storage[0]).exclusive;
  const Acc earlier_ends = device::block_scan(end_total, Plus{}, Acc{0}, scan_storage[1]).exclusive;
  const Acc between = later_starts[thread] + earlier_ends + middle;  // After that scan's barrier.
  Acc* own = starts + thread * kRun;
  slide_run<kRun>(operators::ScaledSum<Acc>{}, own, between + own_ends[0], own_ends + 1, 0,
                  [&](int k, Acc sum) { own[k] = sum; });
  __syncthreads();

  const int64_t offset = out_offset + tile * kTile;
  const int64_t left = job.out_length - tile * kTile;
  if constexpr (!std::is_arithmetic_v<In>) {
    if (!job.out_is_working) return store_line_tile<In>(job, offset, left, starts);
  }
  store_line_tile<Acc>(job, offset, left, starts);
}

}  // namespace

void sum_lines(const Filter& filter, const LinesPlan& plan, double divisor, void* sums,
               Stream stream) {
  const Axes lines = batch_axes(filter, 1);
  const LinesJob job{.in = filter.in.data,
                     .out = filter.out.data,
                     .sums = plan.sum_count > 0 ? sums : nullptr,
                     .out_is_working = filter.out.dtype == working_dtype(filter.out.dtype),
                     .offsets = Indexer<2>(lines),
                     .tiles = Divisor(plan.tiles),
                     .summed_tiles = Divisor(plan.tiles + plan.middle_tiles),
                     .in_length = filter.in.extents[0],
                     .out_length = filter.out.extents[0],
                     .before = filter.before[0],
                     .middle_tiles = plan.middle_tiles,
                     .head = plan.head,
                     .mode = filter.boundary().mode,
                     .cval = filter.boundary().cval,
                     .divisor = divisor,
                     .inverse = 1 / divisor};
  const unsigned grid = grid_of(size_of(lines) * plan.tiles);
  visit_real<__half, __nv_bfloat16>(filter.in.dtype, [&]<class In>(std::type_identity<In>) {
    if (plan.sum_count > 0) {
      device::launch(tile_sums_kernel<In>,
                     {grid_of(plan.sum_count / 2), kLineThreads, 0, stream.handle}, job);
    }
    device::launch(lines_kernel<In>, {grid, kLineThreads, 0, stream.handle}, job);
  });
}

}  // namespace smemkit
