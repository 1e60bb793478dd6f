#include "check/api/stand_ins/product.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <type_traits>
#include <vector>

#include "check/api/stand_ins/product_arguments.hpp"

namespace smemkit::cublas {
namespace {

struct Failure {
  Status status;
};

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

template <class T>
double widen(T value) {
  return static_cast<std::conditional_t<std::is_arithmetic_v<T>, double, float>>(value);
}

struct DeviceMatrices : Matrices {
  device::LibraryMemory& memory;

  template <class T>
  T* at(int index) const {
    auto* pointer = static_cast<T*>(const_cast<void*>(data));
    if (!is_table) return pointer + index * batch_stride;
    memory.read(static_cast<void*>(&pointer), static_cast<T* const*>(data) + index, 0,
                sizeof(void*), 1);
    return pointer;
  }

  // Packed, and of `rows` x `columns` once it is transposed.
  std::vector<double> read(int index, size_t rows, size_t columns, bool is_transposed) const {
    std::vector<double> values(rows * columns);
    const size_t height = is_transposed ? columns : rows, width = is_transposed ? rows : columns;
    visit_type(type, [&]<class T>(T) {
      std::vector<T> stored(values.size());
      memory.read(stored.data(), at<T>(index), column_stride * sizeof(T), height * sizeof(T),
                  width);
      for (size_t j = 0; j < width; ++j)
        for (size_t i = 0; i < height; ++i)
          values[is_transposed ? i * rows + j : j * rows + i] = widen(stored[j * height + i]);
    });
    return values;
  }

  void write(int index, size_t rows, size_t columns, const std::vector<double>& values) const {
    visit_type(type, [&]<class T>(T) {
      using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, double>;
      std::vector<T> stored(values.size());
      std::ranges::transform(values, stored.begin(),
                             [](double value) { return static_cast<T>(static_cast<Wide>(value)); });
      memory.write(at<T>(index), column_stride * sizeof(T), stored.data(), rows * sizeof(T),
                   columns);
    });
  }
};

void multiply(device::LibraryMemory& memory, const Product& product, int index, double alpha,
              double beta) {
  const size_t m = product.m, n = product.n, k = alpha == 0 ? 0 : product.k;
  const std::vector<double> a = DeviceMatrices{product.a, memory}.read(index, m, k,
                                                                       product.a_operation != 0),
                            b = DeviceMatrices{product.b, memory}.read(index, k, n,
                                                                       product.b_operation != 0);
  std::vector<double> c = beta == 0 ? std::vector<double>(m * n)
                                    : DeviceMatrices{product.c, memory}.read(index, m, n, false);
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
    const std::vector<double> bias = DeviceMatrices{*product.bias, memory}.read(index, m, 1, false);
    for (size_t i = 0; i < c.size(); ++i) c[i] += bias[i % m];
  }
  if (product.clamps_at_zero)
    for (double& value : c) value = std::max(value, 0.0);
  DeviceMatrices{product.result.value_or(product.c), memory}.write(index, m, n, c);
}

// Alpha or beta. One on the host is taken at the call, and one on the device in the stream's order.
class Scalar {
 public:
  Scalar(const Handle& handle, const void* at, cudaDataType type) : where_{at, type, 1} {
    if (handle.pointer_mode != 0) return;
    visit_type(type, [&]<class T>(T) { on_host_ = widen(*static_cast<const T*>(at)); });
  }

  double value(device::LibraryMemory& memory) const {
    return on_host_ ? *on_host_ : DeviceMatrices{where_, memory}.read(0, 1, 1, false)[0];
  }

 private:
  Matrices where_;
  std::optional<double> on_host_;
};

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
    if (const Status status = validate(handle); status != Status::kSuccess) return status;
    if (const auto fault = find_bad_argument(p)) return misused(Status::kInvalidValue, *fault);
    // cuBLAS does not notice these, and then faults.
    if (const auto fault = find_misplaced_pointer(*handle, p))
      return misused(Status::kSuccess, *fault);
    for (const cudaDataType type : {p.a.type, p.b.type, p.c.type, p.result.value_or(p.c).type,
                                    p.bias.value_or(p.c).type, p.scalars})
      visit_type(type, [](auto) {});
    const auto work = [p, alpha = Scalar(*handle, p.alpha, p.scalars),
                       beta = Scalar(*handle, p.beta, p.scalars)](device::LibraryMemory& memory) {
      for (int index = 0; index < p.count; ++index)
        multiply(memory, p, index, alpha.value(memory), beta.value(memory));
    };
    return smemkit_check_submit(handle->stream, "a cuBLAS product", work) == cudaSuccess
               ? Status::kSuccess
               : Status::kExecutionFailed;
  } catch (const Failure& failure) {
    return failure.status;
  } catch (const std::exception&) {
    return Status::kAllocationFailed;
  }
}

}  // namespace smemkit::cublas
