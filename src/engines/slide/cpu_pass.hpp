#pragma once

#include "engines/slide/problem.hpp"

namespace smemkit::cpu {

/// The moving average along one axis. `out` may have any floating-point type.
struct AveragePass {
  View in;
  View out;
  int axis;
  int64_t window;
  int64_t before;
  Mode mode;
  double cval;
};

/// The scratch memory that `run_pass` needs: none unless the window is longer than a tile.
std::size_t scratch_bytes(const AveragePass& pass, int threads);

void run_pass(const AveragePass& pass, int threads, void* scratch);

}  // namespace smemkit::cpu
