#include "harness.hpp"

#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <algorithm>

#include "smemkit/device/cuda_error.hpp"

namespace smemkit::bench {

using device::throw_if_failed;

std::vector<Timing> race(const std::vector<Contender>& contenders, int rounds) {
  std::vector<cudaEvent_t> marks(contenders.size() * rounds + 1);
  for (cudaEvent_t& mark : marks) throw_if_failed(cudaEventCreate(&mark), "creating an event");
  for (const Contender& contender : contenders) contender.run();
  // Everything is queued without waiting, so the times are the GPU's alone.
  auto mark = marks.begin();
  cudaEventRecord(*mark++);
  for (int round = 0; round < rounds; ++round) {
    for (const Contender& contender : contenders) {
      contender.run();
      cudaEventRecord(*mark++);
    }
  }
  throw_if_failed(cudaDeviceSynchronize(), "timing");
  throw_if_failed(cudaGetLastError(), "timing");

  std::vector<Timing> timings;
  for (std::size_t index = 0; index < contenders.size(); ++index) {
    std::vector<float> times(rounds);
    for (int round = 0; round < rounds; ++round) {
      const std::size_t start = round * contenders.size() + index;
      throw_if_failed(cudaEventElapsedTime(&times[round], marks[start], marks[start + 1]),
                      "timing");
    }
    std::ranges::sort(times);
    timings.push_back({contenders[index].name, times[rounds / 2]});
  }
  for (cudaEvent_t event : marks) cudaEventDestroy(event);
  return timings;
}

double Row::rate(const Timing& timing) const {
  return work / timing.milliseconds / (unit == "GB/s" ? 1e6 : 1e9);
}

double Row::ratio(std::size_t index) const {
  return timings[index].milliseconds / timings[0].milliseconds;
}

bool Report::wants(const std::string& group, const std::string& name) const {
  return std::regex_search(group + " " + name, filter_);
}

void Report::add(Row row) {
  const Timing& ours = row.timings[0];
  fmt::print("{:<64} {:>8.3f} ms {:>7.1f} {:<7}", row.group + " " + row.name, ours.milliseconds,
             row.rate(ours), row.unit);
  for (std::size_t index = 1; index < row.timings.size(); ++index) {
    fmt::print("  {:.3f} x {}", row.ratio(index), row.timings[index].name);
  }
  for (const auto& [name, value] : row.figures) fmt::print("  {} {:.3g}", name, value);
  fmt::print("\n");
  std::fflush(stdout);
  rows_.push_back(std::move(row));
}

void Report::fail(const std::string& group, const std::string& name, const std::string& why) {
  failures_.push_back(fmt::format("{} {}: {}", group, name, why));
  fmt::print("WRONG RESULT, not timed: {}\n", failures_.back());
}

}  // namespace smemkit::bench
