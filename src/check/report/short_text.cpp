#include "check/report/short_text.hpp"

#include <fmt/core.h>

#include <span>

#include "check/report/call_chain.hpp"
#include "check/report/remarks.hpp"
#include "check/report/text.hpp"

namespace smemkit::report {
namespace {

std::string line(const diag::SourceLocation& where, std::string_view level, std::string_view text) {
  const std::string place =
      where.known() ? fmt::format("{}:{}", printable(where.file), where.line) : "smemkit";
  return fmt::format("{}: {}: {}\n", place, level, printable(text));
}

std::string call_notes(const diag::LabelledLocation& location) {
  const std::vector<diag::SourceLocation> chain = whole_chain(location);
  std::string text;
  for (const size_t index : shown_calls(location))
    if (index != location.callees.size())
      text += line(chain[index], "note", call_label(location, index));
  return text;
}

std::string notes(std::span<const diag::LabelledLocation> locations) {
  std::string text;
  for (const diag::LabelledLocation& location : locations)
    if (location.where.known())
      text += line(location.where, "note", location.label) + call_notes(location);
  return text;
}

template <class Diagnostic>
std::string lines(const Diagnostic& diagnostic, std::string_view level, std::string_view prefix,
                  std::string_view code) {
  const std::string tests = tests_remark(diagnostic);
  const std::string message =
      fmt::format("{}{}{}{} [{}]", prefix, brief_message(diagnostic.message, diagnostic.kernel),
                  tests.empty() ? "" : ", ", tests, code);
  const std::span<const diag::LabelledLocation> locations = diagnostic.locations;
  if (locations.empty()) return line({}, level, message);
  return line(locations[0].where, level, message) + call_notes(locations[0]) +
         notes(locations.subspan(1));
}

}  // namespace

std::string to_short_text(const Report& report, Palette palette) {
  std::string text;
  for (const diag::Finding& finding : report.findings) {
    const Tone tone = finding.severity == diag::Severity::kError ? Tone::kError : Tone::kWarning;
    text += lines(finding, palette.paint(tone, name(finding.severity)), "", name(finding.kind)) +
            notes(lines_of_group(finding));
  }
  for (const diag::Incomplete& reason : report.incomplete)
    text +=
        lines(reason, palette.paint(Tone::kWarning, "warning"), "incomplete: ", name(reason.cause));
  for (const std::string& remark : run_remarks(report)) text += line({}, "note", remark);
  return text + conclusion_line(report, palette);
}

}  // namespace smemkit::report
