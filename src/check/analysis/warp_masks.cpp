// invalid-warp-mask: a mask that leaves out its caller, or names lanes that never come.
#include <fmt/core.h>

#include "check/analysis/analysis.hpp"

namespace smemkit::analysis {
namespace {

class WarpMasks final : public FaultAnalysis {
 public:
  explicit WarpMasks(const Narrator& narrator) : narrator_(narrator) {}

  void on_bad_mask(const sim::BadMask& fault) override {
    note({fault.who.site, fault.missing != 0, 0}, sim::count_lanes(fault.who.lanes), 0,
         [&] { return describe(fault); });
  }

  void report(Report& report) const override {
    FaultAnalysis::report(report);
    for (const auto& [key, finding] : faults()) report.explained_sites.insert(key[0]);
  }

 private:
  diag::Finding describe(const sim::BadMask& fault) const {
    const bool omits_caller = fault.missing == 0;
    diag::Finding finding =
        narrator_.finding(diag::Kind::kInvalidWarpMask, diag::Severity::kError,
                          omits_caller ? "a warp operation's mask leaves out lanes that call it"
                                       : "a warp operation's mask names lanes that never reach it");
    narrator_.add_location(
        finding, fault.who.site,
        fmt::format("called by {} with mask {:#010x}", lane_list(fault.who.lanes), fault.mask));
    finding.notes.push_back(fmt::format("in warp {} of {}, the mask names {}",
                                        fault.who.warp.index(),
                                        narrator_.block(fault.who.warp.block().index()),
                                        fault.mask == 0 ? "no lane" : lane_list(fault.mask)));
    if (omits_caller) {
      finding.help.emplace_back(
          "every caller must be in its own mask: pass 0xffffffff if the whole warp calls, "
          "or shift the mask to each group's lanes");
    } else {
      narrator_.add_location(finding, fault.elsewhere,
                             lane_list(fault.missing) + " went here instead");
      finding.help.emplace_back(
          "move the call out of the branch, or take the mask from `__ballot_sync` before the "
          "branch");
    }
    return finding;
  }

  const Narrator& narrator_;
};

}  // namespace

std::unique_ptr<Analysis> make_warp_masks(const Context& context) {
  return std::make_unique<WarpMasks>(context.narrator);
}

}  // namespace smemkit::analysis
