// An analysis watches one executor's share of a launch, and then says what it saw.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "check/analysis/narrator.hpp"
#include "check/analysis/streams/work.hpp"
#include "check/diag/array_use.hpp"
#include "check/diag/finding.hpp"
#include "check/diag/launch.hpp"
#include "check/diag/trace.hpp"
#include "check/sim/observer.hpp"

namespace smemkit::analysis {

class GlobalWatch;
struct RacingReads;

struct Context {
  const sim::Launch& launch;
  const Narrator& narrator;
  GlobalWatch& global_watch;
  RacingReads& racing_reads;
  std::optional<diag::Dim3> trace_block;
  bool may_skip_work = false;
};

// The allocations that a launch has touched.
struct Footprints {
  std::set<sim::Allocation*> read;
  std::set<sim::Allocation*> written;
};

struct Report {
  diag::Findings findings;
  std::map<sim::Site, diag::Counters> counters;
  std::optional<diag::Trace> trace;
  std::vector<diag::ArrayUse> array_uses;
  // Where a fault is reported that accounts for any undefined value read there.
  std::set<sim::Site> explained_sites;
  Footprints footprints;  // only if work may be skipped
  streams::KernelEffects effects;
};

class Analysis : public sim::Observer {
 public:
  // Faults are only reported from a run on one thread, so only other results need to be merged.
  virtual bool has_faults() const { return false; }
  // Takes in what `other`, which is of the same class, saw of other blocks.
  virtual void absorb(Analysis& /*other*/) {}
  virtual void report(Report& report) const = 0;
};

using Analyses = std::vector<std::unique_ptr<Analysis>>;

// One of each, in the order in which they report.
Analyses make_analyses(const Context& context);

std::unique_ptr<Analysis> make_races(const Context& context);
std::unique_ptr<Analysis> make_bad_accesses(const Context& context);
std::unique_ptr<Analysis> make_undefined_uses(const Context& context);
std::unique_ptr<Analysis> make_warp_masks(const Context& context);
std::unique_ptr<Analysis> make_halts(const Context& context);
std::unique_ptr<Analysis> make_breaches(const Context& context);
std::unique_ptr<Analysis> make_bank_conflicts(const Context& context);
std::unique_ptr<Analysis> make_coalescing(const Context& context);
std::unique_ptr<Analysis> make_touch_recorder(const Context& context);
// Null unless a trace is wanted.
std::unique_ptr<Analysis> make_trace_recorder(const Context& context);

// Counts faults by key, and keeps for each key the first witness of the highest weight.
class FaultAnalysis : public Analysis {
 public:
  bool has_faults() const override { return !faults_.empty(); }
  void report(Report& report) const override {
    for (const auto& [key, finding] : faults_) report.findings.add(finding);
  }

 protected:
  using Key = std::array<uint64_t, 3>;

  template <class Describe>
  void note(const Key& key, uint64_t count, uint64_t weight, Describe describe) {
    const auto [found, is_new] = faults_.try_emplace(key);
    diag::Finding& finding = found->second;
    const uint64_t total = is_new ? count : finding.count + count;
    if (is_new || weight > finding.weight) {
      finding = describe();
      finding.weight = weight;
    }
    finding.count = total;
  }
  const std::map<Key, diag::Finding>& faults() const { return faults_; }

 private:
  std::map<Key, diag::Finding> faults_;
};

}  // namespace smemkit::analysis
