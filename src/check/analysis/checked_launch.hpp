// Runs one launch under every analysis. The outcome does not depend on the number of threads.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "check/analysis/streams/work.hpp"
#include "check/diag/array_use.hpp"
#include "check/diag/finding.hpp"
#include "check/diag/launch.hpp"
#include "check/diag/trace.hpp"
#include "check/sim/executor.hpp"

namespace smemkit::analysis {

struct Options {
  unsigned jobs = 1;
  uint64_t max_instructions = 0;  // 0: no limit
  std::optional<diag::Dim3> trace_block;
  bool may_skip_work = false;  // in this launch or another of the program
  std::function<void(uint64_t blocks, uint64_t instructions)> progress;  // called from any thread
};

struct Outcome {
  diag::Launch launch;
  diag::Findings findings;
  std::optional<diag::Trace> trace;
  std::vector<diag::ArrayUse> array_uses;
  std::optional<sim::Stop::Reason> stop;  // if the launch ended early
  std::optional<diag::Incomplete> incomplete;
  std::string output;  // of printf
  streams::KernelEffects effects;
};

// The launch's name and sizes, with no counts.
diag::Launch summary_of(const sim::Launch& launch);

Outcome check_launch(const sim::Launch& launch, const Options& options);

}  // namespace smemkit::analysis
