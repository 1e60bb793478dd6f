// Kernels with bank conflicts on an array named `tile`. The test rewrites each as its advice says.
// With an argument, the program only launches one small kernel that many times.
#include <cuda_fp16.h>
#include <mma.h>

#include <cstdio>
#include <cstdlib>

constexpr int kElements = 4096;

__global__ void floats_16(const float* in, float* out) {
  __shared__ float tile[16][16];
  const unsigned x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = in[y * 16 + x];
  __syncthreads();
  out[(blockIdx.x * 16 + y) * 16 + x] = tile[x][y];
}

__global__ void floats_24(const float* in, float* out) {
  __shared__ float tile[24][24];
  const unsigned x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = in[y * 24 + x];
  __syncthreads();
  out[y * 24 + x] = tile[x][y];
}

__global__ void doubles(const float* in, float* out) {
  __shared__ double tile[32][32];
  const unsigned x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = in[y * 32 + x];
  __syncthreads();
  out[y * 32 + x] = static_cast<float>(tile[x][y] / 3);
}

__global__ void halves(const float* in, float* out) {
  __shared__ __half tile[32][32];
  const unsigned x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = __float2half(in[y * 32 + x]);
  __syncthreads();
  out[y * 32 + x] = __half2float(tile[x][y]);
}

__global__ void vectors(const float* in, float* out) {
  __shared__ float4 tile[32][8];
  const unsigned t = threadIdx.x;
  tile[t / 8][t % 8] = reinterpret_cast<const float4*>(in)[t];
  __syncthreads();
  reinterpret_cast<float4*>(out)[t] = tile[t % 32][t / 32];
}

// The assembler merges the loads, unless a layout spoils their alignment.
__global__ void merged_loads(const float* in, float* out) {
  __shared__ float tile[64][32];
  const unsigned t = threadIdx.x;
  for (unsigned i = t; i < 64 * 32; i += 64) tile[i / 32][i % 32] = in[i];
  __syncthreads();
  float sum = 0;
  for (unsigned k = 0; k < 32; ++k) sum += tile[t][k];
  out[t] = sum;
}

// Padding by one would cure the store, and split the merged loads at a greater cost.
__global__ void merged_broadcasts(const float* in, float* out) {
  __shared__ float tile[32][32];
  const unsigned x = threadIdx.x, y = threadIdx.y;
  tile[x][y] = in[y * 32 + x];
  __syncthreads();
  float sum = 0;
  for (unsigned k = 0; k < 32; ++k) sum += tile[y][k] * in[k * 32 + x];
  out[y * 32 + x] = sum;
}

__global__ void fragments(const float* in, float* out) {
  namespace wmma = nvcuda::wmma;
  __shared__ __align__(32) __half tile[16][64];
  for (unsigned i = threadIdx.x; i < 16 * 64; i += 32) tile[i / 64][i % 64] = __float2half(in[i]);
  __syncthreads();
  wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> a;
  wmma::load_matrix_sync(a, &tile[0][16], sizeof tile / 16 / sizeof(__half));
  for (int i = 0; i < 8; ++i) out[i * 32 + threadIdx.x] = __half2float(a.x[i]);
}

// Only the last of its launches has conflicts, but a layout changes the cost of them all.
__global__ void three_launches(const float* in, float* out, bool turns) {
  __shared__ float tile[16][16];
  const unsigned x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = in[y * 16 + x];
  __syncthreads();
  out[y * 16 + x] = tile[turns ? x : y][turns ? y : x];
}

// Long enough to be shared among threads, with other requests in each block.
__global__ void many_blocks(const float* in, float* out) {
  __shared__ float tile[32][32];
  const unsigned x = threadIdx.x, y = threadIdx.y, shifted = (y + blockIdx.x / 8) % 32;
  tile[y][x] = in[y * 32 + x];
  __syncthreads();
  const float value = x <= blockIdx.x % 32 ? tile[x][shifted] : 0;
  if (y == 0 && x == 0) out[blockIdx.x] = value;
  if (value < 0) out[0] = 0;
}

__global__ void no_room(const float* in, float* out) {
  __shared__ float tile[384][32];
  const unsigned x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = in[y * 32 + x];
  __syncthreads();
  out[y * 32 + x] = tile[x][y];
}

__global__ void tree(const float* in, float* out) {
  __shared__ float tile[256];
  tile[threadIdx.x] = in[threadIdx.x];
  for (unsigned step = 1; step < 256; step *= 2) {
    __syncthreads();
    const unsigned i = 2 * step * threadIdx.x;
    if (i < 256) tile[i] += tile[i + step];
  }
  if (threadIdx.x == 0) out[0] = tile[0];
}

__global__ void scattered(const float* in, float* out) {
  __shared__ float tile[1024];
  for (unsigned i = threadIdx.x; i < 1024; i += 32) tile[i] = in[i];
  __syncthreads();
  float sum = 0;
#pragma unroll 1
  for (unsigned i = 0, state = threadIdx.x; i < 5000; ++i) {
    state = state * 1664525 + 1013904223;
    sum += tile[state >> 22];
  }
  out[threadIdx.x] = sum;
}

int main(int argc, char** argv) {
  float *in = nullptr, *out = nullptr;
  cudaMallocManaged(&in, kElements * sizeof(float));
  cudaMallocManaged(&out, kElements * sizeof(float));
  for (int i = 0; i < kElements; ++i) in[i] = static_cast<float>(i), out[i] = 0;
  if (argc > 1) {
    for (int i = std::atoi(argv[1]); i > 0; --i) floats_16<<<1, dim3(16, 16)>>>(in, out);
    return cudaDeviceSynchronize();
  }
  const auto run = [&](auto kernel, dim3 grid, dim3 block, auto... more) {
    kernel<<<grid, block>>>(in, out, more...);
    cudaDeviceSynchronize();
    double digest = 0;
    for (int i = 0; i < kElements; ++i) digest += static_cast<double>(out[i]) * (i + 1);
    std::printf("%.17g\n", digest);
  };
  run(floats_16, 16, {16, 16});
  run(floats_24, 1, {24, 24});
  run(doubles, 1, {32, 32});
  run(halves, 1, {32, 32});
  run(vectors, 1, 256);
  run(merged_loads, 1, 64);
  run(merged_broadcasts, 1, {32, 32});
  run(fragments, 1, 32);
  for (const bool turns : {false, false, true}) run(three_launches, 1, {16, 16}, turns);
  run(many_blocks, 256, {32, 32});
  run(no_room, 1, {32, 32});
  run(tree, 1, 256);
  run(scattered, 1, 32);
  return cudaGetLastError();
}
