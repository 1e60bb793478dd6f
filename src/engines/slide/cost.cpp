#include "engines/slide/cost.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engines/common/arithmetic.hpp"

// The numbers are fitted to an H100, which issues 78 instructions while it copies a float.
namespace smemkit {
namespace {

/// What one block of a plan does.
struct SlideBlock {
  const SlidePlan& plan;
  int window = static_cast<int>(plan.window);
  int middle_runs = middle_runs_of(plan.layout, window, plan.gaps.length > 0);
  int totals = middle_runs > 0 ? plan.shape.lines*(plan.shape.runs + middle_runs) : 0;
  int cells = tile_cells(plan.layout, plan.shape.lines, plan.shape.runs, window).count;

  [[nodiscard]] int shared_bytes() const {
    constexpr int kPadding = 64;
    return cells * plan.layout.element_bytes + 3 * totals * plan.layout.state_bytes + kPadding;
  }

  [[nodiscard]] double instructions() const {
    const SlideLayout& layout = plan.layout;
    const SlideShape& shape = plan.shape;
    const double members = static_cast<double>(layout.state_bytes) / layout.element_bytes;
    const int levels = (std::bit_width(static_cast<unsigned>(middle_runs)) + 1) / 2;
    const double runs =
        (shape.lines * shape.runs + round_up(shape.lines * shape.runs, shape.threads)) / 2.0;
    const double per_element =
        runs * (21 + 6.5 * members) + totals * (1.6 * members + 1.4 * levels * (1 + members));
    const int set_ups = std::max(shape.threads, (layout.in_interleaves ? 1 : 10) * shape.lines);
    const bool copies_chunks = layout.in_bytes == layout.element_bytes && !layout.has_ragged_rows;
    return 350.0 * set_ups + cells * (copies_chunks ? 0.5 : 11.5) +
           per_element * layout.run * (layout.element_bytes == 8 ? 2 : 1);
  }

  /// Halos come from the cache, at little cost. Short rows waste much of each access.
  [[nodiscard]] double bytes() const {
    const SlideLayout& layout = plan.layout;
    const bool has_rows =
        layout.in_interleaves ? plan.shape.lines < layout.line_count : plan.tiles > 1;
    const double row_bytes =
        (layout.in_interleaves ? plan.shape.lines : plan.tile_length) * layout.in_bytes;
    const double own = std::min<double>(plan.tile_length, static_cast<double>(layout.length));
    return plan.shape.lines *
           (own * (layout.in_bytes + layout.out_bytes) + 0.07 * window * layout.in_bytes) *
           (has_rows
                ? 1 + (layout.has_ragged_rows ? 26 : 6) / row_bytes + 420 / (row_bytes * row_bytes)
                : 1);
  }
};

}  // namespace

double estimate_cost(const SlidePlan& plan, const GpuLimits& limits) {
  const auto& [layout, shape, tile_length, tiles, gaps, window] = plan;
  if (shape.lines * (tile_length + window) > limits.shared_bytes_per_block) return HUGE_VAL;
  const SlideBlock block{plan};
  if (block.shared_bytes() > limits.shared_bytes_per_block) return HUGE_VAL;

  // Few blocks or few threads overlap their loads and their arithmetic less well.
  const int most_threads = is_light_state(layout.state_bytes) ? 1024 : 512;
  const int resident =
      std::clamp(limits.shared_bytes_per_sm / (block.shared_bytes() + kReservedSharedBytes), 1,
                 most_threads / shape.threads);
  const double stalls = 1.3 + 180.0 / (resident * shape.threads);
  const double arithmetic = stalls * block.instructions() * 8 / 78;
  const double waits = gaps.length > 0 ? 1.1 + 0.009 * gaps.nodes_in_gap() : 1;
  const double block_cost =
      (std::max(block.bytes(), arithmetic) + 0.48 * std::min(block.bytes(), arithmetic)) *
      (0.65 + 0.19 / resident) * waits;
  const auto groups = static_cast<double>(ceil_div(layout.line_count, shape.lines));
  const double blocks = groups * 0.5 * static_cast<double>(tiles + gaps.blocks);
  return block_cost * std::max<double>(blocks, limits.sm_count);
}

double estimate_cost(const ColumnsPlan& plan, const SlideLayout& layout, const GpuLimits& limits) {
  constexpr int kResidentWarps = 16;
  const auto groups = static_cast<double>(ceil_div(layout.line_count, kColumnLanes));
  const double bytes = (layout.has_ragged_rows ? 1.18 : 0.9) *
                       (layout.in_bytes + layout.out_bytes) * plan.tile_length *
                       static_cast<double>(layout.line_count) / groups;
  const double members = static_cast<double>(layout.state_bytes) / layout.element_bytes;
  const double idle = static_cast<double>(kResidentWarps % plan.warps) /
                      (kResidentWarps - kResidentWarps % plan.warps);
  const double arithmetic =
      (2.3 + 1.7 * members) * (1 + 0.65 * idle) * plan.warps * kColumnLanes * column_rows(4);
  const double waits =
      plan.gaps.length > 0 ? 1.11 + 0.075 * plan.gaps.nodes_in_gap() / plan.warps : 1;
  const double blocks = groups * 0.5 * static_cast<double>(plan.tiles + plan.gaps.blocks);
  return (std::max(bytes, arithmetic) + 0.23 * std::min(bytes, arithmetic)) * waits *
         std::max<double>(blocks, limits.sm_count);
}

}  // namespace smemkit
