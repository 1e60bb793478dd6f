#pragma once

#include <cstddef>

#include "engines/common/axes.hpp"
#include "operators/choice.hpp"
#include "smemkit/stream.hpp"

namespace smemkit {

/// The `Axis::role` of a folded axis.
inline constexpr int kFolded = 1;

/// Folds an array along some of its axes. No other axis is empty.
struct FoldProblem {
  /// The order of the strides in `axes`. An element's index, for an operator that takes it, is
  /// `first_index` plus its offset by the third.
  enum Operand { kIn, kOut, kIndex };

  operators::Choice op;
  Device device;
  Axes axes;
  const void* in;
  void* out;
  int64_t first_index = 0;
  /// In place of elements of `op.in`, and of results of `op.out`.
  bool reads_states = false;
  bool writes_states = false;
};

void fold_cpu(const FoldProblem& problem, Stream stream);
void fold_cuda(const FoldProblem& problem, Stream stream);

std::size_t fold_state_bytes(const operators::Choice& op, Device device);

}  // namespace smemkit
