#include <map>
#include <span>
#include <vector>

#include "backend/cpu_simd.hpp"
#include "backend/scratch.hpp"
#include "engines/common/cpu_lanes.hpp"
#include "engines/common/cpu_lines.hpp"
#include "engines/neighbourhood/stencil_problem.hpp"

// The output is computed a short run at a time, along whichever axis is best for the cache. For
// each row of weights along that axis, the input row that it meets is read once, with its halo.
namespace smemkit {
namespace cpu {
namespace {

constexpr int64_t kLongestRun = 1024;
// Each element of a strided run may hold a cache line, which the next runs want too.
constexpr int64_t kLongestStridedRun = 256;
constexpr int64_t kLongEnoughRun = 32;
constexpr int64_t kLongestTapRow = 1024;
constexpr int64_t kPartsPerThread = 4;
// Sums that stay in registers over a row of weights.
constexpr int64_t kBatch = 32;

/// A weight other than zero, and the element that it meets, counted from its row's first.
struct Tap {
  int64_t shift;
  double weight;
};

struct TapRow {
  /// From an output to the element that the first tap meets, along each axis of the plan.
  std::array<int64_t, kMaxRank> shifts;
  std::vector<Tap> taps;
};

/// Rounds `count` up to whole batches.
void apply_taps(std::span<const Tap> taps, const double* values, int64_t count, double* sums) {
  for (int64_t first = 0; first < count; first += kBatch) {
    auto* stored = reinterpret_cast<Unaligned<Four>*>(sums + first);
    Four batch[kBatch / 4];
#pragma GCC unroll 8
    for (int64_t part = 0; part < kBatch / 4; ++part) batch[part] = stored[part].lanes;
    for (const Tap& tap : taps) {
      const auto* met = reinterpret_cast<const Unaligned<Four>*>(values + first + tap.shift);
#pragma GCC unroll 8
      for (int64_t part = 0; part < kBatch / 4; ++part) batch[part] += tap.weight * met[part].lanes;
    }
#pragma GCC unroll 8
    for (int64_t part = 0; part < kBatch / 4; ++part) stored[part].lanes = batch[part];
  }
}

/// Batch axes merge. An axis with a window has role 1 + its number, and stays even at extent 1.
Axes plan_axes(const View& in, const View& out, const View& source, const Window& window) {
  Axes axes = axes_of({&in, &out, &source});
  Axes plan;
  for (int axis = 0; axis < in.rank(); ++axis) {
    if (window.extents[axis] == 1) continue;
    axes[axis].role = axis + 1;
    if (axes[axis].extent == 1) plan.push_back({.role = axis + 1});
  }
  for (const Axis& axis : simplified(axes, 1)) plan.push_back(axis);
  if (plan.empty()) plan.emplace_back();
  return plan;
}

std::vector<TapRow> tap_rows(const std::vector<double>& weights, const Window& window,
                             const Axes& axes, int run_axis) {
  std::map<std::array<int64_t, kMaxRank>, TapRow> rows;
  for (std::size_t number = 0; number < weights.size(); ++number) {
    if (weights[number] == 0) continue;
    std::array<int64_t, kMaxRank + 1> shift_of_role{};
    auto rest = static_cast<int64_t>(number);
    for (int axis = window.extents.size() - 1; axis >= 0; --axis) {
      shift_of_role[axis + 1] = rest % window.extents[axis] - window.before[axis];
      rest /= window.extents[axis];
    }
    std::array<int64_t, kMaxRank> shifts{};
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      shifts[axis] = shift_of_role[axes[axis].role];
    }
    // Division rounds towards zero, so the middle row is the longest: under twice the divisor.
    auto key = shifts;
    key[run_axis] /= kLongestTapRow / 2;
    TapRow& row = rows.try_emplace(key, TapRow{.shifts = shifts}).first->second;
    row.taps.push_back({shifts[run_axis] - row.shifts[run_axis], weights[number]});
  }
  std::vector<TapRow> list;
  list.reserve(rows.size());
  for (auto& [key, row] : rows) list.push_back(std::move(row));
  return list;
}

/// One application of the weights.
class Step {
 public:
  Step(const StencilProblem& problem, const std::vector<double>& weights, const View& in,
       const View& out)
      : problem_(problem),
        axes_(plan_axes(in, out, problem.source.value_or(out), problem.window)),
        run_axis_(inner_axis(axes_, 1, kLongEnoughRun)),
        runs_(axes_, {},
              {run_axis_,
               std::abs(axes_[run_axis_].strides[1]) <= 4 ? kLongestRun : kLongestStridedRun}),
        rows_(tap_rows(weights, problem.window, axes_, run_axis_)),
        reader_(in, axes_[run_axis_].extent, axes_[run_axis_].strides[0], 1,
                boundary(run_axis_).mode, boundary(run_axis_).cval),
        out_(writable(out)),
        store_(converter(DType::kFloat64, out.dtype())),
        threads_(threads_for(runs_.count(), out.size() * (1 + weights.size() / 4.0))) {}

