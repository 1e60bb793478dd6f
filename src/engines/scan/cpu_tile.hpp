#pragma once

#include <type_traits>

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
  bool exclusive;
};

/// Moves `state` on by the elements at these offsets, and with `kStores` writes the result.
template <class Op, bool kStores>
[[gnu::always_inline]] inline void scan_step(const Op& op, const ScanPlanes& tile,
                                             typename Op::State& state, int64_t factor, int64_t in,
                                             int64_t out) {
  using T = typename Op::Element;
  const auto before = state;
  const T value = static_cast<const T*>(tile.in.data)[in];
  if constexpr (operators::TakesTwoInputs<Op>) {
    state = operators::append(op, before, static_cast<const T*>(tile.factor.data)[factor], value);
  } else {
    state = operators::append(op, before, value);
  }
  if constexpr (kStores)
    static_cast<T*>(tile.out.data)[out] = op.finish(tile.exclusive ? before : state);
}

template <class Op, bool kStores, class State = typename Op::State>
State scan_column(const Op op, const ScanPlanes tile, int64_t col, State state) {
  const auto offset = [&](const auto& plane, int64_t row) {
    return row * plane.row_stride + col * plane.col_stride;
  };
  int64_t row = 0;
  if constexpr (std::is_arithmetic_v<State>) {
    // Elements are combined in fours first, so that only one op in four waits for the last.
    const auto* in = static_cast<const State*>(tile.in.data);
    auto* out = static_cast<State*>(tile.out.data);
    for (; row + 4 <= tile.rows; row += 4) {
      const State before = state;
      State local = op.lift(in[offset(tile.in, row)]);
#pragma GCC unroll 4
      for (int64_t next = row; next < row + 4; ++next) {
        if (next > row) local = op.combine(local, op.lift(in[offset(tile.in, next)]));
        const State without = state;
        state = op.combine(before, local);
        if constexpr (kStores)
          out[offset(tile.out, next)] = op.finish(tile.exclusive ? without : state);
      }
    }
  }
  for (; row < tile.rows; ++row) {
    scan_step<Op, kStores>(op, tile, state, offset(tile.factor, row), offset(tile.in, row),
                           offset(tile.out, row));
  }
  return state;
}

/// Moves each column's state on past the tile. With `kStores`, it writes the results on the way.
template <class Op, bool kStores>
void scan_tile(const Op op, const ScanPlanes tile, typename Op::State* states) {
  if (tile.cols < kLeastVectorLines) {
    for (int64_t col = 0; col < tile.cols; ++col)
      states[col] = scan_column<Op, kStores>(op, tile, col, states[col]);
    return;
  }
  for (int64_t row = 0; row < tile.rows; ++row) {
#pragma GCC ivdep
    for (int64_t col = 0; col < tile.cols; ++col) {
      scan_step<Op, kStores>(op, tile, states[col], row * tile.factor.row_stride + col,
                             row * tile.in.row_stride + col, row * tile.out.row_stride + col);
    }
  }
}

/// `scan_tile`, by the fastest loop that the operator has.
template <bool kStores, class Op>
void scan_planes(const Op& op, const ScanPlanes& tile, typename Op::State* states) {
  if constexpr (!kStores && std::is_same_v<Op, operators::ScaledProduct>) {
    fold_plane<double>(op, {tile.in, tile.rows, tile.cols}, states);
  } else if constexpr (kVectorises<Op>) {
    vectorised<scan_tile<Op, kStores>>()(op, tile, states);
  } else {
    scan_tile<Op, kStores>(op, tile, states);
  }
}

}  // namespace smemkit::cpu
