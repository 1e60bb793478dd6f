#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <nlohmann/json.hpp>

#include "harness.hpp"

namespace smemkit::bench {
namespace {

nlohmann::ordered_json to_json(const Report& report) {
  nlohmann::ordered_json rows = nlohmann::ordered_json::array();
  for (const Row& row : report.rows()) {
    nlohmann::ordered_json entry{{"group", row.group}, {"name", row.name}, {"unit", row.unit}};
    for (const Timing& timing : row.timings) {
      entry["timings"].push_back(
          {{"name", timing.name}, {"ms", timing.milliseconds}, {"rate", row.rate(timing)}});
    }
    for (const auto& [name, value] : row.figures) entry["figures"][name] = value;
    rows.push_back(entry);
  }
  return {{"gpu", gpu_info().name},
          {"version", version()},
          {"rows", rows},
          {"failures", report.failures()}};
}

int run(int argc, char** argv) {
  CLI::App app("Checks, then times, smemkit's GPU kernels beside a device copy and their peers.");
  std::string filter;
  std::string json_path;
  int sweep_cases = 0;
  uint64_t seed = 1;
  app.add_option("--filter", filter, "Only the cases whose names match this regular expression");
  app.add_option("--json", json_path, "Also write the results to this file");
  app.add_option("--sweep", sweep_cases, "Run this many random cases in place of the fixed ones")
      ->check(CLI::NonNegativeNumber);
  app.add_option("--seed", seed, "The sweep's seed");
  CLI11_PARSE(app, argc, argv);

  Report report(filter);
  fmt::print("smemkit {} on {}\n", version(), gpu_info().name);
  if (sweep_cases > 0) {
    run_sweep(report, sweep_cases, seed);
  } else {
    run_memory_cases(report);
    run_operator_cases(report);
    run_filter_cases(report);
    run_matmul_cases(report);
  }
  if (!json_path.empty()) {
    std::ofstream file(json_path);
    file << to_json(report).dump(1) << '\n' << std::flush;
    if (!file) throw std::runtime_error("cannot write " + json_path);
  }
  if (report.rows().empty() && report.failures().empty())
    throw std::runtime_error("no case matches " + filter);
  return report.failures().empty() ? 0 : 1;
}

}  // namespace
}  // namespace smemkit::bench

int main(int argc, char** argv) {
  try {
    return smemkit::bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "smemkit-bench: %s\n", error.what());
    return 1;
  }
}
