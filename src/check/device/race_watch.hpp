// Shows the device's work and the host's accesses to the analysis of races between streams, reports
// what that finds, and keeps the host's guard in step with it.
#pragma once

#include <set>
#include <tuple>
#include <vector>

#include "check/analysis/streams/stream_races.hpp"

namespace smemkit::device {

struct Device;

class RaceWatch {
 public:
  using Touch = analysis::streams::Touch;
  using Work = analysis::streams::Work;

  explicit RaceWatch(Device& device);

  const analysis::streams::StreamRaces& history() const { return races_; }

  // For work that has just run.
  void add(Work work, std::vector<Touch> touches);
  // For what the host does itself, outside any stream. True if that races.
  bool check_host(Touch touch, const analysis::HostSite& site, Work::Kind kind = Work::Kind::kHost);
  // The host has waited for all of `clock`.
  void retire(const analysis::StreamClock& clock);
  // Before it is freed.
  void forget(const sim::Allocation& allocation, const analysis::HostSite& site);

 private:
  using Place = std::tuple<analysis::HostSite, const sim::Program*, sim::Site, bool>;

  void report(const analysis::streams::Race& race);

  Device& device_;
  analysis::streams::StreamRaces races_;
  std::set<std::pair<Place, Place>> reported_;
  uint64_t race_count_ = 0;
};

// All of an allocation, as allocating and freeing write it.
RaceWatch::Touch whole(const sim::Allocation& allocation);

}  // namespace smemkit::device
