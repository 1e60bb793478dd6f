// Matrix products, summed on the host in float64. They serve as a program's reference, so they are
// not themselves checked or counted.
#pragma once

#include <library_types.h>

#include <optional>

#include "check/api/stand_ins/cublas.hpp"

namespace smemkit::cublas {

// Column-major, as in BLAS.
struct Matrices {
  const void* data;  // the first, or with `is_table` a device array of pointers to each
  cudaDataType type;
  int column_stride;
  long long batch_stride = 0;
  bool is_table = false;
};

// alpha A B + beta C
struct Product {
  int a_operation, b_operation;  // 0 leaves the matrix as it is
  int m, n, k;
  const void* alpha;
  Matrices a, b;
  const void* beta;
  Matrices c;
  cudaDataType scalars;
  int count = 1;
  std::optional<Matrices> result = std::nullopt;  // if it is not C
  std::optional<Matrices> bias = std::nullopt;    // a column, added to each
  bool clamps_at_zero = false;
};

// Of alpha and beta. Takes a cublasComputeType_t, or the data type that older code passes for one.
cudaDataType scalar_type(int compute_type);

Status run(const Handle* handle, const Product& product) noexcept;

}  // namespace smemkit::cublas
