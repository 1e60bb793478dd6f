#include "ops/filter/layout.hpp"

#include <functional>
#include <numeric>

#include "ops/common/axes.hpp"

namespace smemkit {

int64_t FilterArray::size() const {
  return std::accumulate(extents.begin(), extents.end(), int64_t{1}, std::multiplies{});
}

bool FilterArray::has_aligned_rows() const {
  uint64_t steps = 0;
  for (int axis = 1; axis < rank(); ++axis) steps |= strides[axis];
  return strides[0] == 1 && (steps * size_of(dtype) | reinterpret_cast<uintptr_t>(data)) % 16 == 0;
}

FilterArray dense_array(DType dtype, const PerAxis& extents) {
  FilterArray array{nullptr, dtype, extents, extents};
  std::exclusive_scan(extents.begin(), extents.end(), array.strides.begin(), int64_t{1},
                      std::multiplies{});
  return array;
}

std::vector<int> Filter::windowed_axes() const {
  std::vector<int> axes;
  for (int axis = 0; axis < out.rank(); ++axis) {
    if (window[axis] > 1) axes.push_back(axis);
  }
  return axes;
}

Filter make_filter(const View& in, const View& out, const Window& window, Mode mode, double cval,
                   std::vector<int>* call_axes) {
  Axes axes = axes_of({&in, &out});
  Axes single_elements;  // Merging would drop them, but their windows still reach the boundary.
  for (int axis = 0; axis < in.rank(); ++axis) {
    if (window.extents[axis] == 1) continue;
    axes[axis].role = axis + 1;
    if (axes[axis].extent == 1) single_elements.push_back({1, {}, axis + 1});
  }
  axes = simplified(axes, 1);
  axes.insert(axes.begin(), single_elements.begin(), single_elements.end());
  if (axes.empty()) axes.emplace_back();

  Filter filter{{const_cast<void*>(in.data()), in.dtype()}, {out.mutable_data(), out.dtype()}, {}, {}, mode, cval};
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    filter.in.extents.push_back(axis->extent);
    filter.in.strides.push_back(axis->strides[0]);
    filter.out.strides.push_back(axis->strides[1]);
    filter.window.push_back(axis->role == 0 ? 1 : window.extents[axis->role - 1]);
    filter.before.push_back(axis->role == 0 ? 0 : window.before[axis->role - 1]);
    if (call_axes != nullptr) call_axes->push_back(axis->role - 1);
  }
  filter.out.extents = filter.in.extents;
  return filter;
}

}  // namespace smemkit
