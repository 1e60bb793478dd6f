#include "check/api/stand_ins/product_arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace smemkit::cublas {
namespace {

// Nothing once the device has failed.
std::optional<cudaMemoryType> memory_type(const void* pointer) {
  cudaPointerAttributes attributes{};
  if (cudaPointerGetAttributes(&attributes, pointer) != cudaSuccess) return std::nullopt;
  return attributes.type;
}

}  // namespace

std::optional<device::Misuse> find_bad_argument(const Product& p) {
  if (std::min({p.m, p.n, p.k, p.count}) < 0) return {{"a size is negative"}};
  if (std::min(p.a_operation, p.b_operation) < 0 || std::max(p.a_operation, p.b_operation) > 2)
    return {{"an operation is not a cublasOperation_t"}};
  if (p.alpha == nullptr || p.beta == nullptr) return {{"alpha or beta is a null pointer"}};
  for (const auto& [name, stride, rows] :
       {std::tuple("A", p.a.column_stride, p.a_operation == 0 ? p.m : p.k),
        std::tuple("B", p.b.column_stride, p.b_operation == 0 ? p.k : p.n),
        std::tuple("C", p.c.column_stride, p.m)}) {
    if (stride >= std::max(1, rows)) continue;
    return {{fmt::format("{} is stored with {} rows, but its leading dimension is {}", name, rows,
                         stride),
             "cuBLAS is column-major: for row-major matrices, swap A with B and m with n"}};
  }
  return std::nullopt;
}

std::optional<device::Misuse> find_misplaced_pointer(const Handle& handle, const Product& p) {
  const bool wants_device = handle.pointer_mode != 0;
  for (const auto& [name, scalar] : {std::pair("alpha", p.alpha), std::pair("beta", p.beta)}) {
    if (memory_type(scalar) != (wants_device ? cudaMemoryTypeUnregistered : cudaMemoryTypeDevice))
      continue;
    return {{fmt::format("{} is {}on the device, but the pointer mode is CUBLAS_POINTER_MODE_{}",
                         name, wants_device ? "not " : "", wants_device ? "DEVICE" : "HOST"),
             "move it, or change the mode with cublasSetPointerMode"}};
  }
  if (std::min({p.m, p.n, p.k, p.count}) == 0) return std::nullopt;
  for (const auto& [name, matrix] : {std::pair("A", p.a), std::pair("B", p.b),
                                     std::pair("the result", p.result.value_or(p.c))}) {
    if (matrix.data == nullptr || memory_type(matrix.data) != cudaMemoryTypeUnregistered) continue;
    return {{fmt::format("{}{} is not in memory that the device can reach",
                         matrix.is_table ? "the array of pointers to " : "", name),
             "pass memory from cudaMalloc that has not been freed"}};
  }
  return std::nullopt;
}

}  // namespace smemkit::cublas
