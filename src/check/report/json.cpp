#include "check/report/json.hpp"

#include <ostream>

#include "check/report/call_chain.hpp"
#include "check/report/json_values.hpp"

namespace smemkit::report {
namespace {

using report::to_json;

constexpr int kFormat = 1;

Json or_null(const std::optional<int>& value) { return value ? Json(*value) : Json(); }

Json to_json(const std::vector<diag::LabelledLocation>& locations) {
  Json list = Json::array();
  for (const auto& [where, label, callees, callers] : locations)
    list.push_back(
        {{"file", where.file}, {"line", where.line}, {"column", where.column}, {"label", label}});
  return list;
}

Json to_json(const diag::SourceLocation& where) {
  return {{"file", where.file}, {"line", where.line}, {"column", where.column}};
}

Json accesses(const std::vector<diag::LabelledLocation>& locations) {
  Json list = Json::array();
  for (const diag::LabelledLocation& location : locations) {
    Json access = to_json(location.where);
    access["label"] = location.label;
    Json& chain = access["chain"] = Json::array();
    for (const diag::SourceLocation& line : whole_chain(location)) chain.push_back(to_json(line));
    list.push_back(std::move(access));
  }
  return list;
}

Json to_json(const diag::HostWork& work) {
  return {{"library", work.library}, {"operation", work.operation}, {"count", work.count}};
}

Json to_json(const diag::GlobalCounters& counters) {
  return {{"requests", counters.requests},
          {"elements", counters.elements},
          {"sectors", counters.sectors}};
}

Json to_json(const diag::SharedCounters& counters) {
  return {{"requests", counters.requests},
          {"elements", counters.elements},
          {"wavefronts", counters.wavefronts},
          {"conflicts", counters.conflicts}};
}

Json to_json(const advice::Proposal& proposal) {
  const advice::Layout& layout = proposal.layout;
  Json object = {{"kind", "padding"}, {"padding_bytes", layout.padding_bytes}};
  if (layout.kind == advice::Layout::Kind::kSwizzle) {
    object = {{"kind", "swizzle"},
              {"rows_per_step", layout.rows_per_step},
              {"steps", layout.steps},
              {"step_bytes", layout.step_bytes}};
  }
  object["wavefronts"] = proposal.counts.wavefronts;
  object["conflicts"] = proposal.counts.conflicts;
  object["extra_bytes"] = proposal.extra_bytes;
  return object;
}

Json to_json(const advice::Advice& given) {
  Json layouts = Json::array();
  for (const advice::Proposal& proposal : given.proposals) layouts.push_back(to_json(proposal));
  return {{"kernel", given.kernel},
          {"variable", given.variable},
          {"size_bytes", given.size_bytes},
          {"row_bytes", given.row_bytes},
          {"wavefronts", given.counts.wavefronts},
          {"conflicts", given.counts.conflicts},
          {"layouts", layouts}};
}

Json to_json(const SuppressedFinding& suppressed) {
  Json object = to_json(suppressed.finding);
  object["reason"] = suppressed.reason;
  return object;
}

Json to_json(const diag::Launch& launch, const diag::Architecture& architecture) {
  const diag::Occupancy occupancy = diag::occupancy(architecture, diag::volume(launch.block),
                                                    launch.shared_bytes(), launch.registers);
  Json object =
      with_counters({{"kernel", launch.kernel},
                     {"grid", launch.grid},
                     {"block", launch.block},
                     {"shared_bytes", launch.shared_bytes()},
                     {"dynamic_shared_bytes", launch.dynamic_shared_bytes},
                     {"registers", launch.registers == 0 ? Json() : Json(launch.registers)},
                     {"blocks_per_sm", occupancy.blocks_per_sm},
                     {"instructions", launch.instructions}},
                    launch.counters);
  Json& lines = object["lines"] = Json::array();
  for (const diag::LineCounters& line : launch.lines)
    lines.push_back(with_counters({{"file", line.file}, {"line", line.line}}, line.counters));
  return object;
}

// One item to a line, so that memory does not grow with the length of the run.
template <class Item, class... Context>
void write_list(std::ostream& out, std::string_view key, const std::vector<Item>& items,
                const Context&... context) {
  out << ",\n \"" << key << "\": [";
  for (const Item& item : items)
    out << (&item == items.data() ? "\n  " : ",\n  ") << dump(to_json(item, context...));
  out << "]";
}

}  // namespace

Json to_json(const diag::Finding& finding) {
  Json grouped = Json::array();
  for (const diag::Finding& member : finding.grouped) grouped.push_back(to_json(member));
  return {{"kind", name(finding.kind)},
          {"severity", name(finding.severity)},
          {"kernel", finding.kernel},
          {"variable", finding.variable},
          {"count", finding.count},
          {"message", finding.message},
          {"locations", to_json(flattened(finding))},
          {"notes", finding.notes},
          {"help", finding.help},
          {"launch", finding.launch},
          {"launch_count", finding.launch_count},
          {"accesses", accesses(finding.locations)},
          {"library", finding.library},
          {"tests", finding.tests},
          {"grouped", std::move(grouped)}};
}

Json to_json(const diag::Incomplete& reason) {
  return {{"cause", name(reason.cause)},
          {"kernel", reason.kernel},
          {"message", reason.message},
          {"locations", to_json(flattened(reason.locations))},
          {"notes", reason.notes},
          {"help", reason.help},
          {"accesses", accesses(reason.locations)},
          {"test", reason.test}};
}

Json with_counters(Json object, const diag::Counters& counters) {
  object["global_load"] = to_json(counters.global_load);
  object["global_store"] = to_json(counters.global_store);
  object["shared_load"] = to_json(counters.shared_load);
  object["shared_store"] = to_json(counters.shared_store);
  return object;
}

std::string dump(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void write_json(const Report& report, std::ostream& out) {
  const Json program = {{"exit_code", or_null(report.program.exit_code)},
                        {"signal", or_null(report.program.signal)}};
  out << "{\"format\": " << kFormat << ", \"verdict\": " << dump(name(verdict(report)))
      << ", \"arch\": " << dump(report.architecture.name) << ", \"program\": " << dump(program);
  write_list(out, "findings", report.findings);
  write_list(out, "suppressed", report.suppressed);
  write_list(out, "folded", report.folded);
  write_list(out, "host_work", report.host_work);
  write_list(out, "advice", report.advice);
  write_list(out, "incomplete", report.incomplete);
  write_list(out, "launches", report.launches, report.architecture);
  out << "}\n";
}

}  // namespace smemkit::report
