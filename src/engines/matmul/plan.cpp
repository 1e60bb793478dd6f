#include "engines/matmul/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "engines/matmul/split.hpp"
#include "engines/matmul/wgmma_shapes.hpp"

namespace smemkit::gemm {
namespace {

/// What a kernel multiplies. A table row names a set of them.
enum Arithmetic : unsigned {
  kHalves = 1,
  kFloats = 2,
  kDoubles = 4,
  kTf32 = 8,
  kSplit = 16,
};

/// A kernel and its speed on one SM, in cycles of an H100. The `wgmma` kernel has its own model.
struct Candidate {
  Kernel kernel;
  unsigned arithmetic;
  TileShape tile{};
  double products_per_cycle = 0;  // Multiply-adds, in the main loop.
  double cycles_per_item = 0;     // Before and after that loop.
  double cycles_per_k = 0;        // Of latency, which more items on an SM would hide.
};

constexpr Candidate kCandidates[] = {
    {Kernel::kWgmma, kHalves},
    {Kernel::kWgmma, kTf32},
    {Kernel::kHopper, kTf32, {128, 256}, 880, 4000, 0},
    {Kernel::kHopper, kTf32, {256, 128}, 870, 4000, 0},
    {Kernel::kHopper, kTf32, {128, 128}, 700, 2000, 0},
    {Kernel::kHopper, kTf32, {128, 64}, 425, 1000, 0},
    {Kernel::kHopper, kSplit, kSplitTile, 520, 4000, 0},
    {Kernel::kHopper, kDoubles, {128, 128}, 135, 4000, 0},
    {Kernel::kHopper, kDoubles, {128, 64}, 125, 2000, 0},
    {Kernel::kHopper, kFloats, {128, 256}, 121, 6000, 0},
    {Kernel::kMma, kHalves, {128, 128}, 780, 2500, 0},
    {Kernel::kMma, kHalves, {32, 32}, 280, 100, 35},
    {Kernel::kMma, kHalves, {16, 16}, 140, 25, 70},
    {Kernel::kMma, kTf32, {128, 128}, 330, 3000, 0},
    {Kernel::kMma, kSplit, kSplitTile, 220, 5000, 0},
    {Kernel::kMma, kDoubles, {128, 128}, 110, 5000, 0},
    {Kernel::kFma, kFloats, {128, 256}, 114, 6000, 0},
    {Kernel::kFma, kFloats, {128, 128}, 109, 3000, 105},
    {Kernel::kFma, kFloats | kHalves, {64, 64}, 85, 600, 60},
    {Kernel::kFma, kFloats | kHalves, {32, 32}, 60, 160, 70},
    {Kernel::kFma, kFloats | kHalves, {16, 16}, 45, 50, 80},
    {Kernel::kFma, kDoubles, {64, 64}, 50, 1200, 100},
    {Kernel::kFma, kDoubles, {32, 32}, 32, 300, 90},
    {Kernel::kFma, kDoubles, {16, 16}, 24, 100, 90},
};

constexpr double kLaunchCycles = 4000;
constexpr double kDotCyclesPerLoad = 200;  // Memory's latency, over the loads in flight.
constexpr double kDotCyclesPerWideLoad = 125;
constexpr double kMemoryBytesPerCycle = 1600;
constexpr double kCacheBytesPerCycle = 2500;
constexpr double kMostSlices = 4096;
constexpr int kMostItemsPerSm = 32;
constexpr double kNever = std::numeric_limits<double>::infinity();

int element_bytes(const Product& product) { return static_cast<int>(size_of(product.dtype)); }

/// Not counting what broadcasting repeats.
double operand_bytes(const Product& product) {
  const auto elements = [&](const Matrices& operand, int64_t rows) {
    return static_cast<double>(distinct_count(product, operand) *
                               (operand.row_stride == 0 ? 1 : rows) *
                               (operand.col_stride == 0 ? 1 : product.k));
  };
  return (elements(product.a, product.m) + elements(product.b, product.n)) * element_bytes(product);
}

bool has_lines(const Matrices& operand) {
  return (is_k_major(operand) ? operand.col_stride : operand.row_stride) == 1;
}

unsigned allowed_arithmetic(const Product& product, Precision precision) {
  if (product.dtype == DType::kFloat64) return kDoubles;
  if (product.dtype != DType::kFloat32) return kHalves;
  if (precision == Precision::kTf32) return kFloats | kTf32;
  // The error of a shorter float32 sum is below that of splitting the values.
  // The FMA kernel, which is split precision's fallback, must be able to read the operands.
  const bool may_split = product.k >= 128 && has_lines(product.a) && has_lines(product.b);
  return precision == Precision::kSplit && may_split ? kFloats | kSplit : kFloats;
}

bool uses_tensor_maps(Kernel kernel) {
  return kernel == Kernel::kHopper || kernel == Kernel::kWgmma;
}

bool is_available(const Candidate& candidate, const Product& product, const MatmulOptions& options,
                  const Target& target) {
  if ((candidate.arithmetic & allowed_arithmetic(product, options.precision)) == 0) return false;
  // Wider tf32 products are left to the kernel whose blocks stay on their SMs.
  if (candidate.kernel == Kernel::kWgmma && candidate.arithmetic == kTf32 &&
      std::min(product.m, product.n) > wgmma::kMostTf32Width)
    return false;
  if (uses_tensor_maps(candidate.kernel)) {
    // Tensor maps take 32-bit coordinates, and split precision doubles k.
    const int64_t side_limit = candidate.kernel == Kernel::kWgmma ? wgmma::kSideLimit : 1 << 29;
    return target.has_hopper && !options.portable && product.k < 1 << 29 &&
           std::max(product.m, product.n) < side_limit;
  }
  return candidate.kernel != Kernel::kMma ||
         target.architecture >= (product.dtype == DType::kFloat16 ? 75 : 80);
}

/// `tile_width` is the tile's extent along the other operand's rows.
bool needs_repacking(const Plan& plan, const Product& product, const Matrices& operand,
                     int64_t rows, int tile_width) {
  if (plan.precision == Precision::kSplit) return false;
  const bool k_major = is_k_major(operand);
  // Of the tf32 kernels, only the widest can transpose an operand, and only that one.
  if (plan.precision == Precision::kTf32 && !k_major && tile_width < 256) return true;
  if (is_hopper_fma(plan, product) && k_major) return true;
  if (uses_tensor_maps(plan.kernel)) {
    return !fits_tensor_map(product, operand, rows, product.k, k_major);
  }
  if (plan.kernel == Kernel::kFma) return !has_lines(operand);
  return !has_aligned_lines(operand, k_major, element_bytes(product), 16);
}

/// The candidate with the passes that prepare its operands.
Plan prepared(const Candidate& candidate, const Product& product) {
  Plan plan{.kernel = candidate.kernel, .tile = candidate.tile};
  if (candidate.arithmetic == kTf32) plan.precision = Precision::kTf32;
  if (candidate.arithmetic == kSplit) {
    plan.precision = Precision::kSplit;
    plan.scratch_bytes = SplitLayout(product).bytes;
    plan.cycles = 6 * kLaunchCycles + 3 * operand_bytes(product) / kMemoryBytesPerCycle;
  }
  const auto repack = [&](const Matrices& operand, int64_t rows, int tile_width) {
    if (!needs_repacking(plan, product, operand, rows, tile_width)) return false;
    const int64_t bytes = packing_of(product, operand, rows, plan).bytes;
    plan.scratch_bytes += bytes;
    plan.cycles += kLaunchCycles + 2.0 * bytes / kMemoryBytesPerCycle;
    return true;
  };
  plan.repack_a = repack(product.a, product.m, plan.tile.n);
  plan.repack_b = repack(product.b, product.n, plan.tile.m);
  return plan;
}

/// Whether the FMA kernel has to load an operand element by element.
bool reads_singly(const Plan& plan, const Product& product) {
  const auto is_aligned = [&](const Matrices& operand) {
    const int bytes = element_bytes(product);
    return has_aligned_lines(operand, is_k_major(operand), bytes, std::min(4 * bytes, 16));
  };
  return plan.kernel == Kernel::kFma &&
         !((plan.repack_a || is_aligned(product.a)) && (plan.repack_b || is_aligned(product.b)));
}

/// Of the partial sums of one slice.
int64_t slice_bytes(const Product& product) {
  return product.batch * product.m * product.n * std::max(element_bytes(product), 4);
}

Plan sliced(Plan plan, const Product& product, int64_t most_slices) {
  plan.slices = static_cast<int>(ceil_div(product.k, slice_depth(product, most_slices)));
  if (plan.slices == 1) return plan;
  const int64_t bytes = plan.slices * slice_bytes(product);
  plan.scratch_bytes += bytes;
  plan.cycles += kLaunchCycles + 2.0 * bytes / kCacheBytesPerCycle;
  return plan;
}

/// A prepared plan of the `wgmma` kernel, with the tile, cluster and slices of `shape`.
Plan shaped(Plan plan, const Plan& shape, const Product& product) {
  plan.tile = shape.tile;
  plan.is_transposed = shape.is_transposed;
  plan.cluster = shape.cluster;
  plan.slices = shape.slices;
  plan.cycles += shape.cycles;
  if (plan.slices > 1) plan.scratch_bytes += plan.slices * slice_bytes(product);
  return plan;
}

/// Keeps the best of the plans that it is shown.
class Search {
 public:
  Search(const Product& product, const Target& target) : product_(product), target_(target) {}

