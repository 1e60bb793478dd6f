#include "engines/scan/cpu_staging.hpp"

#include "backend/dtype_traits.hpp"

namespace smemkit::cpu {
namespace {

constexpr int64_t kStagedElements = 2048;
// A line of this many elements pays for a tile of its own.
constexpr int64_t kLongScannedLine = 64;

Axes axes_in_scan_order(const ScanProblem& problem) {
  Axes axes = problem.axes();
  if (problem.reverse) {
    for (int64_t& stride : axes[problem.axis].strides) stride = -stride;
  }
  return axes;
}

}  // namespace

ScanStaging::ScanStaging(const ScanProblem& problem, DType working)
    : problem_(problem),
      working_(working),
      lines_(axes_in_scan_order(problem), problem.axis, kLongScannedLine, kMostScannedLines),
      in_(operand(problem.in, ScanProblem::kIn)),
      out_(operand(problem.out, ScanProblem::kOut)) {
  if (const View* factor = problem.factor.array()) factor_ = operand(*factor, ScanProblem::kFactor);
}

ScanStaging::Operand ScanStaging::operand(const View& view, ScanProblem::Operand which) const {
  const Elements<void> all(const_cast<void*>(view.data()), view.dtype());
  const int64_t last = (view.shape()[problem_.axis] - 1) * view.strides()[problem_.axis];
  const Elements<void> elements(all.at(problem_.reverse ? last : 0), view.dtype());
  const bool has_working_type =
      size_of(view.dtype()) == 8 && is_floating(view.dtype()) == is_floating(working_);
  if (has_working_type &&
      (lines_.width() < kLeastVectorLines || lines_.groups().cols().strides[which] == 1)) {
    return {elements, nullptr};
  }
  return {elements, which == ScanProblem::kOut ? converter(working_, view.dtype())
                                               : converter(view.dtype(), working_)};
}

void ScanStaging::for_each_tile(const Tile& group, int64_t first_row, int64_t end_row, bool stores,
                                const std::function<void(const ScanPlanes&)>& scan) const {
  alignas(64) std::array<double, kStagedElements> values;
  alignas(64) std::array<double, kStagedElements> factors;
  if (!factor_) std::fill_n(factors.data(), group.cols, problem_.factor.number());
  const int64_t tile_rows = kStagedElements / group.cols;
  for (int64_t first = first_row; first < end_row; first += tile_rows) {
    const int64_t rows = std::min(tile_rows, end_row - first);
    const auto read = [&](const Operand& array, int which, double* staged) -> Source {
      const Target lying = lines_.rows(array.elements, which, group, first);
      const Source source{lying.data, lying.row_stride, lying.col_stride};
      if (array.convert == nullptr) return source;
      array.convert(source, {staged, group.cols, 1}, rows, group.cols);
      return {staged, group.cols, 1};
    };
    const Target out = lines_.rows(out_.elements, ScanProblem::kOut, group, first);
    scan({.factor = factor_ ? read(*factor_, ScanProblem::kFactor, factors.data())
                            : Source{factors.data(), 0, 1},
          .in = read(in_, ScanProblem::kIn, values.data()),
          .out = out_.convert != nullptr ? Target{values.data(), group.cols, 1} : out,
          .rows = rows,
          .cols = group.cols});
    if (stores && out_.convert != nullptr)
      out_.convert({values.data(), group.cols, 1}, out, rows, group.cols);
  }
}

bool ScanStaging::read_initial(const Tile& group, double* values) const {
  const View* initial = problem_.initial.array();
  if (initial == nullptr) return false;
  converter(initial->dtype(), DType::kFloat64)(
      lines_.rows(readable(*initial), ScanProblem::kInitial, group, 0), {values, group.cols, 1}, 1,
      group.cols);
  return true;
}

}  // namespace smemkit::cpu
