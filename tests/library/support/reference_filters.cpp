#include <algorithm>
#include <cmath>
#include <utility>

#include "support/reference.hpp"

namespace smemkit::test {
namespace {

/// A value, with what it would be if no terms had cancelled on the way.
struct Tracked {
  Real value = 0;
  double magnitude = 0;

  void add(const Tracked& term, Real times = 1) {
    if (times == 0) return;
    value += times * term.value;
    magnitude += std::abs(static_cast<double>(times)) * term.magnitude;
  }
};

using TrackedValues = std::vector<Tracked>;

Tracked tracked(Real value) { return {value, std::abs(static_cast<double>(value))}; }

TrackedValues tracked(const Values& values) {
  TrackedValues result;
  result.reserve(values.size());
  for (const Real value : values) result.push_back(tracked(value));
  return result;
}

/// Between its `stages`, an op may round to the result's type.
Expected with_errors(const TrackedValues& results, DType dtype, double roundings, int64_t stages) {
  const TypeFacts facts = facts_of(dtype);
  const int64_t stops = std::max<int64_t>(stages - 1, 0);
  const auto relative =
      static_cast<double>(roundings * accumulator_roundoff(dtype) + stops * facts.roundoff);
  const auto absolute = static_cast<double>(stops * facts.tiniest);
  Expected expected{Values(results.size()), std::vector<double>(results.size())};
  for (std::size_t number = 0; number < results.size(); ++number) {
    expected.values[number] = results[number].value;
    expected.errors[number] = relative * results[number].magnitude + absolute;
  }
  return expected;
}

/// The indices of a line, followed by those that complete one period of `mode`; empty if the mode
/// has no period.
std::vector<int64_t> period_of(int64_t size, Mode mode) {
  std::vector<int64_t> period;
  if (mode == Mode::kNearest || mode == Mode::kConstant) return period;
  for (int64_t index = 0; index < size; ++index) period.push_back(index);
  const int64_t skipped = mode == Mode::kMirror ? 1 : 0;
  for (int64_t index = size - 1 - skipped; mode != Mode::kWrap && index >= skipped; --index) {
    period.push_back(index);
  }
  return period;
}

int64_t modulo(int64_t value, int64_t divisor) { return (value % divisor + divisor) % divisor; }

/// Sums of ranges from a binary tree of sums, which keeps long windows affordable.
class RangeSums {
 public:
  explicit RangeSums(int64_t size) : size_(size), tree_(2 * size) {}

  Tracked& leaf(int64_t index) { return tree_[size_ + index]; }

  void build() {
    for (int64_t node = size_ - 1; node > 0; --node) {
      tree_[node] = tree_[2 * node];
      tree_[node].add(tree_[2 * node + 1]);
    }
  }

  /// Of the part of the range that lies inside.
  [[nodiscard]] Tracked sum(int64_t begin, int64_t end) const {
    Tracked total;
    begin = std::max<int64_t>(begin, 0) + size_;
    end = std::min(end, size_) + size_;
    for (; begin < end; begin /= 2, end /= 2) {
      if (begin % 2 == 1) total.add(tree_[begin++]);
      if (end % 2 == 1) total.add(tree_[--end]);
    }
    return total;
  }

