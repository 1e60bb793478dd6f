#include <cublas_v2.h>

#include <algorithm>
#include <stdexcept>

#include "any_element.cuh"
#include "matmul_peers.hpp"
#include "smemkit/array.hpp"
#include "smemkit/device/launch.cuh"

namespace smemkit::bench {
namespace {

constexpr int kSide = 16;

__global__ void naive_kernel(const float* a, const float* b, float* out, int m, int n, int k) {
  const int row = blockIdx.y * kSide + threadIdx.y;
  const int col = blockIdx.x * kSide + threadIdx.x;
  if (row >= m || col >= n) return;
  float sum = 0;
  for (int inner = 0; inner < k; ++inner) sum += a[row * k + inner] * b[inner * n + col];
  out[row * n + col] = sum;
}

__global__ void textbook_kernel(const float* a, const float* b, float* out, int m, int n, int k) {
  __shared__ float a_tile[kSide][kSide];
  __shared__ float b_tile[kSide][kSide];
  const int y = threadIdx.y, row = blockIdx.y * kSide + y;
  const int x = threadIdx.x, col = blockIdx.x * kSide + x;
  float sum = 0;
  for (int first = 0; first < k; first += kSide) {
    a_tile[y][x] = row < m && first + x < k ? a[row * k + first + x] : 0;
    b_tile[y][x] = col < n && first + y < k ? b[(first + y) * n + col] : 0;
    __syncthreads();
    for (int inner = 0; inner < kSide; ++inner) sum += a_tile[y][inner] * b_tile[inner][x];
    __syncthreads();
  }
  if (row < m && col < n) out[row * n + col] = sum;
}

void launch_per_output(decltype(naive_kernel)* kernel, const View& a, const View& b,
                       const View& out) {
  const int m = out.shape()[1], n = out.shape()[2];
  device::launch(kernel,
                 {dim3((n + kSide - 1) / kSide, (m + kSide - 1) / kSide), dim3(kSide, kSide)},
                 static_cast<const float*>(a.data()), static_cast<const float*>(b.data()),
                 static_cast<float*>(out.mutable_data()), m, n, a.shape()[2]);
}

struct Operand {
  explicit Operand(const View& view)
      : data(view.data()),
        batch_stride(view.strides()[0]),
        row_stride(view.strides()[1]),
        col_stride(view.strides()[2]) {}