  void try_dots() {
    const DotShape shape = dot_shape(product_);
    const double outputs = static_cast<double>(product_.batch) * product_.m * product_.n;
    const int chunk = 16 / element_bytes(product_);
    const int k_per_load = shape.reading == DotReading::kAlongK ? chunk : 1;
    const int columns = shape.reading == DotReading::kAcross ? chunk : 1;
    const double loads_per_cycle = shape.reading == DotReading::kSingle ? 4 : 2;
    // With wide loads, 512 threads on each SM keep memory busy. More slices only add partial sums,
    // which cost up to 7% on an H100.
    const bool is_across = shape.reading == DotReading::kAcross;
    const double items = outputs / columns * shape.lanes / (is_across ? 512 : 2048);
    try_slicings({}, items, is_across ? 1 : kMostItemsPerSm, [&](int slices, double depth) {
      const double loads = depth / k_per_load;
      const double work = outputs / columns * slices * (loads + 8 * shape.lanes);
      return std::hypot(
          work / loads_per_cycle / target_.sm_count,
          loads / shape.lanes * (is_across ? kDotCyclesPerWideLoad : kDotCyclesPerLoad));
    });
  }

  void try_tiles(const Candidate& candidate) {
    const TileShape tile = candidate.tile;
    const double tiles = static_cast<double>(product_.batch) * ceil_div(product_.m, tile.m) *
                         ceil_div(product_.n, tile.n);
    if (tiles > INT32_MAX / 2 || candidate.cycles_per_item >= best_.cycles) return;
    const Plan whole = prepared(candidate, product_);
    const double rate = candidate.products_per_cycle * (reads_singly(whole, product_) ? 0.9 : 1);
    try_slicings(whole, tiles, kMostItemsPerSm, [&](int slices, double depth) {
      if (depth > 1 << 30) return kNever;  // Tile kernels count a slice's depth in an int.
      const double turns = ceil_div(static_cast<int64_t>(tiles * slices), target_.sm_count);
      const double item = round_up(static_cast<int64_t>(depth), 16) * (tile.m * tile.n) / rate +
                          candidate.cycles_per_item;
      return std::hypot(turns * item, depth * candidate.cycles_per_k);
    });
  }

