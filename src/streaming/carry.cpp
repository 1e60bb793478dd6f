// A piece goes on from the states of the pieces before it in its chain. They stay on the device.

#include <bit>

#include "streaming/executors.hpp"
#include "streaming/pipeline.hpp"

namespace smemkit::streaming {
namespace {

/// One piece of a chain. Its workspace has rows of states, with one state for each line.
class Stretch {
 public:
  Stretch(const ops::CarrySplit& carry, const Tile& tile, Device device)
      : carry_(carry),
        link_(tile.link),
        links_(tile.links),
        lines_(Call::states_in(tile.box, {carry.axis})),
        uses_tree_(device.is_cuda()) {}

  [[nodiscard]] std::size_t state_bytes() const {
    return row_bytes() * 2 * (uses_tree_ ? std::bit_width(links_ - 1) : 1);
  }

  void operator()(const Workspace& work) const { uses_tree_ ? by_tree(work) : in_turn(work); }

 private:
  [[nodiscard]] std::size_t row_bytes() const { return (lines_ * carry_.state_bytes + 7) / 8 * 8; }

  void run(const Workspace& work, const void* before, void* after) const {
    carry_.run(work.inputs, work.result, {before, after}, link_ == 0, work.stream);
  }

  /// Each piece hands its last states to the next, and they round once more. That is as in a whole
  /// call on the CPU, which works in float64.
  void in_turn(const Workspace& work) const {
    const auto row = [&](uint64_t link) { return work.states + link % 2 * row_bytes(); };
    run(work, link_ == 0 ? nullptr : row(link_ - 1), row(link_));
  }

  /// In float32 that error would grow with the number of pieces. So the earlier pieces form groups,
  /// one for each bit that is set in their count, and each group has its own total and the prefix
  /// that ends with it. A piece's own total takes a second run, which its copies hide.
  void by_tree(const Workspace& work) const {
    const auto total = [&](int group) { return work.states + row_bytes() * 2 * group; };
    const auto prefix = [&](int group) { return total(group) + (group == 0 ? 0 : row_bytes()); };
    const auto join = [&](const void* first, const void* second, void* joined) {
      carry_.join(first, second, joined, lines_, work.stream);
    };
    if (link_ == 0) return run(work, nullptr, total(0));

    int group = std::popcount(link_);
    const bool is_last = link_ + 1 == links_;
    if (!is_last) run(work, nullptr, total(group));
    run(work, prefix(group - 1), nullptr);
    if (is_last) return;
    for (; group >= std::popcount(link_ + 1); --group) {
      join(total(group - 1), total(group), total(group - 1));
    }
    if (group > 0) join(prefix(group - 1), total(group), prefix(group));
  }

  const ops::CarrySplit& carry_;
  uint64_t link_;
  uint64_t links_;
  int64_t lines_;
  bool uses_tree_;
};

}  // namespace

void execute(const Call& call, const ops::CarrySplit& carry, const Settings& settings) {
  const auto piece = [&](const Tile& tile) {
    Piece made = call.plain_piece(tile.box);
    made.scratch_bytes = bytes_of(made.result) / 16;
    if (tile.links > 1) {
      const Stretch stretch(carry, tile, settings.device);
      made.compute = stretch;
      made.state_bytes = stretch.state_bytes();
    }
    return made;
  };
  const Plan plan{.extents = call.split.extents,
                  .piece = piece,
                  .chained_axes = {carry.axis},
                  .is_reversed = carry.reverse};
  run_plan(call.op.name, plan, settings);
}

}  // namespace smemkit::streaming
