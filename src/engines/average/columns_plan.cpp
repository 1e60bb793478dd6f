#include <algorithm>

#include "engines/average/columns.hpp"
#include "engines/common/arithmetic.hpp"

namespace smemkit {

std::optional<ColumnsPlan> plan_columns(const Filter& filter, int axis) {
  constexpr int64_t kFewestSideBySide = 16;
  constexpr int64_t kFewestColumns = 64;
  const DType working = working_dtype(filter.out.dtype);
  const int run = column_run(working);
  const int64_t length = filter.out.extents[axis];
  const int64_t columns = filter.out.size() / length;
  const int64_t middle = filter.window[axis] - 1 - run;
  int64_t side_by_side = 1;
  for (int faster = 0; faster < axis; ++faster) side_by_side *= filter.out.extents[faster];
  if (side_by_side < kFewestSideBySide || columns < kFewestColumns || filter.in.strides[0] != 1 ||
      middle < 0 || filter.window[axis] > filter.in.extents[axis])
    return std::nullopt;

  ColumnsPlan plan{axis, columns, ceil_div(length, run), middle / run,
                   static_cast<int>(middle % run)};
  // Fitted to an H100. The input is read twice, and each run's sums are moved six times.
  const double share_summed =
      1 + static_cast<double>(plan.middle_runs) / static_cast<double>(plan.runs);
  const double bytes = (1 + share_summed) * static_cast<double>(size_of(filter.in.dtype)) +
                       static_cast<double>(size_of(filter.out.dtype)) +
                       6.0 * static_cast<double>(size_of(working)) / run;
  plan.cost =
      std::max(1.15 * bytes, 9.0) * static_cast<double>(round_up(columns, 32) * plan.runs * run);
  return plan;
}

}  // namespace smemkit
