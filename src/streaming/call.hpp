#pragma once

#include <vector>

#include "ops/bound_op.hpp"
#include "streaming/piece.hpp"

namespace smemkit::streaming {

/// A valid call of an op on host arrays, of which none is empty.
struct Call {
  Call(ops::BoundOp bound, ops::Views arrays, const View& output, Device device);

  /// The piece that runs the op itself on the parts that `box` covers, and on the weights. It
  /// refers to this call.
  [[nodiscard]] Piece plain_piece(const Box& box) const;

  /// How many results or lines `box` has, where its `merged` axes count as one element.
  [[nodiscard]] static int64_t states_in(Box box, const std::vector<int>& merged);

  ops::BoundOp op;
  std::vector<View> inputs;
  View out;
  ops::Split split;
};

}  // namespace smemkit::streaming
