#include "engines/common/arithmetic.hpp"
#include "engines/common/grid.hpp"
#include "engines/common/indexer.hpp"
#include "engines/neighbourhood/any_type.cuh"
#include "engines/neighbourhood/direct.hpp"
#include "smemkit/device/launch.cuh"

namespace smemkit {
namespace {

constexpr int kThreads = 256;
constexpr int kTapAxes = 3;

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

DirectFilter describe(const Filter& filter, const PerAxis& weight_steps) {
  DirectFilter direct{filter.in.data, filter.out.data, filter.in.dtype, filter.out.dtype};
  direct.threads = filter.out.size();
  direct.mode = filter.mode;
  direct.cval = filter.cval;
  Axes indices;
  Axes offsets;
  for (int axis = 0, tap_axis = 0; axis < filter.out.rank(); ++axis) {
    const int64_t extent = filter.out.extents[axis];
    const bool windowed = filter.window[axis] > 1;
    indices.insert(indices.begin(), {extent});
    offsets.insert(offsets.begin(),
                   {extent, {windowed ? 0 : filter.in.strides[axis], filter.out.strides[axis]}});
    if (!windowed) continue;
    indices.front().strides[tap_axis] = 1;
    direct.axes[tap_axis++] = {
        extent, filter.in.strides[axis], static_cast<int>(filter.window[axis]),
        static_cast<int>(filter.before[axis]), static_cast<int>(weight_steps[axis])};
  }
  direct.indices = Indexer<kTapAxes>(merged(indices));
  direct.offsets = Indexer<2>(merged(offsets));
  return direct;
}

}  // namespace

void correlate_directly(const Filter& filter, const void* weights, const PerAxis& weight_steps,
                        Stream stream) {
  const DirectFilter direct = describe(filter, weight_steps);
  const device::LaunchConfig config{grid_of(ceil_div(direct.threads, kThreads)), kThreads, 0,
                                    stream.handle};
  if (filter.out.dtype == DType::kFloat64) {
    device::launch(direct_kernel<double>, config, direct, static_cast<const double*>(weights));
  } else {
    device::launch(direct_kernel<float>, config, direct, static_cast<const float*>(weights));
  }
}

}  // namespace smemkit
