// cuBLAS's real matrix products, summed on the host in float64. They serve as a program's
// reference, so they are not themselves checked or counted.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <library_types.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <type_traits>
#include <vector>

#include "check/stand_ins/cublas.hpp"

using namespace smemkit::cublas;

namespace {

struct Failure {
  Status status;
};

void require(bool condition, Status status) {
  if (!condition) throw Failure{status};
}

[[noreturn]] void refuse(const char* what) {
  smemkit_check_refuse(what);
  throw Failure{Status::kNotSupported};
}

template <class Visit>
void visit_type(cudaDataType type, Visit visit) {
  if (type == CUDA_R_16F) return visit(__half{});
  if (type == CUDA_R_16BF) return visit(__nv_bfloat16{});
  if (type == CUDA_R_32F) return visit(float{});
  if (type == CUDA_R_64F) return visit(double{});
  if (type == CUDA_R_8I) return visit(int8_t{});
  if (type == CUDA_R_32I) return visit(int32_t{});
  refuse("element type in a cuBLAS product");
}

// Of alpha and beta. Takes a cublasComputeType_t, or the data type that older code passes for one.
cudaDataType scalar_type(int compute_type) {
  constexpr int kFirstComputeType = 64;
  if (compute_type < kFirstComputeType) return static_cast<cudaDataType>(compute_type);
  const int precision = compute_type / 2 * 2;  // the odd ones are pedantic
  return precision == 64   ? CUDA_R_16F
         : precision == 70 ? CUDA_R_64F
         : precision == 72 ? CUDA_R_32I
                           : CUDA_R_32F;
}

// Column-major, as in BLAS.
struct Matrices {
  const void* data;  // the first, or with `is_table` a device array of pointers to each
  cudaDataType type;
  int column_stride;
  long long batch_stride = 0;
  bool is_table = false;

  template <class T>
  T* at(int index) const {
    auto* pointer = static_cast<T*>(const_cast<void*>(data));
    if (!is_table) return pointer + index * batch_stride;
    require(cudaMemcpy(&pointer, static_cast<T* const*>(data) + index, sizeof(void*),
                       cudaMemcpyDefault) == cudaSuccess,
            Status::kExecutionFailed);
    return pointer;
  }

  // Packed, and of `rows` x `columns` once it is transposed.
  std::vector<double> read(int index, size_t rows, size_t columns, bool is_transposed) const {
    std::vector<double> values(rows * columns);
    const size_t height = is_transposed ? columns : rows, width = is_transposed ? rows : columns;
    visit_type(type, [&]<class T>(T) {
      std::vector<T> stored(values.size());
      require(
          cudaMemcpy2D(stored.data(), height * sizeof(T), at<T>(index), column_stride * sizeof(T),
                       height * sizeof(T), width, cudaMemcpyDefault) == cudaSuccess,
          Status::kExecutionFailed);
      using Wide = std::conditional_t<std::is_arithmetic_v<T>, double, float>;
      for (size_t j = 0; j < width; ++j)
        for (size_t i = 0; i < height; ++i)
          values[is_transposed ? i * rows + j : j * rows + i] =
              static_cast<Wide>(stored[j * height + i]);
    });
    return values;
  }

  void write(int index, size_t rows, size_t columns, const std::vector<double>& values) const {
    visit_type(type, [&]<class T>(T) {
      using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, double>;
      std::vector<T> stored(values.size());
      std::ranges::transform(values, stored.begin(),
                             [](double value) { return static_cast<T>(static_cast<Wide>(value)); });
      require(cudaMemcpy2D(at<T>(index), column_stride * sizeof(T), stored.data(), rows * sizeof(T),
                           rows * sizeof(T), columns, cudaMemcpyDefault) == cudaSuccess,
              Status::kExecutionFailed);
    });
  }
};

struct Product {
  int a_operation, b_operation;  // 0 leaves the matrix as it is
  int m, n, k;
  const void* alpha;
  Matrices a, b;
  const void* beta;
  Matrices c;
  cudaDataType scalars;
  int count = 1;
};

void multiply(const Product& product, int index, double alpha, double beta) {
  const size_t m = product.m, n = product.n, k = alpha == 0 ? 0 : product.k;
  const std::vector<double> a = product.a.read(index, m, k, product.a_operation != 0),
                            b = product.b.read(index, k, n, product.b_operation != 0);
  std::vector<double> c =
      beta == 0 ? std::vector<double>(m * n) : product.c.read(index, m, n, false);
  for (double& value : c) value *= beta;
  constexpr size_t kDepthInCache = 32;
  for (size_t first = 0; first < k; first += kDepthInCache) {
    for (size_t j = 0; j < n; ++j) {
      for (size_t p = first; p < std::min(k, first + kDepthInCache); ++p) {
        const double factor = alpha * b[j * k + p];
        for (size_t i = 0; i < m; ++i) c[j * m + i] += a[p * m + i] * factor;
      }
    }
  }
  product.c.write(index, m, n, c);
}

Status run(const Handle* handle, const Product& p) noexcept {
  try {
    require(handle != nullptr, Status::kNotInitialized);
    require(std::min({p.m, p.n, p.k, p.count, p.a_operation, p.b_operation}) >= 0 &&
                std::max(p.a_operation, p.b_operation) <= 2 && p.alpha != nullptr &&
                p.beta != nullptr &&
                p.a.column_stride >= std::max(1, p.a_operation == 0 ? p.m : p.k) &&
                p.b.column_stride >= std::max(1, p.b_operation == 0 ? p.k : p.n) &&
                p.c.column_stride >= std::max(1, p.m),
            Status::kInvalidValue);
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaStreamIsCapturing(handle->stream, &capture);
    if (capture != cudaStreamCaptureStatusNone) refuse("cuBLAS product in a captured stream");
    const auto scalar = [&](const void* at) {
      return Matrices{at, p.scalars, 1}.read(0, 1, 1, false)[0];
    };
    for (int index = 0; index < p.count; ++index)
      multiply(p, index, scalar(p.alpha), scalar(p.beta));
    return Status::kSuccess;
  } catch (const Failure& failure) {
    return failure.status;
  } catch (const std::exception&) {
    return Status::kAllocationFailed;
  }
}

}  // namespace

