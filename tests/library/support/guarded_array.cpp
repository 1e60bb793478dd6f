#include "support/guarded_array.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace smemkit::test {

GuardedArray::Placement GuardedArray::place(const ArraySpec& spec, const Layout& layout) {
  const Dims strides = layout.strides.empty() ? dense_strides(spec.shape) : layout.strides;
  int64_t below = layout.shift;
  int64_t from_first = 1;
  for (int axis = 0; axis < spec.shape.size() && count_of(spec.shape) > 0; ++axis) {
    (strides[axis] < 0 ? below : from_first) += std::abs(strides[axis]) * (spec.shape[axis] - 1);
  }
  const auto element_bytes = static_cast<int64_t>(size_of(spec.dtype));
  return {layout.guard_bytes + below * element_bytes,
          2 * layout.guard_bytes + (below + from_first) * element_bytes};
}

GuardedArray::GuardedArray(const ArraySpec& spec, Device device, const Layout& layout)
    : placement_(place(spec, layout)),
      stored_(placement_.bytes, 0xff),
      memory_({DType::kUInt8, {placement_.bytes}}, device),
      view_(static_cast<std::byte*>(memory_.view().mutable_data()) + placement_.first_byte,
            spec.dtype, spec.shape, device, layout.strides) {
  restore();
}

GuardedArray::GuardedArray(const ArraySpec& spec, Device device, const Values& values,
                           const Layout& layout)
    : GuardedArray(spec, device, layout) {
  store(values);
}

void GuardedArray::store(const Values& values) {
  const std::vector<int64_t> offsets = byte_offsets();
  if (values.size() != offsets.size()) throw std::logic_error("values do not fit the shape");
  for (std::size_t number = 0; number < offsets.size(); ++number) {
    encode(values[number], view_.dtype(), &stored_[offsets[number]]);
  }
  restore();
}

void GuardedArray::restore() const {
  copy(View(stored_.data(), DType::kUInt8, {stored_.size()}), memory_);
  synchronize(view_.device());
}

Bytes GuardedArray::allocation() const {
  Bytes bytes(stored_.size());
  copy(memory_, View(bytes.data(), DType::kUInt8, {bytes.size()}));
  synchronize(view_.device());
  return bytes;
}

std::string GuardedArray::stray_write() const {
  Bytes bytes = allocation();
  const std::size_t element_bytes = size_of(view_.dtype());
  for (const int64_t offset : byte_offsets()) {
    std::copy_n(&stored_[offset], element_bytes, &bytes[offset]);
  }
  if (bytes == stored_) return {};
  const auto changed = std::ranges::mismatch(bytes, stored_).in1 - bytes.begin();
  return fmt::format("byte {} from the first element is outside the view, but was written\n",
                     changed - placement_.first_byte);
}

Values GuardedArray::decoded(const Bytes& bytes) const {
  Values values;
  values.reserve(view_.size());
  for (const int64_t offset : byte_offsets())
    values.push_back(decode(&bytes[offset], view_.dtype()));
  return values;
}

std::vector<int64_t> GuardedArray::byte_offsets() const {
  std::vector<int64_t> offsets = offsets_of(view_.shape(), view_.strides());
  const auto element_bytes = static_cast<int64_t>(size_of(view_.dtype()));
  for (int64_t& offset : offsets) offset = placement_.first_byte + offset * element_bytes;
  return offsets;
}

}  // namespace smemkit::test
