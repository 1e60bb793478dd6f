#include "check/report/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

#include "check/report/diagnostic.hpp"
#include "check/report/kernel_summary.hpp"
#include "check/report/library_code.hpp"
#include "check/report/remarks.hpp"
#include "check/report/trace_story.hpp"

namespace smemkit::report {
namespace {

std::string traces(const Report& report, SourceFiles& sources, Palette palette) {
  if (!report.traced_block || report.launches.empty()) return "";
  std::string text;
  for (const diag::Trace& trace : report.traces) text += render(trace, sources, palette) + "\n";
  const std::string title = palette.paint(Tone::kGood, "trace");
  if (report.traces.empty()) {
    text += fmt::format("{}: no launch ran block {}; choose another with --trace-block\n\n", title,
                        coordinates(*report.traced_block));
  } else if (report.traces.size() == diag::kMaxTracedLaunches &&
             report.traces.back().launch + 1 < report.launches.size()) {
    text += fmt::format("{}: only {} launches are traced\n\n", title, diag::kMaxTracedLaunches);
  }
  return text;
}

std::string kernel_costs(const Report& report, Palette palette) {
  std::string text;
  std::map<std::string, size_t> unlisted;  // by library
  for (const KernelSummary& summary : summarize(report.launches)) {
    const std::string library = library_of_kernel(report, summary.largest->kernel);
    if (library.empty() || report.policy.shows_library_warnings) {
      text += render(summary, report.architecture, palette) + "\n";
    } else {
      ++unlisted[library];
    }
  }
  for (const auto& [library, count] : unlisted)
    text += fmt::format("{}: checked {} of {}'s own too\n", palette.paint(Tone::kStrong, "note"),
                        counted(count, "kernel"), printable(library));
  return text;
}

}  // namespace

std::string conclusion(const Report& report) {
  const size_t errors = report.count(diag::Severity::kError);
  const size_t warnings = report.count(diag::Severity::kWarning);

  std::string text = errors > 0 ? counted(errors, "error") : "no errors";
  if (warnings > 0) text += " and " + counted(warnings, "warning");
  text += " in " + counted(report.launches.size(), "launch", "launches");
  if (!report.suppressed.empty())
    text += fmt::format(" ({} suppressed)", counted(report.suppressed.size(), "finding"));
  if (!report.folded.empty())
    text += fmt::format(" ({} folded)", counted(report.folded.size(), "library warning"));
  if (errors == 0 && verdict(report) == Verdict::kErrors) text += "; --strict fails on warnings";
  if (!report.incomplete.empty()) text += ", but the check is incomplete";
  if (report.program.exit_code.value_or(0) != 0)
    text += fmt::format("; the program returned {}", report.program.exit_code.value_or(0));
  return text;
}

std::string conclusion_line(const Report& report, Palette palette) {
  const Verdict result = verdict(report);
  const bool all_well = result == Verdict::kClean && report.program.exit_code == 0;
  const Tone tone = result == Verdict::kErrors ? Tone::kError
                    : all_well                 ? Tone::kGood
                                               : Tone::kWarning;
  return palette.paint(tone, "smemkit: " + conclusion(report)) + "\n";
}

std::string to_text(const Report& report, Palette palette) {
  SourceFiles sources;
  std::string text = traces(report, sources, palette);

  const size_t shown = std::min(report.findings.size(), kMaxShownFindings);
  for (const diag::Finding& finding : std::span(report.findings).first(shown))
    text += render(finding, sources, palette) + "\n";
  if (shown < report.findings.size())
    text += fmt::format("... and {}; --json lists them all\n\n",
                        counted(report.findings.size() - shown, "more finding"));

  for (const diag::Incomplete& reason : report.incomplete)
    text += render(reason, sources, palette) + "\n";
  text += kernel_costs(report, palette);
  for (const std::string& remark : run_remarks(report))
    text += fmt::format("{}: {}\n", palette.paint(Tone::kStrong, "note"), printable(remark));
  return text + conclusion_line(report, palette);
}

}  // namespace smemkit::report
