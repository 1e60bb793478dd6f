// Shared-memory counters, bank-conflict warnings, and the record of accesses from which their
// advice is worked out when the run has ended. Atomics are not counted.
#include <fmt/core.h>

#include <algorithm>

#include "check/analysis/access_log.hpp"
#include "check/analysis/cost_analysis.hpp"
#include "check/sim/vectorized.hpp"

namespace smemkit::analysis {
namespace {

using diag::aligned;
using diag::kBankBytes;

class BankConflicts final : public CostAnalysis {
 public:
  explicit BankConflicts(const Context& context) : CostAnalysis(context), log_(context.narrator) {}

  void on_access(const sim::WarpAccess& access) override { add_(*this, access); }

  void absorb(Analysis& other) override {
    CostAnalysis::absorb(other);
    log_.absorb(static_cast<BankConflicts&>(other).log_);
  }

  void report(Report& report) const override {
    CostAnalysis::report(report);
    AccessLog worst_requests(narrator());
    for (const Tally& tally : tallies()) {
      if (tally.worst_waste() == 0) continue;
      worst_requests.add_one(tally.site,
                             tally.is_load ? sim::AccessKind::kLoad : sim::AccessKind::kStore,
                             tally.worst.lanes, tally.worst.offsets);
    }
    report.array_uses = log_.uses(worst_requests);
  }

 private:
  static void add_request(BankConflicts& self, const sim::WarpAccess& access) {
    const sim::MemoryMode& mode = access.instruction->memory;
    if (mode.has_cost()) self.log_.add(access);
    if (access.kind == sim::AccessKind::kAtomic) return;
    const uint32_t width = std::min<uint32_t>(mode.issued_width, 16);
    self.add(access, width, std::max(width, kBankBytes), [&] {
      return diag::bank_cost({aligned(access.offsets, width), access.lanes, width,
                              access.kind == sim::AccessKind::kLoad && !mode.is_matrix});
    });
  }

  sim::Space space() const override { return sim::Space::kShared; }

  void count(const Tally& tally, diag::Counters& counters) const override {
    (tally.is_load ? counters.shared_load : counters.shared_store) +=
        {tally.requests, tally.elements, tally.actual, tally.actual - tally.ideal};
  }

  std::optional<diag::Finding> describe(const Tally& line, const Object& object) const override {
    const Pattern& worst = line.worst;
    const diag::LaneOffsets offsets = aligned(worst.offsets, worst.width);
    const sim::LaneMask queue = diag::worst_bank_lanes(
        {offsets, worst.lanes, worst.width, line.is_load && !line.is_matrix});
    diag::Finding finding =
        narrator().finding(diag::Kind::kBankConflict, diag::Severity::kWarning,
                           fmt::format("{}-way bank conflict {} {}", sim::count_lanes(queue),
                                       line.is_load ? "reading" : "writing", object.phrase),
                           object.name);
    narrator().add_location(
        finding, line.site,
        fmt::format("{} wavefronts per request, where {} {} possible", worst.cost.actual,
                    worst.cost.ideal, worst.cost.ideal == 1 ? "is" : "are"));
    finding.notes.push_back(fmt::format(
        "in warp {}, {} {} bytes {} of {}, all in bank {}", line.worst_warp, lane_list(queue),
        line.is_load ? "read" : "write", number_list(worst_offsets(line, queue, object)),
        object.phrase, offsets[sim::first_lane(queue)] / kBankBytes % diag::kBanks));
    finding.notes.push_back(fmt::format("this line took {} for {}",
                                        counted(line.actual, "wavefront"),
                                        counted(line.requests, "request")));
    return finding;
  }

  AccessLog log_;
  void (*add_)(BankConflicts&, const sim::WarpAccess&) = sim::vectorized<&add_request>();
};

}  // namespace

std::unique_ptr<Analysis> make_bank_conflicts(const Context& context) {
  return std::make_unique<BankConflicts>(context);
}

}  // namespace smemkit::analysis
