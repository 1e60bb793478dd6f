// A tile is filtered together with its halo, as an array of its own. The halo ends where the array
// does, so the mode gives the right values there; what it gives at a cut spreads no further than
// the halo is wide. Only `wrap` needs the halo to go on from the array's other end.

#include <algorithm>

#include "io/pages.hpp"
#include "streaming/plans.hpp"
#include "streaming/tiling.hpp"

namespace smemkit::streaming {
namespace {

// Copies to and from the GPU are fastest from aligned addresses.
constexpr int64_t kAlignedHalo = 64;
constexpr int64_t kShortestAlignedTile = 1 << 16;
// Past this, fewer steps in each pass are less work.
constexpr double kMostStagedPerKept = 1.5;

Range with_halo(Range tile, int64_t halo, int64_t extent, bool wraps) {
  if (tile.size >= kShortestAlignedTile) {
    halo = (halo + kAlignedHalo - 1) / kAlignedHalo * kAlignedHalo;
  }
  if (wraps) {
    const int64_t size = tile.size + 2 * halo;
    return size < extent ? Range{tile.start - halo, size} : Range{0, extent};
  }
  const int64_t start = std::max<int64_t>(tile.start - halo, 0);
  return {start, std::min(tile.start + tile.size + halo, extent) - start};
}

StencilOptions with_steps(StencilOptions options, int64_t steps) {
  options.steps = steps;
  return options;
}

int64_t steps_per_pass(const View& in, const View& weights, const View& out,
                       const StencilOptions& options, const Settings& settings) {
  const auto is_economical = [&](const View& source, int64_t steps) {
    const Plan plan = plan_windows(with_steps(options, steps), source, weights, out);
    const Tiling tiling(plan, settings.limit_bytes, lanes_of(settings.device));
    const Box tile = tiling.largest();
    const auto staged = static_cast<double>(volume_of(plan.piece(tile).inputs[0].box));
    return tiling.needed_bytes() <= settings.limit_bytes &&
           staged <= kMostStagedPerKept * static_cast<double>(volume_of(tile));
  };
  if (options.steps <= 1 || is_economical(in, options.steps)) return options.steps;
  int64_t steps = (options.steps + 1) / 2;
  // Later passes read the output's type, which is no narrower.
  while (steps > 1 && !is_economical(out, steps)) steps = (steps + 1) / 2;
  return steps;
}

}  // namespace

Plan plan_windows(const Op& op, const View& in, const View& weights, const View& out) {
  const auto* const stencil = std::get_if<StencilOptions>(&op);
  const Mode mode = stencil != nullptr ? stencil->mode : std::get<MovingAverageOptions>(op).mode;
  const int64_t steps = stencil != nullptr ? stencil->steps : 1;
  Dims halos = reach_of(op, in.spec(), weights.spec());
  std::vector<int64_t> smallest;
  for (int axis = 0; axis < in.rank(); ++axis) {
    halos[axis] *= steps;
    // Smaller tiles would repeat the work in their halos without end.
    smallest.push_back(std::clamp<int64_t>(halos[axis] / 2, 1, in.shape()[axis]));
  }
  // The library's scratch: an array to go back and forth with, and a long window's totals.
  const int spare_arrays = stencil != nullptr ? int{steps > 1} : 2;

  const auto piece = [=](const Box& tile) -> Piece {
    Box box;
    Box kept;
    for (int axis = 0; axis < in.rank(); ++axis) {
      box.push_back(with_halo(tile[axis], halos[axis], in.shape()[axis], mode == Mode::kWrap));
      kept.push_back({tile[axis].start - box.back().start, tile[axis].size});
    }
    return {.inputs = {{in, box, in.dtype()}},
            .compute =
                [op, weights](std::span<const View> staged, const View& result, Stream stream) {
                  const View inputs[] = {staged[0], weights};
                  apply(op, inputs, result, stream);
                },
            .result = {out.dtype(), shape_of(box)},
            .kept = kept,
            .out = out,
            .out_box = tile,
            .spare_bytes = spare_arrays * bytes_of({widened(out.dtype()), shape_of(box)})};
  };
  return {.extents = {in.shape().begin(), in.shape().end()}, .piece = piece, .smallest = smallest};
}

void run_stencil(const View& in, const View& weights, const View& out,
                 const StencilOptions& options, const Settings& settings) {
  const int64_t per_pass = steps_per_pass(in, weights, out, options, settings);
  if (per_pass == options.steps) {
    return run_plan("stencil", plan_windows(options, in, weights, out), settings);
  }
  const auto plan_pass = [&](const View& from, const View& to, int64_t steps) {
    return plan_windows(with_steps(options, steps), from, weights, to);
  };
  require_room("stencil", plan_pass(out, out, per_pass), settings);

  // The passes go back and forth between the output and a temporary file, and end in the output.
  io::Pages file = io::Pages::on_disk();
  file.reserve(bytes_of(out.spec()));
  const View spare(static_cast<void*>(file.data()), out.dtype(), out.shape());
  const int64_t passes = (options.steps + per_pass - 1) / per_pass;
  View from = in;
  for (int64_t pass = 0; pass < passes; ++pass) {
    const View& to = (passes - pass) % 2 == 1 ? out : spare;
    Settings of_pass = settings;
    of_pass.on_progress = [&](double done) {
      file.evict();
      if (!settings.on_progress) return;
      settings.on_progress((static_cast<double>(pass) + done) / static_cast<double>(passes));
    };
    const int64_t steps = std::min(per_pass, options.steps - pass * per_pass);
    run_plan("stencil", plan_pass(from, to, steps), of_pass);
    from = to;
  }
}

}  // namespace smemkit::streaming
