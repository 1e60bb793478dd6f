#include "check/report/kernel_summary.hpp"

#include <fmt/core.h>

#include <map>

#include "check/diag/abridged_name.hpp"

namespace smemkit::report {
namespace {

// "256", "16x16", "4x1x2"
std::string extent(const diag::Dim3& size) {
  if (size[2] != 1) return fmt::format("{}x{}x{}", size[0], size[1], size[2]);
  return size[1] != 1 ? fmt::format("{}x{}", size[0], size[1]) : std::to_string(size[0]);
}

std::string row(std::string_view title, std::string_view content) {
  return fmt::format("  {:<15}{}\n", title, content);
}

std::string traffic(const diag::GlobalCounters& counters) {
  if (counters.requests == 0) return "none";
  return fmt::format("{} in {}, {}", counted(counters.elements, "element"),
                     counted(counters.requests, "request"), counted(counters.sectors, "sector"));
}

std::string traffic(const diag::SharedCounters& counters) {
  if (counters.requests == 0) return "none";
  return fmt::format("{} in {}, {}, {}", counted(counters.elements, "element"),
                     counted(counters.requests, "request"),
                     counted(counters.wavefronts, "wavefront"),
                     counted(counters.conflicts, "conflict"));
}

std::string footprint(const KernelSummary& summary, const diag::Architecture& architecture) {
  const diag::Launch& launch = *summary.largest;
  std::string text = counted(launch.shared_bytes(), "byte") + " per block";
  if (launch.dynamic_shared_bytes > 0)
    text += fmt::format(" ({} dynamic)", launch.dynamic_shared_bytes);
  const auto [blocks, limit] = diag::occupancy(architecture, diag::volume(launch.block),
                                               launch.shared_bytes(), launch.registers);
  if (blocks == 0) return text + fmt::format("; the block does not fit on {}", architecture.name);
  constexpr std::string_view kLimits[] = {"block slots", "threads", "shared memory", "registers"};
  return text + fmt::format("; up to {} per {} SM, limited by {}", counted(blocks, "block"),
                            architecture.name, kLimits[static_cast<size_t>(limit)]);
}

}  // namespace

std::vector<KernelSummary> summarize(std::span<const diag::Launch> launches) {
  std::vector<KernelSummary> summaries;
  std::map<std::string_view, size_t> indices;
  for (const diag::Launch& launch : launches) {
    const auto [entry, is_new] = indices.try_emplace(launch.kernel, summaries.size());
    if (is_new) summaries.push_back({.largest = &launch});
    KernelSummary& summary = summaries[entry->second];
    ++summary.launch_count;
    summary.counters += launch.counters;
    if (launch.grid != summary.largest->grid || launch.block != summary.largest->block)
      summary.same_shape = false;
    if (launch.shared_bytes() > summary.largest->shared_bytes()) summary.largest = &launch;
  }
  return summaries;
}

std::string render(const KernelSummary& summary, const diag::Architecture& architecture,
                   Palette palette) {
  const diag::Launch& launch = *summary.largest;
  const diag::Counters& counters = summary.counters;
  const std::string shape =
      summary.same_shape
          ? fmt::format("grid {}, block {}", extent(launch.grid), extent(launch.block))
          : "of different shapes";
  std::string text =
      fmt::format("{}: {}, {}\n",
                  palette.paint(Tone::kStrong,
                                "kernel `" + printable(diag::abridged_name(launch.kernel)) + "`"),
                  counted(summary.launch_count, "launch", "launches"), shape);
  text += row("global loads", traffic(counters.global_load));
  text += row("global stores", traffic(counters.global_store));
  if (launch.shared_bytes() + counters.shared_load.requests + counters.shared_store.requests == 0)
    return text + row("shared memory", "none");

  text += row("shared loads", traffic(counters.shared_load));
  text += row("shared stores", traffic(counters.shared_store));
  if (counters.global_load.elements > 0) {
    const double reuse = static_cast<double>(counters.shared_load.elements) /
                         static_cast<double>(counters.global_load.elements);
    text += row("reuse", fmt::format("{:.2f} shared loads per global load", reuse));
  }
  return text + row("shared memory", footprint(summary, architecture));
}

}  // namespace smemkit::report
