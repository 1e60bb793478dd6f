#include "check/report/remarks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "check/diag/abridged_name.hpp"
#include "check/report/terminal_text.hpp"

namespace smemkit::report {
namespace {

std::string folded_remark(const std::vector<diag::Finding>& folded) {
  std::map<std::string, size_t> counts;
  for (const diag::Finding& finding : folded) ++counts[finding.library];
  std::string shares;
  for (const auto& [library, count] : counts)
    shares += fmt::format("{}{} in {}", shares.empty() ? "" : ", ", count, library);
  return fmt::format("folded {} in library code ({}); --library-warnings shows {}",
                     counted(folded.size(), "warning"), shares, folded.size() == 1 ? "it" : "them");
}

std::string host_work_remark(const std::string& library, std::vector<diag::HostWork> work) {
  constexpr size_t kMaxNamed = 8;
  std::ranges::stable_sort(work, std::greater{}, &diag::HostWork::count);
  uint64_t calls = 0;
  std::string names;
  for (size_t index = 0; index < work.size(); ++index) {
    calls += work[index].count;
    if (index < kMaxNamed) names += (index == 0 ? "" : ", ") + work[index].operation;
  }
  if (work.size() > kMaxNamed) names += " and " + counted(work.size() - kMaxNamed, "other");
  return fmt::format("{} of {} ran on the CPU, unchecked: {}", counted(calls, "operation"), library,
                     names);
}

}  // namespace

std::string brief_message(std::string message, const std::string& kernel) {
  const size_t at = message.rfind(kernel);
  if (at != std::string::npos) message.replace(at, kernel.size(), diag::abridged_name(kernel));
  return message;
}

std::string tests_remark(const diag::Finding& finding) {
  if (finding.tests.empty()) return {};
  const size_t others = finding.tests.size() - 1;
  return fmt::format("in test `{}`{}", finding.tests[0],
                     others == 0 ? "" : " and " + counted(others, "other test"));
}

std::string tests_remark(const diag::Incomplete& reason) {
  return reason.test.empty() ? "" : fmt::format("in test `{}`", reason.test);
}

std::vector<std::string> all_notes(const diag::Finding& finding) {
  std::vector<std::string> notes = finding.notes;
  if (!finding.library.empty())
    notes.push_back(fmt::format("this happens inside {}", finding.library));
  if (!finding.tests.empty()) notes.push_back(tests_remark(finding));
  return notes;
}

std::vector<std::string> all_notes(const diag::Incomplete& reason) {
  std::vector<std::string> notes = reason.notes;
  if (!reason.test.empty()) notes.push_back(tests_remark(reason));
  return notes;
}

std::vector<std::string> run_remarks(const Report& report) {
  std::map<std::string, std::vector<diag::HostWork>> by_library;
  for (const diag::HostWork& work : report.host_work) by_library[work.library].push_back(work);
  std::vector<std::string> remarks;
  remarks.reserve(by_library.size() + 1);
  for (const auto& [library, work] : by_library) remarks.push_back(host_work_remark(library, work));
  if (!report.folded.empty()) remarks.push_back(folded_remark(report.folded));
  return remarks;
}

}  // namespace smemkit::report
