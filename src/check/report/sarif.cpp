#include "check/report/sarif.hpp"

#include <fmt/core.h>

#include <array>
#include <cctype>
#include <filesystem>
#include <ostream>

#include "check/report/call_chain.hpp"
#include "check/report/json_values.hpp"
#include "check/report/remarks.hpp"

namespace smemkit::report {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSchema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
constexpr const char* kBase = "WORKING_FOLDER";

struct Rule {
  const char* title;
  const char* description;
  const char* level = "error";
};

// In the order of diag::Kind.
constexpr std::array<Rule, diag::kKindCount> kRules = {{
    {"Data race", "Two threads touch the same byte, one writes, and nothing orders them."},
    {"Divergent barrier", "A block's threads do not all reach the same __syncthreads()."},
    {"Access out of bounds", "An access leaves its allocation or its shared array."},
    {"Uninitialized value", "A value from memory that was never written is used."},
    {"Misaligned access", "An address is not a multiple of the access's size."},
    {"Invalid launch", "A GPU would refuse the launch."},
    {"Invalid warp mask", "A shuffle's or vote's mask does not match its lanes."},
    {"Deadlock", "No thread of a block can go on."},
    {"Trap", "A device assert fails, or the kernel traps."},
    {"Bank conflict", "A shared access takes more wavefronts than it needs.", "warning"},
    {"Uncoalesced access", "A global access touches more sectors than it needs.", "warning"},
    {"Invalid call", "A CUDA call is misused."},
    {"Invalid instruction",
     "PTX leaves an instruction undefined for these operands or this state."},
    {"Leak", "Memory is allocated and never freed.", "warning"},
}};
static_assert(kRules.back().title != nullptr);

// Single braces mark SARIF's placeholders.
Json message(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped.append(c == '{' || c == '}' ? 2 : 1, c);
  return {{"text", escaped}};
}

template <class Diagnostic>
Json whole_message(const Diagnostic& diagnostic) {
  std::string text = brief_message(diagnostic.message, diagnostic.kernel);
  if (!diagnostic.locations.empty() && !diagnostic.locations[0].label.empty())
    text += "\nhere: " + diagnostic.locations[0].label;
  for (const std::string& note : all_notes(diagnostic)) text += "\nnote: " + note;
  for (const std::string& help : diagnostic.help) text += "\nhelp: " + help;
  return message(text);
}

std::string uri(const fs::path& path) {
  std::string text = path.is_absolute() ? "file://" : "";
  for (const unsigned char c : path.native()) {
    const bool is_plain = std::isalnum(c) != 0 || std::string_view("/-._~").find(c) != text.npos;
    text += is_plain ? std::string(1, c) : fmt::format("%{:02X}", c);
  }
  return text;
}

Json artifact(const std::string& file) {
  const fs::path path = fs::path(file).lexically_normal();
  if (path.is_absolute() || *path.begin() == "..")
    return {{"uri", uri(fs::absolute(path).lexically_normal())}};
  return {{"uri", uri(path)}, {"uriBaseId", kBase}};
}

Json physical_location(const diag::SourceLocation& where) {
  return {{"artifactLocation", artifact(where.file)}, {"region", {{"startLine", where.line}}}};
}

Json locations(const std::vector<diag::LabelledLocation>& all) {
  Json list = Json::array();
  for (const auto& [where, label, callees, callers] : all) {
    if (!where.known()) continue;
    Json location = {{"id", list.size()}, {"physicalLocation", physical_location(where)}};
    if (!label.empty()) location["message"] = message(label);
    list.push_back(std::move(location));
  }
  return list;
}

Json stacks(const std::vector<diag::LabelledLocation>& all) {
  Json list = Json::array();
  for (const diag::LabelledLocation& location : all) {
    Json frames = Json::array();
    for (const diag::SourceLocation& line : whole_chain(location))
      frames.push_back({{"location", {{"physicalLocation", physical_location(line)}}}});
    if (frames.size() > 1)
      list.push_back({{"message", message(location.label)}, {"frames", frames}});
  }
  return list;
}

// GitHub refuses a whole file if one result has no physical location.
Json result(const diag::Finding& finding, const std::string& main_file) {
  Json related = locations(flattened(finding));
  Json primary;
  if (related.empty()) {
    primary["physicalLocation"] = physical_location({main_file, 1});
  } else {
    primary = std::move(related[0]);
    related.erase(0);
  }
  if (!finding.kernel.empty())
    primary["logicalLocations"] =
        Json::array({{{"fullyQualifiedName", finding.kernel}, {"kind", "function"}}});
  return {{"ruleId", name(finding.kind)},        {"ruleIndex", static_cast<size_t>(finding.kind)},
          {"level", name(finding.severity)},     {"message", whole_message(finding)},
          {"locations", Json::array({primary})}, {"relatedLocations", related},
          {"stacks", stacks(finding.locations)}};
}

Json tool() {
  Json rules = Json::array();
  for (const Rule& rule : kRules) {
    const std::string_view id = name(static_cast<diag::Kind>(rules.size()));
    rules.push_back({{"id", id},
                     {"shortDescription", message(rule.title)},
                     {"fullDescription", message(rule.description)},
                     {"help", message(fmt::format("{} See docs/rules/{}.md in smemkit.",
                                                  rule.description, id))},
                     {"defaultConfiguration", {{"level", rule.level}}}});
  }
  return {{"driver", {{"name", "smemkit"}, {"version", SMEMKIT_VERSION}, {"rules", rules}}}};
}

Json invocation(const Report& report) {
  Json notifications = Json::array();
  for (const diag::Incomplete& reason : report.incomplete)
    notifications.push_back({{"descriptor", {{"id", name(reason.cause)}}},
                             {"level", "warning"},
                             {"message", whole_message(reason)},
                             {"locations", locations(flattened(reason.locations))}});
  for (const std::string& remark : run_remarks(report))
    notifications.push_back({{"level", "note"}, {"message", message(remark)}});
  // GitHub drops the results of an unsuccessful run, and an incomplete one's are still right.
  return {{"executionSuccessful", !report.interrupted_by.has_value()},
          {"exitCode", exit_code(report)},
          {"toolExecutionNotifications", notifications}};
}

}  // namespace

// Suppressed and folded findings are only counted, so that no reader of the file raises them again.
void write_sarif(const Report& report, std::ostream& out) {
  Json results = Json::array();
  for (const diag::Finding& finding : report.findings)
    results.push_back(result(finding, report.main_file));
  const Json run = {{"tool", tool()},
                    {"invocations", Json::array({invocation(report)})},
                    {"originalUriBaseIds", {{kBase, {{"uri", uri(fs::current_path() / "")}}}}},
                    {"results", results},
                    {"properties",
                     {{"verdict", name(verdict(report))},
                      {"suppressedCount", report.suppressed.size()},
                      {"foldedCount", report.folded.size()}}}};
  out << dump({{"$schema", kSchema}, {"version", "2.1.0"}, {"runs", Json::array({run})}}) << '\n';
}

}  // namespace smemkit::report
