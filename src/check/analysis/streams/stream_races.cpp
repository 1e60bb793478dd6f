#include "check/analysis/streams/stream_races.hpp"

#include <algorithm>
#include <memory>

namespace smemkit::analysis::streams {
namespace {

// A larger copy is taken for data.
constexpr uint64_t kMaxFlagBytes = 16;

bool is_volatile_write(const Manner& manner) {
  return manner.writes && manner.strength == Manner::Strength::kVolatile;
}

// The host looks at a kernel's flag, or sets it, directly or by a small copy.
bool is_host_at_flag(const Access& host, const Access& kernel) {
  const Work::Kind kind = host.work->kind;
  const bool is_copy = kind == Work::Kind::kCopy || kind == Work::Kind::kStagedUpload;
  return kernel.touch.manner.is_shared_with_host() &&
         (host.work->is_host() || (is_copy && host.touch.bytes.count() <= kMaxFlagBytes));
}

bool are_compatible(const Access& a, const Access& b) {
  return (a.touch.manner.is_strong() && b.touch.manner.is_strong()) || is_host_at_flag(a, b) ||
         is_host_at_flag(b, a);
}

// Whether `reader` learns from a flag that `writer` has come that far.
bool reads_flag(const Access& reader, const Access& writer) {
  const Manner& read = reader.touch.manner;
  if (!writer.touch.manner.writes) return false;
  return read.observes ? writer.touch.manner.is_strong()
                       : !read.writes && is_host_at_flag(reader, writer);
}

// The work before a kernel has ended when its flag goes up. With a fence, its own writes count too.
void learn_from_flag(StreamClock& clock, const Work& writer, sim::Scope needed) {
  clock.add(writer.position.after);
  if (writer.signals.widest_release >= needed) clock.add(writer.position.tick);
}

// Whether these bytes are written after a volatile read that does not just test them.
bool is_update(const std::vector<Access>& accesses, const Touch& write, const OffsetSet& bytes) {
  return std::ranges::any_of(accesses, [&](const Access& access) {
    const Touch& read = access.touch;
    return read.allocation == write.allocation && !read.manner.writes && !read.manner.polls &&
           !(read.bytes & bytes).empty();
  });
}

// Whether an access is over, and visible, when its kernel lets the next one start.
bool is_settled_at_trigger(const Access& access) {
  const Manner& manner = access.touch.manner;
  return !manner.follows_trigger && (!manner.writes || access.work->signals.fences_before_trigger);
}

// Only a wait makes the writes before a trigger sure to be visible. But CUB's merge sort reads such
// writes without one, and the toolkit's code is not the user's to mend.
bool is_toolkits_shortcut(const Access& later, const Access& earlier) {
  return !earlier.touch.manner.follows_trigger &&
         !later.work->kernel->code[later.touch.site].in_user_code;
}

}  // namespace

template <class Visit>
void StreamRaces::for_each_conflict(const Touch& touch, const StreamClock& after, Visit visit) {
  const auto found = trails_.find(touch.allocation);
  if (found == trails_.end()) return;
  for (auto& [timeline, trail] : found->second)
    trail.for_each_conflict(touch, after.count_of(timeline), visit);
}

void StreamRaces::add(Work described, std::vector<Touch> touches) {
  const auto work = std::make_shared<const Work>(std::move(described));
  const Tick tick = work->position.tick;
  std::vector<Access> accesses;
  accesses.reserve(touches.size());
  for (Touch& touch : touches) accesses.push_back({work, std::move(touch)});

  StreamClock after = with_handovers(work->position.after);
  after.add(tick);
  take_handovers(accesses, after);
  for (const Access& later : accesses) {
    for_each_conflict(later.touch, after, [&](const Access& earlier, const OffsetSet& bytes) {
      if (is_volatile_write(later.touch.manner) && is_volatile_write(earlier.touch.manner)) {
        report_({later, earlier, bytes,
                 is_update(accesses, later.touch, bytes) ? Race::Cause::kNoWait
                                                         : Race::Cause::kVolatileWrites});
      } else if (!are_compatible(later, earlier)) {
        report_({later, earlier, bytes, Race::Cause::kNoWait});
      }
    });
  }

  Timeline& timeline = timelines_[tick.timeline];
  const bool overlaps = work->position.starts_early && timeline.last_launch + 1 == tick.count;
  if (overlaps)
    for (const Access& access : accesses) check_early_launch(access, timeline.ended_at_trigger);
  if (work->kind == Work::Kind::kKernel) {
    timeline.last_launch = tick.count;
    if (!overlaps || work->signals.waits_before_trigger) timeline.ended_at_trigger = tick.count - 1;
  }

  for (Access& access : accesses) {
    const sim::Allocation* const allocation = access.touch.allocation;
    Trail& trail = trails_[allocation][tick.timeline];
    if (trail.empty() || trail.accesses().back().count() != tick.count)
      timeline.uses.push_back({tick.count, allocation});
    trail.add(std::move(access));
  }
}

StreamClock StreamRaces::with_handovers(StreamClock clock) const {
  for (const auto& [timeline, handover] : handovers_)
    if (clock.covers(handover.since)) clock.add(handover.clock);
  return clock;
}

void StreamRaces::take_handovers(const std::vector<Access>& accesses, StreamClock& after) {
  StreamClock learnt;
  for (const Access& reader : accesses) {
    if (reader.work->kind == Work::Kind::kKernel && !reader.touch.manner.observes) continue;
    for_each_conflict(reader.touch, after, [&](const Access& writer, const OffsetSet&) {
      if (reads_flag(reader, writer)) learn_from_flag(learnt, *writer.work, sim::Scope::kDevice);
    });
  }
  if (learnt.ticks().empty()) return;
  learnt = with_handovers(std::move(learnt));
  after.add(learnt);
  const Tick tick = accesses.front().work->position.tick;
  handovers_.try_emplace(tick.timeline, Handover{tick}).first->second.clock.add(learnt);
}

void StreamRaces::check_early_launch(const Access& later, uint64_t ended) {
  const Manner& manner = later.touch.manner;
  if (manner.follows_wait && !manner.is_read_only) return;
  trails_[later.touch.allocation][later.work->position.tick.timeline].for_each_conflict(
      later.touch, ended, [&](const Access& earlier, const OffsetSet& bytes) {
        if (is_settled_at_trigger(earlier) || are_compatible(later, earlier) ||
            is_toolkits_shortcut(later, earlier))
          return;
        report_({later, earlier, bytes,
                 manner.follows_wait ? Race::Cause::kReadOnlyLoad : Race::Cause::kEarlyLaunch});
      });
}

StreamClock StreamRaces::check_host(const Access& access) {
  StreamClock learnt;
  for_each_conflict(access.touch, {}, [&](const Access& earlier, const OffsetSet& bytes) {
    if (!are_compatible(access, earlier)) {
      report_({access, earlier, bytes, Race::Cause::kNoWait});
    } else if (reads_flag(access, earlier)) {
      learn_from_flag(learnt, *earlier.work, sim::Scope::kSystem);
    }
  });
  return learnt;
}

Allocations StreamRaces::retire(const StreamClock& waited) {
  const StreamClock clock = with_handovers(waited);
  Allocations changed;
  for (const auto [number, count] : clock.ticks()) {
    const auto timeline = timelines_.find(number);
    if (timeline == timelines_.end()) continue;
    std::deque<Use>& uses = timeline->second.uses;
    for (; !uses.empty() && uses.front().count <= count; uses.pop_front()) {
      const auto trails = trails_.find(uses.front().allocation);
      if (trails == trails_.end()) continue;
      changed.insert(trails->first);
      Trail& trail = trails->second[number];
      trail.retire(count);
      if (trail.empty()) trails->second.erase(number);
      if (trails->second.empty()) trails_.erase(trails);
    }
    if (uses.empty()) timelines_.erase(timeline);
  }
  std::erase_if(handovers_, [&](const auto& entry) { return clock.covers(entry.second.since); });
  return changed;
}

}  // namespace smemkit::analysis::streams
