// Counts the distinct shared-memory requests of each site.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "check/analysis/narrator.hpp"
#include "check/diag/array_use.hpp"
#include "check/sim/observer.hpp"

namespace smemkit::analysis {

class AccessLog {
 public:
  // A site with more, as one whose addresses come from data may have, leaves its arrays incomplete.
  static constexpr uint32_t kMaxPatternsPerSite = 4096;

  explicit AccessLog(const Narrator& narrator)
      : narrator_(narrator), sites_(narrator.launch().program->code.size()) {}

  void add(const sim::WarpAccess& access) {
    SiteLog* const log = sites_[access.site].get();
    const KnownShape& known = known_shapes_[access.shape->serial % known_shapes_.size()];
    if (log != nullptr && known.serial == access.shape->serial) {
      Slot& slot = log->slot_for(key_of(known.id, access.offsets[0]));
      if (slot.count != 0) {
        ++slot.count;
        return;
      }
    }
    add_new(access);
  }

  void add_one(sim::Site site, sim::AccessKind kind, sim::LaneMask lanes,
               const diag::LaneOffsets& offsets);
  void absorb(const AccessLog& other);

  // For each array that was touched. An incomplete one gets the patterns of `examples` instead.
  std::vector<diag::ArrayUse> uses(const AccessLog& examples) const;

 private:
  struct Slot {
    uint64_t key = 0;
    uint64_t count = 0;  // 0: the slot is free
  };
  struct SiteLog {
    sim::AccessKind kind;
    std::vector<Slot> slots = std::vector<Slot>(16);  // a hash table, at most half full
    uint32_t used = 0;
    uint32_t lowest = ~0U, highest = 0;  // of all its offsets

    bool overflows() const { return used > kMaxPatternsPerSite; }
    Slot& slot_for(uint64_t key) {
      for (size_t at = key * 0x9E37'79B9'7F4A'7C15 >> 48;; ++at) {
        Slot& slot = slots[at & (slots.size() - 1)];
        if (slot.key == key || slot.count == 0) return slot;
      }
    }
    void add(uint64_t key, uint64_t count);
    void cover(uint32_t low, uint32_t high);
  };
  struct KnownShape {
    uint64_t serial = 0;
    uint32_t id = 0;
  };
  struct Shape {
    diag::LaneShape lanes;
    int32_t least, most;  // of the deltas
  };

  static uint64_t key_of(uint32_t shape, uint32_t origin) { return uint64_t{shape} << 32 | origin; }
  [[gnu::noinline]] void add_new(const sim::WarpAccess& access);
  SiteLog& log_of(sim::Site site, sim::AccessKind kind);
  uint32_t id_of(const diag::LaneShape& shape);
  bool is_complete(const sim::SharedVariable& array) const;
  void list_patterns(diag::ArrayUse& use) const;

  const Narrator& narrator_;
  std::vector<std::unique_ptr<SiteLog>> sites_;
  std::array<KnownShape, sim::Shapes::kCapacity> known_shapes_;
  std::map<diag::LaneShape, uint32_t> shape_ids_;
  std::vector<Shape> shapes_;
};

}  // namespace smemkit::analysis
