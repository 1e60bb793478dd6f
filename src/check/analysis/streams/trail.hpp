// What one timeline's work has done to one allocation, for as long as the host has not waited for
// that work. Adding to it costs a move, so that a program with one stream pays little more.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <ranges>

#include "check/analysis/streams/work.hpp"

namespace smemkit::analysis::streams {

struct Access {
  std::shared_ptr<const Work> work;
  Touch touch;

  uint64_t count() const { return work->position.tick.count; }
};

class Trail {
 public:
  bool empty() const { return accesses_.empty(); }
  // Oldest first. Bytes that were touched again in the same manner may be missing from the older.
  const std::deque<Access>& accesses() const { return accesses_; }

  void add(Access access);
  // Forgets the work up to and including this one.
  void retire(uint64_t count);

  // Calls visit(access, common bytes), newest first, for the accesses of work after `count` that
  // overlap `touch`, where one of the two writes.
  template <class Visit>
  void for_each_conflict(const Touch& touch, uint64_t count, Visit visit) {
    if (empty() || accesses_.back().count() <= count || !may_conflict(touch)) return;
    for (const Access& access : accesses_ | std::views::reverse) {
      if (access.count() <= count) return;
      if (!access.touch.manner.writes && !touch.manner.writes) continue;
      if (const OffsetSet common = access.touch.bytes & touch.bytes; !common.empty())
        visit(access, common);
    }
  }

 private:
  bool may_conflict(const Touch& touch);
  void compact();
  void forget_summary();

  std::deque<Access> accesses_;
  size_t weight_ = 0;
  size_t weight_when_compacted_ = 0;
  // Supersets of what the first `summarised_` accesses do. They are brought up to date on demand.
  OffsetSet read_, written_;
  size_t summarised_ = 0;
};

}  // namespace smemkit::analysis::streams
