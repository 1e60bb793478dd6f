// Tells which code runs on behalf of CUB's thread, warp and block collectives: their own, and the
// operators that they are given.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "check/sim/observer.hpp"
#include "check/sim/program.hpp"

namespace smemkit::analysis {

class CubCollectives {
 public:
  explicit CubCollectives(const sim::Program& program) : program_(program) {}

  bool are_running(const sim::Culprits& who);

 private:
  bool contain(sim::Site site);
  std::set<diag::SourceLocation> find_places() const;

  const sim::Program& program_;
  std::optional<std::set<diag::SourceLocation>> places_;
  std::map<sim::Site, bool> answers_;
};

}  // namespace smemkit::analysis
