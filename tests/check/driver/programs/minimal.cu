// Built in each of the ways that leave the checker short of something.
__global__ void overrun(int* out) { out[threadIdx.x] = 1; }

int main() {
  int* out = nullptr;
  cudaMalloc(&out, sizeof(int));
  overrun<<<1, 2>>>(out);
  cudaDeviceSynchronize();
}
