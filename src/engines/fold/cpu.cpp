#include <cstdlib>

#include "backend/scratch.hpp"
#include "engines/common/cpu_tiling.hpp"
#include "engines/fold/cpu_fold.hpp"
#include "engines/fold/problem.hpp"

// A group is a run of outputs that are totalled side by side. With few groups, the reduced axes are
// cut into segments too. Their number depends on the shape alone, and so does the order of the ops.
namespace smemkit {
namespace cpu {
namespace {

constexpr int64_t kTileElements = 16 * 1024;
constexpr int64_t kGroupBytes = 16 * 1024;  // Of totals, which stay in the first cache.
constexpr int64_t kLeastPieceRows = 16;
constexpr int64_t kEnoughGroups = 64;
constexpr int64_t kMostSegmentTasks = 1024;
// Input bytes per 8-byte partial total, which keeps the scratch under 2% even in ragged groups.
constexpr int64_t kLeastSegmentBytes = 1024;

using GroupTotals = std::array<std::byte, kGroupBytes>;

struct Plan {
  Tiling groups;
  Tiling pieces;  // Of the reduced axes.
  int64_t terms;  // Per output.
  int64_t segments;
};

Plan plan_for(const View& in, const View& out, DType total_dtype) {
  Axes kept;
  Axes reduced;
  for (int axis = 0; axis < in.rank(); ++axis) {
    const bool is_kept = in.shape()[axis] == out.shape()[axis];
    (is_kept ? kept : reduced)
        .push_back({in.shape()[axis], {in.strides()[axis], is_kept ? out.strides()[axis] : 0}});
  }
  const Offsets kept_origin = make_ascending(kept, 0);
  const Offsets reduced_origin = make_ascending(reduced, 0);
  kept = simplified(kept, 0);
  reduced = simplified(reduced, 0);

  const int cols = inner_axis(kept, 0);
  const int rows = inner_axis(reduced, 0);
  const Axis col_axis = cols == kNoAxis ? Axis{} : kept[cols];
  const Axis row_axis = rows == kNoAxis ? Axis{} : reduced[rows];
  int64_t group_outputs = std::min<int64_t>(col_axis.extent, kGroupBytes / size_of(total_dtype));
  if (row_axis.strides[0] < col_axis.strides[0] && row_axis.extent > 0) {
    group_outputs = std::clamp<int64_t>(kTileElements / row_axis.extent, 1, group_outputs);
  }
  Plan plan{Tiling(kept, {}, {cols, group_outputs}, kept_origin),
            Tiling(reduced, {rows, std::max(kTileElements / group_outputs, kLeastPieceRows)}, {},
                   reduced_origin),
            size_of(reduced), 1};
  if (plan.groups.count() < kEnoughGroups) {
    const int64_t bytes = plan.terms * static_cast<int64_t>(size_of(in.dtype()));
    plan.segments = std::max<int64_t>(std::min({plan.pieces.count(), bytes / kLeastSegmentBytes,
                                                kMostSegmentTasks / plan.groups.count()}),
                                      1);
  }
  return plan;
}

class Reduction {
 public:
  explicit Reduction(const ReduceProblem& problem)
      : folder_(folder_for(problem.op, problem.in.dtype())),
        plan_(plan_for(problem.in, problem.out, folder_.total_dtype)),
        store_(converter(folder_.total_dtype, problem.out.dtype())),
        in_(readable(problem.in)),
        out_(writable(problem.out)),
        elements_(std::max(problem.in.size(), problem.out.size())),
        is_mean_(problem.op == ReduceOp::kMean) {}

  void run(Stream stream) const {
    if (plan_.segments > 1) return run_in_segments(stream);
    const int64_t groups = plan_.groups.count();
    parallel_for(groups, threads_for(groups, elements_), [&](int64_t begin, int64_t end, int) {
      alignas(64) GroupTotals totals;
      plan_.groups.for_each(begin, end, [&](const Tile& group) {
        fold_segment(group, 0, totals.data());
        finish(group, totals.data());
      });
    });
  }

 private:
  void run_in_segments(Stream stream) const {
    const int64_t tasks = plan_.groups.count() * plan_.segments;
    const int64_t pitch = plan_.groups.cols().extent;
    const Scratch scratch(tasks * pitch * size_of(folder_.total_dtype), Device::cpu(), stream);
    const Elements partials(scratch.data(), folder_.total_dtype);
    const Convert copy = converter(folder_.total_dtype, folder_.total_dtype);
    parallel_for(tasks, threads_for(tasks, elements_), [&](int64_t begin, int64_t end, int) {
      alignas(64) GroupTotals totals;  // Neighbours in the scratch would share cache lines.
      for (int64_t task = begin; task < end; ++task) {
        const Tile group = plan_.groups.tile(task / plan_.segments);
        fold_segment(group, task % plan_.segments, totals.data());
        copy({totals.data(), 0, 1}, {partials.at(task * pitch), 0, 1}, 1, group.cols);
      }
    });
    alignas(64) GroupTotals totals;
    for (int64_t number = 0; number < plan_.groups.count(); ++number) {
      const Tile group = plan_.groups.tile(number);
      folder_.reset(totals.data(), group.cols);
      folder_.fold_totals({partials.at(number * plan_.segments * pitch), pitch, 1}, plan_.segments,
                          group.cols, totals.data());
      finish(group, totals.data());
    }
  }

  void fold_segment(const Tile& group, int64_t segment, void* totals) const {
    folder_.reset(totals, group.cols);
    const Tiling& pieces = plan_.pieces;
    pieces.for_each(part_begin(pieces.count(), plan_.segments, segment),
                    part_begin(pieces.count(), plan_.segments, segment + 1),
                    [&](const Tile& piece) {
                      const Source values{in_.at(group.offsets[0] + piece.offsets[0]),
                                          pieces.rows().strides[0], plan_.groups.cols().strides[0]};
                      folder_.fold_input(values, piece.rows, group.cols, totals);
                    });
  }

  void finish(const Tile& group, void* totals) const {
    if (is_mean_) {
      const auto terms = static_cast<double>(plan_.terms);
      for (int64_t col = 0; col < group.cols; ++col) static_cast<double*>(totals)[col] /= terms;
    }
    store_({totals, 0, 1}, plan_.groups.plane(out_, 1, group), 1, group.cols);
  }

  Folder folder_;
  Plan plan_;
  Convert store_;
  Elements<const void> in_;
  Elements<void> out_;
  int64_t elements_;
  bool is_mean_;
};

}  // namespace
}  // namespace cpu

void reduce_cpu(const ReduceProblem& problem, Stream stream) {
  cpu::Reduction(problem).run(stream);
}

}  // namespace smemkit
