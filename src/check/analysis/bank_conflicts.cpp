// Shared-memory counters, and bank-conflict warnings. Atomics are not counted.
#include <fmt/core.h>

#include <algorithm>

#include "check/analysis/cost_analysis.hpp"
#include "check/sim/vectorized.hpp"

namespace smemkit::analysis {
namespace {

// A merged request starts at the aligned address below that of its first part.
sim::Row aligned(const sim::Row& exact, uint32_t width) {
  sim::Row offsets = exact;
  for (uint32_t& offset : offsets) offset &= ~(width - 1);
  return offsets;
}

class BankConflicts final : public CostAnalysis {
 public:
  using CostAnalysis::CostAnalysis;

  void on_access(const sim::WarpAccess& access) override {
    if (access.kind != sim::AccessKind::kAtomic) add_(*this, access);
  }

 private:
  static void add_request(BankConflicts& self, const sim::WarpAccess& access) {
    const sim::MemoryMode& mode = access.instruction->memory;
    const uint32_t width = std::min<uint32_t>(mode.issued_width, 16);
    self.add(access, width, std::max(width, kBankBytes), [&] {
      return bank_cost({aligned(access.offsets, width), access.lanes, width,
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
    const sim::Row offsets = aligned({worst.offsets}, worst.width);
    const sim::LaneMask queue =
        worst_bank_lanes({offsets, worst.lanes, worst.width, line.is_load && !line.is_matrix});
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
        object.phrase, offsets[sim::first_lane(queue)] / kBankBytes % kBanks));
    finding.notes.push_back(fmt::format("this line took {} for {}",
                                        counted(line.actual, "wavefront"),
                                        counted(line.requests, "request")));
    finding.help.push_back(advice(line, object));
    return finding;
  }

  // The first few lanes tell the stride: in a narrow block, later ones are in the next row.
  static std::string advice(const Tally& line, const Object& object) {
    const uint32_t unit = std::max(line.worst.width, kBankBytes);
    std::vector<int64_t> offsets = worst_offsets(line, line.worst.lanes, object);
    offsets.resize(std::min<size_t>(offsets.size(), 4));
    const int64_t stride = stride_of(offsets);
    if (stride == 0 || stride % (2 * unit) != 0)
      return "change the row length, or swizzle the index, so that these lanes fall in different "
             "banks";
    if (stride < 32)
      return fmt::format(
          "lanes are {} bytes apart; let neighbouring lanes use neighbouring elements", stride);
    return fmt::format(
        "lanes are {} bytes apart; if that is one row, pad each row by {} bytes or swizzle it",
        stride, unit);
  }

  void (*add_)(BankConflicts&, const sim::WarpAccess&) = sim::vectorized<&add_request>();
};

}  // namespace

std::unique_ptr<Analysis> make_bank_conflicts(const Context& context) {
  return std::make_unique<BankConflicts>(context);
}

}  // namespace smemkit::analysis
