// cuBLAS's real matrix products.
#include "check/api/stand_ins/product.hpp"

using namespace smemkit::cublas;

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
