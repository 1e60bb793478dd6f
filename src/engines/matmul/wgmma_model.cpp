#include "engines/matmul/wgmma_model.hpp"

#include <algorithm>
#include <cmath>

// The figures are nanoseconds, fitted to 28000 timings of 205 products on an H100 SXM, each
// of which ran several times on the same operands. A row is one line of an operand in a stage, and
// an output is one of a tile's.
namespace smemkit::gemm::wgmma {
namespace {

// A step takes as long as the slowest of these.
constexpr double kProductsPerOutput = 0.015;
constexpr double kSlowingUnderLoad = 0.187;  // Of those products, with every SM at work.
constexpr double kLeastStep = 134;
constexpr double kLoadLatency = 719;  // Over the stages in flight.
constexpr double kMissLatency = 171;  // More, from memory.
constexpr double kCopyPerRow = 0.318;
constexpr double kCopyPerSplitRow = 1.09;     // More, if it spans two of the cache's lines.
constexpr double kCopyPerMissingRow = 0.115;  // More, for the zeros past an operand's edge.
constexpr double kCachePerRow = 0.00953;      // For each block at work.
constexpr double kMemoryPerByte = 3.21e-4;

// Factors of the rows that a block asks of the cache.
constexpr double kUnalignedSquares = 1.25;
constexpr double kSplitRows = 1.28;
constexpr double kMissingRows = 0.871;
constexpr double kAlone = 0.509;
constexpr double kInPairs = 1.04;
// The same for those that differ among the blocks of a GPC.
constexpr double kAmongBlocks = 1;
constexpr double kAmongClusters = 0.403;
constexpr double kNeighbours = 16;

// The cache holds less of a product the more it exceeds `kHeldBytes`. Each half of the cache keeps
// its own copy of what its SMs read, so an operand that several clusters read counts for more.
constexpr double kHeldBytes = 27.9e6;
constexpr double kBytesUntilNoneHeld = 22.6e6;
constexpr double kRereadInCache = 0.547;
constexpr double kRereadFromMemory = 0.0857;
constexpr double kOutputInCache = 0.201;
// Clusters of over two blocks load the halves unevenly. The fit gave 1.04, but this chose better.
constexpr double kUnevenHalves = 1.1;

// Added to each step.
constexpr double kLoneGroupPerColumn = 0.0179;

// Added to each item.
constexpr double kItem = 122;
constexpr double kBox = 119;
constexpr double kBoxesPerOutput = 0.00993;  // With every SM at work.
constexpr double kPartialBox = 200;          // The fit gave 117, but this chose faster plans.
constexpr double kExchange = 441;
constexpr double kExchangePerOutput = 0.0962;
constexpr double kPartialSumPerOutput = 0.147;
constexpr double kExchangePerLayer = 30.5;
// Factors of those for a block's later items, with one block on an SM and with two.
constexpr double kLaterItems = 1.83;
constexpr double kLaterItemsInTwos = 0.454;

// All the items take at least as long as the output's bytes.
constexpr double kWritePerByte = 8.44e-5;
constexpr double kWriteToMemoryPerByte = 3.23e-4;  // More.
constexpr double kWritesOfFourBoxes = 1.04;        // A factor of both, for the widest tiles.

// Added once.
constexpr double kFirstCopyPerRow = 4.22;
constexpr double kStart = 150;  // In its place, to choose a kernel. Not fitted.
constexpr double kClusterLaunch = 142;
constexpr double kSliceSums = 1890;
constexpr double kSliceSumsPerValue = 0.00204;

/// Times that overlap are added as fourth powers, which gives a little more than the longest.
constexpr double fourth_power(double value) { return value * value * (value * value); }
double fourth_root(double value) { return std::sqrt(std::sqrt(value)); }

double real(int64_t count) { return static_cast<double>(count); }

/// What a block loads of one operand in a step.
struct StepRows {
  StepRows(int64_t extent, int tile_rows, int sharers, int64_t tiles, bool is_k_major,
           bool has_split_lines) {
    const int room = is_k_major ? tile_rows : round_up(tile_rows, kGroupRows);
    copied = is_k_major ? loaded_lines(extent, tile_rows, sharers) : room;
    split = has_split_lines ? copied / sharers : 0;
    const int64_t past_edge = std::min<int64_t>((tiles - 1) * tile_rows + room - extent, room);
    missing = is_k_major && extent < tile_rows ? 0 : real(past_edge) / sharers;
    cached = real(std::min<int64_t>(room, extent)) * (room > tile_rows ? kUnalignedSquares : 1) *
             (has_split_lines ? kSplitRows : 1);
  }

