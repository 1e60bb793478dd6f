#include <cublas_v2.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <stdexcept>

#include "peers.hpp"
#include "smemkit/array.hpp"
#include "smemkit/device/launch.cuh"

namespace smemkit::bench {
namespace {

constexpr int kSide = 16;
constexpr int kLineThreads = 256;

const float* floats_in(const View& view) { return static_cast<const float*>(view.data()); }
float* floats_out(const View& view) { return static_cast<float*>(view.mutable_data()); }
int extent(const View& view, int axis_from_end) {
  return axis_from_end < view.rank()
             ? static_cast<int>(view.shape()[view.rank() - 1 - axis_from_end])
             : 1;
}
unsigned blocks_for(int count, int per_block) { return (count + per_block - 1) / per_block; }

// CUB gets its working memory free of charge.
constexpr std::size_t kCubBytes = 64 << 20;
void* cub_memory() {
  static const Array memory({DType::kUInt8, {kCubBytes}}, Device::cuda());
  return memory.view().mutable_data();
}

__global__ void transpose_kernel(float* out, const float* in, int rows, int cols) {
  __shared__ float tile[kSide][kSide + 1];
  int row = blockIdx.y * kSide + threadIdx.y;
  int col = blockIdx.x * kSide + threadIdx.x;
  if (row < rows && col < cols) tile[threadIdx.y][threadIdx.x] = in[int64_t{row} * cols + col];
  __syncthreads();
  row = blockIdx.y * kSide + threadIdx.x;
  col = blockIdx.x * kSide + threadIdx.y;
  if (row < rows && col < cols) out[int64_t{col} * rows + row] = tile[threadIdx.x][threadIdx.y];
}

__global__ void average_kernel(float* out, const float* in, int size) {
  __shared__ float tile[kLineThreads + 2];
  const int index = blockIdx.x * kLineThreads + threadIdx.x;
  tile[threadIdx.x + 1] = in[min(index, size - 1)];
  if (threadIdx.x == 0) tile[0] = in[max(index - 1, 0)];
  if (threadIdx.x == kLineThreads - 1) tile[kLineThreads + 1] = in[min(index + 1, size - 1)];
  __syncthreads();
  if (index < size)
    out[index] = (tile[threadIdx.x] + tile[threadIdx.x + 1] + tile[threadIdx.x + 2]) * (1.0F / 3);
}

__global__ void star_kernel(float* out, const float* in, int3 size, float centre, float side) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const int z = blockIdx.z;
  if (x >= size.x || y >= size.y) return;
  const int plane = size.x * size.y;
  const int at = z * plane + y * size.x + x;
  float around = in[at - (x > 0)] + in[at + (x < size.x - 1)] + in[at - (y > 0) * size.x] +
                 in[at + (y < size.y - 1) * size.x];
  if (size.z > 1) around += in[at - (z > 0) * plane] + in[at + (z < size.z - 1) * plane];
  out[at] = centre * in[at] + side * around;
}

}  // namespace

void cub_sum(const View& in, const View& out) {
  std::size_t bytes = kCubBytes;
  device::throw_if_failed(
      cub::DeviceReduce::Sum(cub_memory(), bytes, floats_in(in), floats_out(out), extent(in, 0)),
      "running CUB");
}

void cub_inclusive_sum(const View& in, const View& out) {
  std::size_t bytes = kCubBytes;
  device::throw_if_failed(cub::DeviceScan::InclusiveSum(cub_memory(), bytes, floats_in(in),
                                                        floats_out(out), extent(in, 0)),
                          "running CUB");
}

void cublas_transpose(const View& in, const View& out) {
  static cublasHandle_t handle = nullptr;
  const float one = 1;
  const float zero = 0;
  const int rows = extent(in, 1);
  const int cols = extent(in, 0);
  if ((handle == nullptr && cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS) ||
      cublasSgeam(handle, CUBLAS_OP_T, CUBLAS_OP_N, rows, cols, &one, floats_in(in), cols, &zero,
                  floats_out(out), rows, floats_out(out), rows) != CUBLAS_STATUS_SUCCESS) {
    throw std::runtime_error("cuBLAS failed");
  }
}

void textbook_transpose(const View& in, const View& out) {
  device::launch(
      transpose_kernel,
      {{blocks_for(extent(in, 0), kSide), blocks_for(extent(in, 1), kSide)}, {kSide, kSide}},
      floats_out(out), floats_in(in), extent(in, 1), extent(in, 0));
}

void textbook_moving_average(const View& in, const View& out) {
  device::launch(average_kernel, {blocks_for(extent(in, 0), kLineThreads), kLineThreads},
                 floats_out(out), floats_in(in), extent(in, 0));
}

void textbook_star_stencil(const View& in, const View& out, float centre, float side) {
  const int3 size{extent(in, 0), extent(in, 1), extent(in, 2)};
  device::launch(star_kernel,
                 {{blocks_for(size.x, 32), blocks_for(size.y, 8), blocks_for(size.z, 1)}, {32, 8}},
                 floats_out(out), floats_in(in), size, centre, side);
}

}  // namespace smemkit::bench
