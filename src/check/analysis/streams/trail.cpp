#include "check/analysis/streams/trail.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace smemkit::analysis::streams {
namespace {

// In runs of an OffsetSet.
constexpr size_t kAccessWeight = 8;
constexpr size_t kLeastWeightToCompact = 256;

size_t weight_of(const Access& access) { return kAccessWeight + access.touch.bytes.runs(); }

// A set that takes scattered pieces without moving all its runs for each.
class Coverage {
 public:
  // Adds `bytes`, and takes from them what it had already.
  void claim(OffsetSet& bytes) {
    constexpr size_t kMostRecentRuns = 256;
    bytes -= older_;
    bytes -= recent_;
    recent_ |= bytes;
    if (recent_.runs() > kMostRecentRuns) older_ |= std::exchange(recent_, {});
  }

 private:
  OffsetSet older_, recent_;
};

}  // namespace

void Trail::add(Access access) {
  if (weight_ > kLeastWeightToCompact + 2 * weight_when_compacted_) compact();
  weight_ += weight_of(access);
  accesses_.push_back(std::move(access));
}

void Trail::retire(uint64_t count) {
  while (!empty() && accesses_.front().count() <= count) {
    weight_ -= weight_of(accesses_.front());
    accesses_.pop_front();
    if (summarised_ == 0) continue;
    if (--summarised_ == 0) forget_summary();
  }
  weight_when_compacted_ = std::min(weight_when_compacted_, weight_);
}

bool Trail::may_conflict(const Touch& touch) {
  for (; summarised_ < accesses_.size(); ++summarised_) {
    const Touch& next = accesses_[summarised_].touch;
    (next.manner.writes ? written_ : read_) |= next.bytes;
  }
  return !(written_ & touch.bytes).empty() ||
         (touch.manner.writes && !(read_ & touch.bytes).empty());
}

// Whatever is unordered with an access is also unordered with its timeline's later ones, so of
// those that touch a byte in one manner only the last is needed.
void Trail::compact() {
  std::map<Manner, Coverage> later;
  weight_ = 0;
  for (Access& access : accesses_ | std::views::reverse) {
    later[access.touch.manner].claim(access.touch.bytes);
    if (!access.touch.bytes.empty()) weight_ += weight_of(access);
  }
  std::erase_if(accesses_, [](const Access& access) { return access.touch.bytes.empty(); });
  weight_when_compacted_ = weight_;
  forget_summary();
}

void Trail::forget_summary() {
  read_ = written_ = {};
  summarised_ = 0;
}

}  // namespace smemkit::analysis::streams
