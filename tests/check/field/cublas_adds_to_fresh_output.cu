// With beta = 1 a product adds to its output, which nothing has written. An argument makes beta 0.
#include <cublas_v2.h>

__global__ void set_ones(float* a) { a[threadIdx.x] = 1; }

int main(int argc, char**) {
  const int n = 8;
  const float alpha = 1, beta = argc > 1 ? 0 : 1;
  float *a = nullptr, *c = nullptr;
  cudaMalloc(&a, n * n * sizeof(float));
  cudaMalloc(&c, n * n * sizeof(float));
  set_ones<<<1, n * n>>>(a);
  cublasHandle_t handle = nullptr;
  cublasCreate(&handle);
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &alpha, a, n, a, n, &beta, c, n);
  return cudaDeviceSynchronize();
}
