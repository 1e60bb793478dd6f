#include "check/report/short_text.hpp"

#include <fmt/core.h>

#include <span>

#include "check/report/text.hpp"

namespace smemkit::report {
namespace {

std::string line(const diag::SourceLocation& where, std::string_view level, std::string_view text) {
  const std::string place =
      where.known() ? fmt::format("{}:{}", printable(where.file), where.line) : "smemkit";
  return fmt::format("{}: {}: {}\n", place, level, printable(text));
}

std::string lines(std::span<const diag::LabelledLocation> locations, std::string_view level,
                  std::string_view message) {
  if (locations.empty()) return line({}, level, message);
  std::string text = line(locations[0].where, level, message);
  for (const auto& [where, label, callees, callers] : locations.subspan(1))
    if (where.known()) text += line(where, "note", label);
  return text;
}

}  // namespace

std::string to_short_text(const Report& report, Palette palette) {
  std::string text;
  for (const diag::Finding& finding : report.findings) {
    const Tone tone = finding.severity == diag::Severity::kError ? Tone::kError : Tone::kWarning;
    text += lines(finding.locations, palette.paint(tone, name(finding.severity)),
                  fmt::format("{} [{}]", finding.message, name(finding.kind)));
  }
  for (const diag::Incomplete& reason : report.incomplete)
    text += lines(reason.locations, palette.paint(Tone::kWarning, "warning"),
                  fmt::format("incomplete: {} [{}]", reason.message, name(reason.cause)));
  return text + conclusion_line(report, palette);
}

}  // namespace smemkit::report
