#pragma once

#include <cstddef>
#include <cstdint>

#include "operators/window_table.hpp"
#include "smemkit/mode.hpp"
#include "smemkit/stream.hpp"
#include "smemkit/view.hpp"

// The slide engine applies an operator to a window along one axis. Each window is the suffix of one
// stretch of the line, a middle, and the prefix of a later stretch, all of which it shares with its
// neighbours. So the work per result does not grow with the window, and nothing is subtracted.
namespace smemkit {

/// Result `i` of a line is that of the `window` elements from `i + start` on. The views are not
/// empty, and have one shape but for `axis`; `out` has a float type.
struct SlideProblem {
  View in;
  View out;
  int axis;
  int64_t window;
  int64_t start;
  /// How a line goes on past its ends. Unless the operator has `repeated`, a window much longer
  /// than its line needs a constant that the operator skips.
  Mode mode;
  double cval;
  operators::WindowChoice choice;

  [[nodiscard]] int64_t in_length() const { return in.shape()[axis]; }
  [[nodiscard]] int64_t out_length() const { return out.shape()[axis]; }
};

/// One backend. Scratch memory is the caller's, who can thus take it for several slides before any
/// of them writes.
struct SlideBackend {
  std::size_t (*scratch_bytes)(const SlideProblem& problem);
  void (*run)(const SlideProblem& problem, void* scratch, Stream stream);
};

extern const SlideBackend kSlideCpu;
extern const SlideBackend kSlideCuda;

}  // namespace smemkit
