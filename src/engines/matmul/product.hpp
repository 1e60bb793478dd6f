#pragma once

#include <cstdint>

#include "engines/common/arithmetic.hpp"
#include "engines/common/axes.hpp"
#include "engines/matmul/problem.hpp"

// The GPU's view of a matmul: plain structs that the planner reads and kernels take by value.
// What this folder marks SMEMKIT_API is exported for the tests alone.
namespace smemkit::gemm {

inline constexpr int kMaxBatchRank = kMaxRank - 2;

/// A batch of matrices. Strides count elements, and are 0 along an axis of extent 1.
struct Matrices {
  void* data = nullptr;
  int64_t row_stride = 0;
  int64_t col_stride = 0;
  int64_t batch_strides[kMaxBatchRank] = {};
};

/// out(i, j) = sum over k of a(i, k) b(j, k). `b` is held transposed, so that both operands have
/// rows that run along k and the same code serves either.
struct Product {
  DType dtype = DType::kFloat32;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  int64_t batch = 1;  ///< The product of `batch_extents`.
  int batch_rank = 0;
  int64_t batch_extents[kMaxBatchRank] = {};  ///< Fastest axis first.
  Matrices a;
  Matrices b;
  Matrices out;
};

/// An equal product with the fewest batch axes, whose output is nearest to row-major.
SMEMKIT_API Product product_of(const MatmulProblem& problem);

/// The same product with the operands exchanged and the output transposed.
Product transposed(Product product);

/// The rows from `row` and the columns from `col` on, `m` by `n` of them.
Product part_of(Product product, int64_t row, int64_t col, int64_t m, int64_t n);

/// The batch axes, with the strides of `a`, `b` and `out`.
Axes batch_axes(const Product& product);

/// Whether neighbours along k are nearer in memory than neighbouring rows.
bool is_k_major(const Matrices& operand);

/// Whether the matrices are lines of adjacent elements, along k (or columns) if `along_cols` and
/// else across, each of which starts at a multiple of `bytes`.
bool has_aligned_lines(const Matrices& matrices, bool along_cols, int element_bytes, int bytes);

/// How many different matrices an operand holds, not counting broadcast repeats.
int64_t distinct_count(const Product& product, const Matrices& operand);

/// The stride that all batch strides are multiples of; 0 for a single matrix.
int64_t batch_unit(const Matrices& matrices);

/// How many matrices, one `batch_unit` apart, it takes to reach the last.
int64_t batch_span(const Product& product, const Matrices& matrices);

/// Whether a tensor map can describe the matrices, as lines along their columns or their rows.
bool fits_tensor_map(const Product& product, const Matrices& matrices, int64_t rows, int64_t cols,
                     bool along_cols);

/// Room at `data` for the distinct matrices of `like`, one after another, broadcast as `like` is.
Matrices packed_like(const Product& product, const Matrices& like, void* data, int64_t row_stride,
                     int64_t col_stride, int64_t matrix_stride);

}  // namespace smemkit::gemm
