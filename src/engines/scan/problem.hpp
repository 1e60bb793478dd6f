#pragma once

#include <cstddef>

#include "engines/common/axes.hpp"
#include "engines/scan/carry.hpp"
#include "operators/choice.hpp"
#include "smemkit/recurrence.hpp"

namespace smemkit {

/// A valid call on non-empty views of one shape. `out` may be exactly an input.
struct ScanProblem {
  View in;
  View out;
  int axis;  ///< Counted from the front.
  operators::Choice op;
  bool exclusive = false;
  bool reverse = false;
  Carry carry{};
  // Only for an operator of two inputs.
  ArrayOrNumber factor{};   ///< The first input; `in` is the second.
  ArrayOrNumber initial{};  ///< What lines start from without a carry. Constant along the axis.

  /// The arrays, in the order of their strides in `axes()`.
  enum Operand { kIn, kOut, kFactor, kInitial, kCarry };
  [[nodiscard]] Axes axes() const;
};

void scan_cpu(const ScanProblem& problem, Stream stream);
void scan_cuda(const ScanProblem& problem, Stream stream);

std::size_t scan_state_bytes(const operators::Choice& op, Device device);

}  // namespace smemkit
