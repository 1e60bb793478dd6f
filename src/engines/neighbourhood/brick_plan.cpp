#include "engines/neighbourhood/brick_plan.hpp"

#include <algorithm>
#include <cmath>

#include "backend/cuda_device.hpp"
#include "engines/common/arithmetic.hpp"
#include "engines/common/cheaper.hpp"
#include "engines/common/sector.hpp"
#include "engines/neighbourhood/brick_search.hpp"

// The instruction counts are per thread, read off the machine code for sm_90.
namespace smemkit {
namespace {

constexpr int kLanes = 32;
/// Rows of so many move in batches, even in a last tile that is a little narrower.
constexpr int64_t kLeastCols = 64;
constexpr int kMostShares = 1 << BrickJob::kPlaceBits;
constexpr double kBlockInstructions = 170.0 * kBrickThreads;

double real(int64_t count) { return static_cast<double>(count); }

bool is_dense(const FilterArray& array) {
  int64_t stride = 1;
  for (int axis = 0; axis < array.rank(); stride *= array.extents[axis++]) {
    if (array.extents[axis] > 1 && array.strides[axis] != stride) return false;
  }
  return true;
}

/// What a tile costs beside its sums, for the whole array.
struct BrickTraffic {
  BrickTraffic(const Filter& filter, const PerAxis& tile) {
    double in_cells = 1;
    double out_cells = 1;
    double in_cols = 0;
    double out_cols = 0;
    double outside_cols = 0;
    for (int axis = 0; axis < filter.out.rank(); ++axis) {
      const double extent = real(filter.out.extents[axis]);
      const double step = real(tile[axis]);
      const double tiles = std::ceil(extent / step);
      const double halo = tiles > 1 ? real(filter.window[axis] - 1) : 0;
      const double group = in_cells;
      bricks *= tiles;
      in_cells *= step + halo;
      out_cells *= step;
      if (in_cols > 0 || (tiles == 1 && axis + 1 < filter.out.rank())) continue;
      in_cols = in_cells;
      out_cols = out_cells;
      outside_cols = group * (halo + tiles * step - extent) / tiles;
    }
    const double in_rows = in_cells / in_cols;
    const double out_rows = out_cells / out_cols;
    // Each row has a place in a table, and may have a cell of padding.
    shared_bytes = 4 * (in_cells + out_cells) + 12 * (in_rows + out_rows) + 32;
    const bool has_batches = out_cols >= kLeastCols;
    instructions = bricks * (kBlockInstructions + 90 * (in_rows + out_rows) +
                             70 * in_rows * (has_batches ? outside_cols : in_cols) +
                             7.5 * in_cells + (has_batches ? 8 : 25) * out_cells);
    // Halos come from the cache at a third the price.
    const double loaded = (in_cells + 2 * out_cells) / 3 * real(size_of(filter.in.dtype));
    bytes = bricks * (loaded + out_cells * real(size_of(filter.out.dtype)) +
                      kSectorBytes * (in_rows + out_rows));
    results = bricks * out_cells;
  }

  /// In the unit of `estimate_cost`. Fitted to an H100, on which it is typically off by a tenth.
  [[nodiscard]] double cost(double sum_instructions) const {
    return 0.52 * bytes + 0.195 * instructions + 0.077 * sum_instructions;
  }

