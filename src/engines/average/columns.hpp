#pragma once

#include <cstdint>
#include <optional>

#include "engines/neighbourhood/layout.hpp"

// A long sum along a slow axis. All other axes are the columns, and a thread takes a run of results
// in one. A sum's state is so small that every run's total can pass through global memory, and the
// runs need no tile: on narrow types and odd rows that is twice as fast as the slide engine.
namespace smemkit {

constexpr int column_run(DType working) { return working == DType::kFloat64 ? 16 : 32; }

struct ColumnsPlan {
  int axis;
  int64_t columns;
  int64_t runs;  ///< Of results, in a column.
  /// The middle is this many whole runs, and the first `head` inputs of the next.
  int64_t middle_runs;
  int head;
  double cost;  ///< In the unit of `estimate_cost`.
};

/// Nothing unless neighbouring columns lie side by side, and the window is longer than a run.
std::optional<ColumnsPlan> plan_columns(const Filter& filter, int axis);

// The arrays below are of the working type, and have a row of `plan.columns` for each run.

/// Sums each of the `plan.runs + plan.middle_runs` runs after the first, and each one's head.
void sum_column_runs(const Filter& filter, const ColumnsPlan& plan, void* totals, void* heads,
                     Stream stream);

/// `middles` are sums of `plan.middle_runs` totals, and are not read if that is 0.
void average_columns(const Filter& filter, const ColumnsPlan& plan, void* middles, void* heads,
                     double divisor, Stream stream);

}  // namespace smemkit
