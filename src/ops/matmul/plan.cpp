#include "ops/matmul/plan.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "ops/matmul/split.hpp"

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

/// A kernel and its speed on one SM, in cycles of an H100.
struct Candidate {
  Kernel kernel;
  unsigned arithmetic;
  TileShape tile;
  double products_per_cycle;  // Multiply-adds, in the main loop.
  double cycles_per_item;     // Before and after that loop.
  double cycles_per_k;        // The least, for an item that waits for memory alone.
};

constexpr Candidate kCandidates[] = {
    {Kernel::kHopper, kHalves, {128, 256}, 1700, 1500, 0},
    {Kernel::kHopper, kHalves, {128, 128}, 1400, 800, 0},
    {Kernel::kHopper, kHalves, {128, 64}, 950, 500, 0},
    {Kernel::kHopper, kTf32, {128, 256}, 880, 4000, 0},
    {Kernel::kHopper, kTf32, {128, 128}, 700, 2000, 0},
    {Kernel::kHopper, kTf32, {128, 64}, 470, 1000, 0},
    {Kernel::kHopper, kSplit, kSplitTile, 450, 4000, 0},
    {Kernel::kHopper, kDoubles, {128, 128}, 135, 4000, 0},
    {Kernel::kMma, kHalves, {128, 128}, 700, 2500, 0},
    {Kernel::kMma, kTf32, {128, 128}, 330, 3000, 0},
    {Kernel::kMma, kSplit, kSplitTile, 220, 5000, 0},
    {Kernel::kMma, kDoubles, {128, 128}, 110, 5000, 0},
    {Kernel::kFma, kFloats, {128, 256}, 112, 6000, 0},
    {Kernel::kFma, kFloats, {128, 128}, 104, 3000, 0},
    {Kernel::kFma, kFloats | kHalves, {64, 64}, 85, 600, 50},
    {Kernel::kFma, kFloats | kHalves, {32, 32}, 60, 160, 45},
    {Kernel::kFma, kFloats | kHalves, {16, 16}, 45, 50, 45},
    {Kernel::kFma, kDoubles, {64, 64}, 50, 1200, 100},
    {Kernel::kFma, kDoubles, {32, 32}, 32, 300, 90},
    {Kernel::kFma, kDoubles, {16, 16}, 24, 100, 90},
};

constexpr double kLaunchCycles = 4000;
constexpr double kMemoryBytesPerCycle = 1600;
constexpr double kCacheBytesPerCycle = 2500;
constexpr double kNever = std::numeric_limits<double>::infinity();

int element_bytes(const Product& product) { return static_cast<int>(size_of(product.dtype)); }