// The three forms of a product whose name gives its one type.
#define SMEMKIT_TYPED_GEMMS(plain, batched, strided, type)                                         \
  SMEMKIT_EXPORT Status plain(Handle* handle, int ta, int tb, int m, int n, int k,                 \
                              const void* alpha, const void* a, int lda, const void* b, int ldb,   \
                              const void* beta, void* c, int ldc) {                                \
    return run(                                                                                    \
        handle,                                                                                    \
        {ta, tb, m, n, k, alpha, {a, type, lda}, {b, type, ldb}, beta, {c, type, ldc}, type});     \
  }                                                                                                \
  SMEMKIT_EXPORT Status batched(Handle* handle, int ta, int tb, int m, int n, int k,               \
                                const void* alpha, const void* a, int lda, const void* b, int ldb, \
                                const void* beta, void* c, int ldc, int count) {                   \
    return cublasGemmBatchedEx(handle, ta, tb, m, n, k, alpha, a, type, lda, b, type, ldb, beta,   \
                               c, type, ldc, count, type);                                         \
  }                                                                                                \
  SMEMKIT_EXPORT Status strided(Handle* handle, int ta, int tb, int m, int n, int k,               \
                                const void* alpha, const void* a, int lda, long long sa,           \
                                const void* b, int ldb, long long sb, const void* beta, void* c,   \
                                int ldc, long long sc, int count) {                                \
    return cublasGemmStridedBatchedEx(handle, ta, tb, m, n, k, alpha, a, type, lda, sa, b, type,   \
                                      ldb, sb, beta, c, type, ldc, sc, count, type);               \
  }

// The names are cuBLAS's. A last argument, which chooses an algorithm, is not needed.
// NOLINTBEGIN(readability-identifier-naming)
SMEMKIT_EXPORT Status cublasGemmStridedBatchedEx(Handle* handle, int ta, int tb, int m, int n,
                                                 int k, const void* alpha, const void* a,
                                                 cudaDataType a_type, int lda, long long sa,
                                                 const void* b, cudaDataType b_type, int ldb,
                                                 long long sb, const void* beta, void* c,
                                                 cudaDataType c_type, int ldc, long long sc,
                                                 int count, int compute_type) {
  return run(handle, {ta,
                      tb,
                      m,
                      n,
                      k,
                      alpha,
                      {a, a_type, lda, sa},
                      {b, b_type, ldb, sb},
                      beta,
                      {c, c_type, ldc, sc},
                      scalar_type(compute_type),
                      count});
}

SMEMKIT_EXPORT Status cublasGemmBatchedEx(Handle* handle, int ta, int tb, int m, int n, int k,
                                          const void* alpha, const void* a, cudaDataType a_type,
                                          int lda, const void* b, cudaDataType b_type, int ldb,
                                          const void* beta, void* c, cudaDataType c_type, int ldc,
                                          int count, int compute_type) {
  return run(handle, {ta,
                      tb,
                      m,
                      n,
                      k,
                      alpha,
                      {a, a_type, lda, 0, true},
                      {b, b_type, ldb, 0, true},
                      beta,
                      {c, c_type, ldc, 0, true},
                      scalar_type(compute_type),
                      count});
}

SMEMKIT_EXPORT Status cublasGemmEx(Handle* handle, int ta, int tb, int m, int n, int k,
                                   const void* alpha, const void* a, cudaDataType a_type, int lda,
                                   const void* b, cudaDataType b_type, int ldb, const void* beta,
                                   void* c, cudaDataType c_type, int ldc, int compute_type) {
  return cublasGemmStridedBatchedEx(handle, ta, tb, m, n, k, alpha, a, a_type, lda, 0, b, b_type,
                                    ldb, 0, beta, c, c_type, ldc, 0, 1, compute_type);
}

SMEMKIT_EXPORT Status cublasSgemmEx(Handle* handle, int ta, int tb, int m, int n, int k,
                                    const void* alpha, const void* a, cudaDataType a_type, int lda,
                                    const void* b, cudaDataType b_type, int ldb, const void* beta,
                                    void* c, cudaDataType c_type, int ldc) {
  return cublasGemmEx(handle, ta, tb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c,
                      c_type, ldc, CUDA_R_32F);
}

SMEMKIT_TYPED_GEMMS(cublasHgemm, cublasHgemmBatched, cublasHgemmStridedBatched, CUDA_R_16F)
SMEMKIT_TYPED_GEMMS(cublasSgemm_v2, cublasSgemmBatched, cublasSgemmStridedBatched, CUDA_R_32F)
SMEMKIT_TYPED_GEMMS(cublasDgemm_v2, cublasDgemmBatched, cublasDgemmStridedBatched, CUDA_R_64F)
// NOLINTEND(readability-identifier-naming)
