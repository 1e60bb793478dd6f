// Filters whose references look at one whole window after another.

#include <algorithm>
#include <cmath>
#include <functional>

#include "support/reference.hpp"

namespace smemkit::test {
namespace {

struct WindowAxis {
  int axis;
  int64_t length;
  int64_t origin;
  Mode mode;
  Real cval;
};

/// Folds a position back into its line, one reflection at a time; -1 is the constant.
int64_t folded(int64_t position, int64_t size, Mode mode) {
  while (position < 0 || position >= size) {
    if (mode == Mode::kConstant) return -1;
    if (mode == Mode::kNearest || size == 1) return position < 0 ? 0 : size - 1;
    if (mode == Mode::kWrap) return (position % size + size) % size;
    const int64_t gap = mode == Mode::kMirror ? 0 : 1;
    position = position < 0 ? -position - gap : 2 * (size - 1) + gap - position;
  }
  return position;
}

/// `statistic` gets each window's elements, in the row-major order of `axes`.
Values by_windows(const Values& values, const Dims& shape, const std::vector<WindowAxis>& axes,
                  const std::function<Real(Values&)>& statistic) {
  struct Place {
    int64_t number;
    const Real* constant;
  };
  const Dims strides = dense_strides(shape);
  Values results(values.size());
  Values window;
  std::vector<Place> places;
  std::vector<Place> more;
  for (int64_t number = 0; number < std::ssize(values); ++number) {
    places = {{number, nullptr}};
    for (const WindowAxis& along : axes) {
      const int64_t index = number / strides[along.axis] % shape[along.axis];
      more.resize(places.size() * along.length);
      for (int64_t k = 0; k < along.length; ++k) {
        const int64_t source =
            folded(index + k - along.length / 2 - along.origin, shape[along.axis], along.mode);
        for (std::size_t at = 0; at < places.size(); ++at) {
          more[at * along.length + k] = {places[at].number + (source - index) * strides[along.axis],
                                         source < 0 ? &along.cval : places[at].constant};
        }
      }
      places.swap(more);
    }
    window.clear();
    for (const Place& place : places)
      window.push_back(place.constant != nullptr ? *place.constant : values[place.number]);
    results[number] = statistic(window);
  }
  return results;
}

template <class Options>
std::vector<WindowAxis> window_axes(const Options& options, const Dims& lengths, const Dims& shape,
                                    bool fills_all) {
  const int entries = !options.axes.empty() ? options.axes.size()
                      : fills_all           ? shape.size()
                                            : lengths.size();
  std::vector<WindowAxis> axes;
  axes.reserve(entries);
  for (int entry = 0; entry < entries; ++entry) {
    axes.push_back({axis_for(options.axes, entry, entries, shape), entry_for(lengths, entry),
                    entry_for(options.origin, entry), mode_for(options, entry),
                    cval_for(options, entry)});
  }
  return axes;
}

/// SciPy's float64 sum, whose last bit may decide an integer.
Real sum_as_scipy(const Values& window, const std::vector<double>& weights) {
  const auto last = static_cast<int>(weights.size()) - 1;
  double mirror = 0;
  for (const double sign : {-1, 1}) {
    bool matches = last % 2 == 0;
    for (int k = 0; k < last / 2; ++k) matches = matches && weights[k] == sign * weights[last - k];
    if (matches) mirror = sign;
  }
  const int first = mirror == 0 ? last : last / 2;
  double sum = static_cast<double>(window[first]) * weights[first];
  for (int k = 0; k < first; ++k)
    sum += (static_cast<double>(window[k]) + mirror * static_cast<double>(window[last - k])) *
           weights[k];
  return sum;
}

}  // namespace

Expected expected_separable(const Dense& in, const SeparableFilterOptions& options, DType result) {
  Dims lengths;
  for (const std::vector<double>& weights : options.weights) lengths.push_back(std::ssize(weights));
  const TypeFacts facts = facts_of(result);
  Values values = in.values;
  Values errors(values.size());
  int entry = 0;
  for (WindowAxis along : window_axes(options, lengths, in.spec.shape, lengths.size() == 1)) {
    const std::vector<double>& weights = options.weights[lengths.size() == 1 ? 0 : entry];
    const auto weighed = [&](bool takes_sizes) {
      return [&weights, takes_sizes](const Values& window) {
        Real sum = 0;
        for (std::size_t k = 0; k < window.size(); ++k) {
          if (weights[k] != 0)
            sum += takes_sizes ? std::abs(weights[k] * window[k]) : weights[k] * window[k];
        }
        return sum;
      };
    };
    if (weights == std::vector{1.0}) {
      // The axis stays as it is, and is not rounded.
    } else if (!facts.is_float()) {
      values = by_windows(values, in.spec.shape, {along}, [&](const Values& window) {
        const Real sum = sum_as_scipy(window, weights);
        return sum > -0x1p63 && sum < 0x1p64 ? truncated(sum, result) : 0;
      });
    } else {
      // Each term has its own error, a rounding between axes, and those of this sum.
      const Real roundoff = (4 + static_cast<Real>(along.length)) * accumulator_roundoff(result);
      for (std::size_t k = 0; k < values.size(); ++k) {
        const Real size = std::abs(values[k]) + errors[k];
        errors[k] += roundoff * size + (entry > 0 ? facts.roundoff * size + facts.tiniest : 0);
      }
      values = by_windows(values, in.spec.shape, {along}, weighed(false));
      along.cval *= roundoff;
      errors = by_windows(errors, in.spec.shape, {along}, weighed(true));
    }
    ++entry;
  }
  if (facts.is_float()) return {values, {errors.begin(), errors.end()}};
  for (Real& value : values) value = truncated(value, result);
  return {values};
}

Expected expected_rank(const Dense& in, const RankFilterOptions& options) {
  const DType dtype = in.spec.dtype;
  const TypeFacts facts = facts_of(dtype);
  const bool has_pattern = !options.footprint.empty() || !options.heights.empty();
  std::vector<WindowAxis> axes =
      window_axes(options, options.size, in.spec.shape, !has_pattern && options.size.size() == 1);
  for (WindowAxis& along : axes) {
    if (!facts.is_float())
      along.cval = std::clamp(std::trunc(along.cval), facts.lowest, facts.highest);
  }
  const auto statistic = [&](Values& window) {
    int64_t count = 0;
    for (std::size_t k = 0; k < window.size(); ++k) {
      if (!options.footprint.empty() && options.footprint[k] == 0) continue;
      if (std::isnan(window[k])) return kNan;
      window[count] = window[k];
      if (!options.heights.empty()) {
        window[count] = static_cast<double>(window[count]) + options.heights[k];
        if (count > 0 && !facts.is_float()) window[count] = truncated(window[count], dtype);
      }
      ++count;
    }
    const int64_t rank = options.rank.value_or(options.op == RankOp::kMedian ? count / 2
                                               : options.op == RankOp::kMin  ? 0
                                                                             : -1);
    const auto wanted = window.begin() + (rank + count) % count;
    std::nth_element(window.begin(), wanted, window.begin() + count);
    return facts.is_float() ? rounded(*wanted, dtype) : truncated(*wanted, dtype);
  };
  Values values = in.values;
  for (int64_t step = 0; step < options.steps; ++step)
    values = by_windows(values, in.spec.shape, axes, statistic);
  return {values};
}

Expected expected_rolling_median(const Dense& in, const RollingOptions& options) {
  const int axis = from_front(options.axis, in.spec.shape);
  const int64_t origin = options.center ? 0 : (options.window - 1) / 2;
  return {by_windows(
      in.values, in.spec.shape, {{axis, options.window, origin, Mode::kConstant, kNan}},
      [&](Values& window) -> Real {
        std::erase_if(window, [](Real value) { return std::isnan(value); });
        if (window.empty() || std::ssize(window) < options.min_count.value_or(options.window))
          return kNan;
        const auto high = window.begin() + std::ssize(window) / 2;
        std::nth_element(window.begin(), high, window.end());
        const Real low = window.size() % 2 == 1 ? *high : *std::max_element(window.begin(), high);
        return static_cast<double>(low) / 2 + static_cast<double>(*high) / 2;
      })};
}

}  // namespace smemkit::test