  /// Comes straight after `try_dots`, whose estimate leaves out memory. Where memory bounds both
  /// kernels, this one is the faster.
  void try_wgmma(const Candidate& candidate) {
    const double memory = operand_bytes(product_) / kMemoryBytesPerCycle;
    const double to_beat =
        std::max(best_.cycles, memory) + std::min({best_.cycles, memory, kLaunchCycles});
    const Plan whole = prepared(candidate, product_);
    const double spare_bytes = scratch_limit_ - static_cast<double>(whole.scratch_bytes);
    if (spare_bytes < 0 || whole.cycles + wgmma::kLeastCycles >= to_beat) return;
    const double most_slices = spare_bytes / static_cast<double>(slice_bytes(product_));
    const Plan shape = wgmma::fastest_shape(
        wgmma::extents_of(product_, target_),
        static_cast<int>(std::clamp<double>(most_slices, 1, target_.sm_count)));
    Plan plan = shaped(whole, shape, product_);
    if (plan.cycles >= to_beat) return;
    plan.cycles = std::min(plan.cycles, best_.cycles);
    best_ = plan;
  }

  [[nodiscard]] const Plan& best() const { return best_; }

 private:
  /// Tries k whole, in a few slices, and in as many as give each SM up to `most_per_sm` items.
  template <class Cycles>
  void try_slicings(const Plan& whole, double items, int most_per_sm, Cycles main_cycles) {
    const int64_t least_depth = slice_depth(product_, product_.k);
    const double most = std::min<double>(kMostSlices, ceil_div(product_.k, least_depth));
    int64_t last = 0;
    const auto try_slices = [&](double wanted) {
      const auto slices = static_cast<int64_t>(std::clamp(wanted, 1.0, most));
      if (std::exchange(last, slices) == slices) return;
      Plan plan = sliced(whole, product_, slices);
      plan.cycles +=
          main_cycles(plan.slices, std::min(product_.k, slice_depth(product_, plan.slices)));
      if (plan.cycles < best_.cycles && plan.scratch_bytes <= scratch_limit_) best_ = plan;
    };
    try_slices(1);
    // Adding slices up takes another launch.
    if (items > 16 * target_.sm_count || whole.cycles + kLaunchCycles >= best_.cycles) return;
    for (const int slices : {2, 3, 4}) try_slices(slices);
    for (int per_sm = 1; per_sm <= most_per_sm; per_sm *= 2)
      try_slices(per_sm * target_.sm_count / items);
  }