// Sizes are doubles here, because those of broadcast views can pass 2^63.
double operand_bytes(const Product& product) {
  const auto rows = static_cast<double>(distinct_count(product, product.a)) * product.m +
                    static_cast<double>(distinct_count(product, product.b)) * product.n;
  return rows * product.k * element_bytes(product);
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

bool is_available(const Candidate& candidate, const Product& product, const MatmulOptions& options,
                  const Target& target) {
  if (candidate.kernel == Kernel::kHopper) {
    // Tensor maps take 32-bit coordinates, and split precision doubles k.
    return target.has_hopper && !options.portable &&
           std::max({product.m, product.n, product.k}) < (int64_t{1} << 29);
  }
  return candidate.kernel != Kernel::kMma ||
         target.architecture >= (product.dtype == DType::kFloat16 ? 75 : 80);
}

bool needs_repacking(const Plan& plan, const Product& product, const Matrices& operand,
                     int64_t rows) {
  if (plan.precision == Precision::kSplit) return false;
  const bool k_major = is_k_major(operand);
  if (plan.precision == Precision::kTf32 && !k_major) return true;
  if (plan.kernel == Kernel::kHopper) {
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
  const auto repack = [&](const Matrices& operand, int64_t rows) {
    if (!needs_repacking(plan, product, operand, rows)) return false;
    const int64_t bytes = packing_of(product, operand, rows, plan.precision).bytes;
    plan.scratch_bytes += bytes;
    plan.cycles += kLaunchCycles + 2.0 * bytes / kMemoryBytesPerCycle;
    return true;
  };
  plan.repack_a = repack(product.a, product.m);
  plan.repack_b = repack(product.b, product.n);
  return plan;
}

/// Keeps the best of the plans that it is shown.
class Search {
 public:
  Search(const Product& product, const Target& target) : product_(product), target_(target) {}

  void try_dots() {
    const int lanes = dot_lanes(product_);
    const double outputs = static_cast<double>(product_.batch) * product_.m * product_.n;
    const double rate = has_wide_dots(product_) ? 32.0 / element_bytes(product_) : 4.0;
    try_slicings({}, outputs * lanes / 2048, [&](int slices, double depth) {
      const double work = outputs * slices * (depth + 2 * lanes) / rate / target_.sm_count;
      return std::max(work, depth / lanes * 300 / rate);
    });
  }

  void try_tiles(const Candidate& candidate) {
    const TileShape tile = candidate.tile;
    const double tiles = static_cast<double>(product_.batch) * ceil_div(product_.m, tile.m) *
                         ceil_div(product_.n, tile.n);
    if (tiles > INT32_MAX / 2) return;
    try_slicings(prepared(candidate, product_), tiles, [&](int slices, double depth) {
      if (depth > 1 << 30) return kNever;  // Tile kernels count a slice's depth in an int.
      const double turns = ceil_div(static_cast<int64_t>(tiles * slices), target_.sm_count);
      const double item = round_up(static_cast<int64_t>(depth), 16) * (tile.m * tile.n) /
                              candidate.products_per_cycle +
                          candidate.cycles_per_item;
      return std::max(turns * item, depth * candidate.cycles_per_k);
    });
  }

  [[nodiscard]] const Plan& best() const { return best_; }

 private:
  /// Tries k whole, in a few slices, and in as many as give each SM a few of `items`.
  template <class Cycles>
  void try_slicings(const Plan& whole, double items, Cycles main_cycles) {
    const auto try_slices = [&](double wanted) {
      const auto most = std::clamp<int64_t>(product_.k / kSliceStep, 1, 1 << 14);
      const auto asked = static_cast<int64_t>(std::clamp<double>(wanted, 1, most));
      const int64_t depth = round_up(ceil_div(product_.k, asked), kSliceStep);
      Plan plan = whole;
      plan.slices = asked == 1 ? 1 : static_cast<int>(ceil_div(product_.k, depth));
      plan.cycles += main_cycles(plan.slices, asked == 1 ? product_.k : depth);
      if (plan.slices > 1) {
        const int64_t bytes = partial_bytes(product_, plan.slices);
        plan.scratch_bytes += bytes;
        plan.cycles += kLaunchCycles + 2.0 * bytes / kCacheBytesPerCycle;
      }
      if (plan.cycles < best_.cycles && plan.scratch_bytes <= scratch_limit_) best_ = plan;
    };
    try_slices(1);
    if (items > 16 * target_.sm_count) return;
    for (const int slices : {2, 3, 4}) try_slices(slices);
    for (int per_sm = 1; per_sm <= 32; per_sm *= 2) try_slices(per_sm * target_.sm_count / items);
  }

  const Product& product_;
  const Target& target_;
  double scratch_limit_ = 2 * operand_bytes(product_);
  Plan best_{.cycles = kNever};
};

Plan plan_whole(const Product& product, const MatmulOptions& options, const Target& target) {
  Search search(product, target);
  search.try_dots();
  const unsigned allowed = allowed_arithmetic(product, options.precision);
  for (const Candidate& candidate : kCandidates) {
    if ((candidate.arithmetic & allowed) != 0 &&
        is_available(candidate, product, options, target)) {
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

Product part_of(Product product, int64_t row, int64_t col, int64_t m, int64_t n) {
  const auto advance = [&](Matrices& matrices, int64_t elements) {
    matrices.data = static_cast<char*>(matrices.data) + elements * element_bytes(product);
  };
  advance(product.a, row * product.a.row_stride);
  advance(product.b, col * product.b.row_stride);
  advance(product.out, row * product.out.row_stride + col * product.out.col_stride);
  product.m = m;
  product.n = n;
  if (m == 1) product.a.row_stride = product.out.row_stride = 0;
  if (n == 1) product.b.row_stride = product.out.col_stride = 0;
  return n == 1 ? transposed(product) : product;
}

Packing packing_of(const Product& product, const Matrices& operand, int64_t rows,
                   Precision precision) {
  const bool k_major = precision == Precision::kTf32 || is_k_major(operand);
  const int bytes = element_bytes(product);
  const int64_t line_bytes = (k_major ? product.k : rows) * bytes;
  const int64_t pitch = round_up(line_bytes, line_bytes >= 1024 ? 128 : 16) / bytes;
  const int64_t matrix = pitch * (k_major ? rows : product.k);
  return {k_major ? pitch : 1, k_major ? 1 : pitch, matrix,
          distinct_count(product, operand) * matrix * bytes};
}

int64_t partial_bytes(const Product& product, int slices) {
  return slices * product.batch * product.m * product.n * std::max(element_bytes(product), 4);
}

bool has_wide_dots(const Product& product) {
  const int bytes = element_bytes(product);
  return has_aligned_lines(product.a, true, bytes, 16) &&
         has_aligned_lines(product.b, true, bytes, 16);
}

int dot_lanes(const Product& product) {
  // Neighbouring threads take neighbouring columns, unless `b` lies along k or has few of them.
  if (!is_k_major(product.b) && product.n >= 16) return 1;
  const int64_t loads = product.k / (has_wide_dots(product) ? 16 / element_bytes(product) : 1);
  return static_cast<int>(std::bit_floor<uint64_t>(std::clamp<int64_t>(loads / 4, 1, 32)));
}

}  // namespace smemkit::gemm