  double copied;   ///< Those that land in its stage.
  double split;    ///< Those of its own share that span two of the cache's lines.
  double missing;  ///< Those of its own share that lie past the edge, in the last cluster.
  double cached;   ///< What they cost the L2 cache, if no block shares them.
};

/// The rows that one block costs the L2 cache in a step. Requests of one GPC for the same line cost
/// little more than one, and those of two consecutive blocks even less.
double cache_rows(const Plan& plan, const Footprint& use, double a, double b) {
  const auto [down, across, deep] = plan.cluster;
  const double rows = real(use.cluster_rows);
  const double near_down =
      std::min({rows * down, real(use.band_tiles), kNeighbours / deep / across});
  const double near_across =
      std::min(kNeighbours / deep / near_down, real(use.cluster_cols * across));
  const double among = a / near_across + b / near_down;
  if (plan.cluster.blocks() == 1)
    return kAlone * (a + b * real(ceil_div(use.cluster_rows, 2)) / rows) + kAmongBlocks * among;
  const bool is_pair = plan.cluster.blocks() == 2 && deep == 1;
  return (a / across + b / down) * (is_pair ? kInPairs : 1) + kAmongClusters * among;
}

/// Before and after an item's steps.
double item_ns(const Extents& extents, const Plan& plan, const Footprint& use) {
  const double outputs = plan.tile.m * plan.tile.n;
  if (use.exchanges) {
    const double per_output = kExchangePerOutput + (plan.slices > 1 ? kPartialSumPerOutput : 0);
    return kItem + kExchange + per_output * outputs + kExchangePerLayer * plan.cluster.deep;
  }
  const double load = real(std::min(use.items, use.places)) / extents.sm_count;
  return kItem + kBox * ceil_div(plan.tile.n, kGroupRows) + kBoxesPerOutput * outputs * load +
         (plan.tile.n % kGroupRows == 0 ? 0 : kPartialBox);
}

/// A launch's bytes in global memory.
struct Traffic {
  Traffic(const Extents& extents, const Plan& plan, const Footprint& use) {
    const double row_bytes = real(extents.batch) * real(extents.steps) * kLineBytes;
    const bool rereads_b = use.cluster_rows > (plan.cluster.blocks() > 1 ? 1 : 2);
    read = row_bytes * real(extents.m + extents.n);
    reread = row_bytes * real((use.cluster_cols > 1 ? extents.m : 0) + (rereads_b ? extents.n : 0));
    written = real(extents.batch) * real(extents.m) * real(extents.n) * extents.element_bytes;
  }

  /// The part that the cache does not hold from one call to the next.
  [[nodiscard]] double missed_share(ClusterShape cluster) const {
    const double bytes = read * (cluster.blocks() > 2 ? kUnevenHalves : 1) +
                         kRereadInCache * reread + kOutputInCache * written;
    return std::clamp((bytes - kHeldBytes) / kBytesUntilNoneHeld, 0.0, 1.0);
  }

  double read;
  double reread;  ///< Those of `read` that several clusters read.
  double written;
};

}  // namespace

double estimate_ns(const Extents& extents, const Plan& plan, const Footprint& use,
                   Purpose purpose) {
  const auto [height, width] = plan.tile;
  const auto [down, across, deep] = plan.cluster;
  const bool counts_all = purpose == Purpose::kChooseShape;
  const StepRows a(extents.m, height, across, use.cluster_rows * down, extents.a_is_k_major,
                   counts_all && extents.a_has_split_lines);
  const StepRows b(extents.n, width, down, use.cluster_cols * across, extents.b_is_k_major,
                   counts_all && extents.b_has_split_lines);
  const Traffic traffic(extents, plan, use);
  const double missed = counts_all ? traffic.missed_share(plan.cluster) : 0;
  const double steps = real(ceil_div(extents.steps, plan.slices * deep));
  const int64_t full_waves = use.items / use.places;
  const int64_t last_wave = use.items % use.places;
  const double waves = real(full_waves + (last_wave > 0 ? 1 : 0));

  const double missing = (a.missing + b.missing) / waves;
  const double in_flight = use.stages < steps ? use.stages - 1 : 12;
  const double waits =
      fourth_power(kLeastStep) + fourth_power((kLoadLatency + missed * kMissLatency) / in_flight);
  const double copies = kCopyPerRow * (a.copied + b.copied) +
                        kCopyPerSplitRow * (a.split + b.split) + kCopyPerMissingRow * missing;
  // A second block on the SM hides the waits.
  const double own = (counts_all && use.runs_in_twos ? 0 : waits) + fourth_power(copies);
  const double from_cache =
      kCachePerRow * (cache_rows(plan, use, a.cached, b.cached) + kMissingRows * missing);
  const double from_memory = missed * kMemoryPerByte *
                             (traffic.read + kRereadFromMemory * traffic.reread) /
                             (real(use.items) * steps);
  const auto step_ns = [&](double blocks) {
    const double products =
        kProductsPerOutput * height * width * (1 + kSlowingUnderLoad * blocks / extents.sm_count);
    return fourth_root(own + fourth_power(products) + fourth_power(from_cache * blocks) +
                       fourth_power(from_memory * blocks)) +
           (height == kGroupRows ? kLoneGroupPerColumn * width : 0);
  };

  const double later_items = (waves - 1) * (use.runs_in_twos ? kLaterItemsInTwos
                                            : counts_all     ? kLaterItems
                                                             : 1);
  double items = (1 + later_items) * item_ns(extents, plan, use);
  if (full_waves > 0) items += real(full_waves) * steps * step_ns(real(use.places));
  if (last_wave > 0) items += steps * step_ns(real(last_wave));
  const double writes = traffic.written * (kWritePerByte + missed * kWriteToMemoryPerByte) *
                        (width > 3 * kGroupRows ? kWritesOfFourBoxes : 1);

  double ns = fourth_root(fourth_power(items) + fourth_power(writes));
  ns += counts_all ? kFirstCopyPerRow * (a.copied + b.copied) : kStart;
  if (plan.cluster.blocks() > 1) ns += kClusterLaunch;
  if (plan.slices > 1)
    ns += kSliceSums + kSliceSumsPerValue * plan.slices * traffic.written / extents.element_bytes;
  return ns;
}

}  // namespace smemkit::gemm::wgmma
