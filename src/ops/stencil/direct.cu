#include <algorithm>
#include <cmath>

#include "ops/common/arithmetic.hpp"
#include "ops/common/grid.hpp"
#include "ops/common/indexer.hpp"
#include "ops/filter/any_type.cuh"
#include "ops/filter/box_cost.hpp"
#include "ops/filter/values.cuh"
#include "ops/stencil/direct.hpp"
#include "smemkit/device/launch.cuh"

namespace smemkit {
namespace {

constexpr int kThreads = 256;
constexpr int kRun = 16;
constexpr int kTapAxes = 3;
/// More would be too long a sum in the working type, and slower than a box anyway.
constexpr int kMostWeightsInRuns = 64;

/// Along the fastest axis a thread's results are a warp apart, so that the lanes' lie side by side.
constexpr int spacing_along(int axis) { return axis == 0 ? 32 : 1; }

struct DirectFilter {
  struct TapAxis {
    int64_t extent = 1;
    int64_t stride = 0;
    int window = 1;
    int before = 0;
    int weight_step = 0;
  };

  const void* in;
  void* out;
  DType in_dtype;
  DType out_dtype;
  int64_t threads;
  TapAxis axes[kTapAxes];  // The windowed ones.
  Indexer<kTapAxes> indices;
  Indexer<2> offsets;  // In the input, leaving out the windowed axes, and in the output.
  Mode mode;
  double cval;

