// One thread's bulk stores, as far as it has committed them and waited for them.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>

namespace smemkit::analysis {

class BulkGroups {
 public:
  void commit(uint32_t time) {
    commits_.push_front(time);
    if (commits_.size() > kMostPending + 1) commits_.pop_back();
  }

  // The time before which the stores that a wait covers were issued.
  std::optional<uint32_t> covered_by_wait(uint32_t groups_left_pending) const {
    if (groups_left_pending >= commits_.size()) return std::nullopt;
    return commits_[groups_left_pending];
  }

 private:
  static constexpr size_t kMostPending = 255;

  std::deque<uint32_t> commits_;  // their times, the latest first
};

}  // namespace smemkit::analysis
