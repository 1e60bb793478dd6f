// Which races do no harm.
#pragma once

#include <map>
#include <unordered_map>
#include <utility>

#include "check/analysis/race/race_finding.hpp"

namespace smemkit::analysis {

// Both are called before a store takes effect.
Race::Excuse excuse_for(const sim::WarpAccess& access, const Stamp& stamp,
                        const Conflict& conflict);
Race::Excuse excuse_for(const sim::BulkRange& range, const Conflict& conflict);

// The races that are not even worth a warning.
class Exemptions {
 public:
  explicit Exemptions(const sim::Program& program) : program_(program) {}

  bool covers(const Race& race);

 private:
  bool is_in_group_scratch(const Race& race);
  bool is_by_groups(sim::Site site);
  bool follows_shuffled_read(const Race& race);

  const sim::Program& program_;
  std::unordered_map<sim::Site, bool> is_by_groups_;  // a racy kernel asks millions of times
  std::map<std::pair<sim::Site, sim::Site>, bool> is_shuffled_between_;
};

}  // namespace smemkit::analysis