  // Of the axis that runs lie along, which has no window.
  Indexer<2> run_start;  // The start of the run's group, and its place in the group.
  int64_t last_group_start;
  int spacing;
  int64_t in_stride;
  int64_t out_stride;
};

/// Calls `visit(weight, outside, offset)` for each weight but zeros; `outside` means the constant.
template <class Acc, class Visit>
__device__ __forceinline__ void for_each_tap(const DirectFilter& filter, const Acc* weights,
                                             int64_t thread, Visit visit) {
  struct Place {
    int64_t offset;
    bool outside;
  };
  const auto indices = filter.indices(thread);
  const auto moved = [&](Place place, int axis, int tap) {
    const DirectFilter::TapAxis& along = filter.axes[axis];
    const int64_t source =
        source_index(indices.of[axis] + (tap - along.before), along.extent, filter.mode);
    return Place{place.offset + source * along.stride, place.outside || source < 0};
  };
  const auto& [cols, rows, planes] = filter.axes;
#pragma unroll 1
  for (int z = 0; z < planes.window; ++z) {
    const Place plane = moved({}, 2, z);
#pragma unroll 1
    for (int y = 0; y < rows.window; ++y) {
      const Place row = moved(plane, 1, y);
#pragma unroll 1
      for (int x = 0; x < cols.window; ++x) {
        const Acc weight =
            weights[z * planes.weight_step + y * rows.weight_step + x * cols.weight_step];
        if (weight == 0) continue;
        const Place tap = moved(row, 0, x);
        visit(weight, tap.outside, tap.offset);
      }
    }
  }
}

template <class Acc>
__global__ void __launch_bounds__(kThreads)
    direct_kernel(const __grid_constant__ DirectFilter filter, const Acc* weights) {
  const int64_t thread = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (thread >= filter.threads) return;
  const auto offsets = filter.offsets(thread);
  double sum = 0;  // Up to a million terms.
  for_each_tap(filter, weights, thread, [&](Acc weight, bool outside, int64_t offset) {
    sum += weight * (outside ? static_cast<Acc>(filter.cval)
                             : load_as<Acc>(filter.in, filter.in_dtype, offsets.of[0] + offset));
  });
  store_as(filter.out, filter.out_dtype, offsets.of[1], sum);
}

template <class In, class Acc>
__global__ void __launch_bounds__(kThreads, sizeof(Acc) == 8 ? 2 : 3)
    direct_runs_kernel(const __grid_constant__ DirectFilter filter, const Acc* weights) {
  using Out = std::conditional_t<std::is_integral_v<In>, Acc, In>;
  const int64_t thread = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (thread >= filter.threads) return;
  const auto offsets = filter.offsets(thread);
  // The last group of runs moves back to fit, and stores only what the one before it did not.
  const auto [group_start, member] = filter.run_start(thread).of;
  const int64_t first = min(group_start, filter.last_group_start) + member;
  const In* in = static_cast<const In*>(filter.in) + offsets.of[0] + first * filter.in_stride;
  const auto step_bytes = static_cast<int>(filter.spacing * filter.in_stride * sizeof(In));
  const auto cval = static_cast<Acc>(filter.cval);

  Acc sums[kRun] = {};
  for_each_tap(filter, weights, thread, [&](Acc weight, bool outside, int64_t offset) {
    if (outside) {
#pragma unroll
      for (Acc& sum : sums) sum = fma(weight, cval, sum);
      return;
    }
    const auto* start = reinterpret_cast<const char*>(in + offset);
    In values[kRun];
#pragma unroll
    for (int k = 0; k < kRun; ++k)
      values[k] = *reinterpret_cast<const In*>(start + int64_t{k} * step_bytes);
#pragma unroll
    for (int k = 0; k < kRun; ++k) sums[k] = fma(weight, static_cast<Acc>(values[k]), sums[k]);
  });

  Out* out = static_cast<Out*>(filter.out) + offsets.of[1] + first * filter.out_stride;
  const auto repeated = static_cast<int>(group_start - first);
#pragma unroll
  for (int k = 0; k < kRun; ++k, out += filter.spacing * filter.out_stride) {
    if (k * filter.spacing >= repeated) *out = static_cast<Out>(sums[k]);
  }
}

DirectFilter describe(const Filter& filter, int run_axis, const PerAxis& weight_steps) {
  DirectFilter direct{filter.in.data, filter.out.data, filter.in.dtype, filter.out.dtype};
  direct.mode = filter.mode;
  direct.cval = filter.cval;
  Axes indices;
  Axes offsets;
  Axes run_start;
  const auto add = [&](int64_t extent) {
    for (Axes* axes : {&indices, &offsets, &run_start}) axes->insert(axes->begin(), {extent});
  };
  for (int axis = 0, tap_axis = 0; axis < filter.out.rank(); ++axis) {
    const int64_t extent = filter.out.extents[axis];
    const bool windowed = filter.window[axis] > 1;
    if (axis == run_axis) {
      direct.spacing = spacing_along(axis);
      const int group = kRun * direct.spacing;
      add(direct.spacing);
      run_start.front().strides[1] = 1;
      add(ceil_div(extent, group));
      run_start.front().strides[0] = group;
      direct.last_group_start = extent - group;
      direct.in_stride = filter.in.strides[axis];
      direct.out_stride = filter.out.strides[axis];
    } else {
      add(extent);
      offsets.front().strides = {windowed ? 0 : filter.in.strides[axis], filter.out.strides[axis]};
      if (windowed) indices.front().strides[tap_axis] = 1;
    }
    if (!windowed) continue;
    direct.axes[tap_axis++] = {
        extent, filter.in.strides[axis], static_cast<int>(filter.window[axis]),
        static_cast<int>(filter.before[axis]), static_cast<int>(weight_steps[axis])};
  }
  direct.threads = size_of(indices);
  direct.indices = Indexer<kTapAxes>(merged(indices));
  direct.offsets = Indexer<2>(merged(offsets));
  direct.run_start = Indexer<2>(merged(run_start));
  return direct;
}

}  // namespace

DirectPlan plan_direct(const Filter& filter, int weight_count) {
  DirectPlan best{.cost = HUGE_VAL};
  if (weight_count > kMostWeightsInRuns) return best;
  const auto in_bytes = static_cast<int64_t>(size_of(filter.in.dtype));
  const double slowdown = (filter.out.dtype == DType::kFloat64 ? 1.8 : 1) *
                          (filter.windowed_axes().size() > 1 ? 1.4 : 1);
  int64_t side_by_side = 1;  // Results in the axes before this one.
  for (int axis = 0; axis < filter.out.rank(); side_by_side *= filter.out.extents[axis++]) {
    const int64_t extent = filter.out.extents[axis];
    const int group = kRun * spacing_along(axis);
    if (filter.window[axis] > 1 || extent < group ||
        std::abs(filter.in.strides[axis]) * in_bytes > 1 << 25)
      continue;
    // Instructions per result, fitted to an H100: a load, a conversion and a multiply-add per tap,
    // and more where a warp's loads are far apart.
    const double scatter =
        axis == 0 ? 0 : std::max(32.0 / static_cast<double>(side_by_side) - 1, 0.0) / 4;
    const double per_result = slowdown * (22 + 3 * scatter + weight_count * (6.5 + 2 * scatter));
    const int64_t results = round_up(extent, group) * (filter.out.size() / extent);
    const double cost = per_result * static_cast<double>(results) * kBytesPerInstruction;
    if (cost < best.cost) best = {axis, cost};
  }
  return best;
}

void correlate_directly(const Filter& filter, const DirectPlan& plan, const void* weights,
                        const PerAxis& weight_steps, Stream stream) {
  const DirectFilter direct = describe(filter, plan.run_axis, weight_steps);
  const device::LaunchConfig config{grid_of(ceil_div(direct.threads, kThreads)), kThreads, 0,
                                    stream.handle};
  visit_real<__half, __nv_bfloat16>(filter.in.dtype, [&]<class In>(std::type_identity<In>) {
    using Acc = Working<In>;
    device::launch(plan.run_axis < 0 ? direct_kernel<Acc> : direct_runs_kernel<In, Acc>, config,
                   direct, static_cast<const Acc*>(weights));
  });
}

}  // namespace smemkit
