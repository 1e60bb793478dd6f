// A kernel that is compared with cuBLAS, in each of the ways to ask for a product.
#include <cublasLt.h>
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

template <class T>
void set(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t attribute, T value) {
  EXPECT(cublasLtMatmulDescSetAttribute(operation, attribute, &value, sizeof value) == 0);
}

cublasLtMatrixLayout_t layout(int rows, int columns, int stride) {
  cublasLtMatrixLayout_t result;
  EXPECT(cublasLtMatrixLayoutCreate(&result, CUDA_R_32F, rows, columns, stride) == 0);
  return result;
}

void multiply_with_epilogue() {
  cublasLtHandle_t light;
  cublasLtMatmulDesc_t operation;
  cublasLtMatmulPreference_t preference;
  EXPECT(cublasLtCreate(&light) == 0 && cublasLtMatmulPreferenceCreate(&preference) == 0);
  EXPECT(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F) == 0);
  set(operation, CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
  set(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_RELU_BIAS);
  set(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER,
      upload(tabulate(kM, [](int i) { return float(i); })));
  const auto a = layout(kK, kM, kK), b = layout(kK, kN, kBStride), c = layout(kM, kN, kM);
  cublasLtMatmulHeuristicResult_t best;
  int found = 0;
  EXPECT(cublasLtMatmulAlgoGetHeuristic(light, operation, a, b, c, c, preference, 1, &best,
                                        &found) == 0);
  EXPECT(found == 1 && best.state == 0 && best.workspaceSize == 0);
  const float alpha = 2, beta = -1;
  float* const d = uninitialized<float>(kCSize);
  EXPECT(cublasLtMatmul(light, operation, &alpha, matrices<float>(kASize), a,
                        matrices<float>(kBSize), b, &beta, matrices<float>(kCSize), c, d, c,
                        &best.algo, nullptr, 0, nullptr) == 0);
  EXPECT(download(d, kCSize) ==
         tabulate(kCSize, [](int i) { return std::max(expected[i] + i % kM, 0.0F); }));
}

int main() {
  float* const sums = matrices<float>(kCSize);
  product<<<kBatch, dim3(kM, kN)>>>(matrices<float>(kASize), matrices<float>(kBSize), sums);
  expected = download(sums, kBatch * kCSize);

  EXPECT(cublasCreate(&handle) == 0 && cublasSetMathMode(handle, CUBLAS_DEFAULT_MATH) == 0);
  EXPECT(
      (agrees<float, float>(1, CALL(cublasSgemm(SHAPE, alpha, a, kK, b, kBStride, beta, c, kM)))));
  EXPECT((
      agrees<__half, __half>(1, CALL(cublasHgemm(SHAPE, alpha, a, kK, b, kBStride, beta, c, kM)))));
  EXPECT((agrees<double, double>(
      kBatch, CALL(cublasDgemmStridedBatched(SHAPE, alpha, a, kK, kASize, b, kBStride, kBSize, beta,
                                             c, kM, kCSize, kBatch)))));
  EXPECT((agrees<float, float>(
      kBatch, CALL(cublasSgemmBatched(SHAPE, alpha, table(a, kASize), kK, table(b, kBSize),
                                      kBStride, beta, table(c, kCSize), kM, kBatch)))));
  EXPECT((agrees<__nv_bfloat16, __nv_bfloat16, float>(
      1, CALL(cublasGemmEx(SHAPE, alpha, a, CUDA_R_16BF, kK, b, CUDA_R_16BF, kBStride, beta, c,
                           CUDA_R_16BF, kM, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT)))));
  multiply_with_epilogue();
  const float one = 1;
  EXPECT(cublasSgemm(SHAPE, &one, sums, kK - 1, sums, kK, &one, sums, kM) ==
         CUBLAS_STATUS_INVALID_VALUE);
  if (std::getenv("CALL_UNSUPPORTED") != nullptr) cublasSscal(handle, 1, &one, sums, 1);
  EXPECT(cublasDestroy(handle) == 0);
}
