#include <algorithm>
#include <utility>

#include "engines/cascade/encoding.hpp"
#include "engines/cascade/marching.hpp"

namespace smemkit::cascade {
namespace {

PillarWeight pillar_weight(const Sketch& sketch, double weight) {
  if (sketch.cell_type == CellType::kKey) return 1;
  PillarWeight bits = 0;
  write_weights(&bits, sketch.cell_type, {&weight, 1});
  return bits;
}

/// Calls `visit(tap, weight)` for each tap of a pass, by its place among a pillar's.
template <class Visit>
void for_each_pillar_tap(const Sketch& sketch, const PassSketch& pass, Visit visit) {
  for_each_tap(sketch.rule.statistic, *pass.stage, [&](const PerAxis& position, double weight) {
    PerTileAxis tap{};
    for (int axis = 0; axis < kTileAxes; ++axis) {
      const int spacing = axis == kCols ? sketch.channels : 1;
      tap[axis] = static_cast<int>(position[sketch.axes[axis]]) * spacing - pass.before[axis] +
                  kPillarRadius;
    }
    visit(tap, pillar_weight(sketch, weight));
  });
}

/// Returns false unless each axis has one pass.
bool write_separable(PillarProgram& program, const Sketch& sketch) {
  PillarWeight* const lines[] = {program.along_rows, program.down_columns, program.through_planes};
  bool has_pass[kTileAxes] = {};
  for (const PassSketch& pass : sketch.passes) {
    if (!pass.stage->is_line() || std::exchange(has_pass[pass.run_axis], true)) return false;
    for_each_pillar_tap(sketch, pass, [&](const PerTileAxis& tap, PillarWeight weight) {
      lines[pass.run_axis][tap[pass.run_axis]] = weight;
    });
  }
  for (int axis = 0; axis < kTileAxes; ++axis) {
    if (!has_pass[axis]) lines[axis][kPillarRadius] = pillar_weight(sketch, 1);
  }
  return true;
}

/// Returns false if the stencil is no star.
bool write_star(PillarProgram& program, const Sketch& sketch) {
  bool is_star = true;
  for_each_pillar_tap(sketch, sketch.passes[0], [&](const PerTileAxis& tap, PillarWeight weight) {
    const auto [col, row, plane] = tap;
    is_star &= std::ranges::count(tap, kPillarRadius) >= 2;
    if (col != kPillarRadius)
      program.along_rows[col] = weight;
    else if (plane != kPillarRadius)
      program.through_planes[plane] = weight;
    else
      program.down_columns[row] = weight;
  });
  program.along_rows[kPillarRadius] = program.through_planes[kPillarRadius] =
      pillar_weight(sketch, 1);
  return is_star;
}

/// A pillar has one constant for all its axes. Returns false if they differ.
bool write_constant(PillarProgram& program, const Sketch& sketch, const Filter& filter) {
  std::optional<uint64_t> constant;
  for (int axis = 0; axis < kTileAxes; ++axis) {
    const AxisBoundary& boundary = filter.boundaries[sketch.axes[axis]];
    if (sketch.halo[axis] == 0 || boundary.mode != Mode::kConstant) continue;
    program.constant_bits =
        constant_bits(sketch.cell_type, sketch.rule, filter.in.dtype, boundary.cval);
    if (constant.value_or(program.constant_bits) != program.constant_bits) return false;
    constant = program.constant_bits;
  }
  return true;
}

/// Of the windows from their results, along any axis.
int reach_of(const Sketch& sketch) {
  int reach = 0;
  for (int axis = 0; axis < kTileAxes; ++axis)
    reach = std::max({reach, sketch.before[axis], sketch.halo[axis] - sketch.before[axis]});
  return reach;
}

bool fits_pillars(const Sketch& sketch, const Filter& filter) {
  constexpr int64_t kLeastExtents[] = {24, 16, 8};
  for (int axis = 0; axis < kTileAxes; ++axis) {
    if (sketch.extents[axis] < kLeastExtents[axis]) return false;
  }
  const Statistic statistic = sketch.rule.statistic;
  const bool has_kernel =
      sketch.cell_type == CellType::kKey
          ? !selects(statistic) && reach_of(sketch) <= kShortReach
          : statistic == Statistic::kWeightedSum && reach_of(sketch) <= kPillarRadius;
  return sketch.halo[kPlanes] > 0 && has_kernel &&
         (sketch.passes.size() == 1 ? sketch.passes[0].kind != Pass::Kind::kPairs
                                    : can_run_in_order(sketch, filter, {0, 1, 2}));
}

}  // namespace

std::optional<MarchPlan<PillarProgram>> plan_pillars(const Sketch& sketch, const Filter& filter,
                                                     const GpuLimits& gpu) {
  if (!fits_pillars(sketch, filter) ||
      pillar_shared_bytes(sketch.cell_type) > gpu.shared_bytes_per_block)
    return std::nullopt;
  MarchPlan<PillarProgram> plan{};
  PillarProgram& program = plan.program;
  program.is_separable = sketch.passes.size() > 1;
  if (!(program.is_separable ? write_separable : write_star)(program, sketch) ||
      !write_constant(program, sketch, filter))
    return std::nullopt;
  program.reach = sketch.cell_type == CellType::kDouble ? kPillarRadius
                                                        : std::max(reach_of(sketch), kShortReach);
  for (const PillarWeight* weights :
       {program.along_rows, program.down_columns, program.through_planes}) {
    const PillarWeight* centre = weights + kPillarRadius;
    program.has_zeros |= std::count(centre - program.reach, centre + program.reach + 1, 0) != 0;
  }

  const int bytes = cell_bytes(sketch.cell_type);
  // Those of a warp for each plane, as profiled.
  const double instructions =
      (program.is_separable ? 600 : 550) - 100 * (kPillarRadius - program.reach);
  plan.grid = {3, {pillar_cols(bytes), kPillarRows}, sketch.cell_type};
  plan.cost =
      choose_leg(plan.grid,
                 {pillars_per_sm(program.reach), 1, sketch.before[kPlanes] + program.reach + 1.0,
                  1.0 * pillar_pitch(bytes) * (kPillarRows + 2 * kPillarRadius),
                  instructions * kPillarThreads / 32},
                 sketch, filter, gpu);
  // On an H100, two trips are no faster for sums, even of halves or of a small volume.
  if (sketch.cell_type != CellType::kKey)
    plan.cost = std::min(plan.cost, 2 * copy_cost(filter, gpu));
  return plan;
}

}  // namespace smemkit::cascade
