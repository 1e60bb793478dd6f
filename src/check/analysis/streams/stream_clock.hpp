// Happens-before among queued work. A timeline is a stream, or a branch of a graph, and numbers its
// work from 1.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace smemkit::analysis {

// A timeline's work, up to and including one piece.
struct Tick {
  uint32_t timeline = 0;
  uint64_t count = 0;

  bool operator==(const Tick&) const = default;
};

// A set of ticks. It names only some timelines, since a program may make streams without end.
class StreamClock {
 public:
  const std::vector<Tick>& ticks() const { return ticks_; }

  // 0 if it has nothing of that timeline.
  uint64_t count_of(uint32_t timeline) const {
    const auto found = std::ranges::lower_bound(ticks_, timeline, {}, &Tick::timeline);
    return found != ticks_.end() && found->timeline == timeline ? found->count : 0;
  }
  bool covers(Tick tick) const { return count_of(tick.timeline) >= tick.count; }

  void add(Tick tick) {
    const auto found = std::ranges::lower_bound(ticks_, tick.timeline, {}, &Tick::timeline);
    if (found == ticks_.end() || found->timeline != tick.timeline) {
      ticks_.insert(found, tick);
    } else {
      found->count = std::max(found->count, tick.count);
    }
  }

  void add(const StreamClock& other) {
    for (const Tick tick : other.ticks_) add(tick);
  }

  template <class Predicate>
  void remove_if(Predicate predicate) {
    std::erase_if(ticks_, predicate);
  }

 private:
  std::vector<Tick> ticks_;  // by timeline
};

}  // namespace smemkit::analysis
