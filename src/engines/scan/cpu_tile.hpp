#pragma once

#include <algorithm>
#include <type_traits>
#include <utility>

#include "backend/cpu_convert.hpp"
#include "engines/fold/cpu_product.hpp"
#include "operators/operator.hpp"

namespace smemkit::cpu {

/// With fewer columns than this, `scan_tile` takes any strides; with more, rows must be contiguous.
inline constexpr int64_t kLeastVectorLines = 8;

/// Rows of some lines, as the operator's elements. `out` may be exactly an input.
struct ScanPlanes {
  Source factor;
  Source in;
  Target out;
  int64_t rows;
  int64_t cols;
};

/// These operators commute, so a fold's faster loops may find their totals.
template <class Op>
inline constexpr bool kTotalsByFolding =
    std::is_arithmetic_v<typename Op::State> || std::is_same_v<Op, operators::ScaledProduct>;

/// What a pass over a tile writes.
enum class Writes { kNothing, kInclusive, kExclusive };

/// `state` after the elements at this row and column, whose result it writes.
template <Writes kWrites, class Op, class State>
[[gnu::always_inline]] inline State scan_step(const Op& op, const ScanPlanes& tile, State state,
                                              int64_t row, int64_t col) {
  using T = typename Op::Element;
  const auto offset = [&](const auto& plane) {
    return row * plane.row_stride + col * plane.col_stride;
  };
  const T value = static_cast<const T*>(tile.in.data)[offset(tile.in)];
  T* out = static_cast<T*>(tile.out.data) + offset(tile.out);
  if constexpr (operators::TakesTwoInputs<Op>) {
    static_assert(kWrites != Writes::kExclusive);
    state = operators::append(op, state,
                              static_cast<const T*>(tile.factor.data)[offset(tile.factor)], value);
    // Nothing precedes a state that gives results, so the rest of it need never be computed.
    if constexpr (kWrites != Writes::kNothing) state = operators::start(op, op.finish(state));
  } else {
    if constexpr (kWrites == Writes::kExclusive) *out = op.finish(state);
    state = operators::append(op, state, value);
  }
  if constexpr (kWrites == Writes::kInclusive) *out = op.finish(state);
  return state;
}

/// Multiplies a column plainly, in fours as `scan_column` does, for as long as the products stay
/// far inside float64's range. Returns the first row that it leaves.
template <Writes kWrites>
int64_t scan_plain_products(const ScanPlanes& tile, int64_t col, double& product) {
  constexpr double kFar = 0x1p400;
  const auto* in = static_cast<const double*>(tile.in.data) + col * tile.in.col_stride;
  auto* out = static_cast<double*>(tile.out.data) + col * tile.out.col_stride;
  double before = product;
  int64_t row = 0;
  for (; row + 4 <= tile.rows; row += 4) {
    double of_first[5] = {1};
#pragma GCC unroll 4
    for (int next = 0; next < 4; ++next)
      of_first[next + 1] = of_first[next] * in[(row + next) * tile.in.row_stride];
    // An overflow or a NaN lasts to the end, but digits that an underflow lost would go unseen.
    const double after = before * of_first[4];
    const double least = std::min(
        {std::fabs(of_first[2]), std::fabs(of_first[3]), std::fabs(of_first[4]), std::fabs(after)});
    if (!(std::fabs(after) <= kFar && least >= 1 / kFar)) break;
#pragma GCC unroll 4
    for (int next = 0; next < 4; ++next)
      out[(row + next) * tile.out.row_stride] =
          before * of_first[next + int{kWrites == Writes::kInclusive}];
    before = after;
  }
  product = before;
  return row;
}

template <Writes kWrites, class Op, class State>
State scan_column(const Op op, const ScanPlanes tile, int64_t col, State state) {
  int64_t row = 0;
  if constexpr (kWrites == Writes::kNothing) {
    // The quarters are totalled side by side, so that no op waits for the last.
    const int64_t quarter = tile.rows / 4;
    State totals[] = {state, op.identity(), op.identity(), op.identity()};
    for (; row < quarter; ++row) {
#pragma GCC unroll 4
      for (int part = 0; part < 4; ++part)
        totals[part] = scan_step<kWrites>(op, tile, totals[part], part * quarter + row, col);
    }
    state = op.combine(op.combine(totals[0], totals[1]), op.combine(totals[2], totals[3]));
    row = 4 * quarter;
  } else if constexpr (std::is_same_v<Op, operators::ScaledProduct>) {
    if (state.power == 0) row = scan_plain_products<kWrites>(tile, col, state.value);
  } else if constexpr (std::is_arithmetic_v<State>) {
    // Elements are combined in fours first, so that only one op in four waits for the last.
    const auto* in = static_cast<const State*>(tile.in.data) + col * tile.in.col_stride;
    auto* out = static_cast<State*>(tile.out.data) + col * tile.out.col_stride;
    for (; row + 4 <= tile.rows; row += 4) {
      const State before = state;
      State local = op.lift(in[row * tile.in.row_stride]);
#pragma GCC unroll 4
      for (int64_t next = row; next < row + 4; ++next) {
        if (next > row) local = op.combine(local, op.lift(in[next * tile.in.row_stride]));
        const State without = std::exchange(state, op.combine(before, local));
        out[next * tile.out.row_stride] =
            op.finish(kWrites == Writes::kExclusive ? without : state);
      }
    }
  }
  for (; row < tile.rows; ++row) state = scan_step<kWrites>(op, tile, state, row, col);
  return state;
}

/// For contiguous rows.
template <Writes kWrites, class Op>
void scan_row_by_row(const Op op, ScanPlanes tile, typename Op::State* states) {
  tile.factor.col_stride = tile.in.col_stride = tile.out.col_stride = 1;
  for (int64_t row = 0; row < tile.rows; ++row) {
#pragma GCC ivdep
    for (int64_t col = 0; col < tile.cols; ++col)
      states[col] = scan_step<kWrites>(op, tile, states[col], row, col);
  }
}

/// Moves each column's state on past the tile.
template <Writes kWrites, class Op>
void scan_tile(const Op& op, const ScanPlanes& tile, typename Op::State* states) {
  if constexpr (kWrites == Writes::kNothing && kTotalsByFolding<Op>) {
    fold_plane<typename Op::Element>(op, {tile.in, tile.rows, tile.cols}, states);
  } else if (tile.cols < kLeastVectorLines) {
    for (int64_t col = 0; col < tile.cols; ++col)
      states[col] = scan_column<kWrites>(op, tile, col, states[col]);
  } else if constexpr (kVectorises<Op>) {
    vectorised<scan_row_by_row<kWrites, Op>>()(op, tile, states);
  } else {
    scan_row_by_row<kWrites>(op, tile, states);
  }
}

}  // namespace smemkit::cpu
