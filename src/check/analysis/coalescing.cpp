// Global-memory counters, and uncoalesced warnings. Atomics are not counted.
#include <fmt/core.h>

#include <algorithm>

#include "check/analysis/cost_analysis.hpp"
#include "check/sim/vectorized.hpp"

namespace smemkit::analysis {
namespace {

// A row that starts off a sector's edge wastes one or two sectors, which is no cause for a warning.
constexpr uint32_t kLeastWasteWorthAWarning = 4;

// `offsets` count from a sector's start, and each is a multiple of the width.
[[gnu::noinline]] Cost sector_cost(const sim::Row& offsets, sim::LaneMask lanes, uint32_t width) {
  std::array<uint32_t, sim::kWarpSize> sorted;
  uint32_t count = 0;
  for (const uint32_t lane : sim::Each(lanes)) sorted[count++] = offsets[lane];
  if (!std::is_sorted(sorted.begin(), sorted.begin() + count))
    std::sort(sorted.begin(), sorted.begin() + count);
  uint32_t sectors = 0, bytes = 0;
  for (uint32_t i = 0; i < count; ++i) {
    sectors += i == 0 || sorted[i] / sim::kSectorBytes != sorted[i - 1] / sim::kSectorBytes;
    bytes += i == 0 || sorted[i] != sorted[i - 1] ? width : 0;
  }
  return {sectors, (bytes + sim::kSectorBytes - 1) / sim::kSectorBytes};
}

class Coalescing final : public CostAnalysis {
 public:
  using CostAnalysis::CostAnalysis;

  void on_access(const sim::WarpAccess& access) override {
    if (access.kind != sim::AccessKind::kAtomic) add_(*this, access);
  }

 private:
  static void add_request(Coalescing& self, const sim::WarpAccess& access) {
    self.add(access, access.width, sim::kSectorBytes, [&]() -> Cost {
      if (!access.is_contiguous) return sector_cost(access.offsets, access.lanes, access.width);
      return {access.highest / sim::kSectorBytes - access.lowest / sim::kSectorBytes + 1,
              access.width};
    });
  }

  sim::Space space() const override { return sim::Space::kGlobal; }

  void count(const Tally& tally, diag::Counters& counters) const override {
    (tally.is_load ? counters.global_load : counters.global_store) +=
        {tally.requests, tally.elements, tally.actual};
  }

  std::optional<diag::Finding> describe(const Tally& line, const Object& object) const override {
    if (line.actual < 2 * line.ideal || line.worst_waste() < kLeastWasteWorthAWarning)
      return std::nullopt;
    const Pattern& worst = line.worst;
    diag::Finding finding = narrator().finding(
        diag::Kind::kUncoalesced, diag::Severity::kWarning,
        fmt::format("uncoalesced {} of {}", line.is_load ? "read" : "write", object.phrase),
        object.name);
    narrator().add_location(finding, line.site,
                            fmt::format("{} sectors per request, where {} would hold the data",
                                        worst.cost.actual, worst.cost.ideal));
    const std::vector<int64_t> offsets = worst_offsets(line, worst.lanes, object);
    finding.notes.push_back(fmt::format("in warp {}, {} {} {} each at bytes {}", line.worst_warp,
                                        lane_list(worst.lanes), line.is_load ? "read" : "write",
                                        counted(worst.width, "byte"), number_list(offsets)));
    finding.notes.push_back(fmt::format("this line took {} of 32 bytes for {}",
                                        counted(line.actual, "sector"),
                                        counted(line.requests, "request")));
    const int64_t stride = stride_of(offsets);
    finding.help.push_back(fmt::format(
        "{}let neighbouring lanes use neighbouring elements, by way of a shared tile if need be",
        stride == 0 ? "" : fmt::format("lanes are {} bytes apart; ", stride)));
    return finding;
  }

  void (*add_)(Coalescing&, const sim::WarpAccess&) = sim::vectorized<&add_request>();
};

}  // namespace

std::unique_ptr<Analysis> make_coalescing(const Context& context) {
  return std::make_unique<Coalescing>(context);
}

}  // namespace smemkit::analysis
