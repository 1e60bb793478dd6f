#include "engines/common/cpu_tiling.hpp"

#include <cstdlib>
#include <numeric>
#include <utility>

namespace smemkit::cpu {

Tiling::Tiling(const Axes& axes, Cut rows, Cut cols, const Offsets& origin)
    : axes_(axes), origin_(origin), row_axis_(rows.axis), col_axis_(cols.axis) {
  steps_.fill(1);
  const auto apply = [&](Cut cut) {
    if (cut.axis == kNoAxis) return Axis{};
    Axis axis = axes[cut.axis];
    axis.extent = steps_[cut.axis] = std::max<int64_t>(std::min(cut.length, axis.extent), 1);
    return axis;
  };
  rows_ = apply(rows);
  cols_ = apply(cols);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    count_ *= ceil_div(axes[axis].extent, steps_[axis]);
  }
}

Tile Tiling::tile(int64_t number) const {
  Tile tile{.offsets = origin_};
  for (int axis = static_cast<int>(axes_.size()) - 1; axis >= 0 && number > 0; --axis) {
    const int64_t tiles = ceil_div(axes_[axis].extent, steps_[axis]);
    tile.index[axis] = number % tiles * steps_[axis];
    number /= tiles;
    for (std::size_t array = 0; array < origin_.size(); ++array) {
      tile.offsets[array] += tile.index[axis] * axes_[axis].strides[array];
    }
  }
  clip(tile);
  return tile;
}

void Tiling::advance(Tile& tile) const {
  for (int axis = static_cast<int>(axes_.size()) - 1; axis >= 0; --axis) {
    const bool wraps = tile.index[axis] + steps_[axis] >= axes_[axis].extent;
    const int64_t move = wraps ? -tile.index[axis] : steps_[axis];
    tile.index[axis] += move;
    for (std::size_t array = 0; array < origin_.size(); ++array) {
      tile.offsets[array] += move * axes_[axis].strides[array];
    }
    if (!wraps) break;
  }
  clip(tile);
}

void Tiling::clip(Tile& tile) const {
  const auto length = [&](int axis) {
    return axis == kNoAxis ? 1 : std::min(steps_[axis], axes_[axis].extent - tile.index[axis]);
  };
  tile.rows = length(row_axis_);
  tile.cols = length(col_axis_);
}

int inner_axis(const Axes& axes, int array, int64_t long_enough) {
  if (axes.empty()) return kNoAxis;
  const auto cost = [&](const Axis& axis) {
    const int64_t stride = std::abs(axis.strides[array]);
    return std::pair{-std::min(axis.extent, long_enough), stride == 0 ? INT64_MAX : stride};
  };
  return static_cast<int>(std::ranges::min_element(axes, {}, cost) - axes.begin());
}

Offsets make_ascending(Axes& axes, int leader) {
  Offsets origin{};
  for (Axis& axis : axes) {
    if (axis.extent <= 1 || axis.strides[leader] >= 0) continue;
    for (std::size_t array = 0; array < origin.size(); ++array) {
      origin[array] += (axis.extent - 1) * axis.strides[array];
      axis.strides[array] = -axis.strides[array];
    }
  }
  return origin;
}

View dense_like(const View& model, void* data, DType dtype) {
  std::vector<int> order(model.rank());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int axis) {
    return model.shape()[axis] == 1 ? 0 : std::abs(model.strides()[axis]);
  });
  Dims strides = model.strides();
  int64_t stride = 1;
  for (const int axis : order) strides[axis] = std::exchange(stride, stride * model.shape()[axis]);
  return {data, dtype, model.shape(), model.device(), strides};
}

}  // namespace smemkit::cpu
