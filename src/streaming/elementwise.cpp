// Ops whose pieces know nothing of each other.

#include <algorithm>
#include <cstdlib>

#include "streaming/plans.hpp"

namespace smemkit::streaming {

Box broadcast_source(const View& array, const Box& tile) {
  Box box(tile.end() - array.rank(), tile.end());
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (array.shape()[axis] == 1) box[axis] = {0, 1};
  }
  return box;
}

Plan plan_add(const View& a, const View& b, const View& out) {
  const auto piece = [=](const Box& tile) -> Piece {
    return {.inputs = {{a, broadcast_source(a, tile), a.dtype()},
                       {b, broadcast_source(b, tile), b.dtype()}},
            .compute = [](std::span<const View> in, const View& result,
                          Stream stream) { add(in[0], in[1], result, stream); },
            .result = {out.dtype(), shape_of(tile)},
            .kept = whole(shape_of(tile)),
            .out = out,
            .out_box = tile};
  };
  return {.extents = {out.shape().begin(), out.shape().end()}, .piece = piece};
}

// The input is staged in the order of its memory, so that only the op itself reorders anything.
Plan plan_transpose(const View& in, const View& out, const TransposeOptions& options) {
  const View source = in.transposed(options.axes);
  Dims memory_order;
  for (int axis = 0; axis < source.rank(); ++axis) memory_order.push_back(axis);
  std::ranges::stable_sort(memory_order, std::greater{}, [&](int64_t axis) {
    return std::abs(source.strides()[static_cast<int>(axis)]);
  });
  TransposeOptions back{.axes = memory_order};
  for (int axis = 0; axis < source.rank(); ++axis) {
    back.axes[static_cast<int>(memory_order[axis])] = axis;
  }
  const auto piece = [=, stored = source.transposed(memory_order)](const Box& tile) -> Piece {
    Box box;
    for (const int64_t axis : memory_order) box.push_back(tile[axis]);
    return {.inputs = {{stored, box, stored.dtype()}},
            .compute = [back](std::span<const View> staged, const View& result,
                              Stream stream) { transpose(staged[0], result, back, stream); },
            .result = {out.dtype(), shape_of(tile)},
            .kept = whole(shape_of(tile)),
            .out = out,
            .out_box = tile};
  };
  return {.extents = {out.shape().begin(), out.shape().end()}, .piece = piece};
}

}  // namespace smemkit::streaming
