#include "support/random_cases.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/settings.hpp"

namespace smemkit::test {
namespace {

// How many multiply-adds a case may cost per element of the largest array.
constexpr int64_t kMatmulWork = 64;
constexpr int64_t kStencilWork = 24;

/// Without values.
Operand operand(Random& random, DType dtype, const Dims& shape) {
  return {.spec = {dtype, shape}, .layout = random.input_layout(shape)};
}

Operand any_operand(Random& random, DType dtype, const Dims& shape) {
  Operand result = operand(random, dtype, shape);
  result.values = any_values(random, result.spec);
  maybe_add_specials(random, dtype, result.values);
  return result;
}

/// `count` distinct axes in any order, some counted from the end.
Dims some_axes(Random& random, int rank, int count) {
  const Dims order = random.permutation(rank);
  Dims axes;
  for (int entry = 0; entry < count; ++entry) {
    axes.push_back(order[entry] - (random.chance(0.3) ? rank : 0));
  }
  return axes;
}

int64_t extent_along(const Dims& shape, int64_t axis) {
  return axis < 0 ? shape.end()[axis] : shape.begin()[axis];
}

/// A shape that broadcasts to `shape`.
Dims shrunk(Random& random, const Dims& shape) {
  Dims smaller;
  const int64_t first = random.chance(0.6) ? 0 : random.between(0, shape.size());
  for (const int64_t extent : std::span(shape.begin() + first, shape.end())) {
    smaller.push_back(random.chance(0.35) ? 1 : extent);
  }
  return smaller;
}

void maybe_in_place(Random& random, Case& test_case, int input) {
  Operand& target = test_case.inputs[input];
  if (target.spec != test_case.result || is_broadcast(target.spec.shape, target.layout)) return;
  if (!random.chance(0.25)) return;
  test_case.in_place = input;
  target.layout.guard_bytes = Layout{}.guard_bytes;
}

/// Gives values that suit `op` on `terms` elements, and says whether its results are exact. Repeats
/// of one value, as in a broadcast view, would make rounding errors pile up, so those always are.
bool fill_for_totals(Random& random, Operand& in, ReduceOp op, int64_t terms) {
  const bool repeats = is_broadcast(in.spec.shape, in.layout);
  const bool exact = facts_of(in.spec.dtype).is_float() && (repeats || random.chance(0.5));
  if (op == ReduceOp::kProd) {
    in.values = factors(random, in.spec, terms, exact, !repeats);
  } else if (op == ReduceOp::kMin || op == ReduceOp::kMax) {
    in.values =
        exact || random.chance(0.5) ? peaks(random, in.spec, terms) : any_values(random, in.spec);
  } else {
    in.values = exact ? small_integers(random, in.spec, terms) : any_values(random, in.spec);
  }
  maybe_add_specials(random, in.spec.dtype, in.values);
  return exact && op != ReduceOp::kMean;
}

template <class Options>
void draw_boundary(Random& random, const Dims& lengths, Options& options) {
  options.mode = static_cast<Mode>(random.between(0, static_cast<int>(Mode::kConstant)));
  options.cval = random.one_of({0.0, 0.0, 0.75, -2.0, 1.25});
  if (random.chance(0.03)) options.cval = static_cast<double>(kNan);
  if (random.chance(0.6)) return;
  const auto origin_within = [&](int64_t length) {
    const int64_t least = -(length / 2);
    const int64_t most = (length - 1) / 2;
    return random.one_of({least, most, random.between(least, most)});
  };
  if (random.chance(0.2)) return options.origin.push_back(origin_within(std::ranges::min(lengths)));
  for (const int64_t length : lengths) options.origin.push_back(origin_within(length));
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

Case draw_scan(Random& random) {
  const Dims shape = random.shape(random.size(), 1);
  const auto [op, total] =
      random.one_of<std::pair<ScanOp, ReduceOp>>({{ScanOp::kSum, ReduceOp::kSum},
                                                  {ScanOp::kSum, ReduceOp::kSum},
                                                  {ScanOp::kProd, ReduceOp::kProd},
                                                  {ScanOp::kMin, ReduceOp::kMin},
                                                  {ScanOp::kMax, ReduceOp::kMax}});
  const ScanOptions options{some_axes(random, shape.size(), 1)[0], op, random.chance(0.35)};
  Operand in = operand(random, random.real_dtype(), shape);
  const bool exact = fill_for_totals(random, in, total, extent_along(shape, options.axis));
  Case test_case = scan_case(std::move(in), options);
  test_case.exact = exact;
  maybe_in_place(random, test_case, 0);
  return test_case;
}

Case draw_reduce(Random& random) {
  using enum ReduceOp;
  const Dims shape = random.shape(random.size(), 0);
  const int count = random.chance(0.5) ? std::min(shape.size(), 1)
                                       : static_cast<int>(random.between(0, shape.size()));
  ReduceOptions options{some_axes(random, shape.size(), count),
                        random.one_of({kSum, kSum, kProd, kMin, kMax, kMean}), random.chance(0.3)};
  int64_t terms = options.axes.empty() ? count_of(shape) : 1;
  for (const int64_t axis : options.axes) terms *= extent_along(shape, axis);
  if (terms == 0 && (options.op == kMin || options.op == kMax)) options.op = kMean;
  Operand in = operand(random, random.real_dtype(), shape);
  const bool exact = fill_for_totals(random, in, options.op, terms);
  Case test_case = reduce_case(std::move(in), options);
  test_case.exact = exact;
  return test_case;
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
  const bool exact = random.chance(0.5) || is_broadcast(a.spec.shape, a.layout) ||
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

int64_t window_for(Random& random, int64_t size) {
  const double kind = random.fraction();
  if (kind < 0.35) return random.between(1, 9);
  if (kind < 0.6) return random.extent_near(random.between(10, 300));
  if (kind < 0.85) return random.extent_near(random.between(size / 16, size));
  if (kind < 0.95) return std::max<int64_t>(size * random.between(1, 5) + random.between(-3, 3), 1);
  return random.one_of({int64_t{1} << 40, random.up_to(int64_t{1} << 40)});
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
/// bounded.
Operand draw_weights(Random& random, const Dims& shape, bool takes_steps) {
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
    magnitude += value;
    weights.values.push_back(positive || random.chance(0.5) ? value : -value);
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
  const Dims shape = random.shape(std::min(random.size(), affordable), rank);
  if (random.chance(0.35)) options.axes = some_axes(random, shape.size(), rank);
  draw_boundary(random, lengths, options);
  Operand weights = draw_weights(random, lengths, options.steps > 1);
  return stencil_case(any_operand(random, random.real_dtype(), shape), std::move(weights), options);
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
  static constexpr std::array<CaseSource, 7> kSources{{
      {"add", draw_add},
      {"transpose", draw_transpose},
      {"scan", draw_scan},
      {"reduce", draw_reduce},
      {"matmul", draw_matmul},
      {"moving_average", draw_moving_average},
      {"stencil", draw_stencil},
  }};
  return kSources;
}

}  // namespace smemkit::test
