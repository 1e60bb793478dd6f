#include "check/report/trace_steps.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <map>
#include <utility>

namespace smemkit::report {
namespace {

using diag::TraceAction;
using diag::TraceEvent;
using diag::ValueType;

double as_float(const TraceEvent& access) {
  return access.size_bytes == sizeof(float)
             ? std::bit_cast<float>(static_cast<uint32_t>(access.bits))
             : std::bit_cast<double>(access.bits);
}

std::string float_text(const TraceEvent& access) { return fmt::format("{:.7g}", as_float(access)); }

}  // namespace

// PTX moves signed integers, and sometimes floats, with its unsigned and untyped instructions. So
// words are shown as signed, and with their float reading too when that is of an everyday size.
std::string value_text(const TraceEvent& access) {
  if (!access.defined) return "(never written)";
  const bool is_word = access.size_bytes == 4 || access.size_bytes == 8;
  if (is_word && access.type == ValueType::kFloat) return float_text(access);
  if (access.size_bytes == 0 || access.size_bytes > 8) return fmt::format("{:#x}", access.bits);

  const unsigned spare_bits = 64 - 8 * access.size_bytes;
  const uint64_t high = access.bits << spare_bits;
  if (!is_word && access.type == ValueType::kUnsigned) return std::to_string(high >> spare_bits);
  if (!is_word && access.type != ValueType::kSigned)
    return fmt::format("{:#x}", high >> spare_bits);
  const std::string integer = std::to_string(static_cast<int64_t>(high) >> spare_bits);
  const double magnitude = is_word ? std::abs(as_float(access)) : 0;
  const bool may_be_float =
      access.type != ValueType::kSigned && magnitude > 1e-6 && magnitude < 1e9;
  return may_be_float ? fmt::format("{} (as a float, {})", integer, float_text(access)) : integer;
}

std::vector<TraceStep> steps_of(const diag::Trace& trace) {
  std::vector<TraceStep> steps;
  // By thread and register, the global loads since the last barrier that no store has claimed.
  std::map<std::pair<uint32_t, int32_t>, size_t> loads;
  for (const TraceEvent& event : trace.events) {
    TraceStep step{.event = &event, .value = is_barrier(event) ? "" : value_text(event)};
    const std::pair key{event.thread, event.value_register};
    if (event.action == TraceAction::kBarrier) {
      loads.clear();
    } else if (event.action == TraceAction::kGlobalLoad && event.value_register >= 0) {
      loads[key] = steps.size();
    } else if (event.action == TraceAction::kSharedStore) {
      const auto load = loads.find(key);
      if (load != loads.end() && steps[load->second].event->bits == event.bits) {
        step.copied_from = std::exchange(steps[load->second].event, nullptr);
        loads.erase(load);
      }
    }
    steps.push_back(std::move(step));
  }
  std::erase_if(steps, [](const TraceStep& step) { return step.event == nullptr; });
  return steps;
}

std::string element_name(const TraceEvent& access) {
  const int64_t size = access.size_bytes;
  if (size == 0 || access.offset_bytes % size != 0)
    return fmt::format("{} at byte {}", access.variable, access.offset_bytes);
  return fmt::format("{}[{}]", access.variable, access.offset_bytes / size);
}

diag::Dim3 thread_index(uint32_t thread, const diag::Dim3& block_size) {
  return {thread % block_size[0], thread / block_size[0] % block_size[1],
          thread / block_size[0] / block_size[1]};
}

}  // namespace smemkit::report
