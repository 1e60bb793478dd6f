#pragma once

#include "ops/bound_op.hpp"

namespace smemkit::ops {

/// The stages of an op with a carry or a combine split, for a caller whose arrays lie in chunks.
/// Each is an op itself, and so can be streamed. An array of states is row-major, aligned to 8, and
/// has each state's 32-bit words along its last axis. No array is empty.
class SMEMKIT_API Stages {
 public:
  /// For a valid call on the arrays `whole`. Every stage must be computed on a device of this kind.
  Stages(BoundOp op, Specs whole, Device device);

  /// From the chunks that `box` covers, to a state for each of their results or lines.
  [[nodiscard]] BoundOp to_states(const Box& box) const;

  /// From states of shape (rows, results, words), whose rows are in the order of their chunks, to
  /// one row.
  [[nodiscard]] BoundOp merge() const;

  /// For a combine split: from the same to results.
  [[nodiscard]] BoundOp finish() const;

  /// For a carry split: the op on chunks, going on from the states that are its last input.
  [[nodiscard]] BoundOp resume() const;

 private:
  BoundOp op_;
  ArraySpec result_;
  Device device_;
  /// For a carry split, how the stretches of a line combine into its last state.
  CombineSplit combine_;
};

}  // namespace smemkit::ops
