#include "smemkit/view.hpp"

#include "backend/dtype_traits.hpp"
#include "backend/invalid_argument.hpp"
#include "backend/shape.hpp"

namespace smemkit {
namespace {

void check_reach(const Dims& shape, const Dims& strides, DType dtype) {
  uint64_t room = (uint64_t{1} << 62) / size_of(dtype);
  for (int axis = 0; axis < shape.size(); ++axis) {
    const auto stride = static_cast<uint64_t>(strides[axis]);
    uint64_t reach = 0;
    if (__builtin_mul_overflow(strides[axis] < 0 ? 0 - stride : stride, shape[axis] - 1, &reach) ||
        reach > room) {
      throw_invalid("View", "strides {} over shape {} reach too far; expected at most 2^62 bytes",
                    to_string(strides), to_string(shape));
    }
    room -= reach;
  }
}

}  // namespace

View::View(void* data, DType dtype, const Dims& shape, Device device, const Dims& strides)
    : data_(data),
      shape_(shape),
      size_(checked_size("View", {dtype, shape})),
      device_(device),
      dtype_(dtype) {
  strides_ = strides.empty() ? row_major_strides(shape) : strides;
  if (strides_.size() != rank()) {
    throw_invalid("View", "strides {} do not fit shape {}; expected one per axis",
                  to_string(strides), to_string(shape));
  }
  if (size_ == 0) return;
  if (!strides.empty()) check_reach(shape_, strides_, dtype);
  if (data == nullptr)
    throw_invalid("View", "data is null, but shape {} is not empty", to_string(shape));
  const std::size_t alignment = size_of(dtype) / (is_complex(dtype) ? 2 : 1);
  if (reinterpret_cast<uintptr_t>(data) % alignment != 0) {
    throw_invalid("View", "data at {} is misaligned for {}; expected a multiple of {}", data,
                  name_of(dtype), alignment);
  }
}

View::View(const void* data, DType dtype, const Dims& shape, Device device, const Dims& strides)
    : View(const_cast<void*>(data), dtype, shape, device, strides) {
  read_only_ = true;
}

void* View::mutable_data() const {
  if (read_only_) throw_invalid("View", "the data is read-only; expected a non-const pointer");
  return data_;
}

bool View::is_contiguous() const {
  if (size_ == 0) return true;
  int64_t expected = 1;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    if (shape_[axis] != 1 && strides_[axis] != expected) return false;
    expected *= shape_[axis];
  }
  return true;
}

View View::transposed(const Dims& axes) const {
  const Dims order = resolve_permutation("View::transposed", axes, shape_);
  View result = *this;
  result.shape_ = permuted(shape_, order);
  result.strides_ = permuted(strides_, order);
  return result;
}

}  // namespace smemkit
