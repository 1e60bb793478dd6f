// What a finding says for each rule of PTX.
#pragma once

#include <string_view>

#include "check/diag/finding.hpp"
#include "check/sim/breach.hpp"

namespace smemkit::analysis {

struct BreachWording {
  sim::Rule rule;
  std::string_view what;
  // A format for the breach's values, {0} and {1}. {lanes} and {space} spell out the first.
  std::string_view note;
  std::string_view other;  // labels the breach's other site
  std::string_view help;
  diag::Kind kind = diag::Kind::kInvalidInstruction;
  diag::Severity severity = diag::Severity::kError;
};

const BreachWording& wording_of(sim::Rule rule);

}  // namespace smemkit::analysis
