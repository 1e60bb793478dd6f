// The accesses that a later one may still race with, in one list for each 32-byte sector. A record
// stands for a run of lanes, so a coalesced access takes a few records and not 32.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "check/analysis/race/ordering.hpp"
#include "check/sim/observer.hpp"

namespace smemkit::analysis {

// What sets an access apart from others of its kind.
enum class Manner : uint8_t {
  kPlain,
  kAsync,     // the write of `cp.async`
  kBulk,      // a bulk copy's access to global memory
  kReadOnly,  // a load through the non-coherent cache
  kSwap,      // compare-and-swap
  kVolatile,  // in global memory: a write, or a read that is no poll
  kUnlock,    // a volatile write that gives back one of VolatileLocks
  kDropped,   // a read whose value is never used
};

// Who made an access, when and how.
struct Stamp {
  WarpId warp;
  uint32_t time : kTimeBits;
  bool is_paired : 1;  // see Record::lanes
  // An atomic read whose result is used; or an ordinary access that may depend on such a result.
  bool observes : 1;
  uint32_t site : sim::kSiteBits;
  uint32_t width_log : 3;
  sim::AccessKind kind : 2;
  sim::Scope scope : 3;  // within which it is atomic
  Manner manner : 3;

  bool is_async() const { return manner == Manner::kAsync; }
  bool is_volatile() const { return manner == Manner::kVolatile || manner == Manner::kUnlock; }
  bool writes() const { return kind != sim::AccessKind::kLoad; }
  bool is_atomic() const { return scope != sim::Scope::kNone; }
  bool is_observer() const { return is_atomic() && observes; }
  uint32_t width() const { return 1U << width_log; }
};

// A warp's access, in a form that outlives its event.
struct Footprint {
  sim::Row offsets;
  Stamp stamp;
  sim::LaneMask lanes;
  uint32_t used_bytes;
  bool is_contiguous;
};

struct Record {
  Stamp stamp;
  uint32_t bytes;  // a bit for each byte of the sector
  // The lanes that each touched all the bytes; or, if paired, the number (perhaps negative) of the
  // lane that would have the sector's first element, the others following in order.
  uint32_t lanes;
  uint32_t next;

  sim::LaneMask lanes_at(uint32_t byte) const {
    return stamp.is_paired ? sim::lane_bit(lanes + (byte >> stamp.width_log)) : lanes;
  }
};

// A lane of the present access and an earlier access that it races with.
struct Conflict {
  // All but the first are between accesses whose threads are ordered.
  enum class Cause : uint8_t {
    kUnordered,
    kReadOnlyLoad,     // of what the launch has written
    kStoreInFlight,    // nobody has waited for the earlier bulk store
    kStoreNotWritten,  // the wait was only for its source
    kNoProxyFence,     // between an ordinary write and a bulk copy
  };

  Stamp earlier;
  uint32_t earlier_lane;
  uint32_t lane;
  uint32_t offset;  // of the bytes that both touch
  uint32_t bytes;
  Cause cause = Cause::kUnordered;
};

class History {
 public:
  struct List {
    uint32_t newest = 0;  // 0 ends a list
    uint32_t bytes = 0;   // that any of its records has had
  };

  // With only barriers for ordering, two warps of a byte's readers can stand for all of them.
  // `reach` is what it takes to order accesses to this memory.
  History(bool has_fine_ordering, Reach reach)
      : has_fine_ordering_(has_fine_ordering), reach_(reach) {
    clear();
  }

  // Checks an access against the lists that `list_at(offset / 32)` gives, and adds it to them.
  template <class ListAt>
  void add(const Footprint& access, const Ordering& ordering, std::vector<Conflict>& conflicts,
           ListAt list_at) {
    for (sim::LaneMask left = access.lanes; left != 0;) {
      const uint32_t sector = access.offsets[sim::first_lane(left)] / sim::kSectorBytes;
      const Record record = take_run(access, left);
      List& list = list_at(sector);
      if ((list.bytes & record.bytes) != 0 ||
          (record.stamp.kind == sim::AccessKind::kStore && !record.stamp.is_paired))
        check(list, record, sector, ordering, conflicts);
      push(list, record);
    }
  }

  template <class Visit>
  void for_each(List list, Visit visit) {
    for (uint32_t index = list.newest; index != 0; index = at(index).next) visit(at(index));
  }

  void forget(List& list, uint32_t bytes);

  // The caller must forget every list.
  void clear() {
    used_ = 1;
    free_ = 0;
  }

 private:
  static constexpr uint32_t kChunkRecords = 1024;

  Record& at(uint32_t index) { return chunks_[index / kChunkRecords][index % kChunkRecords]; }

  // Removes from `left` its first lane and those after it that one record can hold.
  static Record take_run(const Footprint& access, sim::LaneMask& left) {
    const uint32_t first = sim::first_lane(left), offset = access.offsets[first];
    const uint32_t start = offset % sim::kSectorBytes, width = access.stamp.width();
    const uint32_t room = std::min<uint32_t>((sim::kSectorBytes - start) >> access.stamp.width_log,
                                             std::countr_one(left >> first));
    uint32_t length = access.is_contiguous ? room : 1;
    while (length < room && access.offsets[first + length] == offset + length * width) ++length;
    Record record{access.stamp, access.used_bytes << start, sim::lane_bit(first), 0};
    if (length > 1) {
      record.stamp.is_paired = true;
      record.lanes = first - (start >> access.stamp.width_log);
      for (uint32_t done = 1; done < length; done *= 2)
        record.bytes |= record.bytes << done * width;
      record.bytes &= sim::low_bits(start + length * width);
      left &= ~(sim::low_bits(length) << first);
    } else {
      if (!access.is_contiguous) record.lanes = left & sim::lanes_equal_to(access.offsets, offset);
      left &= ~record.lanes;
    }
    return record;
  }

  void push(List& list, const Record& record) {
    uint32_t fresh = free_;
    if (fresh != 0) {
      free_ = at(fresh).next;
    } else if (fresh = used_++; fresh / kChunkRecords == chunks_.size()) {
      grow();
    }
    at(fresh) = record;
    at(fresh).next = std::exchange(list.newest, fresh);
    list.bytes |= record.bytes;
  }

  // Also removes what `record` makes redundant.
  void check(List& list, const Record& record, uint32_t sector, const Ordering& ordering,
             std::vector<Conflict>& conflicts);
  void grow();
  // Frees the record at `link` if it has no bytes left. Returns the link to the one after it.
  uint32_t* step_over(uint32_t* link) {
    Record& record = at(*link);
    if (record.bytes != 0) return &record.next;
    const uint32_t spent = std::exchange(*link, record.next);
    record.next = std::exchange(free_, spent);
    return link;
  }

  bool has_fine_ordering_;
  Reach reach_;
  std::vector<std::unique_ptr<Record[]>> chunks_;
  uint32_t used_ = 1;
  uint32_t free_ = 0;
};

}  // namespace smemkit::analysis
