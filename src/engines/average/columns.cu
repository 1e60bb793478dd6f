#include <algorithm>

#include "backend/visit_dtype.hpp"
#include "engines/average/columns.hpp"
#include "engines/common/arithmetic.hpp"
#include "engines/common/grid.hpp"
#include "engines/common/indexer.hpp"
#include "engines/neighbourhood/values.cuh"
#include "engines/slide/run.cuh"
#include "smemkit/device/launch.cuh"

namespace smemkit {
namespace {

constexpr int kColumnThreads = 128;
/// Blocks go down a strip this many blocks wide, so that windows end on rows still in the cache.
constexpr int64_t kBlocksPerStrip = 8;

template <class Acc>
constexpr int kColumnRun = column_run(sizeof(Acc) == 8 ? DType::kFloat64 : DType::kFloat32);

struct ColumnsJob {
  const void* in;
  void* out;
  void* totals;  // Or their moving sums.
  void* heads;
  bool out_is_working;  // Otherwise it has the input's type.
  Indexer<2> offsets;   // Of a column, in the output and the input.
  Indexer<2> corner;    // A block's first column, and its run.
  int64_t columns;
  int64_t in_length;
  int64_t in_stride;
  int64_t out_length;
  int64_t out_stride;
  int64_t before;
  int64_t middle_runs;
  int head;
  Mode mode;
  double cval;
  double divisor;
  double inverse;
};

/// Where the rows of one run of inputs lie, with the boundary mode applied.
template <class In, class Acc = Working<In>>
struct RunRows {
  static constexpr int kRun = kColumnRun<Acc>;
  int64_t offsets[kRun];
  uint32_t constants;  // A bit for each row of the constant.

  /// One whole warp calls.
  __device__ __forceinline__ void list(const ColumnsJob& job, int64_t first) {
    const int lane = threadIdx.x % 32;
    const int64_t source = source_index(first + lane % kRun, job.in_length, job.mode);
    const uint32_t outside = __ballot_sync(~0U, source < 0);
    if (lane < kRun) offsets[lane] = max(source, int64_t{0}) * job.in_stride * int64_t{sizeof(In)};
    if (lane == 0) constants = outside;
  }

