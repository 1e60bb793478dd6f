#include "streaming/call.hpp"

#include <algorithm>
#include <utility>

namespace smemkit::streaming {

Call::Call(ops::BoundOp bound, ops::Views arrays, const View& output, Device device)
    : op(std::move(bound)),
      inputs(arrays.begin(), arrays.end()),
      out(output),
      split(op.split(ops::specs_of(arrays), device)) {}

Piece Call::plain_piece(const Box& box) const {
  std::vector<Part> parts;
  for (std::size_t index = 0; index < split.inputs.size(); ++index) {
    const View& in = inputs[index];
    parts.push_back({in, box_under(box, split.inputs[index], in.shape()), in.dtype()});
  }
  const auto compute = [this](const Workspace& work) {
    std::vector<View> arrays = inputs;
    std::ranges::copy(work.inputs, arrays.begin());
    op.apply(arrays, work.result, work.stream);
  };
  const Box out_box = box_under(box, split.out, out.shape());
  return {.inputs = std::move(parts),
          .compute = compute,
          .result = {out.dtype(), shape_of(out_box)},
          .kept = whole(shape_of(out_box)),
          .out = out,
          .out_box = out_box};
}

int64_t Call::states_in(Box box, const std::vector<int>& merged) {
  for (const int axis : merged) box[axis].size = 1;
  return volume_of(box);
}

}  // namespace smemkit::streaming
