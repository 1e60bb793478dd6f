#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "jobs.hpp"

namespace smemkit::bench {
namespace {

constexpr double kLeastBytes = 256.0 * (1 << 20);
constexpr int kHighestRank = 5;

/// Draws from the generator's raw bits, so that a seed means the same cases with any C++ library.
class Dice {
 public:
  explicit Dice(uint64_t seed) : generator_(seed) {}

  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(generator_() % (most - least + 1));
  }
  double fraction() { return static_cast<double>(generator_() >> 11) * 0x1p-53; }
  bool one_in(int odds) { return between(1, odds) == 1; }
  /// Every power of ten as likely as any other.
  int64_t on_log_scale(int64_t least, int64_t most) {
    return std::llround(
        static_cast<double>(least) *
        std::pow(static_cast<double>(most) / static_cast<double>(least), fraction()));
  }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

  Dims permutation(int rank) {
    Dims axes;
    for (int axis = 0; axis < rank; ++axis) {
      axes.push_back(axis);
      std::swap(axes[axis], axes[static_cast<int>(between(0, axis))]);
    }
    return axes;
  }

  /// From 1 to `most` axes, in order.
  Dims some_axes(int rank, int most) {
    const Dims order = permutation(rank);
    Dims axes(std::span(order.begin(), between(1, std::min(rank, most))));
    std::ranges::sort(axes);
    return axes;
  }

 private:
  std::mt19937_64 generator_;
};

/// Extents of any size from 2 up, a third of them powers of two, in 256 to 512 MiB.
ArraySpec random_spec(Dice& dice, int least_rank) {
  const DType dtype = dice.among({DType::kFloat32, DType::kFloat32, DType::kFloat32,
                                  DType::kFloat64, DType::kFloat16, DType::kBFloat16, DType::kUInt8,
                                  DType::kInt16, DType::kInt32, DType::kInt64});
  const auto rank = static_cast<int>(dice.between(least_rank, kHighestRank));
  std::vector<double> shares(rank);
  for (double& share : shares) share = 0.05 + dice.fraction();
  double left = kLeastBytes * (1 + dice.fraction() / 2) / static_cast<double>(size_of(dtype));
  Dims extents;
  for (int axis = 0; axis < rank; ++axis) {
    const double bits =
        std::log2(left) * shares[axis] / std::accumulate(shares.begin() + axis, shares.end(), 0.0);
    const bool last = axis == rank - 1;
    const double extent =
        std::max(std::ceil(std::exp2(!last && dice.one_in(3) ? std::round(bits) : bits)), 2.0);
    extents.push_back(static_cast<int64_t>(extent));
    left /= extent;
  }
  ArraySpec spec{dtype, {}};
  for (const int64_t axis : dice.permutation(rank))
    spec.shape.push_back(extents[static_cast<int>(axis)]);
  return spec;
}

void run_random_case(Jobs& jobs, Dice& dice) {
  const int64_t op = dice.between(0, 5);
  const ArraySpec spec = random_spec(dice, op == 1 ? 2 : 1);
  const int rank = spec.shape.size();
  const Mode mode =
      dice.among({Mode::kReflect, Mode::kMirror, Mode::kNearest, Mode::kWrap, Mode::kConstant});
  const auto extent = [&](int64_t axis) { return spec.shape[static_cast<int>(axis)]; };
  if (op == 0) {
    Dims other = spec.shape;
    for (int64_t& length : other) length = dice.one_in(2) ? 1 : length;
    jobs.add(spec, other);
  } else if (op == 1) {
    Dims axes = dice.permutation(rank);
    while (std::ranges::is_sorted(axes)) axes = dice.permutation(rank);
    jobs.transpose(spec, axes);
  } else if (op == 2) {
    const auto axis = static_cast<int>(dice.between(0, rank - 1));
    jobs.scan(spec, axis, dice.one_in(3) ? ScanOp::kMax : ScanOp::kSum);
  } else if (op == 3) {
    const Dims axes = dice.some_axes(rank, rank);
    jobs.reduce(spec, axes,
                dice.among({ReduceOp::kSum, ReduceOp::kSum, ReduceOp::kMax, ReduceOp::kMean}));
  } else if (op == 4) {
    const Dims axes = dice.some_axes(rank, 3);
    Dims window;
    for (const int64_t axis : axes)
      window.push_back(
          dice.on_log_scale(2, std::min<int64_t>(extent(axis), axes.size() == 1 ? 100000 : 100)));
    jobs.moving_average(spec, window, axes, mode);
  } else {
    // At most 27 weights: more are limited by arithmetic, not by memory.
    const Dims axes = dice.some_axes(rank, 3);
    Dims window;
    for (int k = 0; k < axes.size(); ++k)
      window.push_back(dice.on_log_scale(2, axes.size() == 1 ? 27 : axes.size() == 2 ? 5 : 3));
    jobs.dense_stencil(spec, window, axes, mode);
  }
}

}  // namespace

void run_sweep(Report& report, int cases, uint64_t seed) {
  Jobs jobs(report);
  Dice dice(seed);
  for (int done = 0; done < cases; ++done) run_random_case(jobs, dice);
  if (report.rows().empty()) return;

  std::vector<double> shares;
  std::vector<std::pair<double, const Row*>> per_axis;
  for (const Row& row : report.rows()) {
    shares.push_back(row.ratio(1));
    per_axis.emplace_back(row.ratio(1) * (row.figures.empty() ? 1 : row.figures[0].second), &row);
  }
  std::ranges::sort(shares);
  std::ranges::sort(per_axis);
  fmt::print("\nmedian of {} cases: {:.3f} x copy\n", shares.size(), shares[shares.size() / 2]);
  fmt::print("slowest, with a moving average's share times its windowed axes:\n");
  for (const auto& [share, row] :
       std::span(per_axis).first(std::min<std::size_t>(per_axis.size(), 5))) {
    fmt::print("  {:.3f} {} {}\n", share, row->group, row->name);
  }
}

}  // namespace smemkit::bench
