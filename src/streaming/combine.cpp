// The pieces of a chain give rows of states, which merge in a tree on the device, so that rounding
// grows only with the logarithm of their number. The last piece gives the results.

#include <algorithm>

#include "streaming/executors.hpp"
#include "streaming/pipeline.hpp"

namespace smemkit::streaming {
namespace {

/// One piece of a chain. Its workspace has the rows that wait for a merge at each level of the
/// tree.
class Leaf {
 public:
  Leaf(const ops::CombineSplit& combine, const Tile& tile)
      : combine_(combine), tile_(tile), results_(Call::states_in(tile.box, combine.axes)) {}

  [[nodiscard]] std::size_t state_bytes() const {
    int64_t rows = 0;
    int64_t nodes = tile_.links;
    for (; nodes > kFanIn; nodes = parents_of(nodes)) rows += kFanIn;
    return (rows + nodes) * row_bytes();
  }

  void operator()(const Workspace& work) const {
    std::byte* level = work.states;
    int64_t node = tile_.link;
    combine_.states_of(work.inputs, tile_.box, row(level, node), work.stream);
    for (int64_t nodes = tile_.links; node + 1 == nodes || (node + 1) % kFanIn == 0;) {
      const partial::States siblings{level, node % kFanIn + 1, results_, work.result.device()};
      if (nodes <= kFanIn) return combine_.finish(siblings, work.result, work.stream);
      level += kFanIn * row_bytes();
      node /= kFanIn;
      nodes = parents_of(nodes);
      combine_.merge(siblings, row(level, node), work.stream);
    }
  }

 private:
  static constexpr int64_t kFanIn = 4;

  static int64_t parents_of(int64_t nodes) { return (nodes - 1) / kFanIn + 1; }
  [[nodiscard]] std::size_t row_bytes() const { return results_ * combine_.state_bytes; }
  [[nodiscard]] std::byte* row(std::byte* level, int64_t node) const {
    return level + node % kFanIn * row_bytes();
  }

  const ops::CombineSplit& combine_;
  Tile tile_;
  int64_t results_;
};

}  // namespace

void execute(const Call& call, const ops::CombineSplit& combine, const Settings& settings) {
  const auto piece = [&](const Tile& tile) {
    Piece made = call.plain_piece(tile.box);
    if (tile.links > 1) {
      const Leaf leaf(combine, tile);
      for (Part& part : made.inputs) part.dtype = combine.part_dtype.value_or(part.dtype);
      made.compute = leaf;
      made.gives_result = tile.link + 1 == tile.links;
      made.state_bytes = leaf.state_bytes();
    }
    made.scratch_bytes =
        static_cast<std::size_t>(combine.scratch_share * static_cast<double>(room_for(made))) +
        combine.scratch_per_index * volume_of(tile.box);
    return made;
  };
  const Plan plan{.extents = call.split.extents,
                  .piece = piece,
                  .chained_axes = {combine.axes.rbegin(), combine.axes.rend()}};
  run_plan(call.op.name, plan, settings);
}

}  // namespace smemkit::streaming
