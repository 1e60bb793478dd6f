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
  int middle_runs = middle_runs_of(plan.layout, window, plan.gap_tiles > 0);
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
        runs * 19 * members + totals * (5 * members + levels * (1 + members));
    const int set_ups = std::max(shape.threads, (layout.in_interleaves ? 1 : 10) * shape.lines);
    return 550.0 * set_ups + cells * (layout.in_bytes == layout.element_bytes ? 3.0 : 8.0) +
           per_element * layout.run * (layout.element_bytes == 8 ? 2 : 1);
  }

  /// Halos come from the cache, at a quarter of the price. Short rows waste much of each access.
  [[nodiscard]] double bytes() const {
    const SlideLayout& layout = plan.layout;
    const bool has_rows =
        layout.in_interleaves ? plan.shape.lines < layout.line_count : plan.tiles > 1;
    const double row_bytes =
        (layout.in_interleaves ? plan.shape.lines : plan.tile_length) * layout.in_bytes;
    const double own = std::min<double>(plan.tile_length, static_cast<double>(layout.length));
    return plan.shape.lines *
           (own * (layout.in_bytes + layout.out_bytes) + 0.25 * window * layout.in_bytes) *
           (has_rows ? 1 + 4 / row_bytes + 500 / (row_bytes * row_bytes) : 1);
  }
};

}  // namespace

double estimate_cost(const SlidePlan& plan, const GpuLimits& limits) {
  const auto& [layout, shape, tile_length, tiles, gap_tiles, window] = plan;
  if (shape.lines * (tile_length + window) > limits.shared_bytes_per_block) return HUGE_VAL;
  const SlideBlock block{plan};
  if (block.shared_bytes() > limits.shared_bytes_per_block) return HUGE_VAL;

  // Few blocks or few threads overlap their loads and their arithmetic less well.
  const int most_threads = is_light_state(layout.state_bytes) ? 1024 : 512;
  const int resident = std::clamp(limits.shared_bytes_per_sm / (block.shared_bytes() + 1024), 1,
                                  most_threads / shape.threads);
  const double stalls = 0.9 + 60.0 / (resident * shape.threads);
  const double arithmetic = stalls * block.instructions() * 8 / 78;
  const double block_cost =
      (std::max(block.bytes(), arithmetic) + 0.1 * std::min(block.bytes(), arithmetic)) *
      (0.95 + 0.4 / resident);
  const auto groups = static_cast<double>(ceil_div(layout.line_count, shape.lines));
  const double totalling = gap_tiles > 0 ? 0.4 * static_cast<double>(tiles + gap_tiles) : 0;
  return block_cost * (std::max<double>(groups * static_cast<double>(tiles), limits.sm_count) +
                       groups * totalling);
}

}  // namespace smemkit
