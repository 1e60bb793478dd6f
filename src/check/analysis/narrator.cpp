#include "check/analysis/narrator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "check/diag/libraries.hpp"
#include "check/ptx/given_names.hpp"

namespace smemkit::analysis {
namespace {

std::string doubt_about_caller(const sim::Program& program, sim::Site site) {
  constexpr size_t kMaxShown = 4;
  const std::vector<diag::SourceLocation> lines =
      program.lines->differing_lines(program.code[site].possible_calls);
  if (lines.empty()) return {};
  std::string text = "nvcc's line table does not say which call this copy of the code came from:";
  for (size_t k = 0; k < std::min(lines.size(), kMaxShown); ++k) {
    const std::string& path = lines[k].file;
    text += fmt::format("{} {}:{}", k == 0 ? "" : " or", path.substr(path.rfind('/') + 1),
                        lines[k].line);
  }
  return lines.size() > kMaxShown ? text + " or another" : text;
}

std::vector<diag::SourceLocation> without_repeats(std::vector<diag::SourceLocation> lines) {
  const auto repeats = std::ranges::unique(
      lines, [](const auto& a, const auto& b) { return a.line == b.line && a.file == b.file; });
  lines.erase(repeats.begin(), repeats.end());
  return lines;
}

std::string coordinates(const diag::Dim3& size, uint64_t index) {
  const diag::Dim3 at = sim::coordinates_in(size, index);
  return fmt::format("({},{},{})", at[0], at[1], at[2]);
}

std::string argument_name(const sim::Launch& launch, const sim::Allocation& allocation) {
  const std::vector<sim::Slot>& parameters = launch.program->functions.front().parameters;
  for (size_t index = 0; index < parameters.size(); ++index) {
    const sim::Slot& slot = parameters[index];
    for (uint32_t offset = 0; offset + 8 <= slot.size; offset += 8) {
      uint64_t pointer = 0;
      std::memcpy(&pointer, launch.program->arguments->data + slot.offset + offset, sizeof pointer);
      if (launch.memory->find(pointer) != &allocation) continue;
      const std::string name = ptx::parameter_name(*launch.program->kernel, index);
      return offset == 0 ? name : fmt::format("{}+{}", name, offset);
    }
  }
  return {};
}

}  // namespace

diag::Finding Narrator::finding(diag::Kind kind, diag::Severity severity, std::string_view what,
                                std::string variable) const {
  return {.kind = kind,
          .severity = severity,
          .kernel = launch_.program->name,
          .variable = std::move(variable),
          .message = fmt::format("{} in kernel `{}`", what, launch_.program->short_name)};
}

std::vector<diag::LabelledLocation> Narrator::locations(sim::Site site, std::string label) const {
  const sim::Program& program = *launch_.program;
  const ptx::LocationId id = site == sim::kNoSite ? program.location : program.code[site].location;
  const std::vector<diag::SourceLocation> lines = without_repeats(program.source_lines(site));
  diag::LabelledLocation location{.where = lines.front(),
                                  .label = std::move(label),
                                  .callers = {lines.begin() + 1, lines.end()}};
  std::vector<diag::SourceLocation> system = without_repeats(program.lines->system_lines(id));
  if (program.lines->has_user_line(id)) {
    // Nobody needs to hear that `atomicAdd` lies in a header.
    std::erase_if(system, [](const diag::SourceLocation& line) {
      return !diag::libraries_of(line.file).front().decides_accesses;
    });
    location.callees = std::move(system);
  } else if (location.where.known()) {
    location.callers.assign(system.begin() + 1, system.end());
  }
  // A library's function may have no known caller, as when it was not inlined.
  const diag::SourceLocation kernel = program.lines->line(program.location);
  const auto is_library = [](const auto& line) { return !diag::libraries_of(line.file).empty(); };
  if (is_library(location.callers.empty() ? location.where : location.callers.back()) &&
      kernel.known() && !is_library(kernel))
    location.callers.push_back(kernel);
  return {std::move(location)};
}

void Narrator::add_location(diag::Finding& finding, sim::Site site, std::string label) const {
  for (diag::LabelledLocation& location : locations(site, std::move(label))) {
    const auto is_same = [&](const diag::LabelledLocation& other) {
      return other.where == location.where && other.label == location.label &&
             other.callers == location.callers;
    };
    if (std::ranges::none_of(finding.locations, is_same))
      finding.locations.push_back(std::move(location));
  }
  if (site == sim::kNoSite) return;
  const std::string doubt = doubt_about_caller(*launch_.program, site);
  if (!doubt.empty() && std::ranges::count(finding.notes, doubt) == 0)
    finding.notes.push_back(doubt);
}

std::string Narrator::thread(uint32_t index) const {
  return "thread " + coordinates(launch_.block, index);
}

std::string Narrator::thread_and_warp(uint32_t index) const {
  return fmt::format("{}, warp {}", thread(index), index / sim::kWarpSize);
}

std::string Narrator::block(uint64_t index) const {
  return "block " + coordinates(launch_.grid, index);
}

Object Narrator::shared_object(const sim::SharedVariable* variable) const {
  if (variable == nullptr) return {.phrase = "shared memory", .size = layout_.size()};
  return {variable->name, fmt::format("`{}`", variable->name), variable->offset, variable->size};
}

Object Narrator::global_object(const sim::Allocation* allocation) const {
  if (allocation == nullptr) return {.phrase = "global memory"};
  Object object{allocation->name, "global memory", allocation->address, allocation->size};
  if (allocation == launch_.program->arguments) {
    object.phrase = "the kernel's arguments";
  } else if (!object.name.empty()) {
    object.phrase = fmt::format("`{}`", object.name);
  } else if (object.name = argument_name(launch_, *allocation); !object.name.empty()) {
    object.phrase = fmt::format("global buffer `{}`", object.name);
  }
  return object;
}

Object Narrator::object_at(sim::Space space, uint64_t address) const {
  return space == sim::Space::kShared ? shared_object(layout_.at(static_cast<int64_t>(address)))
                                      : global_object(launch_.memory->find(address));
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string byte_range(int64_t first, uint32_t bytes) {
  if (bytes == 1) return fmt::format("byte {}", first);
  return fmt::format("bytes {}{}{}", first, first < 0 ? " to " : "-", first + bytes - 1);
}

std::string lane_list(sim::LaneMask lanes) {
  std::string text = sim::count_lanes(lanes) == 1 ? "lane " : "lanes ";
  while (lanes != 0) {
    const uint32_t first = sim::first_lane(lanes), length = std::countr_one(lanes >> first);
    lanes &= ~(sim::low_bits(length) << first);
    text += length == 1 ? std::to_string(first) : fmt::format("{}-{}", first, first + length - 1);
    if (lanes != 0) text += ", ";
  }
  return text;
}

std::string number_list(const std::vector<int64_t>& numbers) {
  std::string text;
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (numbers.size() > 4 && i >= 2 && i + 1 < numbers.size()) {
      if (i == 2) text += ", ...";
    } else {
      text += fmt::format("{}{}", i == 0 ? "" : ", ", numbers[i]);
    }
  }
  return text;
}

}  // namespace smemkit::analysis
