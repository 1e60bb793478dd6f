#pragma once

#include <algorithm>

#include "backend/cpu_simd.hpp"
#include "engines/common/cpu_states.hpp"
#include "engines/fold/cpu_fold.hpp"
#include "operators/operator.hpp"

// The inner loops of a fold, on elements stored as `T`.
namespace smemkit::cpu {

template <class Op, class T, class State = typename Op::State>
[[gnu::always_inline]] inline State with_element(const Op& op, State state, T stored,
                                                 [[maybe_unused]] int64_t index) {
  const auto value = cast<typename Op::Element>(stored);
  if constexpr (operators::TakesIndex<Op>) {
    return operators::append(op, state, value, index);
  } else {
    return operators::append(op, state, value);
  }
}

/// Asks for the memory a little past these elements. A processor's own prefetching stops at each
/// page.
template <class T>
[[gnu::always_inline]] inline void prefetch_ahead(const T* elements, int64_t count) {
  constexpr uintptr_t kAheadBytes = 2048;
  for (uintptr_t byte = 0; byte < count * sizeof(T); byte += 64)
    __builtin_prefetch(reinterpret_cast<const char*>(elements) + kAheadBytes + byte);
}

/// Of the first `kCount` states, by halves.
template <int64_t kCount, class Op, class States>
[[gnu::always_inline]] inline typename Op::State combined(const Op& op, States& states) {
  if constexpr (kCount == 1) {
    return states[0];
  } else {
#pragma GCC unroll 1
    for (int64_t index = 0; index < kCount / 2; ++index)
      states.set(index, op.combine(states[index], states[index + kCount / 2]));
    return combined<kCount / 2>(op, states);
  }
}

/// For contiguous columns. Each is dealt among enough states to hide the latency of the op.
template <class Op, class T, class State = typename Op::State>
void fold_down_columns(const Op op, const FoldPlane plane, State* states) {
  constexpr int64_t kChains = 128 / std::min<int64_t>(sizeof(State), 8);
  // The compiler may reorder integer ops, and so deals those out itself.
  const int64_t whole = std::is_integral_v<State> ? 0 : plane.rows - plane.rows % kChains;
  for (int64_t col = 0; col < plane.cols; ++col) {
    const T* column = static_cast<const T*>(plane.in.data) + col * plane.in.col_stride;
    const auto with_row = [&](State state, int64_t row) {
      return with_element(op, state, column[row], plane.first_index + row * plane.index_step);
    };
    State total = op.identity();
    if (whole > 0) {
      SplitStates<State, kChains> chains;
      for (int64_t chain = 0; chain < kChains; ++chain) chains.set(chain, op.identity());
      for (int64_t first = 0; first < whole; first += kChains) {
        prefetch_ahead(column + first, kChains);
#pragma omp simd
        for (int64_t chain = 0; chain < kChains; ++chain)
          chains.set(chain, with_row(chains[chain], first + chain));
      }
      total = combined<kChains>(op, chains);
    }
    for (int64_t row = whole; row < plane.rows; ++row) total = with_row(total, row);
    states[col] = op.combine(states[col], total);
  }
}

/// For contiguous rows. Four at once save three loads and stores of the states.
template <class Op, class T, class State = typename Op::State>
void fold_row_by_row(const Op op, const FoldPlane plane, State* states) {
  const auto take = [&]<int kRows>(int64_t first, std::integral_constant<int, kRows>) {
    const T* values = static_cast<const T*>(plane.in.data) + first * plane.in.row_stride;
#pragma GCC ivdep
    for (int64_t col = 0; col < plane.cols; ++col) {
      State state = states[col];
#pragma GCC unroll 4
      for (int row = 0; row < kRows; ++row) {
        state = with_element(op, state, values[row * plane.in.row_stride + col],
                             plane.first_index + (first + row) * plane.index_step);
      }
      states[col] = state;
    }
  };
  int64_t row = 0;
  for (; row + 4 <= plane.rows; row += 4) take(row, std::integral_constant<int, 4>{});
  for (; row < plane.rows; ++row) take(row, std::integral_constant<int, 1>{});
}

/// For any strides. Two chains, so that neither waits for the other.
template <class Op, class T, class State = typename Op::State>
void fold_strided(const Op op, const FoldPlane plane, State* states) {
  for (int64_t col = 0; col < plane.cols; ++col) {
    const T* column = static_cast<const T*>(plane.in.data) + col * plane.in.col_stride;
    const auto with_row = [&](State state, int64_t row) {
      return with_element(op, state, column[row * plane.in.row_stride],
                          plane.first_index + row * plane.index_step);
    };
    State even = plane.rows % 2 == 0 ? op.identity() : with_row(op.identity(), plane.rows - 1);
    State odd = op.identity();
    for (int64_t row = 0; row + 1 < plane.rows; row += 2) {
      even = with_row(even, row);
      odd = with_row(odd, row + 1);
    }
    states[col] = op.combine(states[col], op.combine(even, odd));
  }
}

/// Adds each column's elements to its state, by the loop that suits the strides.
template <class T, class Op>
void fold_plane(const Op& op, const FoldPlane& plane, typename Op::State* states) {
  constexpr int64_t kLeastVectorRows = 16;
  constexpr int64_t kLeastVectorCols = 8;
  if constexpr (kVectorises<Op>) {
    if (plane.in.row_stride == 1 && plane.rows >= kLeastVectorRows)
      return vectorised<fold_down_columns<Op, T>>()(op, plane, states);
    if (plane.in.col_stride == 1 && plane.cols >= kLeastVectorCols)
      return vectorised<fold_row_by_row<Op, T>>()(op, plane, states);
  } else if (plane.in.col_stride == 1 && plane.rows < kLeastVectorRows) {
    // To combine a few rows' own chains would cost as much as their elements.
    return fold_row_by_row<Op, T>(op, plane, states);
  }
  fold_strided<Op, T>(op, plane, states);
}

}  // namespace smemkit::cpu
