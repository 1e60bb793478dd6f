#include "check/diag/settings.hpp"

#include <charconv>
#include <cstdlib>
#include <stdexcept>
#include <string_view>

namespace smemkit::diag {
namespace {

constexpr const char* kFindings = "SMEMKIT_CHECK_FINDINGS";
constexpr const char* kArchitecture = "SMEMKIT_CHECK_ARCH";
constexpr const char* kJobs = "SMEMKIT_CHECK_JOBS";
constexpr const char* kTrace = "SMEMKIT_CHECK_TRACE";
constexpr const char* kTraceBlock[] = {"SMEMKIT_CHECK_TRACE_X", "SMEMKIT_CHECK_TRACE_Y",
                                       "SMEMKIT_CHECK_TRACE_Z"};
constexpr const char* kMaxInstructions = "SMEMKIT_CHECK_MAX_INSTRUCTIONS";
constexpr const char* kSampleBlocks = "SMEMKIT_CHECK_SAMPLE_BLOCKS";
constexpr const char* kMaxLaunches = "SMEMKIT_CHECK_MAX_LAUNCHES";
constexpr const char* kKernel = "SMEMKIT_CHECK_KERNEL";
constexpr const char* kLeaks = "SMEMKIT_CHECK_LEAKS";
constexpr const char* kSchedule = "SMEMKIT_CHECK_SCHEDULE";
constexpr const char* kPtxas = "SMEMKIT_CHECK_PTXAS";

std::string entry(const char* variable, std::string_view value) {
  return std::string(variable).append("=").append(value);
}

template <class Number>
Number read_number(const char* variable) {
  const char* value = std::getenv(variable);
  if (value == nullptr) return 0;
  const char* end = value + std::string_view(value).size();
  Number number = 0;
  const auto result = std::from_chars(value, end, number);
  if (result.ec != std::errc{} || result.ptr != end)
    throw std::invalid_argument(entry(variable, value) + ": expected a whole number");
  return number;
}

}  // namespace

std::vector<std::string> Settings::to_environment() const {
  std::vector<std::string> entries = {
      entry(kFindings, findings_path), entry(kArchitecture, architecture->name),
      entry(kJobs, std::to_string(jobs)), entry(kTrace, trace ? "1" : "0"),
      entry(kMaxInstructions, std::to_string(max_instructions))};
  for (size_t axis = 0; axis < trace_block.size(); ++axis)
    entries.push_back(entry(kTraceBlock[axis], std::to_string(trace_block[axis])));
  entries.push_back(entry(kSampleBlocks, std::to_string(sample_blocks)));
  entries.push_back(entry(kMaxLaunches, std::to_string(max_launches)));
  entries.push_back(entry(kKernel, kernel_pattern));
  entries.push_back(entry(kLeaks, leaks ? "1" : "0"));
  entries.push_back(entry(kSchedule, schedule ? std::to_string(*schedule) : ""));
  entries.push_back(entry(kPtxas, ptxas_path));
  return entries;
}

Settings Settings::from_environment() {
  Settings settings;
  if (const char* path = std::getenv(kFindings)) settings.findings_path = path;
  if (const char* name = std::getenv(kArchitecture)) {
    settings.architecture = find_architecture(name);
    if (settings.architecture == nullptr)
      throw std::invalid_argument(entry(kArchitecture, name) + ": unknown architecture");
  }
  settings.jobs = read_number<unsigned>(kJobs);
  settings.trace = read_number<unsigned>(kTrace) != 0;
  for (size_t axis = 0; axis < settings.trace_block.size(); ++axis)
    settings.trace_block[axis] = read_number<uint32_t>(kTraceBlock[axis]);
  settings.max_instructions = read_number<uint64_t>(kMaxInstructions);
  settings.sample_blocks = read_number<uint64_t>(kSampleBlocks);
  settings.max_launches = read_number<uint64_t>(kMaxLaunches);
  if (const char* pattern = std::getenv(kKernel)) settings.kernel_pattern = pattern;
  settings.leaks = read_number<unsigned>(kLeaks) != 0;
  if (const char* seed = std::getenv(kSchedule); seed != nullptr && *seed != '\0')
    settings.schedule = read_number<uint64_t>(kSchedule);
  if (const char* path = std::getenv(kPtxas)) settings.ptxas_path = path;
  return settings;
}

}  // namespace smemkit::diag
