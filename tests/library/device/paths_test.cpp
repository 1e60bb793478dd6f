// One small call for each strategy of the memory-bound ops. These tests check the results;
// tests/simulated checks which kernels each of them launches.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "support/backend_test.hpp"
#include "support/filter_cases.hpp"
#include "support/op_case.hpp"
#include "support/random.hpp"
#include "support/rolling_case.hpp"

namespace smemkit::test {
namespace {

constexpr DType kU8 = DType::kUInt8;
constexpr DType kU16 = DType::kUInt16;
constexpr DType kF16 = DType::kFloat16;
constexpr DType kF32 = DType::kFloat32;
constexpr DType kF64 = DType::kFloat64;

Operand array(DType dtype, const Dims& shape, const Dims& strides = {}) {
  Random random(shape[0]);
  const ArraySpec spec{dtype, shape};
  return {spec, any_values(random, spec), {.strides = strides, .guard_bytes = 0}};
}

/// Positive weights that sum to about 1. A `star` is a cube with them only on the axes through its
/// centre.
Operand weights(const Dims& shape, bool star = false) {
  Operand operand = array(kF32, shape);
  operand.on_host = true;
  const int64_t count = std::ssize(operand.values);
  for (int64_t index = 0; index < count; ++index) {
    int off_centre = 0;
    for (int64_t axis = 0, rest = index; axis < shape.size(); ++axis, rest /= shape[0])
      off_centre += rest % shape[0] != shape[0] / 2;
    const Real weight = (1 + operand.values[index] / 2) /
                        static_cast<Real>(star ? (shape[0] - 1) * shape.size() + 1 : count);
    operand.values[index] = star && off_centre > 1 ? 0 : weight;
  }
  return operand;
}

/// With 1% NaN.
Operand with_gaps(Operand operand) {
  Random random(1);
  for (Real& value : operand.values) value = random.chance(0.01) ? kNan : value;
  return operand;
}

struct Path {
  const char* name;
  std::function<Case(Mode)> make;
  bool has_modes = false;
};

Path plain(const char* name, const std::function<Case()>& make) {
  return {name, [=](Mode) { return make(); }};
}

Path averaging(const char* name, DType dtype, const Dims& shape, const Dims& window,
               const Dims& axes = {}) {
  return {name,
          [=](Mode mode) {
            return moving_average_case(array(dtype, shape), {window, axes, {}, mode, 0.5});
          },
          true};
}

/// With 1% NaN among floats. Unless it is a count, a window needs one value.
Path rolling_path(const char* name, DType dtype, const Dims& shape, RollingOptions options) {
  if (options.op != RollingOp::kCount) options.min_count = 1;
  return plain(name, [=] {
    Operand in = array(dtype, shape);
    if (facts_of(dtype).is_float()) {
      for (std::size_t index = 7; index < in.values.size(); index += 101) in.values[index] = kNan;
    }
    return rolling_case(in, options);
  });
}

Path stencilling(const char* name, DType dtype, const Dims& shape, const Dims& window,
                 int steps = 1, bool star = false) {
  return {name,
          [=](Mode mode) {
            return stencil_case(array(dtype, shape), weights(window, star),
                                {.steps = steps, .mode = mode, .cval = 0.5});
          },
          true};
}

/// The first axis has the mode that is tested, and the others the next ones.
AxisList<Mode> modes_from(Mode mode, int axes) {
  AxisList<Mode> modes;
  for (int axis = 0; axis < axes; ++axis)
    modes.push_back(static_cast<Mode>((static_cast<int>(mode) + axis) % 5));
  return modes;
}

Path with_source(const char* name, DType dtype, const Dims& shape, const Dims& source_shape,
                 const Dims& window, int steps, bool star) {
  return {name,
          [=](Mode mode) {
            return stencil_case(
                array(dtype, shape), weights(window, star),
                {.steps = steps, .cval = 0.5, .modes = modes_from(mode, window.size())},
                array(dtype, source_shape));
          },
          true};
}

/// With weights that are their own mirror image, along the first axes.
Path separating(const char* name, DType dtype, const Dims& shape, const Dims& lengths,
                double cval = 3) {
  SeparableFilterOptions options{.cval = cval, .dtype = dtype};
  for (const int64_t length : lengths) {
    options.axes.push_back(options.axes.size());
    std::vector<double>& line = options.weights.emplace_back();
    for (int64_t k = 0; k < length; ++k)
      line.push_back(static_cast<double>(1 + std::min(k, length - 1 - k)) /
                     static_cast<double>(length * length) * 3);
  }
  return {name,
          [=](Mode mode) mutable {
            options.modes = modes_from(mode, lengths.size());
            return separable_case(array(dtype, shape), options);
          },
          true};
}

/// A Gaussian of an integer image's first two axes. Sums in its flat and its evenly rising parts
/// are whole numbers, but for their rounding.
Path blurring(const char* name, DType dtype, const Dims& shape, double sigma) {
  std::vector<double> line;
  for (int x = -static_cast<int>(4 * sigma); x <= 4 * sigma; ++x)
    line.push_back(std::exp(-0.5 * x * x / sigma / sigma));
  const double total = std::accumulate(line.begin(), line.end(), 0.0);
  for (double& weight : line) weight /= total;
  return {name,
          [=](Mode mode) {
            Operand in = array(dtype, shape);
            const TypeFacts facts = facts_of(dtype);
            const int64_t cols = count_of(shape) / shape[0];
            for (int64_t index = 0; index < count_of(shape); ++index) {
              const int64_t row = index / cols;
              const int64_t level = 3 + row / 30 * 37;
              const Real parts[] = {in.values[index], facts.highest, facts.lowest + row,
                                    static_cast<Real>(level)};
              in.values[index] = parts[(row / 30 + index % cols / 40) % 4];
            }
            return separable_case(
                in, {.weights = {line}, .axes = {0, 1}, .mode = mode, .cval = 3, .dtype = dtype});
          },
          true};
}

/// Along the first axes. A `disk` leaves out the box's corners. Floats have a NaN.
Path ranking(const char* name, DType dtype, const Dims& shape, RankFilterOptions options,
             bool disk = false) {
  for (int axis = 0; axis < options.size.size(); ++axis) options.axes.push_back(axis);
  for (int64_t tap = 0, side = options.size[0]; disk && tap < side * side; ++tap)
    options.footprint.push_back(2 * std::hypot(tap / side - side / 2, tap % side - side / 2) <
                                        static_cast<double>(side - 0.5)
                                    ? 1
                                    : 0);
  return {name,
          [=](Mode mode) mutable {
            Operand in = array(dtype, shape);
            if (facts_of(dtype).is_float()) in.values[in.values.size() / 3] = kNan;
            options.cval = 1;
            if (options.steps == 1)
              options.modes = modes_from(mode, options.size.size());
            else
              options.mode = mode == Mode::kWrap ? mode : Mode::kConstant;
            return rank_case(in, options);
          },
          true};
}

const Path kPaths[] = {
    plain("add_contiguous", [] { return add_case(array(kF32, {4096}), array(kF32, {4096})); }),
    plain("add_broadcast", [] { return add_case(array(kU8, {333, 7}), array(kU8, {7})); }),
    plain("add_short_rows",
          [] { return add_case(array(kU8, {50, 3, 2, 3}), array(kU8, {50, 1, 2, 1})); }),
    plain("add_transposed",
          [] { return add_case(array(kF32, {256, 256}), array(kF32, {256, 256}, {1, 256})); }),

    plain("transpose_tiles",
          [] { return transpose_case(array(kF32, {2, 384, 376}), {{0, 2, 1}}); }),
    plain("transpose_small_tiles",
          [] { return transpose_case(array(kF32, {2, 128, 120}), {{0, 2, 1}}); }),
    plain("transpose_byte_tiles", [] { return transpose_case(array(kU8, {1152, 1024})); }),
    plain("transpose_half_tiles", [] { return transpose_case(array(kF16, {64, 8448})); }),
    plain("transpose_small_byte_tiles", [] { return transpose_case(array(kU8, {128, 512})); }),
    plain("transpose_small_half_tiles", [] { return transpose_case(array(kF16, {64, 256})); }),
    plain("transpose_odd", [] { return transpose_case(array(kF32, {301, 211})); }),
    plain("transpose_odd_doubles",
          [] { return transpose_case(array(kF64, {2, 259, 51}), {{0, 2, 1}}); }),
    plain("transpose_skewed_bytes", [] { return transpose_case(array(kU8, {769, 301})); }),
    plain("transpose_joined_axes", [] { return transpose_case(array(kF16, {3, 135, 67, 3})); }),
    plain("transpose_narrow_halves", [] { return transpose_case(array(kF16, {1001, 51})); }),
    plain("transpose_padded_rows",
          [] { return transpose_case(array(kU8, {387, 259}, {-263, 1})); }),
    plain("transpose_few_rows", [] { return transpose_case(array(kU8, {91, 1003})); }),
    plain("transpose_odd_bytes", [] { return transpose_case(array(kU8, {601, 64})); }),
    plain("transpose_channels",
          [] { return transpose_case(array(kU8, {2, 30000, 3}), {{0, 2, 1}}); }),
    // With their padding, the usual tiles of these two exceed the 64 KB of sm_75.
    plain("transpose_many_short_rows",
          [] { return transpose_case(array(kU8, {2, 21, 42, 235, 2}), {{3, 1, 4, 2, 0}}); }),
    plain("transpose_short_padded_rows",
          [] { return transpose_case(array(kF32, {138, 6, 11}, {114, 19, 1})); }),
    plain("transpose_long_runs",
          [] { return transpose_case(array(kF32, {5, 7, 129}), {{1, 0, 2}}); }),

    plain("scan_one_tile", [] { return scan_case(array(kF32, {5000})); }),
    // Every thread has 51 rows or none. One with fewer may share a bank in its last few.
    plain("scan_carries", [] { return scan_case(array(kF32, {449973})); }),
    plain("scan_ragged_carries", [] { return scan_case(array(kF32, {450000})); }),
    plain("scan_column_carries", [] { return scan_case(array(kF64, {14000, 32}), {.axis = 0}); }),
    plain("scan_odd_rows", [] { return scan_case(array(kF16, {2, 450, 331}), {.axis = 1}); }),
    plain("scan_odd_rows_of_short_lines",
          [] { return scan_case(array(kF32, {3, 13, 601}), {.axis = 1, .reverse = true}); }),
    plain("scan_odd_rows_widened",
          [] { return scan_case(array(DType::kInt16, {500, 101}), {.axis = 0}); }),
    plain("scan_widened_lines", [] { return scan_case(array(kU8, {301, 67})); }),
    plain("scan_widened_line",
          [] { return scan_case(array(DType::kInt32, {30001}), {.exclusive = true}); }),
    plain("scan_whole_rows",
          [] { return scan_case(array(DType::kBFloat16, {1500, 191}), {.axis = 0}); }),
    plain("scan_few_columns", [] { return scan_case(array(kF16, {7, 1501, 5}), {.axis = 1}); }),
    plain("scan_short_lines", [] { return scan_case(array(kF16, {700, 60})); }),
    plain("scan_warp_lines", [] { return scan_case(array(kF16, {701, 40})); }),
    plain("scan_long_warp_lines",
          [] { return scan_case(with_gaps(array(kF32, {23, 996})), {.op = ScanOp::kMax, .skip_nan = true}); }),
    plain("scan_wide_tiles",
          [] { return scan_case(array(DType::kInt16, {3, 140001}), {.axis = 0}); }),
    plain("scan_reverse_carries",
          [] { return scan_case(array(kF32, {3, 30001}), {.exclusive = true, .reverse = true}); }),
    plain("scan_prefetches", [] { return scan_case(array(kF64, {300001}), {.reverse = true}); }),
    plain("scan_scattered",
          [] { return scan_case(array(kF32, {5, 7, 3001}, {1, 6, 45}), {.op = ScanOp::kMax}); }),
    plain("scan_product",
          [] { return scan_case(array(DType::kInt16, {30001}), {.op = ScanOp::kProd}); }),
    plain("scan_log_sum_exp",
          [] {
            return scan_case(with_gaps(array(kF32, {50000})),
                             {.op = ScanOp::kLogSumExp, .skip_nan = true});
          }),
    plain("scan_in_parts",
          [] { return in_parts(scan_case(array(kF32, {2, 3000, 5}), {.axis = 1})); }),

    plain("recurrence_lines",
          [] { return recurrence_case(array(kF32, {8, 4096}), array(kF32, {8, 4096})); }),
    plain("recurrence_columns",
          [] {
            return recurrence_case(array(kF32, {2, 700, 96}), array(kF32, {2, 700, 96}),
                                   {.axis = 1});
          }),
    plain("recurrence_odd_rows",
          [] {
            return recurrence_case(array(kF32, {2, 400, 91}), array(kF32, {2, 400, 91}),
                                   {.axis = 1}, array(kF32, {2, 91}));
          }),
    plain("recurrence_one_factor",
          [] { return recurrence_case(0.75, array(kF64, {30001}), {.reverse = true}, 2.0); }),
    plain("recurrence_broadcast",
          [] {
            return recurrence_case(array(kF16, {33}), array(kF32, {900, 33}), {.axis = 0},
                                   array(kU8, {33}));
          }),
    plain("ewma_lines", [] { return ewma_case(with_gaps(array(kF32, {3, 30001})), {.span = 20}); }),
    plain("ewma_columns",
          [] { return ewma_case(with_gaps(array(kF32, {2000, 48})), {.axis = 0, .span = 500}); }),
    plain("ewma_odd_rows",
          [] { return ewma_case(with_gaps(array(kF32, {900, 75})), {.axis = 0, .span = 50}); }),
    plain("ewma_unadjusted",
          [] {
            return ewma_case(with_gaps(array(kF64, {3000, 7})),
                             {.axis = 0, .span = 20, .adjust = false});
          }),

    plain("reduce_one_block",
          [] { return reduce_case(array(kF32, {9, 20, 30}), {.axes = {0, 2}}); }),
    plain("reduce_split", [] { return reduce_case(array(kF32, {100001})); }),
    plain("reduce_chunks", [] { return reduce_case(array(kF32, {100000})); }),
    plain("reduce_chunks_of_lines", [] { return reduce_case(array(kF16, {37, 520}), {{1}, ReduceOp::kMax}); }),
    plain("reduce_chunks_of_two_runs", [] { return reduce_case(array(DType::kBFloat16, {90, 5, 200}), {{0, 2}, ReduceOp::kMean}); }),
    plain("reduce_chunks_of_columns", [] { return reduce_case(array(kF32, {900, 100}), {.axes = {0}}); }),
    plain("reduce_chunks_of_planes", [] { return reduce_case(array(kF16, {2, 3, 9000}), {{1}, ReduceOp::kMean}); }),
    plain("reduce_few_channels", [] { return reduce_case(array(kF16, {9001, 3}), {{1}, ReduceOp::kMean}); }),
    plain("reduce_short_lines", [] { return reduce_case(array(kF32, {1024, 64}), {.axes = {1}}); }),
    plain("reduce_wide_tiles", [] { return reduce_case(array(kU8, {3, 20001}), {.axes = {0}}); }),
    plain("reduce_channels", [] { return reduce_case(array(kF16, {9001, 6}), {{1}, ReduceOp::kMean}); }),
    plain("reduce_short_middle_axis",
          [] { return reduce_case(array(kF64, {501, 6, 3}), {{1}, ReduceOp::kStd}); }),
    plain("reduce_ragged_strips", [] { return reduce_case(array(kU8, {300, 503}), {.axes = {0}}); }),
    plain("reduce_two_runs",
          [] { return reduce_case(array(kF32, {50, 20, 61}), {.axes = {0, 2}}); }),
    plain("reduce_long_merge",
          [] { return reduce_case(array(kF32, {21, 2, 21, 2, 19, 2, 21}), {.axes = {0, 2, 4, 6}}); }),
    plain("reduce_variance_lines",
          [] { return reduce_case(array(kF32, {12, 4096}), {{1}, ReduceOp::kVar}); }),
    plain("reduce_variance_columns",
          [] {
            return reduce_case(with_gaps(array(kF32, {1500, 70})),
                               {.axes = {0}, .op = ReduceOp::kStd, .skip_nan = true});
          }),
    plain("reduce_index_short_lines",
          [] { return reduce_case(array(kF32, {1024, 64}), {{1}, ReduceOp::kArgMax}); }),
    plain("reduce_index_channels",
          [] { return reduce_case(array(kU8, {5001, 8}), {{1}, ReduceOp::kArgMax}); }),
    plain("reduce_index_split",
          [] { return reduce_case(array(kF16, {200001}), {.op = ReduceOp::kArgMin}); }),
    plain("reduce_index_scattered",
          [] { return reduce_case(array(kU8, {9, 20, 30}), {{0, 2}, ReduceOp::kArgMax}); }),
    plain("reduce_counted",
          [] {
            return reduce_case(with_gaps(array(kF64, {300, 41})),
                               {.axes = {0}, .op = ReduceOp::kMin, .skip_nan = true});
          }),
    plain("reduce_in_parts",
          [] { return in_parts(reduce_case(array(kF32, {2, 300}), {{1}, ReduceOp::kLogSumExp})); }),

    averaging("average_line", kF32, {12288}, {3}),
    averaging("average_plane", kF32, {96, 384}, {3, 3}),
    averaging("average_volume", kF16, {35, 18, 136}, {3, 3, 3}),
    averaging("average_box", kF32, {20000}, {31}),
    averaging("average_box_totals", kF32, {20000}, {255}),
    averaging("average_box_totals_of_totals", kF32, {9000}, {2001}),
    averaging("average_box_channels", kU8, {70, 90, 3}, {5, 21}, {0, 1}),
    averaging("average_lines", kF16, {2, 12000}, {5001}),
    averaging("average_lines_from_sums", kF32, {2, 12000}, {9001}),
    averaging("average_columns", kF16, {1100, 250}, {1001}, {0}),
    averaging("average_slide_gap", kF32, {30000, 2}, {29001}, {0}),
    averaging("average_half_line", kF16, {9000}, {1001}),
    averaging("average_runs", kF16, {40001, 3}, {2}),
    averaging("average_merged_runs", kF32, {9001, 3}, {31}),
    averaging("average_laps", kF32, {3, 50}, {100001}),

    rolling_path("rolling_cut_runs", kF32, {3, 5000}, {5, RollingOp::kStd, 1}),
    rolling_path("rolling_short_middles", kF32, {3, 5000}, {20, RollingOp::kMean, 1}),
    rolling_path("rolling_long_middles", kF32, {2, 8000}, {1000, RollingOp::kMax, 1}),
    rolling_path("rolling_side_by_side", kF32, {900, 64}, {9, RollingOp::kVar, 0}),
    rolling_path("rolling_columns", kF32, {2000, 256}, {252, RollingOp::kVar, 0}),
    rolling_path("rolling_odd_columns", kU8, {3, 301, 7}, {60, RollingOp::kMin, 1}),
    rolling_path("rolling_short_lines", kF64, {500, 11}, {4, RollingOp::kSum, 1}),
    rolling_path("rolling_gap", kF64, {30000}, {29001, RollingOp::kStd, 0}),
    rolling_path("rolling_gap_columns", kF64, {2600, 125}, {2203, RollingOp::kMax, 0, 1, true}),
    rolling_path("rolling_count", kF16, {4, 100}, {9, RollingOp::kCount, 1, {}, true}),

    stencilling("stencil_plane", kF32, {96, 384}, {3, 3}, 1, true),
    stencilling("stencil_plane_5x5", kF64, {64, 128}, {5, 5}),
    stencilling("stencil_plane_9x9", kF32, {64, 128}, {9, 9}),
    stencilling("stencil_volume", kF32, {35, 18, 136}, {3, 3, 3}, 1, true),
    stencilling("stencil_box", DType::kInt16, {20, 33, 35}, {2, 4, 3}),
    stencilling("stencil_box_many_weights", kF32, {40, 41}, {35, 35}),
    stencilling("stencil_spaced_runs", kF16, {30001, 6}, {8}),
    stencilling("stencil_windowed_runs", kU8, {47, 3, 1201}, {6, 2, 1}),
    stencilling("stencil_ribbons", DType::kBFloat16, {37, 23, 251}, {3, 3, 3}),
    stencilling("stencil_ribbons_of_bytes", kU8, {3, 35, 47, 90}, {2, 3, 3}),
    {"stencil_ribbons_skip_zeros",
     [](Mode mode) {
       return stencil_case(with_gaps(array(kF16, {40, 30, 201})), weights({3, 3}, true),
                           {.axes = {0, 1}, .origin = {1, -1}, .mode = mode, .cval = 0.5});
     },
     true},
    // Smaller arrays do not get bricks.
    plain("stencil_bricks", [] { return stencil_case(array(kF16, {9, 28001, 12}), weights({22})); }),
    {"stencil_direct",
     [](Mode mode) {
       Operand on_device = weights({190, 190});
       on_device.on_host = false;
       return stencil_case(array(kF64, {3, 4}), on_device, {.mode = mode, .cval = 0.5});
     },
     true},
    stencilling("stencil_merged_taps", kF64, {3, 4}, {190, 190}),
    stencilling("stencil_fused_rows", kF32, {60, 360}, {3, 3}, 14, true),
    stencilling("stencil_fused_odd_rows", kF64, {41, 251}, {3, 3}, 7),
    stencilling("stencil_fused_planes", kF32, {12, 70, 120}, {3, 3, 3}, 6, true),
    stencilling("stencil_fused_odd_planes", kF64, {9, 65, 67}, {3, 3, 3}, 2, true),
    stencilling("stencil_strips", kF32, {50, 264}, {15, 15}),
    stencilling("stencil_strips_of_halves", kF16, {50, 301}, {5, 6}),
    stencilling("stencil_segments", kF32, {70, 88}, {15, 15}),
    stencilling("stencil_pillar_star", kF32, {20, 36, 72}, {9, 9, 9}, 1, true),
    stencilling("stencil_pillar_short_star", kF64, {10, 17, 67}, {5, 5, 5}, 1, true),
    stencilling("stencil_pillar_near_star", kF16, {10, 17, 72}, {5, 5, 5}, 1, true),
    stencilling("stencil_pillar_middle_star", kF32, {10, 17, 67}, {7, 7, 7}, 1, true),
    stencilling("stencil_ring_of_planes", kF32, {30, 20, 72}, {3, 4, 3}),
    with_source("stencil_source_rows", kF32, {60, 360}, {60, 360}, {3, 3}, 9, true),
    with_source("stencil_source_odd_rows", kF64, {41, 251}, {41, 1}, {3, 3}, 4, false),
    with_source("stencil_source_planes", kF32, {12, 70, 120}, {70, 120}, {3, 3, 3}, 4, true),
    with_source("stencil_source_odd_planes", kF64, {9, 65, 67}, {9, 65, 67}, {3, 3, 3}, 2, true),

    separating("filter_plane", kF32, {70, 520}, {9, 9}),
    separating("filter_long_weights", kF32, {70, 300}, {33, 20}),
    separating("filter_channels", kF16, {40, 171, 3}, {17, 17}),
    separating("filter_narrow_plane", kF32, {130, 72}, {9, 9}),
    separating("filter_narrow_channels", kF16, {60, 21, 3}, {17, 17}),
    separating("filter_volume", kF32, {20, 40, 72}, {9, 5, 7}, 0),
    separating("filter_narrow_volume", kF32, {70, 24, 20}, {3, 5, 5}),
    separating("filter_integers", kU16, {50, 301}, {9, 21}),
    separating("filter_wide_integers", DType::kUInt32, {30, 131}, {9, 21}),
    blurring("filter_flat_bytes", kU8, {70, 301}, 1.5),
    blurring("filter_flat_signed_integers", DType::kInt16, {40, 44, 3}, 1),
    separating("filter_narrow_integers", kU16, {90, 61}, {9, 9}),
    separating("filter_integer_volume", kU8, {30, 20, 44}, {3, 3, 3}),
    separating("filter_direct", kU16, {40, 3}, {2501}),
    {"filter_across_channels",
     [](Mode mode) {
       return gaussian_case(array(kU8, {20001, 3}),
                            {.sigma = {2}, .axes = {1}, .mode = mode, .cval = 3});
     },
     true},
    separating("filter_across_integer_channels", kU8, {300, 150, 3}, {1, 1, 17}),
    {"filter_wrapping_to_64_bits",
     [](Mode mode) {
       return separable_case(
           array(DType::kInt8, {20, 30}),
           {.weights = {{1, 0, -1}, {0.25, 0.5}}, .mode = mode, .dtype = DType::kUInt64});
     },
     true},
    {"filter_vanishing_weights",
     [](Mode mode) {
       Operand in = array(kF32, {20, 30});
       in.values[310] = INFINITY;
       return separable_case(in, {.weights = {{1e-60, 1, 1e-60}}, .mode = mode});
     },
     true},
    {"filter_integer_means",
     [](Mode mode) {
       return moving_average_case(array(kU8, {100, 400}),
                                  {.window = {3, 21}, .mode = mode, .cval = 7, .dtype = kU8});
     },
     true},
    // So tall that a block takes several batches of rows.
    plain("filter_long_legs", [] {
      return separable_case(array(kF32, {7000, 96}), {.weights = {{1, 2, 3, 4, 5, 6, 7}, {1, 2}}, .mode = Mode::kConstant, .cval = 2});
    }),
    plain("filter_long_legs_of_pairs", [] {
      return rank_case(array(kU8, {14000, 96}), {.size = {19, 1}, .op = RankOp::kMin, .mode = Mode::kWrap});
    }),
    // The difference must come first, while it is exact.
    plain("filter_difference_of_large_numbers", [] {
      Operand in = array(kF32, {40, 132});
      for (Real& value : in.values) value = 0x1p17 + std::round(64 * value) / 64;
      return separable_case(in, {.weights = {{-1, 0, 1}, {1, 2, 1}}, .axes = {1, 0}});
    }),
    {"filter_signed_means",
     [](Mode mode) {
       return moving_average_case(array(DType::kInt16, {40, 132}),
                                  {.window = {21, 3}, .mode = mode, .cval = -7, .dtype = DType::kInt16});
     },
     true},
    {"filter_volume_with_infinities",
     [](Mode mode) {
       Operand in = array(kF32, {12, 20, 32});
       in.values[3000] = INFINITY;
       in.values[5210] = kNan;
       return separable_case(in, {.weights = {{1, 0, 2}, {1, 2}, {2, 0, 0, 1}}, .mode = mode});
     },
     true},
    {"filter_turned_means",
     [](Mode mode) {
       return moving_average_case(array(kU16, {50, 20}),
                                  {.window = {6000}, .axes = {0}, .mode = mode, .dtype = kU16});
     },
     true},
    ranking("filter_extremes", kF32, {70, 520}, {{3, 3}, RankOp::kMax}),
    ranking("filter_long_extremes", kU16, {70, 200}, {{14, 35}, RankOp::kMin}),
    ranking("filter_narrow_extremes", kU16, {70, 80}, {{14, 15}, RankOp::kMin}),
    ranking("filter_extremes_across_channels", kF32, {300, 150, 3}, {{3, 3, 31}, RankOp::kMax}),
    ranking("filter_extremes_of_a_volume", kF32, {12, 36, 72}, {{3, 3, 3}, RankOp::kMax}),
    ranking("filter_extremes_of_odd_bytes", kU8, {10, 17, 67}, {{5, 2, 4}, RankOp::kMin}),
    ranking("filter_footprint", kU8, {40, 150}, {{19, 19}, RankOp::kMax}, true),
    ranking("filter_wide_extremes", DType::kInt64, {50, 131}, {{12, 3}, RankOp::kMax}),
    ranking("filter_footprint_steps", DType::kBool, {70, 208},
            {.size = {3, 3}, .op = RankOp::kMin, .steps = 4}, true),
    ranking("filter_heights", DType::kInt16, {30, 41},
            {.size = {2, 2}, .op = RankOp::kMax, .heights = {1, 2, 3, 4}}),
    ranking("filter_median_3x3", kF32, {70, 264}, {{3, 3}}),
    ranking("filter_narrow_median", kF32, {70, 60}, {{3, 3}}),
    ranking("filter_wide_median", kF64, {40, 101}, {{5, 5}}),
    ranking("filter_float_median_7x7", kF16, {35, 100}, {{7, 7}}),
    ranking("filter_paired_median", DType::kInt16, {75, 131}, {{3, 3}}),
    ranking("filter_median_5x5", kU8, {61, 90, 3}, {{5, 5}}),
    ranking("filter_median_7x7", kU16, {50, 100}, {{7, 7}}),
    ranking("filter_median_4x4", kF64, {40, 101}, {{4, 4}}),
    ranking("filter_median_6x6", kU8, {70, 40, 3}, {{6, 6}}),
    ranking("filter_median_8x8", kF32, {35, 100}, {{8, 8}}),
    ranking("filter_median_9x9", kF16, {35, 100}, {{9, 9}}),
    ranking("filter_median_2x2", kF16, {40, 131}, {{2, 2}}),
    ranking("filter_median_of_a_row", kF64, {20, 100}, {{1, 7}}),
    ranking("filter_median_3x4", DType::kInt16, {40, 100}, {{3, 4}}),
    ranking("filter_median_of_a_disk", kF32, {40, 100}, {{5, 5}}, true),
    ranking("filter_median_5x7", kF32, {35, 100}, {{5, 7}}),
    ranking("filter_median_of_a_wide_disk", kU8, {35, 100}, {{8, 8}}, true),
    ranking("filter_median_volume", kF64, {40, 13, 20}, {{3, 3, 3}}),
    ranking("filter_sorted_disk", kF32, {40, 100}, {.size = {5, 5}, .rank = 4}, true),
    ranking("filter_sorted_tiles", kF32, {50, 70}, {{11, 11}}, true),
    ranking("filter_median_of_four_axes", kF16, {4, 5, 3, 7}, {{3, 2, 3, 3}}),
    rolling_path("rolling_short_medians", kF32, {3, 3000}, {6, RollingOp::kMedian, 1}),
    rolling_path("rolling_ragged_medians", kF32, {37, 7}, {37, RollingOp::kMedian, 0}),
    rolling_path("rolling_long_medians", DType::kInt32, {1500, 5}, {100, RollingOp::kMedian, 0}),
};

class Paths : public testing::TestWithParam<Path> {
 protected:
  void SetUp() override { skip_unless_usable(Device::cuda()); }
};

TEST_P(Paths, MatchPlainLoops) {
  for (const Mode mode :
       {Mode::kReflect, Mode::kMirror, Mode::kNearest, Mode::kWrap, Mode::kConstant}) {
    expect_none(faults_of(GetParam().make(mode), Device::cuda()));
    if (!GetParam().has_modes) break;
  }
}

INSTANTIATE_TEST_SUITE_P(Cuda, Paths, testing::ValuesIn(kPaths),
                         [](const auto& path) { return path.param.name; });

}  // namespace
}  // namespace smemkit::test
