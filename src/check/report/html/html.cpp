#include "check/report/html/html.hpp"

#include <algorithm>
#include <map>
#include <ostream>
#include <set>

#include "check/diag/abridged_name.hpp"
#include "check/report/call_chain.hpp"
#include "check/report/html/allowance.hpp"
#include "check/report/html/pictures.hpp"
#include "check/report/kernel_summary.hpp"
#include "check/report/remarks.hpp"
#include "check/report/source_files.hpp"
#include "check/report/text.hpp"
#include "check/report/trace_steps.hpp"

namespace smemkit::report {
namespace {

constexpr std::string_view kPage =
#include "page.inc"
    ;
constexpr std::string_view kDataMark = "REPORT_DATA";

constexpr size_t kFindingBytes = 700'000;
constexpr size_t kIncompleteBytes = 100'000;
constexpr size_t kKernelBytes = 1'400'000;
constexpr size_t kSourceBytes = 800'000;
constexpr size_t kTraceBytes = 1'700'000;

constexpr size_t kMaxLineWidth = 400;
// Of the source, only lines this near to one that the report names are shown.
constexpr uint32_t kContextLines = 8;

class PageData {
 public:
  explicit PageData(const Report& report) : report_(report), kernels_(summarize(report.launches)) {
    std::set<std::string_view> blamed;
    for (const diag::Finding& finding : report.findings) blamed.insert(finding.kernel);
    std::ranges::stable_partition(
        kernels_, [&](const KernelSummary& each) { return blamed.contains(each.largest->kernel); });
    for (const diag::Launch& launch : report.launches)
      for (const diag::LineCounters& line : launch.lines)
        lines_[launch.kernel][{line.file, line.line}] += line.counters;
  }

  Json build() && {
    Json data = {{"subject", shorten(printable(report_.subject), kMaxLineWidth)},
                 {"verdict", name(verdict(report_))},
                 {"conclusion", conclusion(report_)},
                 {"remarks", run_remarks(report_)},
                 {"arch", report_.architecture.name},
                 {"findings", findings()},
                 {"incomplete", incomplete()},
                 {"kernels", kernels()},
                 {"traces", traces()}};
    data["sources"] = sources();
    data["omitted"] = {{"findings", report_.findings.size() - data["findings"].size()},
                       {"incomplete", report_.incomplete.size() - data["incomplete"].size()},
                       {"kernels", kernels_.size() - data["kernels"].size()}};
    return data;
  }

 private:
  const std::vector<advice::Array>& arrays_of(const std::string& kernel) {
    const auto [entry, is_new] = arrays_.try_emplace(kernel);
    if (is_new) entry->second = advice::gather(report_.array_uses, kernel);
    return entry->second;
  }

  // The page finds a kernel by this number, since its name may be long.
  Json index_of(const std::string& kernel) const {
    const auto found = std::ranges::find_if(
        kernels_, [&](const KernelSummary& each) { return each.largest->kernel == kernel; });
    return found == kernels_.end() ? Json() : Json(found - kernels_.begin());
  }

  template <class Diagnostic>
  Json describe(const Diagnostic& diagnostic) {
    Json object = to_json(diagnostic);
    for (const Json& location : object["locations"])
      named_lines_.push_back(
          {location["file"].get<std::string>(), location["line"].get<uint32_t>()});
    object.erase("grouped");
    object.erase("tests");
    for (size_t index = 0; index < diagnostic.locations.size(); ++index)
      object["accesses"][index]["chain"] = chain_text(diagnostic.locations[index]);
    object["message"] = brief_message(diagnostic.message, diagnostic.kernel);
    object["notes"] = all_notes(diagnostic);
    object["kernel"] = index_of(diagnostic.kernel);
    return object;
  }

  Json findings() {
    Json list = Json::array();
    Allowance allowance(kFindingBytes);
    for (const diag::Finding& finding : report_.findings) {
      Json object = describe(finding);
      object["race"] = race_picture(finding, arrays_of(finding.kernel));
      if (!allowance.add(list, std::move(object))) break;
    }
    return list;
  }

  Json incomplete() {
    Json list = Json::array();
    Allowance allowance(kIncompleteBytes);
    for (const diag::Incomplete& reason : report_.incomplete)
      if (!allowance.add(list, describe(reason))) break;
    return list;
  }

