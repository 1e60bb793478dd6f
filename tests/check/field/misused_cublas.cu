// `misused_cublas CASE` makes one mistake in a product, and none for any other word.
#include <cublas_v2.h>

#include <string>

__global__ void fill(float* p) { p[threadIdx.x] = 1; }

int main(int, char** argv) {
  const std::string mistake = argv[1];
  float host[16] = {1}, *a, *c;
  cudaMalloc(&a, sizeof host);
  cudaMalloc(&c, mistake == "small_result" ? 16 : sizeof host);
  fill<<<1, 16>>>(a);
  cublasHandle_t handle;
  cublasCreate(&handle);
  if (mistake == "destroyed_handle") cublasDestroy(handle);
  if (mistake == "device_mode") cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
  const float* b = mistake == "host_matrix" ? host : a;
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, &host[0], a, 4, b, 4, &host[1], c, 4);
  return cudaDeviceSynchronize();
}