  double bricks = 1;
  double results;  ///< With those past the array's ends.
  double shared_bytes;
  double instructions;
  double bytes;
};

/// The least even step from `wanted` on that is whole shares, or else the whole axis.
int64_t even_step(int64_t extent, int64_t wanted, int share) {
  const int64_t tiles = std::max<int64_t>(extent / wanted, 1);
  return std::min(round_up(ceil_div(extent, tiles), share), extent);
}

/// Grows a tile along the axis that saves the most for its room, until there is none left.
std::optional<PerAxis> brick_tile(const Filter& filter, const BrickWindow& window,
                                  double room_bytes) {
  const int rank = filter.out.rank();
  const double taps = window.march == 1 ? real(std::ranges::max(filter.window))
                                        : window.march * window.across * window.beside;
  const auto share_of = [&](int axis) { return filter.window[axis] > 1 ? window.results : 1; };
  const auto cost_of = [&](const BrickTraffic& traffic) {
    return traffic.cost(1.8 * taps * traffic.results);
  };
  PerAxis tile;
  for (int axis = 0; axis < rank; ++axis)
    tile.push_back(even_step(filter.out.extents[axis], filter.window[axis], share_of(axis)));
  int64_t cols = 1;
  for (int axis = 0; axis < rank && cols < kLeastCols; cols *= tile[axis++]) {
    const int64_t wanted = std::max(tile[axis], ceil_div(kLeastCols, cols));
    tile[axis] = even_step(filter.out.extents[axis], wanted, share_of(axis));
  }
  BrickTraffic traffic(filter, tile);
  if (traffic.shared_bytes > room_bytes) return std::nullopt;
  for (const double growth : {2.0, 1.4, 1.15}) {
    for (bool has_grown = true; has_grown;) {
      const PerAxis start = tile;
      const BrickTraffic before = traffic;
      double best_saving = 0;
      for (int axis = 0; axis < rank; ++axis) {
        if (start[axis] == filter.out.extents[axis]) continue;
        PerAxis larger = start;
        larger[axis] =
            even_step(filter.out.extents[axis], std::llround(std::ceil(growth * real(start[axis]))),
                      share_of(axis));
        const BrickTraffic after(filter, larger);
        if (after.shared_bytes > room_bytes) continue;
        const double saving = std::log(cost_of(before) / cost_of(after)) /
                              std::max(std::log(after.shared_bytes / before.shared_bytes), 0.01);
        if (saving <= best_saving) continue;
        best_saving = saving;
        tile = larger;
        traffic = after;
      }
      has_grown = best_saving > 0;
    }
  }
  return tile;
}

/// The most lanes of the first warp that meet in a bank.
int bank_passes(const BrickPlan& plan, const BrickCells& cells) {
  int64_t offsets[kLanes] = {0};
  int lanes = 1;
  for (int axis = 0; axis < std::ssize(plan.tile) && lanes < kLanes; ++axis) {
    const int share = plan.share_along(axis);
    const int inner = lanes;
    lanes = static_cast<int>(std::min<int64_t>(lanes * ceil_div(plan.tile[axis], share), kLanes));
    for (int lane = inner; lane < lanes; ++lane)
      offsets[lane] = offsets[lane - inner] + share * cells.steps[axis];
  }
  std::array<int, kLanes> in_bank{};
  int most = 0;
  for (int lane = 0; lane < lanes; ++lane) most = std::max(most, ++in_bank[offsets[lane] % kLanes]);
  return most;
}

/// What a thread issues for its share, and how many of those are loads and stores.
struct ShareWork {
  ShareWork(const Filter& filter, const BrickPlan& plan, bool has_zeros) {
    const BrickWindow& window = kBrickWindows[plan.window];
    const double leg = plan.leg;
    stores = leg * window.results;
    if (window.march == 1) {
      const double taps = real(round_up(filter.window[plan.axes[BrickJob::kAcross]] - 1, 3) + 1);
      loads = leg * (taps + window.results - 1);
      instructions = 90 + 10 * (taps + window.results) + 2 * loads + leg * (20 + 7.8 * taps);
      return;
    }
    const double width = window.across + window.results - 1;
    const double taps = window.march * window.across * window.beside;
    loads = (leg + window.march - 1) * width * window.beside;
    const double edge_steps = window.march - 1 + std::min(leg, window.march - 1.0);
    instructions = 80 + taps + 9 * (width + window.beside) + 2 * loads +
                   edge_steps * (12 + 3 * window.march) +
                   leg * (6 + 2 * window.results + (window.results + (has_zeros ? 1 : 0)) * taps);
    // On an H100, a march stalls more than a window along one axis does.
    instructions *= 1.3;
  }

  double instructions;
  double loads;
  double stores;
};

class BrickPlanner {
 public:
  BrickPlanner(const Filter& filter, const PerAxis& tile, bool has_zeros)
      : filter_(filter),
        has_zeros_(has_zeros),
        traffic_(filter, tile),
        in_{{filter, tile, true, 0}, {filter, tile, true, 1}},
        out_{{filter, tile, false, 0}, {filter, tile, false, 1}} {}

  /// Tries the legs that give each thread about one share, or two.
  void try_legs(BrickPlan plan) {
    const int march = plan.axes[BrickJob::kMarch];
    const int64_t extent = march < 0 ? 1 : plan.tile[march];
    int64_t others = 1;
    for (int axis = 0; axis < filter_.out.rank(); ++axis) {
      if (axis != march) others *= ceil_div(plan.tile[axis], plan.share_along(axis));
    }
    const int64_t fitting = std::max<int64_t>(kBrickThreads / others, 1);
    for (const int64_t legs : {fitting, fitting + 1, 2 * fitting, ceil_div(fitting, 2)}) {
      for (const int longer : {0, 1}) {
        plan.leg = static_cast<int>(std::min(ceil_div(extent, legs) + longer, extent));
        weigh(plan, others * ceil_div(extent, plan.leg));
      }
    }
  }

