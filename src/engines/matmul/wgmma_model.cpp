#include "engines/matmul/wgmma_model.hpp"

#include <algorithm>
#include <cmath>

// The figures are nanoseconds, fitted to 9000 timings of 177 bfloat16 products on an H100 SXM. A
// row is one line of an operand in a stage, and an output is one of a tile's.
namespace smemkit::gemm::wgmma {
namespace {

// A step takes as long as the slowest of these.
constexpr double kProductsPerOutput = 0.0148;
constexpr double kSlowingUnderLoad = 0.21;  // Of those products, with every SM at work.
constexpr double kLeastStep = 110;
constexpr double kLoadLatency = 650;  // Over the stages in flight.
constexpr double kCopyPerRow = 0.62;
constexpr double kCopyPerMissingRow = 0.83;  // More, for the zeros past an operand's edge.
constexpr double kCachePerRow = 0.010;       // For each block at work.
constexpr double kMemoryPerByte = 3.3e-4;

// Factors of the rows that a block asks of the cache.
constexpr double kUnalignedSquares = 1.35;
constexpr double kInLayers = 1.28;
constexpr double kAmongNeighbours = 0.33;  // Of those that differ among the blocks of a GPC.
constexpr double kNeighbours = 16;
constexpr int kStepsTogether = 32;
constexpr int kLargeTile = 128 * 176;

// Added to each step.
constexpr double kSharingOfA = 13;
constexpr double kLoneGroupPerColumn = 0.047;

// Added to each item.
constexpr double kItem = 330;
constexpr double kBoxesPerOutput = 0.061;
constexpr double kPartialBox = 200;
constexpr double kInTwos = 0.6;  // A factor of those above, with two blocks on an SM. Not fitted.
constexpr double kExchange = 220;
constexpr double kExchangePerOutput = 0.15;
constexpr double kExchangePerLayer = 180;

// Added once.
constexpr double kFirstCopyPerRow = 0.53;
constexpr double kClusterLaunch = 280;
constexpr double kMemoryLatency = 410;
constexpr double kSliceSums = 1800;
constexpr double kSliceSumsPerValue = 0.0019;

/// Times that overlap are added as fourth powers, which gives a little more than the longest.
constexpr double fourth_power(double value) { return value * value * (value * value); }

/// The rows that one block costs the L2 cache in a step.
double cache_rows(const Extents& extents, const Plan& plan, const Footprint& use,
                  int loaded_width) {
  const auto [down, across, deep] = plan.cluster;
  const double a = static_cast<double>(std::min<int64_t>(plan.tile.m, extents.m));
  const double b = static_cast<double>(std::min<int64_t>(loaded_width, extents.n)) *
                   (loaded_width > plan.tile.n ? kUnalignedSquares : 1);
  const auto rows = static_cast<double>(use.cluster_rows);
  if (plan.cluster.blocks() == 1) {
    // Two consecutive blocks that read the same `b` cost little more than one. That held only for a
    // short k or large tiles: other plans that counted on it lost a third on an H200.
    const bool stay_together =
        extents.steps <= kStepsTogether || plan.tile.m * plan.tile.n >= kLargeTile;
    return a + b * (stay_together ? std::ceil(rows / 2) / rows : 1);
  }
  const double near_down = std::min(rows * down, kNeighbours / deep / across);
  const double near_across =
      std::min(kNeighbours / deep / near_down, static_cast<double>(use.cluster_cols * across));
  return (a / across + b / down) * (deep > 1 ? kInLayers : 1) +
         kAmongNeighbours * (a / near_across + b / near_down);
}

/// The rows past the edge that a block of the last cluster loads in a step.
double missing_rows(const Extents& extents, const Plan& plan, const Footprint& use,
                    int loaded_width) {
  const auto [height, width] = plan.tile;
  const auto [down, across, deep] = plan.cluster;
  const int64_t of_a =
      extents.a_is_k_major && extents.m < height
          ? 0
          : std::min<int64_t>(use.cluster_rows * down * height - extents.m, height);
  const int64_t of_b =
      extents.b_is_k_major && extents.n < width
          ? 0
          : std::min<int64_t>(use.cluster_cols * across * width + loaded_width - width - extents.n,
                              loaded_width);
  return static_cast<double>(of_a) / across + static_cast<double>(of_b) / down;
}

/// Before and after an item's steps.
double item_ns(const Plan& plan, const Footprint& use) {
  const double outputs = plan.tile.m * plan.tile.n;
  if (use.exchanges) {
    return kItem + kExchange + kExchangePerOutput * outputs + kExchangePerLayer * plan.cluster.deep;
  }
  const double ns =
      kItem + kBoxesPerOutput * outputs + (plan.tile.n % kGroupRows == 0 ? 0 : kPartialBox);
  return use.blocks > use.places ? kInTwos * ns : ns;
}

}  // namespace

double operand_bytes(const Extents& extents) {
  return static_cast<double>(extents.batch) * static_cast<double>(extents.m + extents.n) *
         static_cast<double>(extents.steps) * kLineBytes;
}

Estimate estimate(const Extents& extents, const Plan& plan, const Footprint& use) {
  const auto [height, width] = plan.tile;
  const int rows = use.stage_bytes / kLineBytes;
  const auto steps = static_cast<double>(ceil_div(extents.steps, plan.slices * plan.cluster.deep));
  const int64_t full_waves = use.items / use.places;
  const int64_t last_wave = use.items % use.places;
  const auto waves = static_cast<double>(full_waves + (last_wave > 0 ? 1 : 0));

  const double in_flight = use.stages < steps ? use.stages - 1 : 8;
  const double copies = kCopyPerRow * rows + kCopyPerMissingRow *
                                                 missing_rows(extents, plan, use, rows - height) /
                                                 waves;
  const double alone =
      fourth_power(kLeastStep) + fourth_power(kLoadLatency / in_flight) + fourth_power(copies);
  const double cache = kCachePerRow * cache_rows(extents, plan, use, rows - height);
  const double memory =
      kMemoryPerByte * operand_bytes(extents) / (static_cast<double>(use.items) * steps);
  const auto step_ns = [&](int64_t wave, double memory_per_block) {
    const auto blocks = static_cast<double>(wave);
    const double products =
        kProductsPerOutput * height * width * (1 + kSlowingUnderLoad * blocks / extents.sm_count);
    return std::sqrt(std::sqrt(alone + fourth_power(products) + fourth_power(cache * blocks) +
                               fourth_power(memory_per_block * blocks)));
  };
  const auto loops_ns = [&](double memory_per_block) {
    double ns = 0;
    if (full_waves > 0)
      ns += static_cast<double>(full_waves) * step_ns(use.places, memory_per_block);
    if (last_wave > 0) ns += step_ns(last_wave, memory_per_block);
    return ns * steps;
  };

  const double per_step = (plan.cluster.across > 1 ? kSharingOfA : 0) +
                          (height == kGroupRows ? kLoneGroupPerColumn * width : 0);
  double rest = waves * (steps * per_step + item_ns(plan, use)) + kFirstCopyPerRow * rows;
  if (plan.cluster.blocks() > 1) rest += kClusterLaunch;
  if (plan.slices > 1) {
    rest += kSliceSums + kSliceSumsPerValue * static_cast<double>(plan.slices * extents.batch *
                                                                  extents.m * extents.n);
  }
  return {rest + loops_ns(0), rest + loops_ns(memory) + kMemoryLatency};
}

}  // namespace smemkit::gemm::wgmma
