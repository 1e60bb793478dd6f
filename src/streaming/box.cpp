#include "streaming/box.hpp"

#include <algorithm>
#include <cstddef>

#include "io/convert.hpp"
#include "smemkit/array.hpp"
#include "smemkit/transpose.hpp"
#include "streaming/bulk_copy.hpp"

namespace smemkit::streaming {
namespace {

/// Strided arrays are converted through buffers of this many elements, which stay in cache.
constexpr int64_t kConvertedAtOnce = 8192;
/// A copy of this size outgrows the cores' own caches.
constexpr std::size_t kLeastBulkBytes = std::size_t{1} << 20;

void convert(const View& from, const View& to) {
  if (from.is_contiguous() && to.is_contiguous()) {
    return io::convert(from.data(), from.dtype(), to.mutable_data(), to.dtype(), from.size());
  }
  if (from.size() <= kConvertedAtOnce) {
    const Array before(from.spec());
    const Array after(to.spec());
    copy_elements(from, before);
    convert(before, after);
    return copy_elements(after, to);
  }
  int axis = 0;
  while (from.shape()[axis] == 1) ++axis;
  const int64_t extent = from.shape()[axis];
  for (const Range half : {Range{0, extent / 2}, Range{extent / 2, extent - extent / 2}}) {
    convert(slice(from, axis, half), slice(to, axis, half));
  }
}

}  // namespace

Box whole(const Dims& shape) {
  Box box;
  for (const int64_t extent : shape) box.push_back({0, extent});
  return box;
}

Dims shape_of(const Box& box) {
  Dims shape;
  for (const Range& range : box) shape.push_back(range.size);
  return shape;
}

int64_t volume_of(const Box& box) {
  int64_t volume = 1;
  for (const Range& range : box) volume *= range.size;
  return volume;
}

bool is_inside(const Box& box, const Dims& shape) {
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (box[axis].start < 0 || box[axis].start + box[axis].size > shape[axis]) return false;
  }
  return true;
}

Box box_under(const Box& tile, const ops::Placement& placement, const Dims& shape) {
  Box box = whole(shape);
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (placement[axis] != ops::kUncut && shape[axis] != 1) box[axis] = tile[placement[axis]];
  }
  return box;
}

View slice(const View& view, const Box& box) {
  int64_t offset = 0;
  for (int axis = 0; axis < view.rank(); ++axis) offset += box[axis].start * view.strides()[axis];
  const auto* const data = static_cast<const std::byte*>(view.data()) +
                           offset * static_cast<int64_t>(size_of(view.dtype()));
  if (view.is_read_only()) {
    return {static_cast<const void*>(data), view.dtype(), shape_of(box), view.device(),
            view.strides()};
  }
  return {static_cast<void*>(const_cast<std::byte*>(data)), view.dtype(), shape_of(box),
          view.device(), view.strides()};
}

View slice(const View& view, int axis, Range range) {
  Box box = whole(view.shape());
  box[axis] = range;
  return slice(view, box);
}

void copy_elements(const View& from, const View& to, Stream stream) {
  if (from.dtype() != to.dtype()) return convert(from, to);
  const std::size_t bytes = from.size() * size_of(from.dtype());
  if (bytes >= kLeastBulkBytes && !to.device().is_cuda() && from.is_contiguous() &&
      to.is_contiguous()) {
    return bulk_copy(to.mutable_data(), from.data(), bytes);
  }
  TransposeOptions in_order;
  for (int axis = 0; axis < from.rank(); ++axis) in_order.axes.push_back(axis);
  transpose(from, to, in_order, stream);
}

void gather(const View& array, const Box& box, const View& to) {
  for (int axis = 0; axis < array.rank(); ++axis) {
    const int64_t extent = array.shape()[axis];
    const auto [start, size] = box[axis];
    if (start >= 0 && start + size <= extent) continue;
    for (int64_t done = 0; done < size;) {
      Box run = box;
      run[axis].start = ((start + done) % extent + extent) % extent;
      run[axis].size = std::min(size - done, extent - run[axis].start);
      gather(array, run, slice(to, axis, {done, run[axis].size}));
      done += run[axis].size;
    }
    return;
  }
  copy_elements(slice(array, box), to);
}

}  // namespace smemkit::streaming
