// A piece is a tile with its halo, whose results are dropped.

#include <algorithm>

#include "io/pages.hpp"
#include "streaming/executors.hpp"
#include "streaming/pipeline.hpp"

namespace smemkit::streaming {
namespace {

// Copies to and from the GPU are fastest from aligned addresses.
constexpr int64_t kAlignedHalo = 64;
constexpr int64_t kShortestAlignedTile = 1 << 16;
// Past this, fewer steps in each pass are less work.
constexpr double kMostStagedPerKept = 1.5;

/// A halo that would leave the array moves into it, so that tiles of one size have pieces of one.
Range with_halo(Range tile, const ops::HaloSplit& halo, int axis, int64_t extent) {
  const int64_t unit = tile.size >= kShortestAlignedTile ? kAlignedHalo : 1;
  const auto width = [&](int64_t reach) { return (reach * halo.steps + unit - 1) / unit * unit; };
  const int64_t start = tile.start - width(halo.before[axis]);
  const int64_t size = width(halo.before[axis]) + tile.size + width(halo.after[axis]);
  if (size >= extent) return {0, extent};
  const bool wraps = std::ranges::count(halo.wrapped_axes, axis) != 0;
  return {wraps ? start : std::clamp<int64_t>(start, 0, extent - size), size};
}

/// The plan refers to `call`.
Plan plan_with_halos(const Call& call) {
  const auto& halo = std::get<ops::HaloSplit>(call.split.kind);
  const Dims& shape = call.out.shape();
  const auto piece = [&](const Tile& tile) {
    Box box = tile.box;
    for (int axis = 0; axis < shape.size(); ++axis) {
      box[axis] = with_halo(tile.box[axis], halo, axis, shape[axis]);
    }
    Piece made = call.plain_piece(box);
    made.out_box = made.kept = tile.box;
    for (int axis = 0; axis < shape.size(); ++axis) made.kept[axis].start -= box[axis].start;
    const std::size_t element_bytes = std::max(size_of(call.out.dtype()), sizeof(float));
    made.scratch_bytes = element_bytes * volume_of(box) * halo.scratch_arrays;
    return made;
  };
  Plan plan{.extents = call.split.extents, .piece = piece};
  for (int axis = 0; axis < shape.size(); ++axis) {
    // Smaller tiles would repeat the work in their halos without end.
    const int64_t width = (halo.before[axis] + halo.after[axis]) * halo.steps;
    plan.smallest.push_back(std::clamp<int64_t>(width / 4, 1, shape[axis]));
  }
  return plan;
}

/// Some of the steps of a call, between other arrays.
Call pass_of(const Call& call, int64_t steps, const View& from, const View& to, Device device) {
  std::vector<View> inputs = call.inputs;
  inputs[0] = from;
  return {std::get<ops::HaloSplit>(call.split.kind).with_steps(steps), inputs, to, device};
}

bool is_economical(const Call& call, const Settings& settings) {
  const Plan plan = plan_with_halos(call);
  const Tiling tiling = tiling_of(plan, settings);
  const Tile tile = tiling.largest();
  const auto staged = static_cast<double>(volume_of(plan.piece(tile).inputs[0].box));
  return tiling.needed_bytes() <= settings.limit_bytes &&
         staged <= kMostStagedPerKept * static_cast<double>(volume_of(tile.box));
}

/// The passes go back and forth between the output and a temporary file, and end in the output.
void run_in_passes(const Call& call, int64_t steps, const Settings& settings) {
  const View& out = call.out;
  // Later passes read the output's type, which is no narrower.
  const auto later_pass = [&](int64_t count) {
    return pass_of(call, count, out, out, settings.device);
  };
  int64_t per_pass = (steps + 1) / 2;
  while (per_pass > 1 && !is_economical(later_pass(per_pass), settings)) {
    per_pass = (per_pass + 1) / 2;
  }
  require_room(call.op.name, plan_with_halos(later_pass(per_pass)), settings);

  io::Pages file = io::Pages::on_disk();
  file.reserve(bytes_of(out.spec()));
  const View spare(static_cast<void*>(file.data()), out.dtype(), out.shape());
  const int64_t passes = (steps + per_pass - 1) / per_pass;
  View from = call.inputs[0];
  for (int64_t pass = 0; pass < passes; ++pass) {
    const View& to = (passes - pass) % 2 == 1 ? out : spare;
    Settings of_pass = settings;
    of_pass.on_progress = [&](double done) {
      file.evict();
      if (!settings.on_progress) return;
      settings.on_progress((static_cast<double>(pass) + done) / static_cast<double>(passes));
    };
    const int64_t count = std::min(per_pass, steps - pass * per_pass);
    run_plan(call.op.name, plan_with_halos(pass_of(call, count, from, to, settings.device)),
             of_pass);
    from = to;
  }
}

}  // namespace

void execute(const Call& call, const ops::HaloSplit& halo, const Settings& settings) {
  if (halo.steps > 1 && !is_economical(call, settings)) {
    return run_in_passes(call, halo.steps, settings);
  }
  run_plan(call.op.name, plan_with_halos(call), settings);
}

}  // namespace smemkit::streaming
