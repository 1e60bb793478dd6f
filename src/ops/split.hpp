#pragma once

// How an op is cut, for streaming and Dask alike. The op's work is a space of indices. A box of
// that space needs a box of each input and gives a box of the output, and the kind of the split
// says what else must pass between boxes.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "ops/partial.hpp"

namespace smemkit::ops {

struct BoundOp;

using Specs = std::span<const ArraySpec>;
using Views = std::span<const View>;

struct Range {
  int64_t start = 0;
  int64_t size = 0;
};

/// One range per axis.
using Box = std::vector<Range>;

/// Nothing passes between boxes.
struct MapSplit {};

/// A box is computed together with its halo, as an array of its own. The halo ends where the array
/// does, so the op's own rule holds there. What that rule gives at a cut stays within the halo.
struct HaloSplit {
  /// For each axis, how far one step reads to either side.
  Dims before;
  Dims after;
  /// Along these, the halo goes on from the array's other end.
  std::vector<int> wrapped_axes{};
  /// The op's scratch, in arrays like the output, of float32 at least.
  int scratch_arrays = 0;
  /// How many times the op repeats itself, and the same op with another number of steps.
  int64_t steps = 1;
  std::function<BoundOp(int64_t steps)> with_steps{};
};

/// A stretch of a line goes on from the state at the end of the stretch before it.
struct CarrySplit {
  int axis = 0;
  /// The stretches come last to first.
  bool reverse = false;
  std::size_t state_bytes = 0;
  /// The op on a stretch of each line. With no `carry.before` it goes on from the op's own start
  /// if `starts_lines`, and otherwise from the identity.
  std::function<void(Views in, const View& out, Carry carry, bool starts_lines, Stream)> run;
  /// Combines each line's states for two stretches in a row. `joined` may be either of them.
  std::function<void(const void* first, const void* second, void* joined, int64_t lines, Stream)>
      join;
};

/// A box gives a state for each of its results, and the states of boxes along `axes` combine.
struct CombineSplit {
  std::vector<int> axes{};
  std::size_t state_bytes = 0;
  /// The states mean the same on a CPU and on a GPU.
  bool fits_any_device = false;
  /// The type that `states_of` takes the inputs in, if not their own.
  std::optional<DType> part_dtype{};
  /// Writes the states of the inputs' parts that `box` covers, in the results' row-major order.
  std::function<void(Views parts, const Box& box, void* states, Stream)> states_of;
  /// Combines rows of states, which are in the order of their boxes, into one that lies apart.
  std::function<void(const partial::States& rows, void* merged, Stream)> merge;
  /// Combines them into the elements of a contiguous `out`.
  std::function<void(const partial::States& rows, const View& out, Stream)> finish;
  /// The op's scratch: a share of the bytes of a box's inputs and results, and bytes for each
  /// index.
  double scratch_share = 0;
  std::size_t scratch_per_index = 0;
};

/// For each axis of an array, the axis of the space that it follows. An axis of extent 1
/// broadcasts.
using Placement = std::vector<int>;

/// In a placement, an axis that every box has the whole of.
inline constexpr int kUncut = -1;

struct Split {
  std::vector<int64_t> extents;
  /// Any later inputs are weights, which every box gets whole, where they are.
  std::vector<Placement> inputs;
  Placement out;
  std::variant<MapSplit, HaloSplit, CarrySplit, CombineSplit> kind;
};

/// The `count` axes of the space that come just before axis `end`.
inline Placement axes_before(int end, int count) {
  Placement axes;
  for (int axis = end - count; axis < end; ++axis) axes.push_back(axis);
  return axes;
}

/// A split whose space is the output's `shape`, which `inputs` broadcast to.
inline Split split_over(const Dims& shape, Specs inputs, decltype(Split::kind) kind) {
  const int rank = shape.size();
  Split split{{shape.begin(), shape.end()}, {}, axes_before(rank, rank), std::move(kind)};
  for (const ArraySpec& in : inputs) split.inputs.push_back(axes_before(rank, in.shape.size()));
  return split;
}

}  // namespace smemkit::ops
