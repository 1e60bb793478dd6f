#include <cstdlib>

#include "backend/scratch.hpp"
#include "engines/common/cpu_tiling.hpp"
#include "engines/fold/cpu_fold.hpp"

// A group is some results that are folded side by side. With few groups, the folded axes are cut
// into segments too. Their number depends on the shape alone, and so does the order of the ops.
namespace smemkit {
namespace cpu {
namespace {

constexpr int64_t kTileElements = 16 * 1024;
constexpr int64_t kLeastTileRows = 16;
constexpr int64_t kEnoughGroups = 64;
constexpr int64_t kMostSegmentTasks = 1024;
// Input bytes per byte of a segment's state, which keeps the scratch under 2% even in ragged
// groups.
constexpr int64_t kLeastSegmentShrinking = 128;

struct alignas(64) GroupStates {
  std::byte bytes[kMostFoldedBytes];
};

struct Plan {
  Tiling groups;
  Tiling tiles;  // Of the folded axes.
  int64_t segments;
};

Plan plan_for(const FoldProblem& problem, int64_t in_bytes, int64_t state_bytes) {
  Axes kept;
  Axes folded;
  for (const Axis& axis : problem.axes) (axis.role == kFolded ? folded : kept).push_back(axis);
  const Offsets kept_origin = make_ascending(kept, FoldProblem::kIn);
  const Offsets folded_origin = make_ascending(folded, FoldProblem::kIn);
  kept = simplified(kept, FoldProblem::kIn);
  folded = simplified(folded, FoldProblem::kIn);

  const int cols = inner_axis(kept, FoldProblem::kIn);
  const int rows = inner_axis(folded, FoldProblem::kIn);
  const Axis col_axis = cols == kNoAxis ? Axis{} : kept[cols];
  const Axis row_axis = rows == kNoAxis ? Axis{} : folded[rows];
  int64_t group_results = std::min(col_axis.extent, kMostFoldedBytes / state_bytes);
  if (row_axis.strides[FoldProblem::kIn] < col_axis.strides[FoldProblem::kIn] &&
      row_axis.extent > 0)
    group_results = std::clamp<int64_t>(kTileElements / row_axis.extent, 1, group_results);
  Plan plan{Tiling(kept, {}, {cols, group_results}, kept_origin),
            Tiling(folded, {rows, std::max(kTileElements / group_results, kLeastTileRows)}, {},
                   folded_origin),
            1};
  if (plan.groups.count() < kEnoughGroups) {
    const int64_t affordable = size_of(folded) * in_bytes / (kLeastSegmentShrinking * state_bytes);
    plan.segments = std::max<int64_t>(
        std::min({plan.tiles.count(), affordable, kMostSegmentTasks / plan.groups.count()}), 1);
  }
  return plan;
}

class Fold {
 public:
  explicit Fold(const FoldProblem& problem)
      : problem_(problem),
        folder_(folder_for(problem)),
        state_bytes_(folder_->state_bytes()),
        in_bytes_(problem.reads_states ? state_bytes_ : size_of(problem.op.in)),
        out_bytes_(problem.writes_states ? state_bytes_ : size_of(problem.op.out)),
        plan_(plan_for(problem, in_bytes_, state_bytes_)) {}

  void run(Stream stream) const {
    if (plan_.segments > 1) return run_in_segments(stream);
    const int64_t groups = plan_.groups.count();
    parallel_for(groups, threads(groups), [&](int64_t begin, int64_t end, int) {
      GroupStates states;
      plan_.groups.for_each(begin, end, [&](const Tile& group) {
        fold_segment(group, 0, states);
        put(group, states);
      });
    });
  }

 private:
  [[nodiscard]] int threads(int64_t tasks) const {
    return threads_for(tasks, size_of(problem_.axes));
  }

  void run_in_segments(Stream stream) const {
    const int64_t tasks = plan_.groups.count() * plan_.segments;
    const int64_t pitch = plan_.groups.cols().extent;
    const Scratch scratch(tasks * pitch * state_bytes_, Device::cpu(), stream);
    const auto partial = [&](int64_t task) {
      return scratch.data<std::byte>() + task * pitch * state_bytes_;
    };
    parallel_for(tasks, threads(tasks), [&](int64_t begin, int64_t end, int) {
      GroupStates states;  // Neighbours in the scratch would share cache lines.
      for (int64_t task = begin; task < end; ++task) {
        const Tile group = plan_.groups.tile(task / plan_.segments);
        fold_segment(group, task % plan_.segments, states);
        std::copy_n(states.bytes, group.cols * state_bytes_, partial(task));
      }
    });
    GroupStates states;
    for (int64_t number = 0; number < plan_.groups.count(); ++number) {
      const Tile group = plan_.groups.tile(number);
      folder_->reset(&states, group.cols);
      folder_->merge({{partial(number * plan_.segments), pitch, 1}, plan_.segments, group.cols},
                     &states);
      put(group, states);
    }
  }

  void fold_segment(const Tile& group, int64_t segment, GroupStates& states) const {
    folder_->reset(&states, group.cols);
    const Tiling& tiles = plan_.tiles;
    const auto fold_tile = [&](const Tile& tile) {
      const int64_t offset = group.offsets[FoldProblem::kIn] + tile.offsets[FoldProblem::kIn];
      const FoldPlane plane{
          {static_cast<const std::byte*>(problem_.in) + offset * in_bytes_,
           tiles.rows().strides[FoldProblem::kIn], plan_.groups.cols().strides[FoldProblem::kIn]},
          tile.rows,
          group.cols,
          problem_.first_index + tile.offsets[FoldProblem::kIndex],
          tiles.rows().strides[FoldProblem::kIndex]};
      problem_.reads_states ? folder_->merge(plane, &states) : folder_->fold(plane, &states);
    };
    tiles.for_each(part_begin(tiles.count(), plan_.segments, segment),
                   part_begin(tiles.count(), plan_.segments, segment + 1), fold_tile);
  }

  void put(const Tile& group, const GroupStates& states) const {
    void* out =
        static_cast<std::byte*>(problem_.out) + group.offsets[FoldProblem::kOut] * out_bytes_;
    folder_->put(&states, group.cols, {out, 0, plan_.groups.cols().strides[FoldProblem::kOut]});
  }

  const FoldProblem& problem_;
  std::unique_ptr<Folder> folder_;
  int64_t state_bytes_;
  int64_t in_bytes_;
  int64_t out_bytes_;
  Plan plan_;
};

}  // namespace
}  // namespace cpu

void fold_cpu(const FoldProblem& problem, Stream stream) { cpu::Fold(problem).run(stream); }

}  // namespace smemkit