  std::optional<BrickPlan> best;

 private:
  void weigh(BrickPlan& plan, int64_t shares) {
    for (const int axis : plan.axes) {
      if (axis >= 0 && ceil_div(plan.tile[axis], plan.share_along(axis)) > kMostShares) return;
    }
    const ShareWork work(filter_, plan, has_zeros_);
    // A warp that waits for the others issues nothing, but leaves the SM less to choose from.
    const double threads =
        0.8 * real(round_up(shares, kLanes)) + 0.2 * real(round_up(shares, kBrickThreads));
    const auto cost_with = [&](int load_passes, int store_passes) {
      // An SM issues four instructions in the time of one pass.
      const double banks = 4 * (work.loads * load_passes + work.stores * store_passes);
      return traffic_.cost(traffic_.bricks * threads *
                           (std::max(work.instructions, banks) + 0.1 * (banks - 4 * work.loads)));
    };
    if (best && cost_with(1, 1) >= best->cost) return;
    const auto fewest_passes = [&](const BrickCells(&cells)[2], int& padding) {
      const int plain = bank_passes(plan, cells[0]);
      const int padded = plain > 1 ? bank_passes(plan, cells[1]) : 1;
      padding = padded < plain ? 1 : 0;
      return std::min(plain, padded);
    };
    plan.cost =
        cost_with(fewest_passes(in_, plan.in_padding), fewest_passes(out_, plan.out_padding));
    if (!best || plan.cost < best->cost) best = plan;
  }

  const Filter& filter_;
  bool has_zeros_;
  BrickTraffic traffic_;
  BrickCells in_[2];  // By padding.
  BrickCells out_[2];
};

std::optional<BrickPlan> plan_window(const Filter& filter, int number, bool has_zeros,
                                     const GpuLimits& gpu) {
  const BrickWindow& window = kBrickWindows[number];
  AxisNumbers windowed = filter.windowed_axes();
  for (const int axis : windowed) has_zeros = has_zeros || filter.window[axis] < window.across;
  const int room_bytes = gpu.shared_bytes_per_sm / kBricksPerSm - kReservedSharedBytes;
  const auto tile = brick_tile(filter, window, room_bytes);
  if (!tile) return std::nullopt;
  BrickPlanner planner(filter, *tile, has_zeros);
  BrickPlan plan{number, {-1, -1, -1}, *tile};
  if (window.march == 1) {
    plan.axes[BrickJob::kAcross] = windowed[0];
    for (int axis = 0; axis < filter.out.rank(); ++axis) {
      plan.axes[BrickJob::kMarch] = axis == windowed[0] ? -1 : axis;
      planner.try_legs(plan);
    }
  } else {
    do {
      std::ranges::copy(windowed, plan.axes.begin());
      planner.try_legs(plan);
    } while (std::ranges::next_permutation(windowed).found);
  }
  return planner.best;
}

}  // namespace

std::optional<BrickPlan> plan_bricks(const Filter& filter, bool has_zeros, double other_cost,
                                     Device device) {
  const double bytes =
      real(filter.out.size()) * real(size_of(filter.in.dtype) + size_of(filter.out.dtype));
  const double to_beat = cost_for_bricks_to_beat(other_cost, bytes);
  const auto works_in_float32 = [](const FilterArray& array) {
    return working_dtype(filter_dtype(array.dtype)) == DType::kFloat32;
  };
  if (to_beat == 0 || !works_in_float32(filter.in) || !works_in_float32(filter.out) ||
      !is_dense(filter.in) || !is_dense(filter.out))
    return std::nullopt;
  const int64_t axes = std::ssize(filter.windowed_axes());
  const int64_t longest = std::ranges::max(filter.window);
  std::optional<BrickPlan> best;
  for (int number = 0; number < std::ssize(kBrickWindows); ++number) {
    const BrickWindow& window = kBrickWindows[number];
    if (axes != 1 + int{window.march > 1} + int{window.beside > 1} || longest > window.across)
      continue;
    if (best && window.across > kBrickWindows[best->window].across) break;
    keep_cheaper(best, plan_window(filter, number, has_zeros, gpu_limits(device)));
  }
  return best && best->cost < to_beat ? best : std::nullopt;
}

}  // namespace smemkit