  const Product& product_;
  const Target& target_;
  double scratch_limit_ = 2 * operand_bytes(product_);
  Plan best_{.cycles = kNever};
};

Plan plan_whole(const Product& product, const MatmulOptions& options, const Target& target) {
  Search search(product, target);
  search.try_dots();
  for (const Candidate& candidate : kCandidates) {
    if (!is_available(candidate, product, options, target)) continue;
    if (candidate.kernel == Kernel::kWgmma) {
      search.try_wgmma(candidate);
    } else {
      search.try_tiles(candidate);
    }
  }
  return search.best();
}

}  // namespace

Plan plan_product(const Product& product, const MatmulOptions& options, const Target& target) {
  if (product.k == 0) return {};
  Plan best = plan_whole(product, options, target);
  // A few rows or columns past the last whole tile can cost a whole extra turn of every SM.
  const auto try_peeling = [&](int64_t rows, int64_t cols) {
    const int64_t m = product.m - rows;
    const int64_t n = product.n - cols;
    if (rows + cols == 0 || rows + cols > 64 || m == 0 || n == 0) return;
    const Product edge =
        rows > 0 ? part_of(product, m, 0, rows, n) : part_of(product, 0, n, m, cols);
    Plan plan = plan_product(part_of(product, 0, 0, m, n), options, target);
    plan.cycles += kLaunchCycles + plan_whole(edge, options, target).cycles +
                   operand_bytes(edge) / kMemoryBytesPerCycle;
    plan.peeled_rows = rows;
    plan.peeled_cols = cols;
    if (plan.cycles < best.cycles) best = plan;
  };
  try_peeling(product.m % 128, 0);
  try_peeling(0, product.n % 128);
  return best;
}

std::vector<Plan> every_plan(const Product& product, const MatmulOptions& options,
                             const Target& target, int slices) {
  std::vector<Plan> plans{sliced({}, product, slices)};
  for (const Candidate& candidate : kCandidates) {
    if (!is_available(candidate, product, options, target)) continue;
    const Plan whole = prepared(candidate, product);
    if (candidate.kernel != Kernel::kWgmma) {
      plans.push_back(sliced(whole, product, slices));
      continue;
    }
    for (const Plan& shape : wgmma::sample_shapes(product, slices)) {
      plans.push_back(shaped(whole, shape, product));
    }
  }
  return plans;
}

Packing packing_of(const Product& product, const Matrices& operand, int64_t rows,
                   const Plan& plan) {
  const bool k_major =
      plan.precision == Precision::kTf32 || (is_k_major(operand) && !is_hopper_fma(plan, product));
  const int bytes = element_bytes(product);
  const int64_t line_bytes = (k_major ? product.k : rows) * bytes;
  const int64_t pitch = round_up(line_bytes, line_bytes >= 1024 ? 128 : 16) / bytes;
  const int64_t matrix = pitch * (k_major ? rows : product.k);
  return {k_major ? pitch : 1, k_major ? 1 : pitch, matrix,
          distinct_count(product, operand) * matrix * bytes};
}

DotShape dot_shape(const Product& product) {
  const int bytes = element_bytes(product);
  const int chunk = 16 / bytes;
  if (!is_k_major(product.b) && product.n >= 16) {
    const bool is_wide = product.n % chunk == 0 && has_aligned_lines(product.b, false, bytes, 16);
    return {is_wide ? DotReading::kAcross : DotReading::kSingle, 1};
  }
  const bool is_wide = has_aligned_lines(product.a, true, bytes, 16) &&
                       has_aligned_lines(product.b, true, bytes, 16);
  const int64_t loads = product.k / (is_wide ? chunk : 1);
  return {is_wide ? DotReading::kAlongK : DotReading::kSingle,
          static_cast<int>(std::bit_floor<uint64_t>(std::clamp<int64_t>(loads / 4, 1, 32)))};
}

}  // namespace smemkit::gemm
