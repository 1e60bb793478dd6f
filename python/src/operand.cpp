#include "operand.hpp"

#include <dlpack/dlpack.h>
#include <fmt/core.h>

#include <cstddef>
#include <span>
#include <utility>

namespace nb = nanobind;

namespace smemkit::python {
namespace {

DType dtype_of(DLDataType type) {
  using enum DType;
  constexpr std::pair<DLDataTypeCode, DType> kTypes[] = {
      {kDLFloat, kFloat32},   {kDLFloat, kFloat64},     {kDLFloat, kFloat16},
      {kDLBfloat, kBFloat16}, {kDLInt, kInt64},         {kDLInt, kInt32},
      {kDLInt, kInt16},       {kDLInt, kInt8},          {kDLUInt, kUInt64},
      {kDLUInt, kUInt32},     {kDLUInt, kUInt16},       {kDLUInt, kUInt8},
      {kDLBool, kBool},       {kDLComplex, kComplex64}, {kDLComplex, kComplex128}};
  for (const auto& [code, dtype] : kTypes) {
    if (type.lanes == 1 && type.code == code && type.bits == 8 * size_of(dtype)) return dtype;
  }
  throw nb::type_error(
      "its type is none of bool, an integer, float16, bfloat16, float32, float64, "
      "complex64 and complex128");
}

Device device_of(DLDevice device) {
  switch (device.device_type) {
    case kDLCPU:
    case kDLCUDAHost:
      return Device::cpu();
    case kDLCUDA:
    case kDLCUDAManaged:
      return Device::cuda(device.device_id);
    default:
      throw nb::value_error("it is on neither the CPU nor a CUDA device");
  }
}

/// CuPy divides a stride in bytes as if it had no sign, so a negative one arrives huge. Multiplying
/// it back restores the sign.
Dims strides_of(const DLTensor& tensor, DType dtype) {
  const auto element_bytes = static_cast<int64_t>(size_of(dtype));
  Dims strides;
  for (int axis = 0; tensor.strides != nullptr && axis < tensor.ndim; ++axis) {
    const uint64_t stride_bytes = static_cast<uint64_t>(tensor.strides[axis]) * element_bytes;
    strides.push_back(static_cast<int64_t>(stride_bytes) / element_bytes);
  }
  return strides;
}

Operand operand_of(const DLTensor& tensor, bool is_read_only, uintptr_t stream, nb::handle owner) {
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
  if (const auto* managed = pointer_in<DLManagedTensor>(capsule, "dltensor")) {
    return operand_of(managed->dl_tensor, false, stream, capsule);
  }
  const auto* versioned = pointer_in<DLManagedTensorVersioned>(capsule, "dltensor_versioned");
  if (versioned == nullptr || versioned->version.major != DLPACK_MAJOR_VERSION) {
    throw nb::type_error("its `__dlpack__` gave no capsule of DLPack 0 or 1");
  }
  const bool is_read_only = (versioned->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
  return operand_of(versioned->dl_tensor, is_read_only, stream, capsule);
}

Operand Operand::from_exchange(nb::handle table, nb::handle array) {
  const auto* header = pointer_in<DLPackExchangeAPIHeader>(table, "dlpack_exchange_api");
  while (header != nullptr && header->version.major != DLPACK_MAJOR_VERSION)
    header = header->prev_api;
  const auto* const functions = reinterpret_cast<const DLPackExchangeAPI*>(header);
  if (functions == nullptr || functions->dltensor_from_py_object_no_sync == nullptr) {
    PyErr_SetString(PyExc_NotImplementedError, "no exchange table of DLPack 1 that lends tensors");
    throw nb::python_error();
  }
  DLTensor tensor{};
  if (functions->dltensor_from_py_object_no_sync(array.ptr(), &tensor) != 0)
    throw nb::python_error();
  void* stream = nullptr;
  if (device_of(tensor.device).is_cuda() &&
      functions->current_work_stream(tensor.device.device_type, tensor.device.device_id, &stream) !=
          0) {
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
