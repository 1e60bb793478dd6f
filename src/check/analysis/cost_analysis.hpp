// What the analyses of shared and of global traffic have in common: a tally for each site.
#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "check/analysis/analysis.hpp"
#include "check/diag/bank_model.hpp"

namespace smemkit::analysis {

using diag::Cost;

// An access, kept beyond its event.
struct Pattern {
  Cost cost;
  sim::LaneMask lanes = 0;
  uint32_t width = 0;
  std::array<uint32_t, sim::kWarpSize> offsets{};
};

struct Tally {
  uint64_t requests = 0, elements = 0, actual = 0, ideal = 0;
  sim::Site site = 0;
  bool is_load = false;
  bool is_matrix = false;

  // The first of the most wasteful requests.
  Pattern worst;
  uint64_t worst_block = 0;
  uint64_t worst_base = 0;
  uint32_t worst_warp = 0;

  uint32_t worst_waste() const { return worst.cost.actual - worst.cost.ideal; }
};

class CostAnalysis : public Analysis {
 public:
  explicit CostAnalysis(const Context& context)
      : narrator_(context.narrator), tallies_by_site_(2 * context.launch.program->code.size()) {}

  bool watches(sim::Space accessed) const override { return accessed == space(); }
  void absorb(Analysis& other) override;
  void report(Report& report) const override;

 protected:
  // Adds a request of `width` bytes per lane, whose cost does not change when it is shifted by a
  // multiple of `period` bytes.
  template <class Model>
  void add(const sim::WarpAccess& access, uint32_t width, uint32_t period, Model model) {
    if (!access.instruction->memory.has_cost()) return;
    Tally& tally = tally_of(access.site, access.kind == sim::AccessKind::kLoad);
    tally.elements += sim::count_lanes(access.lanes) * access.instruction->memory.elements;
    if (width == 0) return;
    // Everything besides the shape that a cost depends on.
    const sim::MemoryMode& mode = access.instruction->memory;
    const uint32_t manner = (access.offsets[0] & (period - 1)) | width << 8 | tally.is_load << 16 |
                            mode.is_matrix << 17;
    KnownCost& known = known_costs_[(access.shape->serial * 4 + manner * 0x9E37'79B1 / (1U << 30)) %
                                    known_costs_.size()];
    if (known.serial != access.shape->serial || known.manner != manner)
      known = {access.shape->serial, manner, model()};
    tally.requests += access.continues ? 0 : 1;
    tally.actual += known.cost.actual;
    tally.ideal += known.cost.ideal;
    if (known.cost.actual - known.cost.ideal > tally.worst_waste())
      keep_as_worst(tally, access, width, known.cost);
  }

  virtual void count(const Tally& tally, diag::Counters& counters) const = 0;
  // `line` sums the sites that share a line, an object and a direction. Empty if it is not worth a
  // warning.
  virtual std::optional<diag::Finding> describe(const Tally& line, const Object& object) const = 0;
  virtual sim::Space space() const = 0;

  const Narrator& narrator() const { return narrator_; }
  const std::deque<Tally>& tallies() const { return tallies_; }
  // Of some lanes of the worst request, from the start of the object.
  static std::vector<int64_t> worst_offsets(const Tally& tally, sim::LaneMask lanes,
                                            const Object& object);

 private:
  struct KnownCost {
    uint64_t serial = 0;
    uint32_t manner = 0;
    Cost cost;
  };

  Tally& tally_of(sim::Site site, bool is_load) {
    Tally*& tally = tallies_by_site_[2 * site + (is_load ? 1 : 0)];
    if (tally == nullptr) tally = &new_tally(site, is_load);
    return *tally;
  }
  Tally& new_tally(sim::Site site, bool is_load);
  static void keep_as_worst(Tally& tally, const sim::WarpAccess& access, uint32_t width, Cost cost);

  const Narrator& narrator_;
  std::vector<Tally*> tallies_by_site_;
  std::deque<Tally> tallies_;
  std::array<KnownCost, 4 * sim::Shapes::kCapacity> known_costs_;
};

// The common difference of a sequence, or 0 if it has none.
int64_t stride_of(const std::vector<int64_t>& offsets);

}  // namespace smemkit::analysis
