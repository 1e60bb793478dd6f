// cuBLASLt's product of column-major matrices, with a bias and ReLU. The numbers are cublasLt.h's.
#include <algorithm>
#include <climits>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>

#include "check/api/stand_ins/product.hpp"

using namespace smemkit::cublas;

namespace {

constexpr uint32_t kPlainEpilogue = 1, kRelu = 2, kBias = 4;

struct Operation {
  cudaDataType scalars;
  int a_operation = 0, b_operation = 0;
  uint32_t epilogue = kPlainEpilogue;
  const void* bias = nullptr;
  int bias_type = -1;  // the result's
  int pointer_mode = 0;
};

struct Layout {
  cudaDataType type;
  int rows, columns, column_stride;
  int order = 0;
  int count = 1;
  int64_t batch_stride = 0;

  Matrices at(const void* data) const { return {data, type, column_stride, batch_stride}; }
};

struct Preference {};

struct HeuristicResult {
  uint64_t algorithm[8];
  size_t workspace_bytes;
  Status state;
  float waves;
  int reserved[4];
};

Status unsupported(const std::string& what) {
  smemkit_check_refuse(("cuBLASLt " + what).c_str());
  return Status::kNotSupported;
}

template <class T>
Status make(T** result, const T& value) {
  if (result == nullptr) return bad_value();
  *result = new T(value);
  return Status::kSuccess;
}

template <class T>
Status discard(T* object) {
  delete object;
  return Status::kSuccess;
}

template <class T>
Status assign(T& field, const void* value, size_t bytes) {
  if (value == nullptr || bytes != sizeof field) return bad_value();
  std::memcpy(static_cast<void*>(&field), value, bytes);
  return Status::kSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are cuBLAS's
SMEMKIT_EXPORT Status cublasLtCreate(Handle** handle) { return create(handle); }
SMEMKIT_EXPORT Status cublasLtDestroy(Handle* handle) { return destroy(handle); }

SMEMKIT_EXPORT Status cublasLtMatmulDescCreate(void** operation, int, cudaDataType scalars) {
  return make(reinterpret_cast<Operation**>(operation), {scalars});
}
SMEMKIT_EXPORT Status cublasLtMatmulDescDestroy(void* operation) {
  return discard(static_cast<Operation*>(operation));
}

SMEMKIT_EXPORT Status cublasLtMatmulDescSetAttribute(void* description, int attribute,
                                                     const void* value, size_t bytes) {
  if (description == nullptr) return bad_value();
  Operation& operation = *static_cast<Operation*>(description);
  if (attribute == 1) return assign(operation.scalars, value, bytes);
  if (attribute == 2) return assign(operation.pointer_mode, value, bytes);
  if (attribute == 3) return assign(operation.a_operation, value, bytes);
  if (attribute == 4) return assign(operation.b_operation, value, bytes);
  if (attribute == 7) return assign(operation.epilogue, value, bytes);
  if (attribute == 8) return assign(operation.bias, value, bytes);
  if (attribute == 26) return assign(operation.bias_type, value, bytes);
  return unsupported("product attribute " + std::to_string(attribute));
}

SMEMKIT_EXPORT Status cublasLtMatrixLayoutCreate(void** layout, cudaDataType type, uint64_t rows,
                                                 uint64_t columns, int64_t column_stride) {
  if (std::max({rows, columns, static_cast<uint64_t>(column_stride)}) > INT_MAX)
    return unsupported("matrix with a side or stride of 2^31 or more");
  return make(
      reinterpret_cast<Layout**>(layout),
      {type, static_cast<int>(rows), static_cast<int>(columns), static_cast<int>(column_stride)});
}
SMEMKIT_EXPORT Status cublasLtMatrixLayoutDestroy(void* layout) {
  return discard(static_cast<Layout*>(layout));
}

SMEMKIT_EXPORT Status cublasLtMatrixLayoutSetAttribute(void* description, int attribute,
                                                       const void* value, size_t bytes) {
  if (description == nullptr) return bad_value();
  Layout& layout = *static_cast<Layout*>(description);
  if (attribute == 1) return assign(layout.order, value, bytes);
  if (attribute == 5) return assign(layout.count, value, bytes);
  if (attribute == 6) return assign(layout.batch_stride, value, bytes);
  return unsupported("layout attribute " + std::to_string(attribute));
}

// There is one algorithm, whatever is preferred.
SMEMKIT_EXPORT Status cublasLtMatmulPreferenceCreate(void** preference) {
  return make(reinterpret_cast<Preference**>(preference), {});
}
SMEMKIT_EXPORT Status cublasLtMatmulPreferenceDestroy(void* preference) {
  return discard(static_cast<Preference*>(preference));
}
SMEMKIT_EXPORT Status cublasLtMatmulPreferenceSetAttribute(void*, int, const void*, size_t) {
  return Status::kSuccess;
}

SMEMKIT_EXPORT Status cublasLtMatmulAlgoGetHeuristic(Handle*, void*, void*, void*, void*, void*,
                                                     void*, int room, void* results, int* count) {
  if (room < 1 || results == nullptr || count == nullptr) return bad_value();
  *static_cast<HeuristicResult*>(results) = {};
  *count = 1;
  return Status::kSuccess;
}

SMEMKIT_EXPORT Status cublasLtMatmul(Handle* handle, const void* description, const void* alpha,
                                     const void* a, const void* a_layout, const void* b,
                                     const void* b_layout, const void* beta, const void* c,
                                     const void* c_layout, void* d, const void* d_layout,
                                     const void*, void*, size_t, cudaStream_t stream) {
  if (const Status status = validate(handle); status != Status::kSuccess) return status;
  for (const void* const given : {description, a_layout, b_layout, c_layout, d_layout})
    if (given == nullptr) return bad_value();
  const Operation& operation = *static_cast<const Operation*>(description);
  const Layout &of_a = *static_cast<const Layout*>(a_layout),
               &of_b = *static_cast<const Layout*>(b_layout),
               &of_c = *static_cast<const Layout*>(c_layout),
               &of_d = *static_cast<const Layout*>(d_layout);
  if ((of_a.order | of_b.order | of_c.order | of_d.order) != 0)
    return unsupported("matrix that is not column-major");
  if (operation.pointer_mode > 1) return unsupported("vector of scalars");
  if (operation.epilogue != kPlainEpilogue && (operation.epilogue & ~(kRelu | kBias)) != 0)
    return unsupported("epilogue " + std::to_string(operation.epilogue));

  const auto sides = [](const Layout& layout, int is_transposed) {
    return is_transposed != 0 ? std::pair(layout.columns, layout.rows)
                              : std::pair(layout.rows, layout.columns);
  };
  const auto [m, k] = sides(of_a, operation.a_operation);
  const int n = of_d.columns;
  if (of_d.rows != m || sides(of_b, operation.b_operation) != std::pair(k, n))
    return bad_value("the matrices' shapes do not match");
  Product product{.a_operation = operation.a_operation,
                  .b_operation = operation.b_operation,
                  .m = m,
                  .n = n,
                  .k = k,
                  .alpha = alpha,
                  .a = of_a.at(a),
                  .b = of_b.at(b),
                  .beta = beta,
                  .c = of_c.at(c),
                  .scalars = operation.scalars,
                  .count = of_d.count,
                  .result = of_d.at(d),
                  .clamps_at_zero = (operation.epilogue & kRelu) != 0};
  const auto bias_type =
      operation.bias_type < 0 ? of_d.type : static_cast<cudaDataType>(operation.bias_type);
  if ((operation.epilogue & kBias) != 0) product.bias = {operation.bias, bias_type, m};
  const Handle on_stream{.stream = stream, .pointer_mode = operation.pointer_mode};
  return run(&on_stream, product);
}
// NOLINTEND(readability-identifier-naming)