  __device__ __forceinline__ Pack<Acc, kRun> load(const ColumnsJob& job,
                                                  int64_t column_offset) const {
    const auto* column =
        reinterpret_cast<const char*>(static_cast<const In*>(job.in) + column_offset);
    Pack<Acc, kRun> values;
#pragma unroll
    for (int k = 0; k < kRun; ++k)
      values.at[k] = static_cast<Acc>(*reinterpret_cast<const In*>(column + offsets[k]));
    if (constants != 0) {
#pragma unroll
      for (int k = 0; k < kRun; ++k) {
        if (constants >> k & 1) values.at[k] = static_cast<Acc>(job.cval);
      }
    }
    return values;
  }
};

template <class In>
__global__ void __launch_bounds__(kColumnThreads)
    column_sums_kernel(const __grid_constant__ ColumnsJob job) {
  using Acc = Working<In>;
  constexpr int kRun = kColumnRun<Acc>;
  __shared__ RunRows<In> rows;
  const auto [first_column, run] = job.corner(blockIdx.x).of;
  if (threadIdx.x < 32) rows.list(job, (run + 1) * kRun - job.before);
  __syncthreads();

  const int64_t column = first_column + threadIdx.x;
  if (column >= job.columns) return;
  const auto values = rows.load(job, job.offsets(column).of[1]);
  Acc total = 0;
  Acc head = 0;
#pragma unroll
  for (int k = 0; k < kRun; ++k) {
    if (k == job.head) head = total;
    total += values.at[k];
  }
  static_cast<Acc*>(job.totals)[run * job.columns + column] = total;
  static_cast<Acc*>(job.heads)[run * job.columns + column] = head;
}

template <class Out, class Acc, int kRun>
__device__ __forceinline__ void store_column_run(const ColumnsJob& job, int64_t column_offset,
                                                 int64_t first, const Pack<Acc, kRun>& sums) {
  Out* out = static_cast<Out*>(job.out) + column_offset + first * job.out_stride;
  const auto count = static_cast<int>(min(job.out_length - first, int64_t{kRun}));
#pragma unroll
  for (int k = 0; k < kRun; ++k, out += job.out_stride) {
    const Acc mean =
        operators::divide(sums.at[k], static_cast<Acc>(job.divisor), static_cast<Acc>(job.inverse));
    if (k < count) *out = static_cast<Out>(mean);
  }
}

template <class In>
__global__ void __launch_bounds__(kColumnThreads, 5)
    columns_kernel(const __grid_constant__ ColumnsJob job) {
  using Acc = Working<In>;
  constexpr int kRun = kColumnRun<Acc>;
  __shared__ RunRows<In> rows[2];  // Where the windows start, and where they end.
  const auto [first_column, run] = job.corner(blockIdx.x).of;
  if (const int warp = threadIdx.x / 32; warp < 2)
    rows[warp].list(job,
                    run * kRun - job.before + warp * ((job.middle_runs + 1) * kRun + job.head));
  __syncthreads();

  const int64_t column = first_column + threadIdx.x;
  if (column >= job.columns) return;
  const auto [out_offset, in_offset] = job.offsets(column).of;
  Acc ahead = static_cast<const Acc*>(job.heads)[(run + job.middle_runs) * job.columns + column];
  if (job.middle_runs > 0) ahead += static_cast<const Acc*>(job.totals)[run * job.columns + column];
  Pack<Acc, kRun> sums = rows[0].load(job, in_offset);
  Pack<Acc, kRun> ends = rows[1].load(job, in_offset);
  slide_run<kRun>(operators::ScaledSum<Acc>{}, sums.at + 0, ahead + ends.at[0], ends.at + 1, 0,
                  [&](int k, Acc sum) { sums.at[k] = sum; });

  if constexpr (!std::is_arithmetic_v<In>) {
    if (!job.out_is_working) return store_column_run<In>(job, out_offset, run * kRun, sums);
  }
  store_column_run<Acc>(job, out_offset, run * kRun, sums);
}

struct ColumnsLaunch {
  ColumnsJob job;
  unsigned blocks;
};

/// For `runs` runs of each column.
ColumnsLaunch columns_launch(const Filter& filter, const ColumnsPlan& plan, int64_t runs,
                             void* totals, void* heads, double divisor) {
  Axes columns = batch_axes(filter, 0);
  columns.erase(columns.end() - 1 - plan.axis);
  const int64_t blocks = ceil_div(plan.columns, kColumnThreads);
  const int64_t strips = ceil_div(blocks, kBlocksPerStrip);
  const int64_t width = ceil_div(blocks, strips);
  const Axes corners{
      {strips, {width * kColumnThreads, 0}}, {runs, {0, 1}}, {width, {kColumnThreads, 0}}};
  return {{.in = filter.in.data,
           .out = filter.out.data,
           .totals = totals,
           .heads = heads,
           .out_is_working = filter.out.dtype == working_dtype(filter.out.dtype),
           .offsets = Indexer<2>(merged(columns)),
           .corner = Indexer<2>(corners),
           .columns = plan.columns,
           .in_length = filter.in.extents[plan.axis],
           .in_stride = filter.in.strides[plan.axis],
           .out_length = filter.out.extents[plan.axis],
           .out_stride = filter.out.strides[plan.axis],
           .before = filter.before[plan.axis],
           .middle_runs = plan.middle_runs,
           .head = plan.head,
           .mode = filter.mode,
           .cval = filter.cval,
           .divisor = divisor,
           .inverse = 1 / divisor},
          grid_of(size_of(corners))};
}

}  // namespace

void sum_column_runs(const Filter& filter, const ColumnsPlan& plan, void* totals, void* heads,
                     Stream stream) {
  const ColumnsLaunch launch =
      columns_launch(filter, plan, plan.runs + plan.middle_runs, totals, heads, 1);
  visit_real<__half, __nv_bfloat16>(filter.in.dtype, [&]<class In>(std::type_identity<In>) {
    device::launch(column_sums_kernel<In>, {launch.blocks, kColumnThreads, 0, stream.handle},
                   launch.job);
  });
}

void average_columns(const Filter& filter, const ColumnsPlan& plan, void* middles, void* heads,
                     double divisor, Stream stream) {
  const ColumnsLaunch launch = columns_launch(filter, plan, plan.runs, middles, heads, divisor);
  visit_real<__half, __nv_bfloat16>(filter.in.dtype, [&]<class In>(std::type_identity<In>) {
    device::launch(columns_kernel<In>, {launch.blocks, kColumnThreads, 0, stream.handle},
                   launch.job);
  });
}

}  // namespace smemkit
