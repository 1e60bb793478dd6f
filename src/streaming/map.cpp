// Inputs are staged in the order of their memory, so that only the op itself reorders anything.

#include <algorithm>
#include <cstdlib>

#include "streaming/executors.hpp"
#include "streaming/pipeline.hpp"

namespace smemkit::streaming {
namespace {

/// The axes from the slowest to the fastest. One that is broadcast counts as slow.
Dims memory_order(const View& view) {
  Dims order;
  for (int axis = 0; axis < view.rank(); ++axis) order.push_back(axis);
  std::ranges::stable_sort(order, std::greater{}, [&](int64_t axis) {
    const int64_t stride = view.strides()[static_cast<int>(axis)];
    return stride == 0 ? INT64_MAX : std::abs(stride);
  });
  return order;
}

Dims inverse_of(const Dims& order) {
  Dims inverse = order;
  for (int axis = 0; axis < order.size(); ++axis) inverse[static_cast<int>(order[axis])] = axis;
  return inverse;
}

Part reordered(const Part& part, const Dims& order) {
  Box box;
  for (const int64_t axis : order) box.push_back(part.box[axis]);
  return {part.array.transposed(order), box, part.dtype};
}

}  // namespace

void execute(const Call& call, const ops::MapSplit& /*map*/, const Settings& settings) {
  std::vector<Dims> orders(call.split.inputs.size());
  std::transform(call.inputs.begin(), call.inputs.begin() + std::ssize(orders), orders.begin(),
                 memory_order);
  const auto piece = [&](const Tile& tile) {
    Piece made = call.plain_piece(tile.box);
    std::ranges::transform(made.inputs, orders, made.inputs.begin(), reordered);
    made.compute = [&, plain = made.compute](Workspace work) {
      std::vector<View> inputs;
      inputs.reserve(orders.size());
      for (std::size_t index = 0; index < orders.size(); ++index) {
        inputs.push_back(work.inputs[index].transposed(inverse_of(orders[index])));
      }
      work.inputs = inputs;
      plain(work);
    };
    return made;
  };
  run_plan(call.op.name, {.extents = call.split.extents, .piece = piece}, settings);
}

}  // namespace smemkit::streaming
