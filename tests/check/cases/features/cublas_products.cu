// A kernel that is compared with cuBLAS, in each of the ways to ask for a product.
#include <cublas_v2.h>

#include "expect.cuh"

// Column-major: C is kM x kN, A is stored transposed, and B has a gap after each column.
constexpr int kM = 5, kN = 7, kK = 9, kBStride = 12, kBatch = 2;
constexpr int kASize = kM * kK, kBSize = kBStride * kN, kCSize = kM * kN;

// C = 2 A B - C
__global__ void product(const float* a, const float* b, float* c) {
  const int i = threadIdx.x, j = threadIdx.y, batch = blockIdx.x;
  float sum = 0;
  for (int k = 0; k < kK; ++k)
    sum += a[batch * kASize + i * kK + k] * b[batch * kBSize + j * kBStride + k];
  float& out = c[batch * kCSize + j * kM + i];
  out = 2 * sum - out;
}

template <class T>
T* matrices(int size) {
  return upload(tabulate(kBatch * size, [&](int i) { return T(float((i * i + size) % 7 - 3)); }));
}

std::vector<float> expected;
cublasHandle_t handle;

// `multiply(alpha, a, b, beta, c)` makes the first `count` products.
template <class In, class Out, class Scalar = Out, class Multiply>
bool agrees(int count, Multiply multiply) {
  const Scalar alpha = 2.0F, beta = -1.0F;
  Out* const c = matrices<Out>(kCSize);
  EXPECT(multiply(&alpha, matrices<In>(kASize), matrices<In>(kBSize), &beta, c) == 0);
  const std::vector<Out> found = download(c, count * kCSize);
  return std::equal(found.begin(), found.end(), expected.begin(),
                    [](Out value, float right) { return float(value) == right; });
}

#define SHAPE handle, CUBLAS_OP_T, CUBLAS_OP_N, kM, kN, kK
#define CALL(call) [](auto alpha, auto a, auto b, auto beta, auto c) { return call; }

template <class T>
T** table(T* first, int size) {
  return upload(std::vector<T*>{first, first + size});
}

int main() {
  float* const sums = matrices<float>(kCSize);
  product<<<kBatch, dim3(kM, kN)>>>(matrices<float>(kASize), matrices<float>(kBSize), sums);
  expected = download(sums, kBatch * kCSize);

  EXPECT(cublasCreate(&handle) == 0 && cublasSetMathMode(handle, CUBLAS_DEFAULT_MATH) == 0);
  EXPECT((agrees<float, float>(
      1, CALL(cublasSgemm(SHAPE, alpha, a, kK, b, kBStride, beta, c, kM)))));
  EXPECT((agrees<__half, __half>(
      1, CALL(cublasHgemm(SHAPE, alpha, a, kK, b, kBStride, beta, c, kM)))));
  EXPECT((agrees<double, double>(
      kBatch, CALL(cublasDgemmStridedBatched(SHAPE, alpha, a, kK, kASize, b, kBStride, kBSize, beta,
                                             c, kM, kCSize, kBatch)))));
  EXPECT((agrees<float, float>(
      kBatch, CALL(cublasSgemmBatched(SHAPE, alpha, table(a, kASize), kK, table(b, kBSize),
                                      kBStride, beta, table(c, kCSize), kM, kBatch)))));
  EXPECT((agrees<__nv_bfloat16, __nv_bfloat16, float>(
      1, CALL(cublasGemmEx(SHAPE, alpha, a, CUDA_R_16BF, kK, b, CUDA_R_16BF, kBStride, beta, c,
                           CUDA_R_16BF, kM, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT)))));
  const float one = 1;
  EXPECT(cublasSgemm(SHAPE, &one, sums, kK - 1, sums, kK, &one, sums, kM) ==
         CUBLAS_STATUS_INVALID_VALUE);
  if (std::getenv("CALL_UNSUPPORTED") != nullptr) cublasSscal(handle, 1, &one, sums, 1);
  EXPECT(cublasDestroy(handle) == 0);
}