  [[nodiscard]] int threads() const { return threads_; }

  void run_part(int64_t parts, int64_t part) const {
    alignas(64) std::array<double, kLongestRun + kLongestTapRow> values{};
    alignas(64) std::array<double, kLongestRun> sums{};
    const int64_t begin = part_begin(runs_.count(), parts, part);
    runs_.for_each(begin, part_begin(runs_.count(), parts, part + 1), [&](const Tile& run) {
      // Adding to minus zero keeps the sign of a zero.
      std::fill_n(sums.data(), run.cols, rows_.empty() ? 0.0 : -0.0);
      for (const TapRow& row : rows_) {
        read(run, row, values.data());
        vectorised<apply_taps>()(row.taps, values.data(), run.cols, sums.data());
      }
      if (const std::optional<View>& source = problem_.source) {
        converter(source->dtype(), DType::kFloat64)(runs_.plane(readable(*source), 2, run),
                                                    {values.data(), 0, 1}, 1, run.cols);
        for (int64_t k = 0; k < run.cols; ++k) sums[k] += values[k];
      }
      store_({sums.data(), 0, 1}, runs_.plane(out_, 1, run), 1, run.cols);
    });
  }

 private:
  [[nodiscard]] AxisBoundary boundary(int axis) const {
    const int role = axes_[axis].role;
    return role == 0 ? AxisBoundary{} : problem_.window.boundaries[role - 1];
  }

  void read(const Tile& run, const TapRow& row, double* values) const {
    const int64_t count = run.cols + row.taps.back().shift;
    const int64_t first = run.index[run_axis_] + row.shifts[run_axis_];
    int64_t offset = 0;
    AxisBoundary outside{.precedence = -1};
    for (int axis = 0; axis < static_cast<int>(axes_.size()); ++axis) {
      if (axis == run_axis_) continue;
      const AxisBoundary along = boundary(axis);
      const int64_t source =
          source_index(run.index[axis] + row.shifts[axis], axes_[axis].extent, along.mode);
      if (source < 0 && along.precedence > outside.precedence) outside = along;
      offset += source * axes_[axis].strides[0];
    }
    if (outside.precedence < 0) return reader_.read(offset, first, count, 1, values);

    std::fill_n(values, count, outside.cval);
    const AxisBoundary along = boundary(run_axis_);
    if (along.mode != Mode::kConstant || along.precedence < outside.precedence) return;
    for (int64_t k = 0; k < count; ++k) {
      if (first + k < 0 || first + k >= axes_[run_axis_].extent) values[k] = along.cval;
    }
  }

  const StencilProblem& problem_;
  Axes axes_;
  int run_axis_;
  Tiling runs_;
  std::vector<TapRow> rows_;
  ExtendedReader reader_;
  Elements<void> out_;
  Convert store_;
  int threads_;
};

/// Runs `first`, and then the two others in turn, so as to end with `to_out`.
void run_steps(int64_t steps, const Step& first, const Step& to_out, const Step& to_spare) {
  const int64_t parts = first.threads() == 1 ? 1 : first.threads() * kPartsPerThread;
  Progress finished;
  parallel_in_order(steps * parts, first.threads(), [&](int64_t task) {
    const int64_t step = task / parts;
    finished.wait_for(step * parts);
    (step == 0 ? first : (steps - step) % 2 == 1 ? to_out : to_spare).run_part(parts, task % parts);
    finished.advance();
  });
}

}  // namespace
}  // namespace cpu

void stencil_cpu(const StencilProblem& problem, Stream stream) {
  using cpu::Step;
  const std::vector<double> weights = read_weights(problem.weights);
  const View& out = problem.out;
  if (problem.steps == 1) {
    const Step only(problem, weights, problem.in, out);
    return cpu::run_steps(1, only, only, only);
  }

  const Scratch scratch(out.size() * size_of(out.dtype()), Device::cpu(), stream);
  const View spare = cpu::dense_like(out, scratch.data(), out.dtype());
  const Step first(problem, weights, problem.in, problem.steps % 2 == 1 ? out : spare);
  const Step to_out(problem, weights, spare, out);
  const Step to_spare(problem, weights, out, spare);
  cpu::run_steps(problem.steps, first, to_out, to_spare);
}

}  // namespace smemkit
