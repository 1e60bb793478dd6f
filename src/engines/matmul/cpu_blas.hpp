#pragma once

#include "backend/cpu_convert.hpp"

namespace smemkit::cpu {

/// The longest extent or stride that every BLAS takes.
inline constexpr int64_t kBlasLimit = INT32_MAX;

/// Whether a BLAS can use a matrix where it lies, with rows or with columns contiguous.
bool blas_takes(int64_t rows, int64_t cols, int64_t row_stride, int64_t col_stride);

/// (m, k) x (k, n), stored to `out` or added to it. `T` is float or double. Extents are from 1 to
/// `kBlasLimit`, and `blas_takes` all three matrices.
template <class T>
void blas_multiply(Source a, Source b, Target out, int64_t m, int64_t n, int64_t k, bool adds);

}  // namespace smemkit::cpu
