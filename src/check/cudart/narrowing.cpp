#include "check/cudart/narrowing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "check/analysis/skipped_work.hpp"

namespace smemkit::cudart {
namespace {

constexpr const char* kSpoiledResults = "the program's own results may be wrong as a result";

// A larger download is taken for results, which the host only compares or prints.
constexpr uint64_t kMaxCountBytes = 16;

// Empty if the launch is to run.
std::string reason_to_skip(Runtime& state, const std::string& kernel) {
  const diag::Settings& settings = state.settings;
  if (!settings.kernel_pattern.empty()) {
    if (!state.kernel_filter)
      state.kernel_filter = diag::make_kernel_filter(settings.kernel_pattern);
    if (!state.kernel_filter(kernel)) return "it does not match --kernel";
  }
  if (settings.max_launches != 0 && state.admitted_launches == settings.max_launches)
    return fmt::format("--max-launches is {}", settings.max_launches);
  return {};
}

}  // namespace

bool admit_launch(Runtime& state, const sim::Launch& launch) {
  const sim::Program& program = *launch.program;
  if (const std::string why = reason_to_skip(state, program.name); !why.empty()) {
    state.report({.cause = diag::Cause::kSkipped,
                  .message = fmt::format("launches of kernel `{}` were skipped: {}",
                                         program.short_name, why),
                  .kernel = program.name,
                  .notes = {kSpoiledResults}});
    analysis::mark_reachable_stale(launch);
    return false;
  }
  ++state.admitted_launches;
  if (launch.is_sampled())
    state.report(
        {.cause = diag::Cause::kSkipped,
         .message = fmt::format("kernel `{}` ran {} of its {} blocks; the others were skipped",
                                program.short_name, launch.blocks_to_run(), launch.blocks()),
         .kernel = program.name,
         .notes = {"its counts cover only the blocks that ran", kSpoiledResults}});
  return true;
}

bool host_may_know_stale_data(const Runtime& state) {
  if (state.has_downloaded_stale_data) return true;
  return state.settings.may_skip_work() &&
         std::ranges::any_of(state.memory.live_allocations(),
                             [](const sim::Allocation* allocation) {
                               return allocation->is_stale && allocation->is_on_host();
                             });
}

diag::Findings discount_stale_host(Runtime& state, const diag::Findings& findings) {
  if (!host_may_know_stale_data(state)) return findings;
  diag::Findings kept;
  for (diag::Finding finding : findings.all()) {
    const bool is_error = finding.severity == diag::Severity::kError;
    if (is_error && state.has_downloaded_stale_count && finding.depends_on_sizes) {
      state.report({.cause = diag::Cause::kSkipped,
                    .message = "withheld, as the host may have taken a size from skipped work: " +
                               finding.message,
                    .kernel = finding.kernel,
                    .locations = finding.locations,
                    .help = {"to settle it, skip nothing and use a smaller input"}});
      continue;
    }
    if (is_error)
      finding.notes.emplace_back("before this launch, the host could read results of skipped work");
    kept.add(std::move(finding));
  }
  return kept;
}

void carry_staleness(Runtime& state, sim::Allocation* to, const sim::Allocation* from,
                     uint64_t bytes) {
  const bool is_from_host = from == nullptr || from->is_on_host();
  const bool is_stale = is_from_host ? host_may_know_stale_data(state) : from->is_stale;
  if (is_stale && (to == nullptr || to->is_on_host())) {
    state.has_downloaded_stale_data = true;
    state.has_downloaded_stale_count |= !is_from_host && bytes <= kMaxCountBytes;
  }
  if (to == nullptr) return;
  if (is_stale) {
    analysis::mark_stale(*to);
  } else if (bytes == to->size) {
    to->is_stale = false;
  }
}

}  // namespace smemkit::cudart
