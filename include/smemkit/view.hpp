#pragma once

#include <cstdint>
#include <type_traits>

#include "smemkit/api.hpp"
#include "smemkit/device.hpp"
#include "smemkit/dims.hpp"
#include "smemkit/dtype.hpp"

namespace smemkit {

/// The type and shape of an array. Each op's `..._result` function gives its output's.
struct ArraySpec {
  DType dtype = DType::kFloat32;
  Dims shape;

  friend bool operator==(const ArraySpec&, const ArraySpec&) = default;
};

/// A strided array that someone else owns. As in DLPack, strides count elements; they may be
/// negative or zero, and no strides means row-major. A view of const data cannot be an output.
class SMEMKIT_API View {
 public:
  template <class T>
  View(T* data, const Dims& shape, Device device = Device::cpu(), const Dims& strides = {})
      : View(data, dtype_of<T>(), shape, device, strides) {}

  /// Throws on a negative extent, a stride count other than the rank, a size past 2^62 bytes, or
  /// data that is null (unless empty) or not aligned for `dtype`.
  View(void* data, DType dtype, const Dims& shape, Device device = Device::cpu(),
       const Dims& strides = {});
  View(const void* data, DType dtype, const Dims& shape, Device device = Device::cpu(),
       const Dims& strides = {});

  /// The element whose indices are all zero.
  [[nodiscard]] const void* data() const { return data_; }
  /// Throws if the view is read-only.
  [[nodiscard]] void* mutable_data() const;

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] const Dims& shape() const { return shape_; }
  [[nodiscard]] const Dims& strides() const { return strides_; }
  [[nodiscard]] ArraySpec spec() const { return {dtype_, shape_}; }
  [[nodiscard]] int rank() const { return shape_.size(); }
  /// The number of elements.
  [[nodiscard]] int64_t size() const { return size_; }
  [[nodiscard]] bool is_read_only() const { return read_only_; }
  /// Row-major with no gaps.
  [[nodiscard]] bool is_contiguous() const;

  /// The same memory with its axes in the order given (reversed by default); nothing is copied.
  [[nodiscard]] View transposed(const Dims& axes = {}) const;

 private:
  void* data_;
  Dims shape_;
  Dims strides_;
  int64_t size_ = 1;
  Device device_;
  DType dtype_;
  bool read_only_ = false;
};

}  // namespace smemkit
