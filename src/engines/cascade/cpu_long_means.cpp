#include "engines/cascade/cpu_long_means.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "backend/cpu_convert.hpp"
#include "backend/cpu_simd.hpp"
#include "backend/cpu_threads.hpp"
#include "backend/scratch.hpp"
#include "engines/common/arithmetic.hpp"
#include "engines/common/stretch.hpp"

namespace smemkit::cascade {
namespace {

// Of the lines that lie side by side in a bundle, which stays in a core's second cache.
constexpr int64_t kLeastBundledLines = 8;
constexpr int64_t kMostBundledLines = 64;
constexpr int64_t kBundleCells = 1 << 15;
// Lines that lie apart are turned over as they are copied. A bundle of over 16 must then stay in
// the first cache: on a Zen 5, 64 lines of 128 elements take 2.4 times as long as 16.
constexpr int64_t kUsualTurnedLines = 16;
constexpr int64_t kTurnedCells = 1 << 10;
// Tiles are quicker for an axis of more windows than this.
constexpr int64_t kMostWindowsInAxis = 4;
// No sum of so many whole numbers, up to so large, is rounded.
constexpr int64_t kLongestExactWindow = 1 << 20;
constexpr double kLargestExactTerm = 0x1p32;

/// Which rows of a bundle the windows hold. The row after a line's last is the constant.
struct WindowRows {
  WindowRows(const Filter& filter, int axis) : window(filter.window[axis]) {
    const int64_t extent = filter.in.extents[axis];
    const auto visit_rows = [&](int64_t first, int64_t count, auto visit) {
      for (int64_t done = 0; done < count;) {
        const Stretch rows = stretch_at(first + done, extent, filter.boundaries[axis].mode);
        const int64_t length = std::min(rows.length, count - done);
        visit(rows.source < 0 ? extent : rows.source, rows.step, length);
        done += length;
      }
    };
    const auto listed = [&](int64_t first) {
      std::vector<int64_t> rows;
      rows.reserve(extent);
      visit_rows(first, extent, [&](int64_t row, int64_t step, int64_t length) {
        for (int64_t k = 0; k < length; ++k) rows.push_back(row + k * step);
      });
      return rows;
    };
    const int64_t start = -filter.before[axis];
    counts.resize(extent + 1);
    visit_rows(start, window, [&](int64_t row, int64_t step, int64_t length) {
      if (step == 0) counts[row] += static_cast<double>(length);
      for (int64_t k = 0; step != 0 && k < length; ++k) ++counts[row + k * step];
    });
    leaving = listed(start);
    entering = listed(start + window);
  }

  int64_t window;
  /// How often the first window holds each row.
  std::vector<double> counts;
  /// On the way from each window to the next.
  std::vector<int64_t> leaving;
  std::vector<int64_t> entering;
};

void average_bundle(const WindowRows* rows, int64_t lines, const double* __restrict cells,
                    double* __restrict means) {
  double sums[kMostBundledLines] = {};
  for (int64_t row = 0; row < std::ssize(rows->counts); ++row) {
    const double count = rows->counts[row];
    if (count == 0) continue;
    for (int64_t k = 0; k < lines; ++k) sums[k] += count * cells[row * lines + k];
  }
  const auto window = static_cast<double>(rows->window);
  for (int64_t row = 0; row < std::ssize(rows->leaving); ++row) {
    const double* leaving = cells + rows->leaving[row] * lines;
    const double* entering = cells + rows->entering[row] * lines;
    for (int64_t k = 0; k < lines; ++k) {
      means[row * lines + k] = sums[k] / window;
      sums[k] += entering[k] - leaving[k];
    }
  }
}

/// The first other axis of many lines, or else the longest.
int bundled_axis(const PerAxis& extents, int filtered) {
  const auto lines = [&](int axis) {
    return axis == filtered ? 0 : std::min(extents[axis], kUsualTurnedLines);
  };
  int best = 0;
  for (int axis = 1; axis < std::ssize(extents); ++axis) {
    if (lines(axis) > lines(best)) best = axis;
  }
  return best;
}

int64_t lines_in_bundle(const PerAxis& extents, int along, int across) {
  const int64_t turned = std::max(kTurnedCells / extents[along], kUsualTurnedLines);
  return std::min({extents[across], kBundleCells / extents[along], kMostBundledLines,
                   across == 0 ? kMostBundledLines : turned});
}

class LongMeans {
 public:
  LongMeans(const Filter& filter, int along, int across, Stream stream)
      : along_(along),
        across_(across),
        extent_(filter.in.extents[along]),
        rows_(filter, along),
        constant_(filter.boundaries[along].cval),
        lines_(lines_in_bundle(filter.in.extents, along, across)),
        counts_(filter.in.extents) {
    counts_[along] = 1;
    counts_[across] = ceil_div(counts_[across], lines_);
    for (const int64_t count : counts_) bundles_ *= count;
    threads_ = cpu::threads_for(bundles_, 2 * static_cast<double>(filter.out.size()));
    scratch_.emplace(threads_ * thread_cells() * sizeof(double), Device::cpu(), stream);
  }

