#include "engines/fold/cpu_fold.hpp"

#include <algorithm>
#include <array>

#include "backend/cpu_simd.hpp"
#include "backend/visit_dtype.hpp"
#include "engines/common/cpu_operators.hpp"

namespace smemkit::cpu {
namespace {

// Enough independent partial results to hide the latency of the op: four 32-byte vectors.
constexpr int64_t kPartialBytes = 128;
constexpr int64_t kShortLoop = 8;

template <class Op, class Total, class T>
Total fold_strided(const T* in, int64_t count, int64_t stride, Total total) {
  for (int64_t index = 0; index < count; ++index) {
    total = Op::combine(total, cast<Total>(in[index * stride]));
  }
  return total;
}

template <class Op, class Total, class T>
Total fold_contiguous(const T* in, int64_t count) {
  constexpr Total kIdentity = Op::template kIdentity<Total>;
  if constexpr (std::is_integral_v<Total>) {
    return fold_strided<Op>(in, count, 1, kIdentity);  // The compiler may reorder integer ops.
  } else {
    constexpr int64_t kPartials = kPartialBytes / sizeof(Total);
    std::array<Total, kPartials> partials;
    partials.fill(kIdentity);
    const int64_t whole = count - count % kPartials;
    for (int64_t first = 0; first < whole; first += kPartials) {
#pragma omp simd
      for (int64_t lane = 0; lane < kPartials; ++lane) {
        partials[lane] = Op::combine(partials[lane], cast<Total>(in[first + lane]));
      }
    }
    for (int64_t width = kPartials / 2; width > 0; width /= 2) {
      for (int64_t lane = 0; lane < width; ++lane) {
        partials[lane] = Op::combine(partials[lane], partials[lane + width]);
      }
    }
    Total total = partials[0];
    for (int64_t index = whole; index < whole + count % kPartials; ++index) {
      total = Op::combine(total, cast<Total>(in[index]));
    }
    return total;
  }
}

template <class Op, class Total, class T>
void fold_down_columns(Source in, int64_t rows, int64_t cols, void* untyped_totals) {
  auto* totals = static_cast<Total*>(untyped_totals);
  for (int64_t col = 0; col < cols; ++col) {
    const T* column = static_cast<const T*>(in.data) + col * in.col_stride;
    totals[col] = Op::combine(totals[col], fold_contiguous<Op, Total>(column, rows));
  }
}

template <class Op, class Total, class T>
void fold_row_by_row(Source in, int64_t rows, int64_t cols, void* untyped_totals) {
  auto* totals = static_cast<Total*>(untyped_totals);
  const int64_t stride = in.row_stride;
  int64_t row = 0;
  // Four rows at once save three loads and stores of the totals.
  for (; row + 4 <= rows; row += 4) {
    const T* values = static_cast<const T*>(in.data) + row * stride;
#pragma omp simd
    for (int64_t col = 0; col < cols; ++col) {
      const Total upper = Op::combine(cast<Total>(values[col]), cast<Total>(values[col + stride]));
      const Total lower =
          Op::combine(cast<Total>(values[col + 2 * stride]), cast<Total>(values[col + 3 * stride]));
      totals[col] = Op::combine(totals[col], Op::combine(upper, lower));
    }
  }
  for (; row < rows; ++row) {
    const T* values = static_cast<const T*>(in.data) + row * stride;
#pragma omp simd
    for (int64_t col = 0; col < cols; ++col) {
      totals[col] = Op::combine(totals[col], cast<Total>(values[col]));
    }
  }
}

template <class Op, class Total, class T>
void fold(Source in, int64_t rows, int64_t cols, void* untyped_totals) {
  if (in.row_stride == 1 && rows >= kPartialBytes / static_cast<int64_t>(sizeof(double))) {
    return vectorised<fold_down_columns<Op, Total, T>>()(in, rows, cols, untyped_totals);
  }
  if (in.col_stride == 1 && cols >= kShortLoop) {
    return vectorised<fold_row_by_row<Op, Total, T>>()(in, rows, cols, untyped_totals);
  }
  auto* totals = static_cast<Total*>(untyped_totals);
  constexpr Total kIdentity = Op::template kIdentity<Total>;
  for (int64_t col = 0; col < cols; ++col) {
    const T* column = static_cast<const T*>(in.data) + col * in.col_stride;
    // Two chains, so that neither waits for the other.
    Total even = rows % 2 == 0 ? kIdentity : cast<Total>(column[(rows - 1) * in.row_stride]);
    Total odd = kIdentity;
    for (int64_t row = 0; row + 1 < rows; row += 2) {
      even = Op::combine(even, cast<Total>(column[row * in.row_stride]));
      odd = Op::combine(odd, cast<Total>(column[(row + 1) * in.row_stride]));
    }
    totals[col] = Op::combine(totals[col], Op::combine(even, odd));
  }
}

template <class Op, class Total>
void reset(void* totals, int64_t count) {
  std::fill_n(static_cast<Total*>(totals), count, Op::template kIdentity<Total>);
}

template <class Op, class Total, class T>
Folder folder() {
  return {dtype_of<Total>(), reset<Op, Total>, fold<Op, Total, T>, fold<Op, Total, Total>};
}

}  // namespace

Folder folder_for(ReduceOp op, DType dtype) {
  return visit_real<Float16, BFloat16>(dtype, [&]<class T>(std::type_identity<T>) {
    using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;
    using Wrapping = std::conditional_t<std::is_same_v<T, int64_t>, uint64_t, T>;
    switch (op) {
      case ReduceOp::kSum:
        return folder<Sum, Wide, Wrapping>();
      case ReduceOp::kProd:
        return folder<Product, Wide, Wrapping>();
      case ReduceOp::kMin:
        return folder<Min, Arithmetic<T>, T>();
      case ReduceOp::kMax:
        return folder<Max, Arithmetic<T>, T>();
      default:
        return folder<Sum, double, T>();
    }
  });
}

}  // namespace smemkit::cpu
