#include "support/filter_cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "support/random_operands.hpp"
#include "support/settings.hpp"

namespace smemkit::test {
namespace {

// How many taps a case may cost per element of the largest array.
constexpr int64_t kFilterWork = 4;

Dims lengths_of(const SeparableFilterOptions& options, int rank) {
  Dims lengths;
  for (int entry = 0; entry < rank; ++entry)
    lengths.push_back(1 + std::ssize(options.weights[entry % options.weights.size()]));
  return lengths;
}

/// The derivatives of the bell, written out.
std::vector<double> gaussian_weights(double sigma, int64_t order, int64_t radius) {
  if (sigma == 0) return {1};
  Real total = 0;
  for (int64_t x = -radius; x <= radius; ++x) total += std::exp(-0.5L * x * x / sigma / sigma);
  std::vector<double> weights;
  for (int64_t x = -radius; x <= radius; ++x) {
    const Real u = static_cast<Real>(x) / sigma;
    const Real factors[] = {1, u / sigma, (u * u - 1) / sigma / sigma};
    weights.push_back(static_cast<double>(std::exp(-u * u / 2) / total * factors[order]));
  }
  return weights;
}

int64_t filter_length(Random& random, int axes) {
  if (random.chance(0.6)) return random.one_of({1, 2, 3, 3, 3, 4, 5, 5, 7, 9});
  return random.extent_near(random.between(2, axes == 1 ? 300 : axes == 2 ? 40 : 12));
}

/// A shape, with `axes` of it in use, whose elements can each afford `taps`.
template <class Options>
Dims draw_shape_and_axes(Random& random, int axes, int64_t taps, Options& options) {
  const Dims shape = random.filter_shape(kFilterWork * most_elements() / taps + 1, axes);
  if (random.chance(0.5) || axes == 1) options.axes = some_axes(random, shape.size(), axes);
  return shape;
}

Case draw_gaussian(Random& random, int axes) {
  GaussianFilterOptions options{.truncate = random.one_of({4.0, 2.5})};
  for (int entry = 0; entry < axes; ++entry) {
    options.sigma.push_back(random.one_of({0.0, 0.6, 1.0, 1.0, 2.0, 3.7}));
    options.order.push_back(0);
  }
  if (random.chance(0.2)) options.radius = {random.between(2, 9)};
  const Dims shape = draw_shape_and_axes(random, axes, 12 * axes, options);
  // Along a very short axis a derivative would be zero, or less than its rounding.
  if (shape[axis_for(options.axes, 0, axes, shape)] > 8)
    options.order[0] = random.one_of({0, 0, 1, 2});
  draw_boundaries(random, axes, options);
  return gaussian_case(
      any_operand(random, random.one_of({DType::kFloat32, DType::kFloat64, DType::kUInt16}), shape),
      options);
}

/// Eighths make every sum exact in float32; other weights need SciPy's order.
std::vector<double> draw_line_weights(Random& random, int64_t length, bool is_signed) {
  const bool are_eighths = random.chance(0.4) && length < 10;
  std::vector<double> weights(length);
  for (double& weight : weights) {
    weight = are_eighths ? static_cast<double>(random.between(0, 6)) / 8
                         : (0.5 + random.fraction()) / static_cast<double>(length);
    if (is_signed && random.chance(0.3)) weight = random.one_of({0.0, -weight});
  }
  const double mirror = is_signed ? random.one_of({0, 1, -1}) : random.one_of({0, 1});
  for (int64_t k = 0; mirror != 0 && k < length / 2; ++k)
    weights[length - 1 - k] = mirror * weights[k];
  return weights;
}

/// Mirrored means of an integer image, in its own type. Where the image is flat, only SciPy's order
/// gives SciPy's results.
Case draw_integer_blur(Random& random) {
  using enum DType;
  const int axes = random.one_of({1, 2, 2, 2, 3});
  SeparableFilterOptions options{.dtype = random.one_of({kUInt8, kInt8, kUInt16, kInt16})};
  Dims lengths;
  for (int entry = 0; entry < axes; ++entry) {
    const int64_t radius = random.between(1, axes == 3 ? 4 : random.one_of({8, 8, 20}));
    options.weights.push_back(gaussian_weights(radius * (0.2 + random.fraction()), 0, radius));
    lengths.push_back(2 * radius + 1);
  }
  const Dims shape = draw_shape_and_axes(random, axes, 4 * axes, options);
  draw_boundaries(random, axes, options);
  options.origin = some_origins(random, lengths);
  Operand in = any_operand(random, *options.dtype, shape);
  const auto flat = static_cast<std::size_t>(random.one_of({1, 1, 30, 5000}));
  for (std::size_t k = 0; k < in.values.size(); ++k) in.values[k] = in.values[k / flat * flat];
  return separable_case(std::move(in), options);
}

/// Of a plane, with a window that has a network.
Case draw_small_median(Random& random) {
  const int64_t side = random.between(2, 9);
  RankFilterOptions options{.size = {side, side}};
  if (random.chance(0.4)) options.size[random.between(0, 1)] = random.between(1, 49 / side);
  const Dims shape = draw_shape_and_axes(random, 2, count_of(options.size) / 4 + 4, options);
  draw_boundaries(random, 2, options);
  options.origin = some_origins(random, options.size);
  return rank_case(any_operand(random, random.real_dtype(), shape), options);
}

/// Of a volume, by a small box or by the axes through a box's centre.
Case draw_volume_extremes(Random& random) {
  RankFilterOptions options{
      .size = {random.between(2, 5), random.between(1, 5), random.between(1, 5)},
      .op = random.one_of({RankOp::kMin, RankOp::kMax})};
  if (random.chance(0.4)) {
    options.size = {3, 3, 3};
    for (int tap = 0; tap < 27; ++tap)
      options.footprint.push_back((tap / 9 == 1) + (tap / 3 % 3 == 1) + (tap % 3 == 1) >= 2);
  }
  const Dims shape = draw_shape_and_axes(random, 3, 8, options);
  draw_boundaries(random, 3, options);
  if (random.chance(0.3)) options.origin = some_origins(random, options.size);
  return rank_case(any_operand(random, random.real_dtype(), shape), options);
}

}  // namespace

int64_t tile_scratch_bytes(const Dims& window) {
  constexpr int64_t kBytesPerCell = 49;
  double cells = 1;
  for (const int64_t length : window) cells *= length > 1 ? 3.0 * static_cast<double>(length) : 1;
  return std::thread::hardware_concurrency() * kBytesPerCell *
         static_cast<int64_t>(std::clamp(2 * cells, 0x1p15, 0x1p23));
}

Case separable_case(Operand in, const SeparableFilterOptions& options) {
  const ArraySpec result{options.dtype.value_or(filter_result(in.spec.dtype)), in.spec.shape};
  std::string text = fmt::format("separable_filter origin={} {}", to_string(options.origin),
                                 boundary_text(options));
  for (const std::vector<double>& weights : options.weights)
    text += fmt::format(" [{:.3}]", fmt::join(weights, " "));
  return {.call_text = text,
          .inputs = list_of(in),
          .result = result,
          .call = [=](const std::vector<View>& views, const View& out,
                      Stream stream) { separable_filter(views[0], out, options, stream); },
          .expect =
              [=](const std::vector<Dense>& inputs) {
                return expected_separable(inputs[0], options, result.dtype);
              },
          .extra_scratch_bytes =
              bytes_of(result) + tile_scratch_bytes(lengths_of(options, result.shape.size()))};
}

Case gaussian_case(Operand in, const GaussianFilterOptions& options) {
  SeparableFilterOptions plain{.axes = options.axes,
                               .mode = options.mode,
                               .cval = options.cval,
                               .modes = options.modes,
                               .cvals = options.cvals};
  for (int entry = 0; entry < options.sigma.size(); ++entry) {
    const double sigma = options.sigma[entry];
    const int64_t radius = options.radius.empty() ? std::lround(options.truncate * sigma)
                                                  : entry_for(options.radius, entry);
    plain.weights.push_back(gaussian_weights(sigma, entry_for(options.order, entry), radius));
  }
  Case test_case = separable_case(std::move(in), plain);
  test_case.call_text = "gaussian_filter, as " + test_case.call_text;
  test_case.call = [=](const std::vector<View>& views, const View& out, Stream stream) {
    gaussian_filter(views[0], out, options, stream);
  };
  return test_case;
}

Case rank_case(Operand in, const RankFilterOptions& options) {
  const ArraySpec result = in.spec;
  Dims window;
  for (int entry = 0; entry < result.shape.size(); ++entry)
    window.push_back(options.size[entry % options.size.size()] * options.steps);
  return {
      .call_text = fmt::format(
          "rank_filter size={} op={} rank={} steps={} origin={} {} footprint={} heights={}",
          to_string(options.size), static_cast<int>(options.op),
          options.rank ? std::to_string(*options.rank) : "none", options.steps,
          to_string(options.origin), boundary_text(options), fmt::join(options.footprint, ""),
          fmt::join(options.heights, " ")),
      .inputs = list_of(in),
      .result = result,
      .call = [=](const std::vector<View>& views, const View& out,
                  Stream stream) { rank_filter(views[0], out, options, stream); },
      .expect = [=](const std::vector<Dense>& inputs) { return expected_rank(inputs[0], options); },
      .extra_scratch_bytes = bytes_of(result) + tile_scratch_bytes(window)};
}

Case draw_separable(Random& random) {
  const int axes = random.one_of({1, 2, 2, 2, 3, 3, 4});
  if (random.chance(0.25)) return draw_gaussian(random, axes);
  SeparableFilterOptions options;
  if (random.chance(0.5)) options.dtype = result_dtype(random);
  const bool gives_integers = options.dtype && !facts_of(*options.dtype).is_float();
  const DType dtype = gives_integers ? narrow_integer_dtype(random) : random.real_dtype();
  // Rounding to a half between axes could exceed a sum whose terms cancel.
  const bool is_coarse =
      !gives_integers && size_of(options.dtype.value_or(filter_result(dtype))) == 2;
  Dims lengths;
  int64_t taps = 0;
  for (int entry = 0; entry < axes; ++entry) {
    lengths.push_back(filter_length(random, axes));
    options.weights.push_back(
        draw_line_weights(random, lengths[entry], !is_coarse && (gives_integers || entry == 0)));
    taps += lengths[entry];
  }
  const Dims shape = draw_shape_and_axes(random, axes, taps, options);
  // Along a very short axis, weights of both signs may leave nothing but rounding.
  if (!gives_integers && shape[axis_for(options.axes, 0, axes, shape)] <= 8) {
    for (double& weight : options.weights[0]) weight = std::abs(weight);
  }
  draw_boundaries(random, axes, options);
  options.origin = some_origins(random, lengths);
  Operand in = any_operand(random, dtype, shape);
  if (is_coarse) make_modest(in);
  return separable_case(std::move(in), options);
}

Case draw_rank(Random& random) {
  const int axes = random.one_of({1, 2, 2, 2, 2, 3, 3, 4});
  const DType dtype = random.real_dtype();
  RankFilterOptions options{
      .op = random.one_of({RankOp::kMedian, RankOp::kMedian, RankOp::kMin, RankOp::kMax})};
  const bool is_square = axes > 3 || random.chance(0.4);
  const int64_t side = axes > 2 ? random.one_of({2, 3, 3}) : random.one_of({3, 3, 5, 5, 7, 11});
  for (int entry = 0; entry < axes; ++entry)
    options.size.push_back(is_square ? side : filter_length(random, axes));
  int64_t taps = count_of(options.size);
  if (random.chance(0.35)) {
    const double share = random.one_of({0.2, 0.8});
    for (int64_t k = 0; k < taps; ++k) options.footprint.push_back(random.chance(share) ? 1 : 0);
    options.footprint[random.between(0, taps - 1)] = 1;
  }
  // Which sum is the first depends on the order of the axes.
  const bool has_heights = options.op != RankOp::kMedian && dtype != DType::kBool &&
                           size_of(dtype) + !facts_of(dtype).is_float() <= 8 && random.chance(0.2);
  for (int64_t k = 0; has_heights && k < taps; ++k)
    options.heights.push_back(static_cast<double>(random.between(-3, 3)));
  if (random.chance(0.25)) options.steps = random.between(2, 11);
  const Dims shape = draw_shape_and_axes(random, axes, taps * options.steps, options);
  if (has_heights) options.axes = {};
  taps -= std::ranges::count(options.footprint, 0);
  if (options.op == RankOp::kMedian && random.chance(0.4))
    options.rank = random.between(-taps, taps - 1);
  draw_boundaries(random, axes, options);
  if (options.steps > 1 && random.chance(0.6))
    options.modes = {random.one_of({Mode::kConstant, Mode::kWrap})};
  options.origin = some_origins(random, options.size);
  Operand in = any_operand(random, dtype, shape);
  if (random.chance(0.3)) in.values = peaks(random, in.spec, taps);
  return rank_case(std::move(in), options);
}

Case draw_image_filter(Random& random) {
  const double kind = random.fraction();
  if (kind < 0.4) return draw_integer_blur(random);
  return kind < 0.8 ? draw_small_median(random) : draw_volume_extremes(random);
}

}  // namespace smemkit::test
