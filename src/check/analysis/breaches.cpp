// invalid-instruction: operands or state for which PTX leaves an instruction undefined.
#include <fmt/core.h>

#include "check/analysis/analysis.hpp"
#include "check/analysis/breach_wording.hpp"

namespace smemkit::analysis {
namespace {

std::string_view memory_name(sim::Space space) {
  return space == sim::Space::kShared ? "shared" : space == sim::Space::kLocal ? "local" : "global";
}

class Breaches final : public FaultAnalysis {
 public:
  explicit Breaches(const Narrator& narrator) : narrator_(narrator) {}

  void on_breach(const sim::Breach& breach, bool ends_launch) override {
    note({breach.who.site, static_cast<uint64_t>(breach.rule), 0},
         sim::count_lanes(breach.who.lanes), 0, [&] { return describe(breach, ends_launch); });
  }

  // Lanes that are missing leave their part of the result undefined.
  void report(Report& report) const override {
    FaultAnalysis::report(report);
    for (const auto& [key, finding] : faults())
      if (key[1] == static_cast<uint64_t>(sim::Rule::kWholeWarp))
        report.explained_sites.insert(key[0]);
  }

 private:
  diag::Finding describe(const sim::Breach& breach, bool ends_launch) const {
    const BreachWording& wording = wording_of(breach.rule);
    diag::Finding finding = narrator_.finding(wording.kind, wording.severity, wording.what);
    finding.aspect = wording.what;
    finding.stopped_launch = ends_launch;
    narrator_.add_location(finding, breach.who.site,
                           fmt::format("run by {}, {}", narrator_.thread(breach.who.first_thread()),
                                       narrator_.block(breach.who.warp.block().index())));
    if (breach.other != sim::kNoSite)
      narrator_.add_location(finding, breach.other, std::string(wording.other));
    const auto [first, second] = breach.values;
    if (!wording.note.empty())
      finding.notes.push_back(
          fmt::format(fmt::runtime(wording.note), first, second,
                      fmt::arg("lanes", lane_list(static_cast<sim::LaneMask>(first))),
                      fmt::arg("space", memory_name(static_cast<sim::Space>(first & 0xFF)))));
    if (ends_launch) finding.notes.emplace_back("the launch ends here");
    finding.help.emplace_back(wording.help);
    return finding;
  }

  const Narrator& narrator_;
};

}  // namespace

std::unique_ptr<Analysis> make_breaches(const Context& context) {
  return std::make_unique<Breaches>(context.narrator);
}

}  // namespace smemkit::analysis