  const void* data;
  int64_t batch_stride, row_stride, col_stride;
};

struct Comparison {
  Operand a, b;
  const void* out;
  DType dtype;
  int64_t size, m, n, k;
  double sum_tolerance;     // Times the sum of magnitudes.
  double result_tolerance;  // Times the result.
};

struct Tally {
  double wrong, squared_errors, squared_values, squared_shares;
};

// A warp for each sample. Together, the threads also look at every output.
__global__ void compare_kernel(Comparison c, Tally* tally) {
  for (int64_t index = blockIdx.x * 32 + threadIdx.x; index < c.size; index += gridDim.x * 32) {
    if (!isfinite(element(c.out, c.dtype, index))) atomicAdd(&tally->wrong, 1.0);
  }
  const int64_t index = blockIdx.x < 2 ? blockIdx.x * (c.size - 1) : scramble(blockIdx.x) % c.size;
  const int64_t a_first =
      index / (c.m * c.n) * c.a.batch_stride + index / c.n % c.m * c.a.row_stride;
  const int64_t b_first = index / (c.m * c.n) * c.b.batch_stride + index % c.n * c.b.col_stride;
  double sum = 0;
  double magnitude = 0;
  for (int64_t inner = threadIdx.x; inner < c.k; inner += 32) {
    const double term = element(c.a.data, c.dtype, a_first + inner * c.a.col_stride) *
                        element(c.b.data, c.dtype, b_first + inner * c.b.row_stride);
    sum += term;
    magnitude += fabs(term);
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    sum += __shfl_xor_sync(~0U, sum, distance);
    magnitude += __shfl_xor_sync(~0U, magnitude, distance);
  }
  if (threadIdx.x != 0) return;
  const double error = fabs(element(c.out, c.dtype, index) - sum);
  if (error > c.sum_tolerance * magnitude + c.result_tolerance * fabs(sum))
    atomicAdd(&tally->wrong, 1.0);
  atomicAdd(&tally->squared_errors, error * error);
  atomicAdd(&tally->squared_values, sum * sum);
  if (magnitude > 0) atomicAdd(&tally->squared_shares, error * error / (magnitude * magnitude));
}

__global__ void wait_kernel(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

void require_success(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusString(status));
}

}  // namespace

void cublas_matmul(const View& a, const View& b, const View& out, Precision precision) {
  static const cublasHandle_t handle = [] {
    cublasHandle_t created = nullptr;
    require_success(cublasCreate(&created));
    return created;
  }();
  const DType dtype = out.dtype();
  const bool is_double = dtype == DType::kFloat64;
  const cudaDataType type = is_double                  ? CUDA_R_64F
                            : dtype == DType::kFloat32 ? CUDA_R_32F
                            : dtype == DType::kFloat16 ? CUDA_R_16F
                                                       : CUDA_R_16BF;
  const cublasComputeType_t compute = is_double                       ? CUBLAS_COMPUTE_64F
                                      : precision == Precision::kTf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                                      : CUBLAS_COMPUTE_32F;
  static constexpr float kFloats[] = {0, 1};
  static constexpr double kDoubles[] = {0, 1};
  const auto scalar = [&](int value) {
    return is_double ? static_cast<const void*>(kDoubles + value) : kFloats + value;
  };
  const auto operation = [](const View& view) {
    return view.strides()[2] == 1 ? CUBLAS_OP_N : CUBLAS_OP_T;
  };
  const auto leading = [](const View& view) {
    return std::max(view.strides()[1], view.strides()[2]);
  };
  // cuBLAS is column-major, so it gets the transposed product.
  require_success(cublasGemmStridedBatchedEx(
      handle, operation(b), operation(a), out.shape()[2], out.shape()[1], a.shape()[2], scalar(1),
      b.data(), type, leading(b), b.strides()[0], a.data(), type, leading(a), a.strides()[0],
      scalar(0), out.mutable_data(), type, leading(out), out.strides()[0], out.shape()[0], compute,
      CUBLAS_GEMM_DEFAULT));
}

void naive_matmul(const View& a, const View& b, const View& out) {
  launch_per_output(naive_kernel, a, b, out);
}

void textbook_matmul(const View& a, const View& b, const View& out) {
  launch_per_output(textbook_kernel, a, b, out);
}

MatmulError matmul_error(const View& a, const View& b, const View& out, Precision precision) {
  const DType dtype = out.dtype();
  const int64_t k = a.shape()[2];
  const double sum_tolerance = dtype == DType::kFloat64        ? 1e-14
                               : precision == Precision::kTf32 ? 4e-3 / std::sqrt(k)
                                                               : 1e-5;
  const double result_tolerance = dtype == DType::kBFloat16  ? 0x1p-8
                                  : dtype == DType::kFloat16 ? 0x1p-11
                                                             : 0;
  const Array tally({DType::kFloat64, {sizeof(Tally) / sizeof(double)}}, Device::cuda());
  auto* on_gpu = static_cast<Tally*>(tally.view().mutable_data());
  device::throw_if_failed(cudaMemset(on_gpu, 0, sizeof(Tally)), "clearing a tally");
  const auto samples = static_cast<unsigned>(std::clamp<int64_t>((1 << 27) / k, 1024, 32768));
  device::launch(compare_kernel, {samples, 32},
                 {Operand(a), Operand(b), out.data(), dtype, out.size(), out.shape()[1],
                  out.shape()[2], k, sum_tolerance, result_tolerance},
                 on_gpu);
  Tally found{};
  device::throw_if_failed(cudaMemcpy(&found, on_gpu, sizeof(Tally), cudaMemcpyDeviceToHost),
                          "checking a product");
  return {static_cast<int64_t>(found.wrong), std::sqrt(found.squared_errors / found.squared_values),
          std::sqrt(found.squared_shares / samples)};
}

void keep_gpu_busy() { device::launch(wait_kernel, {1, 1}, 200'000); }

}  // namespace smemkit::bench
