#pragma once

#include <utility>

#include "backend/cpu_convert.hpp"

namespace smemkit::cpu {

/// With fewer columns than this, `scan_tile` takes any strides; with more, rows must be contiguous.
inline constexpr int64_t kLeastVectorLines = 8;

/// Returns `running` combined with all the elements. They are combined in fours first, so that only
/// one op in four waits for the last.
template <class Op, class T, bool kStores>
T scan_column(const T* in, int64_t in_stride, T* out, int64_t out_stride, int64_t rows, T carry,
              T running, bool exclusive) {
  const auto advance = [&](int64_t row, T with) {
    const T without = std::exchange(running, with);
    if constexpr (kStores) out[row * out_stride] = Op::combine(carry, exclusive ? without : with);
  };
  int64_t row = 0;
  for (; row + 4 <= rows; row += 4) {
    const T before = running;
    T local = in[row * in_stride];
#pragma GCC unroll 4
    for (int64_t next = 0; next < 4; ++next) {
      if (next > 0) local = Op::combine(local, in[(row + next) * in_stride]);
      advance(row + next, Op::combine(before, local));
    }
  }
  for (; row < rows; ++row) advance(row, Op::combine(running, in[row * in_stride]));
  return running;
}

/// Moves each column's `running` value on past the tile. With `kStores`, it also writes each value
/// on the way, combined with the column's carry, to `out`, which may be exactly `in`.
template <class Op, class T, bool kStores>
void scan_tile(Source in, Target out, int64_t rows, int64_t cols, const T* carries, T* running,
               bool exclusive) {
  const auto* values = static_cast<const T*>(in.data);
  auto* results = static_cast<T*>(out.data);
  if (cols < kLeastVectorLines) {
    for (int64_t col = 0; col < cols; ++col) {
      const T carry = kStores ? carries[col] : T{};
      running[col] = scan_column<Op, T, kStores>(values + col * in.col_stride, in.row_stride,
                                                 results + col * out.col_stride, out.row_stride,
                                                 rows, carry, running[col], exclusive);
    }
    return;
  }
  for (int64_t row = 0; row < rows; ++row) {
#pragma omp simd
    for (int64_t col = 0; col < cols; ++col) {
      const T without = running[col];
      const T with = Op::combine(without, values[row * in.row_stride + col]);
      running[col] = with;
      if constexpr (kStores) {
        results[row * out.row_stride + col] = Op::combine(carries[col], exclusive ? without : with);
      }
    }
  }
}

template <class Op, class T>
void combine_rows(T* totals, const T* values, int64_t cols) {
  for (int64_t col = 0; col < cols; ++col) totals[col] = Op::combine(totals[col], values[col]);
}

}  // namespace smemkit::cpu
