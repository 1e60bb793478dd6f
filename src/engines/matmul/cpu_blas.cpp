#include "engines/matmul/cpu_blas.hpp"

#include <cblas.h>

#include <algorithm>

namespace smemkit::cpu {
namespace {

template <class T>
struct Blas;

template <>
struct Blas<float> {
  static constexpr auto kDot = cblas_sdot;
  static constexpr auto kGemv = cblas_sgemv;
  static constexpr auto kGemm = cblas_sgemm;
};

template <>
struct Blas<double> {
  static constexpr auto kDot = cblas_ddot;
  static constexpr auto kGemv = cblas_dgemv;
  static constexpr auto kGemm = cblas_dgemm;
};

bool is_row_major(int64_t rows, int64_t cols, int64_t row_stride, int64_t col_stride) {
  return (cols == 1 || col_stride == 1) &&
         (rows == 1 || (row_stride >= std::min(cols, kBlasLimit) && row_stride <= kBlasLimit));
}

struct Layout {
  bool transposed;
  int pitch;

  [[nodiscard]] auto flag() const { return transposed ? CblasTrans : CblasNoTrans; }
};

Layout layout_of(Source matrix, int64_t rows, int64_t cols) {
  if (is_row_major(rows, cols, matrix.row_stride, matrix.col_stride)) {
    return {false, static_cast<int>(rows == 1 ? cols : matrix.row_stride)};
  }
  return {true, static_cast<int>(cols == 1 ? rows : matrix.col_stride)};
}

// gemm would copy the whole matrix into its own format just to use each element once.
template <class T>
void multiply_by_column(Source a, Source column, Target out, int m, int k, bool adds) {
  const auto* matrix = static_cast<const T*>(a.data);
  const auto* x = static_cast<const T*>(column.data);
  auto* y = static_cast<T*>(out.data);
  const int x_stride = k == 1 ? 1 : static_cast<int>(column.row_stride);
  if (m == 1) {
    const int a_stride = k == 1 ? 1 : static_cast<int>(a.col_stride);
    *y = (adds ? *y : 0) + Blas<T>::kDot(k, matrix, a_stride, x, x_stride);
    return;
  }
  // Some versions of gemv scale the old output by zero, which keeps a NaN.
  for (int64_t row = 0; !adds && row < m; ++row) y[row * out.row_stride] = 0;
  const Layout layout = layout_of(a, m, k);
  Blas<T>::kGemv(CblasRowMajor, layout.flag(), layout.transposed ? k : m, layout.transposed ? m : k,
                 1, matrix, layout.pitch, x, x_stride, 1, y, static_cast<int>(out.row_stride));
}

}  // namespace

bool blas_takes(int64_t rows, int64_t cols, int64_t row_stride, int64_t col_stride) {
  return is_row_major(rows, cols, row_stride, col_stride) ||
         is_row_major(cols, rows, col_stride, row_stride);
}

template <class T>
void blas_multiply(Source a, Source b, Target out, int64_t m, int64_t n, int64_t k, bool adds) {
  if (n == 1) return multiply_by_column<T>(a, b, out, m, k, adds);
  if (m == 1 || !is_row_major(m, n, out.row_stride, out.col_stride)) {
    return blas_multiply<T>(b.transposed(), a.transposed(), out.transposed(), n, m, k, adds);
  }
  const Layout a_layout = layout_of(a, m, k);
  const Layout b_layout = layout_of(b, k, n);
  Blas<T>::kGemm(CblasRowMajor, a_layout.flag(), b_layout.flag(), m, n, k, 1,
                 static_cast<const T*>(a.data), a_layout.pitch, static_cast<const T*>(b.data),
                 b_layout.pitch, adds ? 1 : 0, static_cast<T*>(out.data), out.row_stride);
}

template void blas_multiply<float>(Source, Source, Target, int64_t, int64_t, int64_t, bool);
template void blas_multiply<double>(Source, Source, Target, int64_t, int64_t, int64_t, bool);

}  // namespace smemkit::cpu
