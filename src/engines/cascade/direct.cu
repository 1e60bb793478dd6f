#include <algorithm>

#include "engines/cascade/cascade.hpp"
#include "engines/cascade/direct.hpp"
#include "engines/common/arithmetic.hpp"
#include "engines/common/grid.hpp"
#include "engines/common/indexer.hpp"
#include "engines/neighbourhood/any_type.cuh"
#include "operators/extreme.hpp"
#include "smemkit/device/launch.cuh"

namespace smemkit::cascade {
namespace {

constexpr int kDirectThreads = 256;

struct DirectFilter {
  struct TapAxis {
    int64_t extent;
    int64_t stride;
    Divisor threads_per_step;
    Divisor size;
    int window;
    int before;
    int weight_step;
    Mode mode;
    int precedence;
    double cval;
    uint64_t constant_key;
  };

  const void* in;
  const void* source;
  void* out;
  DType in_dtype;
  DType out_dtype;
  int in_bytes;
  int out_bytes;
  int64_t threads;
  Indexer<3> offsets;  // In the input, leaving out the windowed axes; the source; the output.
  TapAxis axes[kMaxRank];
  int rank;
  int lines;  // Of the window, along its first axis.

  Statistic statistic;
  const void* weights;
  bool has_float_weights;
  int first_height;  // The weight whose sum does not wrap.
  bool wraps;
  IntegerRange range;
  double divisor;
  operators::OrderKeys in_keys;
  operators::OrderKeys out_keys;
  operators::Selection selection;
};

/// An element of the input, or else the axis whose constant stands for it.
struct Tap {
  int64_t offset;
  int outside = -1;
  int weight_number = 0;
};

/// Calls `visit(tap, weight)` for all but the holes.
template <class Visit>
__device__ __forceinline__ void for_each_tap(const DirectFilter& filter, int64_t thread,
                                             int64_t offset, Visit visit) {
  const auto index_along = [&](int axis) {
    return filter.axes[axis].size.remainder(filter.axes[axis].threads_per_step.divide(thread));
  };
  const auto moved = [&](Tap tap, int axis, int64_t index, int position) {
    const DirectFilter::TapAxis& along = filter.axes[axis];
    const int64_t source =
        source_index(index + (position - along.before), along.extent, along.mode);
    if (source < 0 && (tap.outside < 0 || along.precedence > filter.axes[tap.outside].precedence))
      tap.outside = axis;
    return Tap{tap.offset + source * along.stride, tap.outside,
               tap.weight_number + position * along.weight_step};
  };
  const int64_t first_index = index_along(0);
#pragma unroll 1
  for (int line = 0; line < filter.lines; ++line) {
    Tap start{offset};
#pragma unroll 1
    for (int axis = 1, rest = line; axis < filter.rank; rest /= filter.axes[axis++].window)
      start = moved(start, axis, index_along(axis), rest % filter.axes[axis].window);
#pragma unroll 1
    for (int position = 0; position < filter.axes[0].window; ++position) {
      const int number = start.weight_number + position * filter.axes[0].weight_step;
      const double weight = filter.weights == nullptr ? 1
                            : filter.has_float_weights
                                ? static_cast<const float*>(filter.weights)[number]
                                : static_cast<const double*>(filter.weights)[number];
      if (!is_hole(filter.statistic, weight)) visit(moved(start, 0, first_index, position), weight);
    }
  }
}

__device__ __forceinline__ double combined_numbers(const DirectFilter& filter, int64_t thread,
                                                   int64_t offset) {
  const bool raises = is_raised(filter.statistic);
  const double sign = filter.statistic == Statistic::kRaisedMax ? -1 : 1;
  double total = raises ? operators::kInfinity<double> : 0;
  for_each_tap(filter, thread, offset, [&](const Tap& tap, double weight) {
    const double value = tap.outside < 0 ? load_as<double>(filter.in, filter.in_dtype, tap.offset)
                                         : filter.axes[tap.outside].cval;
    if (!raises) {
      total += weight * value;
      return;
    }
    const bool wraps = filter.wraps && tap.weight_number != filter.first_height;
    total = operators::least(
        total, sign * (wraps ? filter.range.wrapped(value + weight) : value + weight));
  });
  return sign * total / filter.divisor;
}

struct Census {
  int below;
  uint64_t least;
};

/// How many of a window's keys are below `bound`, and the least of the others.
__device__ __noinline__ Census census(const DirectFilter& filter, int64_t thread, int64_t offset,
                                      uint64_t bound) {
  Census found{0, operators::kMissing<uint64_t>};
  for_each_tap(filter, thread, offset, [&](const Tap& tap, double /*weight*/) {
    const uint64_t key = tap.outside < 0
                             ? filter.in_keys.of(load_bits(filter.in, filter.in_bytes, tap.offset))
                             : filter.axes[tap.outside].constant_key;
    found.below += int{key < bound};
    if (key >= bound && key < found.least) found.least = key;
  });
  return found;
}

/// A rank's key is found bit by bit.
__device__ __forceinline__ uint64_t chosen_key(const DirectFilter& filter, int64_t thread,
                                               int64_t offset) {
  if (!selects(filter.statistic)) return census(filter, thread, offset, 0).least;
  const operators::Selection& selection = filter.selection;
  const int count = selection.has_missing
                        ? census(filter, thread, offset, operators::kMissing<uint64_t>).below
                        : selection.least_count;
  return selection.result<uint64_t>(count, [&](int rank) {
    uint64_t key = 0;
#pragma unroll 1
    for (uint64_t bit = uint64_t{1} << (8 * filter.in_bytes - 1); bit != 0; bit >>= 1) {
      if (census(filter, thread, offset, key | bit).below <= rank) key |= bit;
    }
    return key;
  });
}

__global__ void __launch_bounds__(kDirectThreads)
    direct_kernel(const __grid_constant__ DirectFilter filter) {
  const int64_t thread = int64_t{blockIdx.x} * kDirectThreads + threadIdx.x;
  if (thread >= filter.threads) return;
  const auto [in, source, out] = filter.offsets(thread).of;
  if (takes_keys(filter.statistic)) {
    return store_bits(filter.out, filter.out_bytes, out,
                      filter.out_keys.bits(chosen_key(filter, thread, in)));
  }
  double result = combined_numbers(filter, thread, in);
  if (filter.source != nullptr) result += load_as<double>(filter.source, filter.out_dtype, source);
  store_as(filter.out, filter.out_dtype, out, result);
}

void describe_axes(DirectFilter& direct, const Filter& filter, const Rule& rule,
                   const GpuWeights* weights) {
  Axes offsets;
  int64_t threads_per_step = 1;
  for (int axis = 0; axis < filter.out.rank(); threads_per_step *= filter.out.extents[axis++]) {
    const int64_t extent = filter.out.extents[axis];
    const bool is_windowed = filter.window[axis] > 1 || (axis == 0 && filter.windowed_rank() == 0);
    offsets.insert(offsets.begin(),
                   {extent,
                    {is_windowed ? 0 : filter.in.strides[axis],
                     filter.source ? filter.source->strides[axis] : 0, filter.out.strides[axis]}});
    if (!is_windowed) continue;
    const auto [mode, cval, precedence] = filter.boundaries[axis];
    if (direct.rank > 0) direct.lines *= static_cast<int>(filter.window[axis]);
    direct.axes[direct.rank++] = {extent,
                                  filter.in.strides[axis],
                                  Divisor(threads_per_step),
                                  Divisor(extent),
                                  static_cast<int>(filter.window[axis]),
                                  static_cast<int>(filter.before[axis]),
                                  weights == nullptr ? 0 : static_cast<int>(weights->steps()[axis]),
                                  mode,
                                  precedence,
                                  cval,
                                  constant_key(rule, filter.in.dtype, cval)};
  }
  direct.offsets = Indexer<3>(merged(offsets));
}

}  // namespace

void filter_directly(const Filter& filter, const Rule& rule, GpuWeights* weights, Stream stream) {
  const DType out = filter.out.dtype;
  DirectFilter direct{.in = filter.in.data,
                      .source = filter.source ? filter.source->data : nullptr,
                      .out = filter.out.data,
                      .in_dtype = filter.in.dtype,
                      .out_dtype = out,
                      .in_bytes = static_cast<int>(size_of(filter.in.dtype)),
                      .out_bytes = static_cast<int>(size_of(out)),
                      .threads = filter.out.size(),
                      .lines = 1,
                      .statistic = rule.statistic,
                      .wraps = !is_floating(out) && size_of(out) < 8,
                      .range = IntegerRange(out),
                      .in_keys = input_keys(rule, filter.in.dtype),
                      .out_keys = output_keys(rule, out),
                      .selection = selection_of(rule, filter)};
  describe_axes(direct, filter, rule, weights);
  direct.divisor = rule.statistic == Statistic::kMean ? direct.lines * direct.axes[0].window : 1;
  if (weights != nullptr) {
    const std::vector<double>& values = weights->values();
    direct.weights = weights->on_device();
    direct.has_float_weights = weights->working() == DType::kFloat32;
    direct.first_height = static_cast<int>(
        std::ranges::find_if(values, [](double value) { return !std::isnan(value); }) -
        values.begin());
  }
  device::launch(
      direct_kernel,
      {grid_of(ceil_div(direct.threads, kDirectThreads)), kDirectThreads, 0, stream.handle},
      direct);
}

}  // namespace smemkit::cascade
