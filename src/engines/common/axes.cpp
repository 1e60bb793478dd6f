#include "engines/common/axes.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>

namespace smemkit {

Axes axes_of(std::initializer_list<const View*> views) {
  const Dims& shape = (*views.begin())->shape();
  Axes axes(shape.size());
  for (int axis = 0; axis < shape.size(); ++axis) {
    axes[axis].extent = shape[axis];
    int array = 0;
    for (const View* view : views) axes[axis].strides[array++] = view->strides()[axis];
  }
  return axes;
}

Axes simplified(Axes axes, int leader) {
  // An axis along which the leader stands still goes first: it says nothing about memory order.
  std::ranges::stable_sort(axes, std::greater{}, [&](const Axis& axis) {
    return axis.extent == 1 || axis.strides[leader] == 0 ? INT64_MAX
                                                         : std::abs(axis.strides[leader]);
  });
  return merged(axes);
}

Axes merged(const Axes& axes) {
  const auto continues = [](const Axis& slow, const Axis& fast) {
    return slow.role == fast.role &&
           std::ranges::equal(slow.strides, fast.strides,
                              [&](int64_t a, int64_t b) { return a == b * fast.extent; });
  };
  Axes result;
  result.reserve(axes.size());
  for (const Axis& axis : axes) {
    if (axis.extent == 1) continue;
    if (!result.empty() && continues(result.back(), axis)) {
      result.back() = {result.back().extent * axis.extent, axis.strides, axis.role};
    } else {
      result.push_back(axis);
    }
  }
  return result;
}

int64_t size_of(const Axes& axes) {
  int64_t size = 1;
  for (const Axis& axis : axes) size *= axis.extent;
  return size;
}

}  // namespace smemkit
