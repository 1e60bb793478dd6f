#pragma once

#include "smemkit/scan.hpp"

namespace smemkit {

/// A valid call on non-empty views. `out` may be exactly `in`.
struct ScanProblem {
  View in;
  View out;
  int axis;  ///< Counted from the front.
  ScanOp op;
  bool exclusive;
};

void scan_cpu(const ScanProblem& problem, Stream stream);
void scan_cuda(const ScanProblem& problem, Stream stream);

}  // namespace smemkit
