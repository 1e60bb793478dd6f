#include "ops/common/arithmetic.hpp"
#include "ops/common/grid.hpp"
#include "ops/common/indexer.hpp"
#include "ops/filter/any_type.cuh"
#include "ops/stencil/direct.hpp"
#include "smemkit/device/launch.cuh"

namespace smemkit {
namespace {

constexpr int kThreads = 256;
constexpr int kWindowedAxes = 3;

struct DirectFilter {
  struct WindowedAxis {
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
  int64_t size;
  WindowedAxis axes[kWindowedAxes];
  Indexer<kWindowedAxes> indices;
  Indexer<2> offsets;  // In the input, leaving out the windowed axes, and in the output.
  Mode mode;
  double cval;
};

template <class Acc>
__global__ void __launch_bounds__(kThreads) direct_kernel(const __grid_constant__ DirectFilter filter, const Acc* weights) {
  const int64_t position = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (position >= filter.size) return;
  const auto indices = filter.indices(position);
  const auto offsets = filter.offsets(position);
  const auto source = [&](int axis, int tap) {
    return source_index(indices.of[axis] + tap - filter.axes[axis].before, filter.axes[axis].extent, filter.mode);
  };
  const auto& [cols, rows, planes] = filter.axes;
  double sum = 0;  // Up to a million terms.
  for (int z = 0; z < planes.window; ++z) {
    const int64_t plane = source(2, z);
    for (int y = 0; y < rows.window; ++y) {
      const int64_t row = source(1, y);
#pragma unroll 1
      for (int x = 0; x < cols.window; ++x) {
        const Acc weight = weights[z * planes.weight_step + y * rows.weight_step + x * cols.weight_step];
        if (weight == 0) continue;
        const int64_t col = source(0, x);
        const int64_t offset = offsets.of[0] + plane * planes.stride + row * rows.stride + col * cols.stride;
        sum += weight * ((plane | row | col) < 0 ? static_cast<Acc>(filter.cval) : load_as<Acc>(filter.in, filter.in_dtype, offset));
      }
    }
  }
  store_as(filter.out, filter.out_dtype, offsets.of[1], sum);
}

}  // namespace

void correlate_directly(const Filter& filter, const void* weights, const PerAxis& weight_steps, Stream stream) {
  DirectFilter direct{filter.in.data, filter.out.data, filter.in.dtype, filter.out.dtype, filter.out.size()};
  direct.mode = filter.mode;
  direct.cval = filter.cval;
  Axes indices;
  Axes offsets;
  for (int axis = 0, windowed = 0; axis < filter.out.rank(); ++axis) {
    const int64_t extent = filter.out.extents[axis];
    Axis& index = *indices.insert(indices.begin(), {extent});
    Axis& offset = *offsets.insert(offsets.begin(), {extent, {filter.in.strides[axis], filter.out.strides[axis]}});
    if (filter.window[axis] == 1) continue;
    index.strides[windowed] = 1;
    offset.strides[0] = 0;
    direct.axes[windowed++] = {extent, filter.in.strides[axis], static_cast<int>(filter.window[axis]),
                               static_cast<int>(filter.before[axis]), static_cast<int>(weight_steps[axis])};
  }
  direct.indices = Indexer<kWindowedAxes>(indices);
  direct.offsets = Indexer<2>(offsets);
  const device::LaunchConfig config{grid_of(ceil_div(direct.size, kThreads)), kThreads, 0, stream.handle};
  if (filter.out.dtype == DType::kFloat64) {
    device::launch(direct_kernel<double>, config, direct, static_cast<const double*>(weights));
  } else {
    device::launch(direct_kernel<float>, config, direct, static_cast<const float*>(weights));
  }
}

}  // namespace smemkit
