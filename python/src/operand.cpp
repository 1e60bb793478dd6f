#include "operand.hpp"

#include <fmt/core.h>
#include <nanobind/ndarray.h>

#include <cstddef>
#include <span>
#include <utility>

namespace nb = nanobind;

namespace smemkit::python {
namespace {

using Tensor = nb::dlpack::dltensor;

// The parts of DLPack 1's ABI that nanobind does not declare.
constexpr uint32_t kMajorVersion = 1;
constexpr uint64_t kReadOnlyFlag = 1;

struct VersionedTensor {
  uint32_t major, minor;
  void* context;
  void (*deleter)(VersionedTensor*);
  uint64_t flags;
  Tensor tensor;
};

struct ExchangeTable {
  uint32_t major, minor;
  const ExchangeTable* older;
  void* allocate;
  int (*export_managed)(void* array, VersionedTensor** out);
  void* import_managed;
  /// May be null.
  int (*lend)(void* array, Tensor* out);
  int (*current_stream)(int32_t device_type, int32_t device_index, void** out);
};

DType dtype_of(nb::dlpack::dtype type) {
  using enum DType;
  using enum nb::dlpack::dtype_code;
  constexpr std::pair<nb::dlpack::dtype_code, DType> kTypes[] = {
      {Float, kFloat32}, {Float, kFloat64},     {Float, kFloat16},     {Bfloat, kBFloat16},
      {Int, kInt64},     {Int, kInt32},         {Int, kInt16},         {Int, kInt8},
      {UInt, kUInt64},   {UInt, kUInt32},       {UInt, kUInt16},       {UInt, kUInt8},
      {Bool, kBool},     {Complex, kComplex64}, {Complex, kComplex128}};
  for (const auto& [code, dtype] : kTypes) {
    const bool is_same_kind = type.lanes == 1 && type.code == static_cast<uint8_t>(code);
    if (is_same_kind && type.bits == 8 * size_of(dtype)) return dtype;
  }
  throw nb::type_error(
      "its type is none of bool, an integer, float16, bfloat16, float32, float64, "
      "complex64 and complex128");
}

Device device_of(nb::dlpack::device device) {
  switch (device.device_type) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value:
      return Device::cpu();
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value:
      return Device::cuda(device.device_id);
    default:
      throw nb::value_error("it is on neither the CPU nor a CUDA device");
  }
}

/// CuPy divides a stride in bytes as if it had no sign, so a negative one arrives huge. Multiplying
/// it back restores the sign.
Dims strides_of(const Tensor& tensor, DType dtype) {
  const auto element_bytes = static_cast<int64_t>(size_of(dtype));
  Dims strides;
  for (int axis = 0; tensor.strides != nullptr && axis < tensor.ndim; ++axis) {
    const uint64_t stride_bytes = static_cast<uint64_t>(tensor.strides[axis]) * element_bytes;
    strides.push_back(static_cast<int64_t>(stride_bytes) / element_bytes);
  }
  return strides;
}

Operand operand_of(const Tensor& tensor, bool is_read_only, uintptr_t stream, nb::handle owner) {
  if (tensor.ndim > kMaxRank) {
    throw nb::value_error(
        fmt::format("it has {} axes; expected at most {}", tensor.ndim, kMaxRank).c_str());
  }
  const DType dtype = dtype_of(tensor.dtype);
  const Device device = device_of(tensor.device);
  const Dims shape(std::span<const int64_t>(tensor.shape, tensor.ndim));
  const Dims strides = strides_of(tensor, dtype);
  void* const data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  const View view = is_read_only
                        ? View(static_cast<const void*>(data), dtype, shape, device, strides)
                        : View(data, dtype, shape, device, strides);
  return {view.spec(), view, stream, nb::borrow(owner)};
}

template <class T>
const T* pointer_in(nb::handle capsule, const char* name) {
  if (PyCapsule_IsValid(capsule.ptr(), name) == 0) return nullptr;
  return static_cast<const T*>(PyCapsule_GetPointer(capsule.ptr(), name));
}

}  // namespace

Operand Operand::from_capsule(nb::handle capsule, uintptr_t stream) {
  if (const auto* tensor = pointer_in<Tensor>(capsule, "dltensor")) {
    return operand_of(*tensor, false, stream, capsule);
  }
  const auto* versioned = pointer_in<VersionedTensor>(capsule, "dltensor_versioned");
  if (versioned == nullptr || versioned->major != kMajorVersion) {
    throw nb::type_error("its `__dlpack__` gave no capsule of DLPack 0 or 1");
  }
  return operand_of(versioned->tensor, (versioned->flags & kReadOnlyFlag) != 0, stream, capsule);
}

Operand Operand::from_exchange(nb::handle table, nb::handle array) {
  const auto* functions = pointer_in<ExchangeTable>(table, "dlpack_exchange_api");
  while (functions != nullptr && functions->major != kMajorVersion) functions = functions->older;
  if (functions == nullptr || functions->lend == nullptr) {
    PyErr_SetString(PyExc_NotImplementedError, "no exchange table of DLPack 1 that lends tensors");
    throw nb::python_error();
  }
  Tensor tensor;
  if (functions->lend(array.ptr(), &tensor) != 0) throw nb::python_error();
  void* stream = nullptr;
  if (device_of(tensor.device).is_cuda() &&
      functions->current_stream(tensor.device.device_type, tensor.device.device_id, &stream) != 0) {
    throw nb::python_error();
  }
  return operand_of(tensor, false, reinterpret_cast<uintptr_t>(stream), array);
}

Operand Operand::reinterpreted(DType new_dtype, bool is_writable) const {
  if (size_of(new_dtype) != size_of(dtype)) throw nb::type_error("the types differ in size");
  const View other =
      is_writable
          ? View(const_cast<void*>(view.data()), new_dtype, shape, view.device(), view.strides())
          : View(view.data(), new_dtype, shape, view.device(), view.strides());
  return {other.spec(), other, stream, owner};
}

}  // namespace smemkit::python
