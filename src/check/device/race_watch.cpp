#include "check/device/race_watch.hpp"

#include <memory>

#include "check/analysis/streams/stream_finding.hpp"
#include "check/device/device.hpp"

namespace smemkit::device {

using analysis::streams::Access;
using analysis::streams::Race;

RaceWatch::RaceWatch(Device& device)
    : device_(device), races_([this](const Race& race) { report(race); }) {}

void RaceWatch::add(Work work, std::vector<Touch> touches) {
  for (const Touch& touch : touches)
    if (touch.allocation->is_on_host()) device_.host_guard.close_for(touch);
  races_.add(std::move(work), std::move(touches));
}

bool RaceWatch::check_host(Touch touch, const analysis::HostSite& site, Work::Kind kind) {
  const uint64_t races_before = race_count_;
  const auto work = std::make_shared<Work>(Work{kind, {.site = site}});
  const analysis::StreamClock learnt = races_.check_host({work, std::move(touch)});
  if (!learnt.ticks().empty()) retire(learnt);
  return race_count_ != races_before;
}

void RaceWatch::retire(const analysis::StreamClock& clock) {
  device_.host_guard.look_at_edges();
  for (const sim::Allocation* const allocation : races_.retire(clock))
    if (allocation->is_on_host()) device_.host_guard.reopen(*allocation);
}

void RaceWatch::forget(const sim::Allocation& allocation, const analysis::HostSite& site) {
  races_.forget(allocation);
  if (allocation.is_on_host()) device_.host_guard.release(allocation, site);
}

void RaceWatch::report(const Race& race) {
  const auto place_of = [](const Access& access) {
    return Place(access.work->position.site, access.work->kernel, access.touch.site,
                 access.touch.manner.writes);
  };
  ++race_count_;
  if (!reported_.emplace(place_of(race.later), place_of(race.earlier)).second) return;
  const auto& owned = device_.memory.owned();
  const auto owner = owned.find(race.later.touch.allocation->address);
  device_.reporter.write(
      describe(race, owner != owned.end() ? owner->second.site : analysis::HostSite()));
}

RaceWatch::Touch whole(const sim::Allocation& allocation) {
  return {&allocation, OffsetSet({0, allocation.size}), {.writes = true}};
}

}  // namespace smemkit::device