  Json kernels() {
    Json list = Json::array();
    Allowance allowance(kKernelBytes);
    for (const KernelSummary& summary : kernels_) {
      const diag::Launch& launch = *summary.largest;
      const std::vector<advice::Array>& arrays = arrays_of(launch.kernel);
      Json kernel = with_counters({{"name", printable(diag::abridged_name(launch.kernel))},
                                   {"launch_count", summary.launch_count},
                                   {"grid", summary.same_shape ? Json(launch.grid) : Json()},
                                   {"block", summary.same_shape ? Json(launch.block) : Json()},
                                   {"shared_bytes", launch.shared_bytes()},
                                   {"line_count", lines_[launch.kernel].size()},
                                   {"tiles", Json::array()},
                                   {"lines", Json::array()}},
                                  summary.counters);
      for (const advice::Array& array : arrays) kernel["tiles"].push_back(tile_shape(array));
      if (!allowance.add(list, std::move(kernel))) break;
      for (const auto& [where, counters] : lines_[launch.kernel]) {
        const Json banks = bank_pictures(arrays, report_.advice, {where.file, where.line});
        const Json line = {{"file", where.file}, {"line", where.line}, {"banks", banks}};
        if (!allowance.add(list.back()["lines"], with_counters(line, counters))) break;
        named_lines_.push_back(where);
      }
    }
    return list;
  }

  // A step is [action, thread, file, line, variable, offset, bytes, value], where the file and the
  // variable are indices into `names`. For a barrier, `bytes` counts threads.
  Json steps(const diag::Trace& trace, Allowance& allowance) {
    Json names = Json::array(), list = Json::array();
    std::map<std::string_view, size_t> indices;
    const auto name_index = [&](const std::string& name) {
      const auto [entry, is_new] = indices.try_emplace(name, names.size());
      if (is_new) allowance.add(names, name);
      return entry->second;
    };
    std::set<diag::SourceLocation> lines;
    for (const diag::TraceEvent& event : trace.events) {
      const bool is_wait = is_barrier(event);
      if (!allowance.add(
              list,
              {static_cast<int>(event.action), event.thread, name_index(event.where.file),
               event.where.line, name_index(event.variable), event.offset_bytes,
               is_wait ? event.thread_count : event.size_bytes, is_wait ? "" : value_text(event)}))
        break;
      lines.insert({event.where.file, event.where.line});
    }
    named_lines_.insert(named_lines_.end(), lines.begin(), lines.end());
    return {{"kernel", index_of(trace.kernel)},
            {"launch", trace.launch},
            {"block_index", trace.block_index},
            {"block_size", trace.block_size},
            {"omitted", trace.omitted_events + trace.events.size() - list.size()},
            {"names", std::move(names)},
            {"steps", std::move(list)}};
  }

  // Each kernel's first.
  Json traces() {
    std::map<std::string_view, const diag::Trace*> firsts;
    for (const diag::Trace& trace : report_.traces) firsts.try_emplace(trace.kernel, &trace);
    Json list = Json::array();
    for (const auto& [kernel, trace] : firsts) {
      Allowance allowance(kTraceBytes / firsts.size());
      list.push_back(steps(*trace, allowance));
    }
    return list;
  }

  // The named lines come first, so that the allowance runs out on their context.
  Json sources() {
    Json list = Json::array();
    Allowance allowance(kSourceBytes);
    SourceFiles files;
    std::map<std::string, size_t> indices;
    std::set<diag::SourceLocation> shown;
    const auto show = [&](const diag::SourceLocation& where) {
      const std::optional<std::string_view> text = files.line(where);
      if (!text || !shown.insert(where).second) return;
      const auto [entry, is_new] = indices.try_emplace(where.file, list.size());
      if (is_new && !allowance.add(list, {{"file", where.file}, {"lines", Json::array()}})) return;
      allowance.add(list[entry->second]["lines"],
                    {where.line, shorten(printable(*text), kMaxLineWidth)});
    };
    for (uint32_t distance = 0; distance <= kContextLines; ++distance) {
      for (const auto& [file, line, column] : named_lines_) {
        if (line > distance && !allowance.is_spent()) show({file, line - distance});
        if (line != 0 && !allowance.is_spent()) show({file, line + distance});
      }
    }
    return list;
  }

  const Report& report_;
  std::vector<KernelSummary> kernels_;  // those with findings first
  std::map<std::string_view, std::map<diag::SourceLocation, diag::Counters>> lines_;
  std::map<std::string, std::vector<advice::Array>> arrays_;
  std::vector<diag::SourceLocation> named_lines_;
};

}  // namespace

void write_html(const Report& report, std::ostream& out) {
  const size_t mark = kPage.find(kDataMark);
  out << kPage.substr(0, mark) << embedded(PageData(report).build())
      << kPage.substr(mark + kDataMark.size());
}

}  // namespace smemkit::report
