#include "check/stand_ins/product.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <type_traits>
#include <vector>

namespace smemkit::cublas {
namespace {

struct Failure {
  Status status;
};

void require(bool condition, Status status) {
  if (!condition) throw Failure{status};
}

[[noreturn]] void refuse(const char* what) {
  smemkit_check_refuse(what);
  throw Failure{Status::kNotSupported};
}

template <class Visit>
void visit_type(cudaDataType type, Visit visit) {
  if (type == CUDA_R_16F) return visit(__half{});
  if (type == CUDA_R_16BF) return visit(__nv_bfloat16{});
  if (type == CUDA_R_32F) return visit(float{});
  if (type == CUDA_R_64F) return visit(double{});
  if (type == CUDA_R_8I) return visit(int8_t{});
  if (type == CUDA_R_32I) return visit(int32_t{});
  refuse("element type in a cuBLAS product");
}

struct DeviceMatrices : Matrices {
  template <class T>
  T* at(int index) const {
    auto* pointer = static_cast<T*>(const_cast<void*>(data));
    if (!is_table) return pointer + index * batch_stride;
    require(cudaMemcpy(&pointer, static_cast<T* const*>(data) + index, sizeof(void*),
                       cudaMemcpyDefault) == cudaSuccess,
            Status::kExecutionFailed);
    return pointer;
  }

  // Packed, and of `rows` x `columns` once it is transposed.
  std::vector<double> read(int index, size_t rows, size_t columns, bool is_transposed) const {
    std::vector<double> values(rows * columns);
    const size_t height = is_transposed ? columns : rows, width = is_transposed ? rows : columns;
    visit_type(type, [&]<class T>(T) {
      std::vector<T> stored(values.size());
      require(
          cudaMemcpy2D(stored.data(), height * sizeof(T), at<T>(index), column_stride * sizeof(T),
                       height * sizeof(T), width, cudaMemcpyDefault) == cudaSuccess,
          Status::kExecutionFailed);
      using Wide = std::conditional_t<std::is_arithmetic_v<T>, double, float>;
      for (size_t j = 0; j < width; ++j)
        for (size_t i = 0; i < height; ++i)
          values[is_transposed ? i * rows + j : j * rows + i] =
              static_cast<Wide>(stored[j * height + i]);
    });
    return values;
  }

  void write(int index, size_t rows, size_t columns, const std::vector<double>& values) const {
    visit_type(type, [&]<class T>(T) {
      using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, double>;
      std::vector<T> stored(values.size());
      std::ranges::transform(values, stored.begin(),
                             [](double value) { return static_cast<T>(static_cast<Wide>(value)); });
      require(cudaMemcpy2D(at<T>(index), column_stride * sizeof(T), stored.data(), rows * sizeof(T),
                           rows * sizeof(T), columns, cudaMemcpyDefault) == cudaSuccess,
              Status::kExecutionFailed);
    });
  }
};

void multiply(const Product& product, int index, double alpha, double beta) {
  const size_t m = product.m, n = product.n, k = alpha == 0 ? 0 : product.k;
  const std::vector<double> a = DeviceMatrices{product.a}.read(index, m, k,
                                                               product.a_operation != 0),
                            b = DeviceMatrices{product.b}.read(index, k, n,
                                                               product.b_operation != 0);
  std::vector<double> c =
      beta == 0 ? std::vector<double>(m * n) : DeviceMatrices{product.c}.read(index, m, n, false);
  for (double& value : c) value *= beta;
  constexpr size_t kDepthInCache = 32;
  for (size_t first = 0; first < k; first += kDepthInCache) {
    for (size_t j = 0; j < n; ++j) {
      for (size_t p = first; p < std::min(k, first + kDepthInCache); ++p) {
        const double factor = alpha * b[j * k + p];
        for (size_t i = 0; i < m; ++i) c[j * m + i] += a[p * m + i] * factor;
      }
    }
  }
  if (product.bias) {
    const std::vector<double> bias = DeviceMatrices{*product.bias}.read(index, m, 1, false);
    for (size_t i = 0; i < c.size(); ++i) c[i] += bias[i % m];
  }
  if (product.clamps_at_zero)
    for (double& value : c) value = std::max(value, 0.0);
  DeviceMatrices{product.result.value_or(product.c)}.write(index, m, n, c);
}

}  // namespace

cudaDataType scalar_type(int compute_type) {
  constexpr int kFirstComputeType = 64;
  if (compute_type < kFirstComputeType) return static_cast<cudaDataType>(compute_type);
  const int precision = compute_type / 2 * 2;  // the odd ones are pedantic
  return precision == 64   ? CUDA_R_16F
         : precision == 70 ? CUDA_R_64F
         : precision == 72 ? CUDA_R_32I
                           : CUDA_R_32F;
}

Status run(const Handle* handle, const Product& product) noexcept {
  const Product& p = product;
  try {
    require(handle != nullptr, Status::kNotInitialized);
    require(std::min({p.m, p.n, p.k, p.count, p.a_operation, p.b_operation}) >= 0 &&
                std::max(p.a_operation, p.b_operation) <= 2 && p.alpha != nullptr &&
                p.beta != nullptr &&
                p.a.column_stride >= std::max(1, p.a_operation == 0 ? p.m : p.k) &&
                p.b.column_stride >= std::max(1, p.b_operation == 0 ? p.k : p.n) &&
                p.c.column_stride >= std::max(1, p.m),
            Status::kInvalidValue);
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaStreamIsCapturing(handle->stream, &capture);
    if (capture != cudaStreamCaptureStatusNone) refuse("cuBLAS product in a captured stream");
    const auto scalar = [&](const void* at) {
      return DeviceMatrices{{at, p.scalars, 1}}.read(0, 1, 1, false)[0];
    };
    for (int index = 0; index < p.count; ++index)
      multiply(p, index, scalar(p.alpha), scalar(p.beta));
    return Status::kSuccess;
  } catch (const Failure& failure) {
    return failure.status;
  } catch (const std::exception&) {
    return Status::kAllocationFailed;
  }
}

}  // namespace smemkit::cublas