 private:
  int64_t size_;
  TrackedValues tree_;
};

void average_along(TrackedValues& values, const Dims& shape, int axis, int64_t window,
                   int64_t before, Mode mode, const Tracked& constant) {
  const Dims strides = dense_strides(shape);
  Dims starts = shape;
  const int64_t size = std::exchange(starts[axis], 1);
  const std::vector<int64_t> period = period_of(size, mode);
  const int64_t leaves = period.empty() ? size : std::ssize(period);
  RangeSums sums(leaves);
  for (const int64_t start : offsets_of(starts, strides)) {
    for (int64_t index = 0; index < leaves; ++index) {
      sums.leaf(index) = values[start + (period.empty() ? index : period[index]) * strides[axis]];
    }
    sums.build();
    const Tracked whole = sums.sum(0, leaves);
    for (int64_t index = 0; index < size; ++index) {
      Tracked total;
      if (period.empty()) {
        const int64_t begin = index - before;
        total = sums.sum(begin, begin + window);
        total.add(mode == Mode::kConstant ? constant : sums.leaf(0), std::max<int64_t>(-begin, 0));
        total.add(mode == Mode::kConstant ? constant : sums.leaf(size - 1),
                  std::max<int64_t>(begin + window - size, 0));
      } else {
        const int64_t begin = modulo(index - before, leaves);
        const int64_t periods = window / leaves;
        total = sums.sum(begin, begin + window % leaves);
        total.add(sums.sum(0, begin + window % leaves - leaves));
        total.add(whole, periods);
      }
      values[start + index * strides[axis]] = {total.value / window, total.magnitude / window};
    }
  }
}

/// Where the elements of a stencil's input lie, along one axis of the weights.
struct StencilAxis {
  int64_t size = 1;
  int64_t stride = 0;
  int64_t weights = 1;
  /// For output index + weight index: the offset of the element, or -1 for the constant.
  std::vector<int64_t> sources{0};
  Real constant = 0;
};

StencilAxis stencil_axis(int64_t size, int64_t stride, int64_t weights, int64_t origin, Mode mode) {
  const std::vector<int64_t> period = period_of(size, mode);
  StencilAxis axis{size, stride, weights, {}};
  for (int64_t step = 0; step < size + weights - 1; ++step) {
    const int64_t position = step - weights / 2 - origin;
    const int64_t index = period.empty() ? std::clamp<int64_t>(position, 0, size - 1)
                                         : period[modulo(position, std::ssize(period))];
    axis.sources.push_back(mode == Mode::kConstant && index != position ? -1 : index * stride);
  }
  return axis;
}

using StencilAxes = std::array<StencilAxis, 3>;

/// A value after some steps, and how far the roundings of those steps may have moved it.
struct Bounded {
  Real value = 0;
  double error = 0;
};

/// The result's error has the terms' errors, and `roundoff` of each term's size.
Bounded correlate_at(const Bounded* in, const StencilAxes& axes, std::array<int64_t, 3> index,
                     const Real* weight, double roundoff) {
  Tracked total;
  for (int64_t plane = 0; plane < axes[0].weights; ++plane) {
    for (int64_t row = 0; row < axes[1].weights; ++row) {
      for (int64_t col = 0; col < axes[2].weights; ++col) {
        const int64_t z = axes[0].sources[index[0] + plane];
        const int64_t y = axes[1].sources[index[1] + row];
        const int64_t x = axes[2].sources[index[2] + col];
        const Bounded term = z < 0 || y < 0 || x < 0 ? Bounded{axes[x < 0   ? 2
                                                                    : y < 0 ? 1
                                                                            : 0]
                                                                   .constant}
                                                     : in[z + y + x];
        const double size = std::abs(static_cast<double>(term.value)) + term.error;
        total.add({term.value, term.error + roundoff * size}, *weight++);
      }
    }
  }
  return {total.value, total.magnitude};
}

}  // namespace

int64_t entry_for(const Dims& values, int entry) {
  return values.empty() ? 0 : values[values.size() == 1 ? 0 : entry];
}

int axis_for(const Dims& axes, int entry, int entries, const Dims& shape) {
  const int64_t axis = axes.empty() ? entry - entries : axes[entry];
  return static_cast<int>(axis < 0 ? axis + shape.size() : axis);
}

Expected expected_moving_average(const Dense& in, const MovingAverageOptions& options) {
  if (in.values.empty()) return {};
  TrackedValues values = tracked(in.values);
  const int entries = options.axes.empty() ? options.window.size() : options.axes.size();
  const DType dtype = options.dtype.value_or(filter_result(in.spec.dtype));
  const auto truncate = [&] {
    if (facts_of(dtype).is_float()) return;
    for (Tracked& each : values) each.value = truncated(each.value, dtype);
  };
  double roundings = 1;
  int passes = 0;
  for (int entry = 0; entry < entries; ++entry) {
    const int64_t window = entry_for(options.window, entry);
    if (window == 1) continue;
    average_along(values, in.spec.shape, axis_for(options.axes, entry, entries, in.spec.shape),
                  window, window / 2 + entry_for(options.origin, entry), mode_for(options, entry),
                  tracked(cval_for(options, entry)));
    truncate();
    roundings += sum_roundings(window) + run_roundings(window, dtype);
    ++passes;
  }
  truncate();
  Expected expected = with_errors(values, dtype, roundings, passes);
  if (!facts_of(dtype).is_float()) expected.errors.clear();
  return expected;
}

Expected expected_stencil(const Dense& in, const Dense& weights, const StencilOptions& options,
                          const Dense* source) {
  if (in.values.empty()) return {};
  const Dims strides = dense_strides(in.spec.shape);
  Dims batch = in.spec.shape;
  StencilAxes axes;
  const int entries = weights.spec.shape.size();
  for (int entry = 0; entry < entries; ++entry) {
    const int axis = axis_for(options.axes, entry, entries, batch);
    axes[3 - entries + entry] =
        stencil_axis(std::exchange(batch[axis], 1), strides[axis], weights.spec.shape[entry],
                     entry_for(options.origin, entry), mode_for(options, entry));
    axes[3 - entries + entry].constant = cval_for(options, entry);
  }
  const std::vector<int64_t> starts = offsets_of(batch, strides);
  const DType dtype = options.dtype.value_or(filter_result(in.spec.dtype));
  const TypeFacts facts = facts_of(dtype);
  // Terms are added one after another, and near an edge many may be equal and round alike.
  const auto taps = static_cast<double>(weights.values.size());
  const auto roundoff =
      static_cast<double>((sum_roundings(taps) + taps / 2) * accumulator_roundoff(dtype));
  std::vector<Bounded> values;
  for (const Real value : in.values) values.push_back({value});
  std::vector<Bounded> next(values.size());
  const std::vector<int64_t> source_numbers =
      broadcast_numbers(source == nullptr ? Dims{} : source->spec.shape, in.spec.shape);
  for (int64_t step = 0; step < options.steps; ++step, values.swap(next)) {
    // Between steps, an op may round to the result's type.
    for (Bounded& kept : std::span(values).first(step > 0 ? values.size() : 0)) {
      kept.error +=
          static_cast<double>(facts.roundoff * (std::abs(kept.value) + kept.error) + facts.tiniest);
    }
    for (const int64_t start : starts) {
      for (int64_t z = 0; z < axes[0].size; ++z) {
        for (int64_t y = 0; y < axes[1].size; ++y) {
          for (int64_t x = 0; x < axes[2].size; ++x) {
            next[start + z * axes[0].stride + y * axes[1].stride + x * axes[2].stride] =
                correlate_at(&values[start], axes, {z, y, x}, weights.values.data(), roundoff);
          }
        }
      }
    }
    for (std::size_t number = 0; number < next.size(); ++number) {
      const Real added = source == nullptr ? 0 : source->values[source_numbers[number]];
      next[number].value += added;
      next[number].error += roundoff * static_cast<double>(std::abs(added));
      if (!facts.is_float()) next[number].value = truncated(next[number].value, dtype);
    }
  }
  Expected expected;
  for (const Bounded& result : values) {
    expected.values.push_back(result.value);
    if (facts.is_float()) expected.errors.push_back(result.error);
  }
  return expected;
}

}  // namespace smemkit::test
