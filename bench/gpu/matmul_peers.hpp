#pragma once

#include <cstdint>

#include "smemkit/matmul.hpp"

// Products of contiguous views of shape (batch, rows, cols), whose matrices may be transposed, on
// the default stream.
namespace smemkit::bench {

/// With tf32 only if `precision` is `kTf32`.
void cublas_matmul(const View& a, const View& b, const View& out, Precision precision);

// One float32 product, one output per thread: straight from global memory, and through 16 x 16
// tiles. Neither operand is transposed.
void naive_matmul(const View& a, const View& b, const View& out);
void textbook_matmul(const View& a, const View& b, const View& out);

struct MatmulError {
  int64_t wrong = 0;    ///< Outputs that are not finite, and sampled ones beyond the tolerance.
  double relative = 0;  ///< Frobenius, over the sample.
  /// Root mean square of each error over S, the sum of the magnitudes of its products.
  double per_output = 0;
};

/// Compares a sample of `out`, the first and the last element among it, with sums in float64.
MatmulError matmul_error(const View& a, const View& b, const View& out, Precision precision);

/// Keeps the GPU busy while the host queues calls that are shorter than their own launch.
void keep_gpu_busy();

}  // namespace smemkit::bench
