#pragma once

#include <string>

#include "smemkit/smemkit.hpp"

namespace smemkit::bench {

/// Any memory-bound op as a plain loop in float64: each result combines a box of the input.
struct Reference {
  enum class Span { kWindow, kPrefix, kWhole };

  struct Axis {
    Span span = Span::kWindow;
    int64_t window = 1;  ///< Centred.
    int64_t extent = 1;
    int64_t stride = 0;
    int64_t other_stride = 0;
  };

  /// At first, each result is one element of `input`.
  explicit Reference(const View& input);

  const void* in;
  const void* other = nullptr;     ///< Added to the input.
  const float* weights = nullptr;  ///< On the GPU, in the box's row-major order.
  DType dtype;
  int rank;
  Axis axes[kMaxRank];
  ReduceOp op = ReduceOp::kSum;
  Mode mode = Mode::kReflect;
};

/// Fills `out` with a pattern that no right result has.
void poison(const View& out);

/// Names an element of the contiguous `out` that is still poisoned, if there is one.
std::string find_poison(const View& out);

/// Why the contiguous `out` is wrong, or nothing. No element may still be poisoned, and the first,
/// the last and a random sample (up to 65536, fewer where each reads much) must match `reference`.
std::string find_fault(const View& out, const Reference& reference);

/// Why two contiguous float32 arrays differ by more than `tolerance` somewhere, or nothing.
std::string find_difference(const View& a, const View& b, double tolerance);

}  // namespace smemkit::bench
