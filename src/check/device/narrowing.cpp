#include "check/device/narrowing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "check/analysis/skipped_work.hpp"
#include "check/device/device.hpp"
#include "check/diag/abridged_name.hpp"

namespace smemkit::device {
namespace {

constexpr const char* kSpoiledResults = "the program's own results may be wrong as a result";

// A larger download is taken for results, which the host only compares or prints.
constexpr uint64_t kMaxCountBytes = 16;

}  // namespace

std::string Narrowing::reason_to_skip(const sim::Program& program) {
  const diag::Settings& settings = device_.settings;
  if (!settings.kernel_pattern.empty()) {
    if (!kernel_filter_) kernel_filter_ = diag::make_kernel_filter(settings.kernel_pattern);
    const std::string symbol(program.kernel->name);
    if (!kernel_filter_(program.name) && !kernel_filter_(program.short_name) &&
        !(diag::was_left_mangled(symbol) && kernel_filter_(symbol)))
      return "it does not match --kernel";
  }
  if (settings.max_launches != 0 && admitted_launches_ == settings.max_launches)
    return fmt::format("--max-launches is {}", settings.max_launches);
  return {};
}

bool Narrowing::admit(const sim::Launch& launch) {
  const sim::Program& program = *launch.program;
  if (const std::string why = reason_to_skip(program); !why.empty()) {
    device_.report({.cause = diag::Cause::kSkipped,
                    .message = fmt::format("launches of kernel `{}` were skipped: {}",
                                           program.short_name, why),
                    .kernel = program.name,
                    .notes = {kSpoiledResults}});
    analysis::mark_reachable_stale(launch);
    return false;
  }
  ++admitted_launches_;
  if (launch.is_sampled())
    device_.report(
        {.cause = diag::Cause::kSkipped,
         .message = fmt::format("kernel `{}` ran {} of its {} blocks; the others were skipped",
                                program.short_name, launch.blocks_to_run(), launch.blocks()),
         .kernel = program.name,
         .notes = {"its counts cover only the blocks that ran", kSpoiledResults}});
  return true;
}

bool Narrowing::host_may_know_stale_data() const {
  if (has_downloaded_stale_data_) return true;
  return device_.settings.may_skip_work() &&
         std::ranges::any_of(device_.memory.global().live_allocations(),
                             [](const sim::Allocation* allocation) {
                               return allocation->is_stale && allocation->is_on_host();
                             });
}

diag::Findings Narrowing::discount_stale_host(const diag::Findings& findings) {
  if (findings.empty() || !host_may_know_stale_data()) return findings;
  diag::Findings kept;
  for (diag::Finding finding : findings.all()) {
    const bool is_error = finding.severity == diag::Severity::kError;
    if (is_error && has_downloaded_stale_count_ && finding.depends_on_sizes) {
      device_.report({.cause = diag::Cause::kSkipped,
                      .message = "withheld, as the host may have taken a size from skipped work: " +
                                 finding.message,
                      .kernel = finding.kernel,
                      .locations = finding.locations,
                      .help = {"to settle it, skip nothing and use a smaller input"}});
      continue;
    }
    if (is_error)
      finding.notes.emplace_back("before this, the host could read results of skipped work");
    kept.add(std::move(finding));
  }
  return kept;
}

void Narrowing::carry_staleness(sim::Allocation* to, const sim::Allocation* from, uint64_t bytes) {
  const bool is_from_host = from == nullptr || from->is_on_host();
  const bool is_stale = is_from_host ? host_may_know_stale_data() : from->is_stale;
  if (is_stale && (to == nullptr || to->is_on_host())) {
    has_downloaded_stale_data_ = true;
    has_downloaded_stale_count_ |= !is_from_host && bytes <= kMaxCountBytes;
  }
  if (to == nullptr) return;
  if (is_stale) {
    analysis::mark_stale(*to);
  } else if (bytes == to->size) {
    to->is_stale = false;
  }
}

}  // namespace smemkit::device
