#include "support/random_cases.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/filter_cases.hpp"
#include "support/random_operands.hpp"
#include "support/random_totals.hpp"
#include "support/rolling_case.hpp"
#include "support/settings.hpp"

namespace smemkit::test {
namespace {

// How many multiply-adds a case may cost per element of the largest array.
constexpr int64_t kMatmulWork = 64;
constexpr int64_t kStencilWork = 24;
constexpr int64_t kVariedWork = 6;

template <class Options>
void draw_boundary(Random& random, const Dims& lengths, Options& options) {
  options.mode = static_cast<Mode>(random.between(0, static_cast<int>(Mode::kConstant)));
  options.cval = random.one_of({0.0, 0.0, 0.75, -2.0, 1.25});
  if (random.chance(0.03)) options.cval = static_cast<double>(kNan);
  options.origin = some_origins(random, lengths);
}

Case draw_add(Random& random) {
  const DType dtype = random.real_dtype();
  const Dims shape = random.shape(random.size(), 0);
  Operand a = any_operand(random, dtype, random.chance(0.75) ? shape : shrunk(random, shape));
  Operand b = any_operand(random, dtype, random.chance(0.6) ? shape : shrunk(random, shape));
  Case test_case = add_case(std::move(a), std::move(b));
  maybe_in_place(random, test_case, random.one_of({0, 1}));
  return test_case;
}

Case draw_transpose(Random& random) {
  const DType dtype =
      random.chance(0.3)
          ? random.one_of({DType::kUInt8, DType::kUInt8, DType::kComplex64, DType::kComplex128})
          : random.real_dtype();
  const int least_rank = random.chance(0.9) ? 2 : 0;
  const Dims shape = random.shape(random.size(), least_rank);
  const TransposeOptions options{
      random.chance(0.4) ? Dims{} : some_axes(random, shape.size(), shape.size())};
  return transpose_case(any_operand(random, dtype, shape), options);
}

/// The extents m, n and k, such that no matrix has more than `size` elements.
std::array<int64_t, 3> matrix_extents(Random& random, int64_t size) {
  const auto side = static_cast<int64_t>(
      std::min(std::sqrt(size), std::cbrt(static_cast<double>(size * kMatmulWork))));
  const bool squarish = random.chance(0.6);
  const int64_t first =
      squarish ? random.extent_near(random.between(side / 3, side * 3 / 2)) : random.extent(side);
  const int64_t second =
      squarish ? random.extent_near(random.between(side / 3, side)) : random.extent(size / first);
  const int64_t third = random.extent_near(
      std::min(size / std::max(first, second), size * kMatmulWork / (first * second)));
  std::array<int64_t, 3> extents{};
  const Dims order = random.permutation(3);
  extents[order[0]] = random.chance(0.03) ? 0 : first;
  extents[order[1]] = second;
  extents[order[2]] = third;
  return extents;
}

Operand matrices(Random& random, DType dtype, Dims shape, int64_t rows, int64_t cols) {
  shape.push_back(rows);
  shape.push_back(cols);
  Operand result = operand(random, dtype, shape);
  if (result.layout.strides.empty() && random.chance(0.35)) {
    result.layout.strides = dense_strides(shape);
    result.layout.strides.end()[-2] = 1;
    result.layout.strides.end()[-1] = std::max<int64_t>(rows, 1);
  }
  return result;
}

Case draw_matmul(Random& random) {
  const DType dtype = random.float_dtype();
  const int64_t size = random.size();
  Dims batch = random.chance(0.55) ? Dims{} : random.shape(random.up_to(size), 1);
  if (batch.size() > kMaxRank - 2) batch = Dims(std::span(batch.begin(), kMaxRank - 2));
  int64_t products = 1;
  for (const int64_t extent : batch) products *= std::max<int64_t>(extent, 1);
  const auto [m, n, k] = matrix_extents(random, size / products);
  const auto some_batch = [&] { return random.chance(0.65) ? batch : shrunk(random, batch); };
  Operand a = random.chance(0.08) ? operand(random, dtype, {k})
                                  : matrices(random, dtype, some_batch(), m, k);
  Operand b = random.chance(0.08) ? operand(random, dtype, {k})
                                  : matrices(random, dtype, some_batch(), k, n);
  const MatmulOptions options{
      random.chance(0.7) ? Precision::kFull : random.one_of({Precision::kSplit, Precision::kTf32})};
  // TF32's error could exceed a long sum, or by chance a lone one.
  const bool is_coarse = options.precision == Precision::kTf32 && (k > 1000 || m * n < 16);
  const bool exact = random.chance(0.5) || is_coarse || is_broadcast(a.spec.shape, a.layout) ||
                     is_broadcast(b.spec.shape, b.layout);
  for (Operand* factor : {&a, &b}) {
    factor->values =
        exact ? small_integers(random, factor->spec, 8 * k) : any_values(random, factor->spec);
  }
  if (options.precision == Precision::kFull) {
    maybe_add_specials(random, dtype, random.one_of({&a, &b})->values);
  }
  Case test_case = matmul_case(std::move(a), std::move(b), options);
  test_case.exact = exact;
  return test_case;
}

Case draw_moving_average(Random& random) {
  const Dims shape = random.shape(random.size(), 1);
  const int count = std::min(shape.size(), random.one_of({1, 1, 1, 2, 2, 2, 3, kMaxRank}));
  MovingAverageOptions options{.axes = random.chance(0.4) ? Dims{}
                                                          : some_axes(random, shape.size(), count)};
  for (int entry = 0; entry < count; ++entry) {
    const int64_t axis = options.axes.empty() ? entry - count : options.axes[entry];
    options.window.push_back(window_for(random, extent_along(shape, axis)));
  }
  if (!options.axes.empty() && random.chance(0.3)) options.window = {options.window[0]};
  draw_boundary(random, options.window, options);
  Operand in = any_operand(random, random.real_dtype(), shape);
  // Among mostly zeros, one element too many or too few stands out however long the window is.
  if (random.chance(0.3)) {
    const int64_t reach = std::min(std::ranges::max(options.window), count_of(shape) + 1);
    for (Real& value : in.values) value = random.chance(8.0 / reach) ? value : 0;
  }
  // Rounding to a half between axes could exceed the mean of many values that cancel.
  if (count > 1 && size_of(in.spec.dtype) == 2 && facts_of(in.spec.dtype).is_float() &&
      std::ranges::max(options.window) > 9) {
    for (Real& value : in.values) value = std::abs(value);
  }
  return moving_average_case(std::move(in), options);
}

Dims weights_shape(Random& random, int rank) {
  const double kind = random.fraction();
  const int64_t side = rank == 3 ? random.one_of({3, 3, 3, 5}) : random.one_of({3, 3, 3, 5, 7, 9});
  const int64_t longest = std::array{2000, 40, 11}[rank - 1];
  Dims shape;
  for (int axis = 0; axis < rank; ++axis) {
    shape.push_back(kind < 0.55   ? side
                    : kind < 0.85 ? random.between(1, 6)
                                  : random.extent(longest));
  }
  return shape;
}

/// Dense, a star, or with random gaps. Float weights' magnitudes add up to 1, so steps stay
/// bounded. With steps the negative ones are small, or the values would cancel below their errors.
Operand draw_weights(Random& random, const Dims& shape, int64_t steps) {
  const bool takes_steps = steps > 1;
  const DType dtype = takes_steps ? random.float_dtype() : random.real_dtype();
  Operand weights = operand(random, dtype, shape);
  weights.on_host = random.chance(0.7);
  const TypeFacts facts = facts_of(dtype);
  const bool positive = facts.lowest == 0 || random.chance(takes_steps ? 0.7 : 0.2);
  const bool star = random.chance(0.3);
  const double gaps = random.one_of({0.0, 0.0, 0.4});
  const Dims strides = dense_strides(shape);
  Real magnitude = 0;
  for (int64_t number = 0; number < count_of(shape); ++number) {
    int off_centre = 0;
    for (int axis = 0; axis < shape.size(); ++axis) {
      off_centre += number / strides[axis] % shape[axis] != shape[axis] / 2 ? 1 : 0;
    }
    Real value = facts.is_float() ? 0.2 + random.fraction()
                                  : std::min<Real>(random.between(1, 4), facts.highest);
    if ((star && off_centre > 1) || random.chance(gaps)) value = 0;
    if (!positive && !random.chance(0.5)) value /= takes_steps ? -2 * steps : -1;
    magnitude += std::abs(value);
    weights.values.push_back(value);
  }
  if (facts.is_float() && magnitude > 0) {
    for (Real& value : weights.values) value /= magnitude;
  }
  if (takes_steps && is_broadcast(shape, weights.layout)) weights.layout = {};
  return weights;
}

Case draw_stencil(Random& random) {
  const int rank = random.one_of({1, 2, 2, 2, 3, 3});
  const Dims lengths = weights_shape(random, rank);
  StencilOptions options;
  if (random.chance(0.4))
    options.steps = random.one_of<int64_t>({0, 2, 2, 3, 4, random.between(5, 26)});
  const int64_t affordable =
      kStencilWork * most_elements() / (count_of(lengths) * std::max<int64_t>(options.steps, 1));
  const Dims shape = random.filter_shape(affordable, rank);
  if (random.chance(0.35)) options.axes = some_axes(random, shape.size(), rank);
  draw_boundary(random, lengths, options);
  Operand weights = draw_weights(random, lengths, options.steps);
  return stencil_case(any_operand(random, random.real_dtype(), shape), std::move(weights), options);
}

/// A stencil or a moving average of up to 27 taps, on a dense array with axes of any length.
Case draw_small_dense_window(Random& random) {
  const Dims lengths = random.one_of<Dims>({{random.between(2, 25)},
                                            {3, 3},
                                            {5, 5},
                                            {3, 3, 3},
                                            {random.between(2, 5), random.between(2, 5)},
                                            {random.between(2, 3), 3, random.between(2, 3)}});
  const auto rank = static_cast<int>(random.between(lengths.size(), 5));
  Dims shape;
  int64_t left = most_elements();
  for (int axis = 1; axis < rank; left /= shape[axis++ - 1])
    shape.push_back(random.up_to(std::min<int64_t>(left, 150)));
  shape.push_back(random.between((left + 1) / 2, left));
  std::swap(shape[rank - 1], shape[static_cast<int>(random.between(0, rank - 1))]);
  Operand in = any_operand(random,
                           random.one_of({DType::kFloat16, DType::kBFloat16, DType::kFloat32,
                                          DType::kUInt8, DType::kInt16}),
                           shape);
  in.layout = {.shift = random.between(0, 3), .guard_bytes = 0};
  const Dims axes = some_axes(random, rank, lengths.size());
  if (random.chance(0.25)) {
    MovingAverageOptions options{.window = lengths, .axes = axes};
    draw_boundary(random, lengths, options);
    return moving_average_case(std::move(in), options);
  }
  StencilOptions options{.axes = axes};
  draw_boundary(random, lengths, options);
  Operand weights = draw_weights(random, lengths, 1);
  weights.on_host = true;
  return stencil_case(std::move(in), std::move(weights), options);
}

/// A moving average or a stencil, with a boundary for each axis, another result type or a source.
Case draw_varied(Random& random) {
  const int axes = random.one_of({1, 2, 2, 2, 3, 3});
  const Dims lengths = weights_shape(random, axes);
  const bool averages = random.chance(0.4);
  const int64_t steps = averages ? 1 : random.one_of({1, 1, 2, 3, 9});
  const Dims shape =
      random.filter_shape(kVariedWork * most_elements() / (count_of(lengths) * steps) + 1, axes);
  const std::optional<DType> asked =
      random.chance(0.6) ? std::optional(result_dtype(random)) : std::nullopt;
  const bool gives_integers = asked && !facts_of(*asked).is_float();
  Operand in = any_operand(
      random, gives_integers ? narrow_integer_dtype(random) : random.real_dtype(), shape);
  const DType dtype = asked.value_or(filter_result(in.spec.dtype));
  if (!gives_integers && size_of(dtype) == 2) make_modest(in);
  const auto varied = [&](auto options) {
    if (random.chance(0.35)) options.axes = some_axes(random, shape.size(), axes);
    draw_boundaries(random, axes, options);
    options.origin = some_origins(random, lengths);
    options.dtype = asked;
    return options;
  };
  // A negative mean would wrap to a number that float64 does not hold, for the next axis to add.
  if (averages && dtype == DType::kUInt64)
    std::ranges::transform(in.values, in.values.begin(), [](Real x) { return x < 0 ? -1 - x : x; });
  if (averages) return moving_average_case(std::move(in), varied(MovingAverageOptions{lengths}));

  // An integer of 64 bits could not wrap within float64's precision.
  const int64_t taken = gives_integers && size_of(dtype) == 8 ? 1 : steps;
  Operand weights = draw_weights(random, lengths, std::max<int64_t>(taken, 2));
  for (Real& weight : weights.values)
    weight = gives_integers ? std::round(weight * 16) / 4 : weight;
  std::optional<Operand> source;
  if (random.chance(0.5)) {
    source = any_operand(random, dtype, random.chance(0.5) ? shape : shrunk(random, shape));
    make_modest(*source);
  }
  return stencil_case(std::move(in), std::move(weights), varied(StencilOptions{taken}), source);
}

}  // namespace

Case CaseSource::numbered(uint64_t number) const {
  Random random(number << 8 | static_cast<uint64_t>(this - case_sources().data()));
  Case test_case = draw(random);
  test_case.out_layout = random.output_layout(test_case.result.shape);
  // Independent choices would seldom leave all arrays plain, which is what most callers have.
  if (random.chance(0.3)) {
    test_case.out_layout = {};
    for (Operand& input : test_case.inputs)
      input.layout = {.guard_bytes = input.layout.guard_bytes};
  }
  return test_case;
}

std::span<const CaseSource> case_sources() {
  static constexpr CaseSource kSources[]{
      {"add", draw_add},
      {"transpose", draw_transpose},
      {"scan", draw_scan},
      {"reduce", draw_reduce},
      {"matmul", draw_matmul},
      {"moving_average", draw_moving_average},
      {"stencil", draw_stencil},
      {"recurrence", draw_recurrence},
      {"ewma", draw_ewma},
      {"rolling", draw_rolling},
      {"median", draw_rolling_median},
      {"separable", draw_separable},
      {"rank", draw_rank},
      {"varied", draw_varied},
      {"image", draw_image_filter},
      {"chunks", draw_reduce_of_chunks},
      {"dense_window", draw_small_dense_window},
  };
  return kSources;
}

}  // namespace smemkit::test
