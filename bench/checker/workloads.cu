// Kernels that load the checker in different ways. Usage: workloads NAME SIZE
// Prints the bytes that it allocated on the device, and the seconds that its launch took.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

constexpr int kTile = 16, kThreads = 256;

// matmul.cl is its twin.
__global__ void matmul(const float* a, const float* b, float* c, int n) {
  __shared__ float as[kTile][kTile], bs[kTile][kTile];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int col = blockIdx.x * kTile + tx, row = blockIdx.y * kTile + ty;
  float sum = 0;
  for (int t = 0; t < n; t += kTile) {
    as[ty][tx] = a[row * n + t + tx];
    bs[ty][tx] = b[(t + ty) * n + col];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += as[ty][k] * bs[k][tx];
    __syncthreads();
  }
  c[row * n + col] = sum;
}

__global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[32][33];
  const int tx = threadIdx.x, x = blockIdx.x * 32, y = blockIdx.y * 32;
  for (int ty = threadIdx.y; ty < 32; ty += 8) tile[ty][tx] = in[(y + ty) * n + x + tx];
  __syncthreads();
  for (int ty = threadIdx.y; ty < 32; ty += 8) out[(x + ty) * n + y + tx] = tile[tx][ty];
}

__global__ void scan_in_place(float* data) {
  __shared__ float sums[kThreads];
  const int t = threadIdx.x, i = blockIdx.x * kThreads + t;
  sums[t] = data[i];
  for (int step = 1; step < kThreads; step *= 2) {
    __syncthreads();
    const float left = t >= step ? sums[t - step] : 0;
    __syncthreads();
    sums[t] += left;
  }
  data[i] = sums[t];
}

// Its atomic makes the checker keep every block's history, and use one core.
__global__ void copy_and_sum(const float* in, float* out, float* total) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  float sum = out[i] = in[i];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

__global__ void histogram(const float* in, float* out) {
  __shared__ int bins[kThreads];
  const unsigned t = threadIdx.x, i = blockIdx.x * kThreads + t;
  bins[t] = 0;
  __syncthreads();
  atomicAdd(&bins[(i + static_cast<unsigned>(in[i])) * 2654435761U >> 24], 1);
  __syncthreads();
  out[i] = bins[t];
}

size_t allocated_bytes = 0;

float* zeros(size_t count) {
  float* device = nullptr;
  cudaMalloc(&device, count * sizeof(float));
  cudaMemset(device, 0, count * sizeof(float));
  allocated_bytes += count * sizeof(float);
  return device;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view name = argc == 3 ? argv[1] : "";
  const int n = argc == 3 ? std::atoi(argv[2]) : 0, count = n * n;
  if (n <= 0 || n % 32 != 0 || n > 32768)
    return std::fputs("usage: workloads NAME SIZE (a multiple of 32)\n", stderr), 2;
  float* a = zeros(count);
  float* b = name == "scan" ? nullptr : zeros(count);
  float* c = zeros(name == "matmul" ? count : 1);
  const auto start = std::chrono::steady_clock::now();
  if (name == "matmul") matmul<<<dim3(n / kTile, n / kTile), dim3(kTile, kTile)>>>(a, b, c, n);
  if (name == "transpose") transpose<<<dim3(n / 32, n / 32), dim3(32, 8)>>>(a, b, n);
  if (name == "scan") scan_in_place<<<count / kThreads, kThreads>>>(a);
  if (name == "sum") copy_and_sum<<<count / kThreads, kThreads>>>(a, b, c);
  if (name == "histogram") histogram<<<count / kThreads, kThreads>>>(a, b);
  const cudaError_t error = cudaDeviceSynchronize();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("%zu %f\n", allocated_bytes, elapsed.count());
  return error != cudaSuccess;
}