  void run(const Filter& filter) const {
    cpu::parallel_for(bundles_, threads_, [&](int64_t begin, int64_t end, int thread) {
      for (int64_t bundle = begin; bundle < end; ++bundle)
        run_bundle(filter, bundle, scratch_->data<double>() + thread * thread_cells());
    });
  }

 private:
  [[nodiscard]] int64_t thread_cells() const { return (2 * extent_ + 1) * lines_; }

  void run_bundle(const Filter& filter, int64_t bundle, double* cells) const {
    PerAxis corner = counts_;
    for (std::size_t axis = 0; axis < corner.size(); bundle /= counts_[axis++])
      corner[axis] = bundle % counts_[axis];
    corner[across_] *= lines_;
    const FilterArray& in = filter.in;
    const FilterArray& out = filter.out;
    const int64_t lines = std::min(lines_, in.extents[across_] - corner[across_]);
    cpu::converter(in.dtype, DType::kFloat64)(
        {cpu::Elements<const void>(in.data, in.dtype).at(offset_at(corner, in.strides)),
         in.strides[along_], in.strides[across_]},
        {cells, lines, 1}, extent_, lines);
    double* const means = std::fill_n(cells + extent_ * lines, lines, constant_);
    cpu::vectorised<average_bundle>()(&rows_, lines, cells, means);
    cpu::converter(DType::kFloat64, out.dtype)(
        {means, lines, 1},
        {cpu::Elements<void>(out.data, out.dtype).at(offset_at(corner, out.strides)),
         out.strides[along_], out.strides[across_]},
        extent_, lines);
  }

  int along_;
  int across_;
  int64_t extent_;
  WindowRows rows_;
  double constant_;
  int64_t lines_;   // In a full bundle.
  PerAxis counts_;  // Of bundles.
  int64_t bundles_ = 1;
  int threads_;
  std::optional<Scratch> scratch_;
};

/// A later stage reads the result's type.
bool runs_exactly(const Filter& filter, int axis) {
  const auto is_narrow = [](DType dtype) { return !is_floating(dtype) && size_of(dtype) <= 4; };
  const AxisBoundary& boundary = filter.boundaries[axis];
  const bool has_exact_constant =
      boundary.mode != Mode::kConstant ||
      (std::fabs(boundary.cval) <= kLargestExactTerm && boundary.cval == std::trunc(boundary.cval));
  return is_narrow(filter.in.dtype) && is_narrow(filter.out.dtype) && has_exact_constant &&
         filter.window[axis] <= kLongestExactWindow;
}

}  // namespace

std::optional<Trip> plan_long_means(const Filter& filter, double cost, Stream stream) {
  const AxisNumbers windowed = filter.windowed_axes();
  if (windowed.size() != 1) return {};
  const int along = windowed[0];
  const PerAxis& extents = filter.in.extents;
  const int across = bundled_axis(extents, along);
  if (extents[along] > kMostWindowsInAxis * filter.window[along] ||
      lines_in_bundle(extents, along, across) < kLeastBundledLines || !runs_exactly(filter, along))
    return {};
  return Trip{cost, [=]() -> std::function<void(const Filter&)> {
                return [means = std::make_shared<LongMeans>(filter, along, across, stream)](
                           const Filter& routed) { means->run(routed); };
              }};
}

}  // namespace smemkit::cascade
