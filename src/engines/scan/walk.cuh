#pragma once

#include "engines/common/element_batch.cuh"
#include "engines/scan/tile.cuh"
#include "operators/operator.hpp"

namespace smemkit {

/// An operator, with the numbers of a call in its own types.
template <class Op>
struct ScanOperator {
  Op op;
  typename Op::State start;     ///< Of every line, unless an array gives it.
  typename Op::Element factor;  ///< The same.
};

/// The rows of a tile's column that are one thread's.
struct Share {
  __device__ Share(const ScanPlan& plan, const ScanTile& tile) : group(threadIdx.x) {
    col = plan.in.tile_cols.split(group);
    first_row = group * plan.rows_per_thread;
    rows = col < tile.cols ? min(tile.rows - first_row, plan.rows_per_thread) : 0;
    const int64_t phase = plan.length.remainder(tile.first_row + first_row);
    rows_to_start = phase == 0 ? 0 : capped(plan.length.value() - phase);
    line_rows = capped(plan.length.value());
  }

  /// Whether a line starts among the rows.
  [[nodiscard]] __device__ bool restarts() const { return rows_to_start < rows; }

  int group;
  int col;
  int first_row;
  int rows;  ///< 0 or less for a thread past the tile's edge.
  int rows_to_start;
  int line_rows;

 private:
  /// Any distance past a tile's end is as good as another.
  __device__ static int capped(int64_t rows) {
    return static_cast<int>(min(rows, int64_t{1 << 20}));
  }
};

/// A thread's way down its share, in batches of rows. With `kWrites` it leaves a result in each.
template <class Op, bool kWrites>
class Walk {
 public:
  using State = typename Op::State;

  __device__ Walk(const ScanPlan& plan, const ScanOperator<Op>& scanned, const ScanTile& tile,
                  const Share& share)
      : plan_(plan),
        scanned_(scanned),
        tile_(tile),
        share_(share),
        in_(tile.cursor(tile.in(), share.first_row, share.col)),
        factor_(tile.factor_cursor(share.first_row, share.col)),
        out_(tile.cursor(tile.out(), share.first_row, share.col)),
        rows_to_start_(share.rows_to_start) {}

  /// Goes on from `state`, and returns the state since the last start of a line.
  __device__ __forceinline__ State from(State state) {
#pragma unroll 1
    for (int row = 0; row < share_.rows;) {
      // Arrays with an entry per line are seldom there, so only single rows attend to them.
      if (row + kBatch <= share_.rows && (!plan_.ends.any || rows_to_start_ > kBatch)) {
        state = take<kBatch>(state, scanned_.start);
        row += kBatch;
      } else {
        const bool loads_start = plan_.ends.any && rows_to_start_ == 0;
        state = take<1>(state, loads_start ? start_of_line(row) : scanned_.start);
        if (kWrites && plan_.ends.carry.after != nullptr && rows_to_start_ == 0)
          static_cast<State*>(plan_.ends.carry.after)[line_offsets(row).of[1]] = state;
        ++row;
      }
    }
    return state;
  }

 private:
  using Element = typename Op::Element;
  static constexpr bool kHasFactor = operators::TakesTwoInputs<Op>;
  // Each nearly divides the planner's rows per thread. Longer batches of large states would not fit
  // in the instruction cache.
  static constexpr int kBatch = sizeof(State) > 32                                         ? 3
                                : sizeof(State) > 24 || sizeof(Element) == 8 || kHasFactor ? 5
                                : sizeof(State) <= 8                                       ? 10
                                                                                           : 9;

  template <int kRows>
  __device__ __forceinline__ State take(State state, State start) {
    Element values[kRows];
    Element factors[kRows];
    read_elements(plan_.in_dtype, in_.take(kRows), values);
    if constexpr (kHasFactor) {
      for (Element& factor : factors) factor = scanned_.factor;
      if (plan_.factor.data != nullptr)
        read_elements(plan_.factor_dtype, factor_.take(kRows), factors);
    }
    [[maybe_unused]] State earlier = state;          // Before the batch, or the line's start.
    [[maybe_unused]] State recent = scanned_.start;  // Since then.
    const auto advance = [&](int row, bool restarts, bool exclusive) {
      const State before = restarts ? start : state;
      if constexpr (kHasFactor) {
        state = operators::append(scanned_.op, before, factors[row], values[row]);
      } else if constexpr (operators::RoundsAtEachStep<Op> && kWrites && kRows > 1) {
        earlier = restarts ? start : earlier;
        recent = operators::append(scanned_.op, restarts ? start : recent, values[row]);
        state = scanned_.op.combine(earlier, recent);
      } else {
        state = operators::append(scanned_.op, before, values[row]);
      }
      if constexpr (kWrites) values[row] = scanned_.op.finish(exclusive ? before : state);
    };
    if (kRows > 1 && rows_to_start_ >= kRows && !(kWrites && plan_.exclusive)) {
#pragma unroll
      for (int row = 0; row < kRows; ++row) advance(row, false, false);
    } else {
#pragma unroll
      for (int row = 0; row < kRows; ++row) {
        const bool restarts = row == rows_to_start_;
        if (restarts) rows_to_start_ += share_.line_rows;
        advance(row, restarts, plan_.exclusive);
      }
    }
    if constexpr (kWrites) write_elements(plan_.out_dtype, out_.take(kRows), values);
    rows_to_start_ -= kRows;
    return state;
  }

  [[nodiscard]] __device__ __forceinline__ Indexer<2>::Offsets line_offsets(int row) const {
    const int64_t scanned = tile_.first_row + share_.first_row + row;
    const int64_t line = plan_.length.divide(plan_.reverse ? plan_.rows - 1 - scanned : scanned);
    return plan_.ends.offsets(line * plan_.in.cols + tile_.first_col + share_.col);
  }

  [[nodiscard]] __device__ __forceinline__ State start_of_line(int row) const {
    const LineEnds& ends = plan_.ends;
    const auto offsets = line_offsets(row);
    if (ends.carry.before != nullptr)
      return static_cast<const State*>(ends.carry.before)[offsets.of[1]];
    if constexpr (kHasFactor) {
      if (ends.initial != nullptr) {
        const char* element = as_global(ends.initial) + offsets.of[0] * ends.initial_bytes;
        double initial[1];
        read_elements(ends.initial_dtype, [&](int) { return element; }, initial);
        return operators::start(scanned_.op, initial[0]);
      }
    }
    return scanned_.start;
  }

  const ScanPlan& plan_;
  const ScanOperator<Op>& scanned_;
  const ScanTile& tile_;
  const Share& share_;
  ColumnCursor in_;
  ColumnCursor factor_;
  ColumnCursor out_;
  int rows_to_start_;
};

}  // namespace smemkit
