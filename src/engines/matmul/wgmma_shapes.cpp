#include "engines/matmul/wgmma_shapes.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>

#include "engines/matmul/wgmma_model.hpp"

namespace smemkit::gemm::wgmma {
namespace {

constexpr double kCyclesPerNanosecond = 1.84;
// Over several long items blocks drift apart, which costs up to 8% unless they go in pairs.
constexpr double kUnpairedOverWaves = 1.04;
// A narrower `b` is too little to be worth sharing.
constexpr int kLeastSharedWidth = 64;
// Settles ties.
constexpr double kTransposingNs = 20;

/// `extents` is already transposed, if the plan says so.
bool is_possible(const Extents& extents, const Plan& plan) {
  // A block's share of `b` has to be whole groups of the eight lines that are swizzled together.
  return has_width(plan.tile.n, extents.element_bytes, extents.b_is_k_major) &&
         plan.tile.n % (8 * plan.cluster.down) == 0 &&
         int64_t{plan.slices} * plan.cluster.deep <= extents.steps;
}

/// Keeps the best of the shapes that it is shown.
class ShapeSearch {
 public:
  explicit ShapeSearch(int most_slices) : most_slices_(most_slices) {}

  void try_all(const Extents& extents, bool is_transposed) {
    for (const int height : {kGroupRows, 2 * kGroupRows}) {
      if (height - kGroupRows >= extents.m) continue;
      for (const ClusterShape& cluster : kClusters) {
        if (int64_t{height} * (cluster.down - 1) >= extents.m) continue;
        if (cluster.down > 1 && extents.n <= kLeastSharedWidth / 2) continue;
        try_widths(extents, {.kernel = Kernel::kWgmma,
                             .tile = {height, 0},
                             .is_transposed = is_transposed,
                             .cluster = cluster});
      }
    }
  }

  [[nodiscard]] const Plan& best() const { return best_; }

 private:
  void try_widths(const Extents& extents, Plan plan) {
    int64_t last_cols = 0;
    for (int width = kWidthStep; width <= kMostWidth && last_cols != 1; width += kWidthStep) {
      plan.tile.n = width;
      if (int64_t{width} * (plan.cluster.across - 1) >= extents.n) return;
      if (!is_possible(extents, plan) || (plan.cluster.down > 1 && width < kLeastSharedWidth))
        continue;
      const Footprint use = footprint_of(extents, plan);
      // A wider tile has to save a column of tiles, or be whole boxes.
      if (use.cluster_cols == last_cols && width % kGroupRows != 0) continue;
      last_cols = use.cluster_cols;
      if (use.items > (plan.cluster.deep > 1 ? 2 * use.places : INT32_MAX / 2)) continue;
      try_shape(extents, plan, use);
      if (plan.cluster.deep == 1 && plan.cluster.blocks() <= 2) try_slices(extents, plan, use);
    }
  }

  /// Tries as many slices as fill the GPU, and half as many.
  void try_slices(const Extents& extents, Plan plan, const Footprint& whole) {
    const int64_t filling =
        std::min({whole.places / whole.items, extents.steps / 2, int64_t{most_slices_}});
    for (const int64_t slices : {filling, filling / 2}) {
      plan.slices = static_cast<int>(slices);
      if (slices > 1) try_shape(extents, plan, footprint_of(extents, plan));
    }
  }

  void try_shape(const Extents& extents, const Plan& plan, const Footprint& use) {
    double ns = estimate_ns(extents, plan, use, Purpose::kChooseShape);
    const bool is_long = use.items > use.places && extents.steps >= 12 && use.cluster_rows > 1 &&
                         use.cluster_cols > 1;
    const bool is_paired = plan.cluster.down == 2 && plan.cluster.blocks() == 2;
    if (is_long && !is_paired && plan.tile.n >= kLeastSharedWidth) ns *= kUnpairedOverWaves;
    if (plan.is_transposed) ns += kTransposingNs;
    if (ns >= least_ns_) return;
    least_ns_ = ns;
    best_ = plan;
    best_.cycles = estimate_ns(extents, plan, use, Purpose::kChooseKernel) * kCyclesPerNanosecond;
  }

  int most_slices_;
  double least_ns_ = std::numeric_limits<double>::infinity();
  Plan best_{.cycles = least_ns_};
};

}  // namespace

Plan fastest_shape(const Extents& extents, int most_slices) {
  // A search takes longer than many products, and programs repeat their few shapes.
  struct Found {
    Extents extents;
    int most_slices = 0;
    Plan plan;
  };
  thread_local std::array<Found, 32> recent;
  thread_local std::size_t searches = 0;
  for (const Found& found : recent) {
    if (found.extents == extents && found.most_slices == most_slices) return found.plan;
  }
  ShapeSearch search(most_slices);
  search.try_all(extents, false);
  search.try_all(transposed(extents), true);
  recent[searches++ % recent.size()] = {extents, most_slices, search.best()};
  return search.best();
}

bool can_take(const Product& product, const Plan& plan) {
  const Extents extents = extents_of(product, {});
  return is_possible(plan.is_transposed ? transposed(extents) : extents, plan);
}

std::vector<Plan> sample_shapes(const Product& product, int most_slices) {
  const int64_t steps = extents_of(product, {}).steps;
  std::vector<Plan> plans{{.tile = {128, 256}, .cluster = {2, 1, 1}},
                          {.tile = {64, 64}},
                          {.tile = {64, 160}, .is_transposed = true, .cluster = {1, 2, 1}},
                          {.tile = {64, 64}, .cluster = {1, 1, 3}},
                          {.tile = {128, 64}, .is_transposed = true, .cluster = {1, 1, 2}}};
  for (Plan& plan : plans) {
    plan.slices = static_cast<int>(std::clamp<int64_t>(steps / plan.cluster.deep, 1, most_slices));
  }
  std::erase_if(plans, [&](const Plan& plan) { return !can_take(product, plan); });
  return plans;
}

}  // namespace smemkit::gemm::wgmma
