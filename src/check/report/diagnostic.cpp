#include "check/report/diagnostic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "check/report/call_chain.hpp"
#include "check/report/remarks.hpp"

namespace smemkit::report {
namespace {

using diag::LabelledLocation;

constexpr size_t kMaxCodeWidth = 160;

// The part of a line to underline: its code, without the indent and a trailing comment.
struct Extent {
  size_t indent = 0;
  size_t length = 1;
};

Extent code_extent(std::string_view line) {
  const size_t begin = line.find_first_not_of(' ');
  if (begin == std::string_view::npos) return {};
  bool in_string = false;
  for (size_t i = begin + 1; i < line.size(); ++i) {
    if (line[i] == '\\') {
      ++i;
    } else if (line[i] == '"') {
      in_string = !in_string;
    } else if (!in_string && line.substr(i, 2) == "//") {
      line = line.substr(0, i);
    }
  }
  return {begin, width(line.substr(begin, line.find_last_not_of(' ') + 1 - begin))};
}

std::string position(const diag::SourceLocation& where) {
  std::string text = fmt::format("{}:{}", printable(where.file), where.line);
  if (where.column != 0) text += fmt::format(":{}", where.column);
  return text;
}

class Diagnostic {
 public:
  Diagnostic(std::span<const LabelledLocation> locations, Tone tone, SourceFiles& sources,
             Palette palette)
      : locations_(locations), tone_(tone), sources_(sources), palette_(palette) {
    for (const auto& location : locations)
      gutter_ = std::max(gutter_, std::to_string(location.where.line).size());
  }

  void add_headline(std::string_view level, std::string_view code, std::string_view message) {
    text_ += palette_.paint(tone_, fmt::format("{}[{}]", level, code));
    text_ += palette_.paint(Tone::kStrong, ": " + printable(message)) + "\n";
  }

  // One excerpt per file, starting with the primary location's.
  void add_excerpts() {
    std::vector<std::string_view> files;
    for (const auto& location : locations_) {
      if (!location.where.known() || std::ranges::count(files, location.where.file) > 0) continue;
      text_ += fmt::format("{:{}}{} {}\n", "", gutter_,
                           palette_.paint(Tone::kFrame, files.empty() ? "-->" : ":::"),
                           position(location.where));
      files.emplace_back(location.where.file);
      add_excerpt(location.where.file);
    }
    for (const auto& [where, label, callees, callers] : locations_) {
      if (!where.known() && !label.empty()) add_remark("note", label + " (at an unknown line)");
    }
  }

  // Where there are several locations, each chain stands under its label.
  void add_chains() {
    constexpr std::string_view kKind = "calls";
    for (const LabelledLocation& location : locations_) {
      const std::string chain = chain_text(location);
      if (chain.empty()) continue;
      add_remark(kKind, locations_.size() == 1 ? chain : location.label);
      if (locations_.size() > 1)
        text_ += fmt::format("{:{}}{}\n", "", gutter_ + kKind.size() + 5, printable(chain));
    }
  }

  void add_remark(std::string_view kind, std::string_view remark) {
    text_ += fmt::format("{:{}} {} {}: {}\n", "", gutter_, palette_.paint(Tone::kFrame, "="),
                         palette_.paint(Tone::kStrong, kind), printable(remark));
  }

  void add_remarks(std::string_view kind, std::span<const std::string> remarks) {
    for (const std::string& remark : remarks) add_remark(kind, remark);
  }

  const std::string& text() const { return text_; }

 private:
  void add_excerpt(const std::string& file) {
    std::vector<const LabelledLocation*> marks;
    for (const auto& location : locations_)
      if (location.where.known() && location.where.file == file) marks.push_back(&location);
    std::ranges::sort(marks, {},
                      [](const auto* mark) { return std::pair(mark->where.line, mark); });

    add_row("", "");
    uint32_t previous = 0;
    for (const LabelledLocation* mark : marks) {
      const uint32_t line = mark->where.line;
      if (previous != 0 && line == previous + 2)
        add_row(std::to_string(line - 1), code(file, line - 1));
      if (previous != 0 && line > previous + 2) text_ += palette_.paint(Tone::kFrame, "...") + "\n";
      const std::string source = code(file, line);
      if (line != previous) add_row(std::to_string(line), source);
      add_underline(code_extent(source), mark->label, mark == locations_.data());
      previous = line;
    }
    add_row("", "");
  }

  std::string code(const std::string& file, uint32_t line) {
    const auto source = sources_.line({file, line});
    return source ? shorten(printable(*source), kMaxCodeWidth) : "(source not available)";
  }

  void add_underline(Extent extent, std::string_view label, bool primary) {
    std::string underline(extent.length, primary ? '^' : '-');
    if (!label.empty()) underline.append(" ").append(printable(label));
    add_row("", std::string(extent.indent, ' ') +
                    palette_.paint(primary ? tone_ : Tone::kFrame, underline));
  }

  void add_row(std::string_view number, std::string_view content) {
    text_ += palette_.paint(Tone::kFrame, fmt::format("{:>{}} |", number, gutter_));
    text_ += content.empty() ? "\n" : fmt::format(" {}\n", content);
  }

  std::span<const LabelledLocation> locations_;
  Tone tone_;
  SourceFiles& sources_;
  Palette palette_;
  size_t gutter_ = 1;
  std::string text_;
};

}  // namespace

std::string render(const diag::Finding& finding, SourceFiles& sources, Palette palette) {
  const Tone tone = finding.severity == diag::Severity::kError ? Tone::kError : Tone::kWarning;
  Diagnostic diagnostic(finding.locations, tone, sources, palette);
  diagnostic.add_headline(name(finding.severity), name(finding.kind),
                          brief_message(finding.message, finding.kernel));
  diagnostic.add_excerpts();
  diagnostic.add_chains();
  diagnostic.add_remarks("note", all_notes(finding));
  if (finding.kernel.empty()) {
    if (finding.count > 1) diagnostic.add_remark("note", "seen " + counted(finding.count, "time"));
  } else if (finding.launch_count > 1) {
    diagnostic.add_remark(
        "note", fmt::format("seen in {} launches; the details are from launch {} of the run",
                            finding.launch_count, finding.launch + 1));
  }
  diagnostic.add_remarks("help", finding.help);
  if (std::ranges::any_of(finding.locations, [](const auto& at) { return at.where.file.empty(); }))
    diagnostic.add_remark("help", "build with `-g -lineinfo` to see the source lines");
  return diagnostic.text();
}

std::string render(const diag::Incomplete& reason, SourceFiles& sources, Palette palette) {
  Diagnostic diagnostic(reason.locations, Tone::kWarning, sources, palette);
  diagnostic.add_headline("incomplete", name(reason.cause),
                          brief_message(reason.message, reason.kernel));
  diagnostic.add_excerpts();
  diagnostic.add_chains();
  diagnostic.add_remarks("note", all_notes(reason));
  diagnostic.add_remarks("help", reason.help);
  return diagnostic.text();
}

}  // namespace smemkit::report
