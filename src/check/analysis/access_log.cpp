#include "check/analysis/access_log.hpp"

#include <algorithm>
#include <utility>

namespace smemkit::analysis {
namespace {

diag::LaneShape shape_of(sim::LaneMask lanes, const diag::LaneOffsets& offsets) {
  diag::LaneShape shape{.lanes = lanes};
  for (const uint32_t lane : sim::Each(lanes)) shape.deltas[lane] = offsets[lane] - offsets[0];
  return shape;
}

diag::AccessSite describe(sim::Site site, sim::AccessKind kind, const Narrator& narrator) {
  using enum diag::AccessSite::Action;
  const sim::MemoryMode& mode = narrator.launch().program->code[site].memory;
  return {.where = narrator.line(site),
          .id = site,
          .action = kind == sim::AccessKind::kLoad    ? kLoad
                    : kind == sim::AccessKind::kStore ? kStore
                                                      : kAtomic,
          .width = std::min<uint8_t>(mode.width, 16),
          .issued_width = std::min<uint8_t>(mode.issued_width, 16),
          .is_matrix = mode.is_matrix,
          .is_fragment = mode.is_fragment};
}

uint32_t spare_bytes(const sim::SharedVariable& array, const sim::Launch& launch) {
  const auto room = [](uint32_t limit, uint32_t used) { return limit - std::min(limit, used); };
  const uint32_t static_bytes = launch.program->static_shared_bytes;
  const uint32_t in_all = room(launch.architecture->max_shared_bytes_per_block,
                               static_bytes + launch.dynamic_shared_bytes);
  if (array.is_dynamic) return in_all;
  return std::min(in_all, room(diag::Architecture::kDefaultSharedBytesPerBlock, static_bytes));
}

}  // namespace

void AccessLog::SiteLog::add(uint64_t key, uint64_t count) {
  if (overflows()) return;
  Slot& slot = slot_for(key);
  used += slot.count == 0 ? 1 : 0;
  slot = {key, slot.count + count};
  if (2 * used <= slots.size()) return;
  for (const Slot& old : std::exchange(slots, std::vector<Slot>(2 * slots.size())))
    if (old.count != 0) slot_for(old.key) = old;
}

void AccessLog::SiteLog::cover(uint32_t low, uint32_t high) {
  lowest = std::min(lowest, low);
  highest = std::max(highest, high);
}

AccessLog::SiteLog& AccessLog::log_of(sim::Site site, sim::AccessKind kind) {
  if (!sites_[site]) sites_[site] = std::make_unique<SiteLog>(SiteLog{.kind = kind});
  return *sites_[site];
}

uint32_t AccessLog::id_of(const diag::LaneShape& shape) {
  const auto [entry, is_new] = shape_ids_.try_emplace(shape, shapes_.size());
  if (is_new) {
    const auto [least, most] =
        std::ranges::minmax(shape.deltas, {}, [](uint32_t delta) { return int32_t(delta); });
    shapes_.push_back({shape, static_cast<int32_t>(least), static_cast<int32_t>(most)});
  }
  return entry->second;
}

void AccessLog::add_new(const sim::WarpAccess& access) {
  SiteLog& log = log_of(access.site, access.kind);
  log.cover(access.lowest, access.highest);
  if (log.overflows()) return;
  KnownShape& known = known_shapes_[access.shape->serial % known_shapes_.size()];
  if (known.serial != access.shape->serial)
    known = {access.shape->serial, id_of(shape_of(access.lanes, access.offsets))};
  log.add(key_of(known.id, access.offsets[0]), 1);
}

void AccessLog::add_one(sim::Site site, sim::AccessKind kind, sim::LaneMask lanes,
                        const diag::LaneOffsets& offsets) {
  SiteLog& log = log_of(site, kind);
  log.cover(std::ranges::min(offsets), std::ranges::max(offsets));
  log.add(key_of(id_of(shape_of(lanes, offsets)), offsets[0]), 1);
}

void AccessLog::absorb(const AccessLog& other) {
  for (sim::Site site = 0; site < sites_.size(); ++site) {
    const SiteLog* const part = other.sites_[site].get();
    if (part == nullptr) continue;
    SiteLog& log = log_of(site, part->kind);
    log.cover(part->lowest, part->highest);
    for (const Slot& slot : part->slots)
      if (slot.count != 0 && !log.overflows())
        log.add(key_of(id_of(other.shapes_[slot.key >> 32].lanes), slot.key), slot.count);
  }
}

// A request that spans two arrays would change with the layout of either.
bool AccessLog::is_complete(const sim::SharedVariable& array) const {
  const int64_t begin = array.offset, end = begin + array.size;
  for (const auto& log : sites_) {
    if (!log || log->highest < begin || log->lowest >= end) continue;
    if (log->overflows()) return false;
    if (log->lowest >= begin && log->highest < end) continue;
    for (const Slot& slot : log->slots) {
      if (slot.count == 0) continue;
      const Shape& shape = shapes_[slot.key >> 32];
      const int64_t origin = static_cast<uint32_t>(slot.key);
      const int64_t low = origin + shape.least, high = origin + shape.most;
      if (high >= begin && low < end && (low < begin || high >= end)) return false;
    }
  }
  return true;
}

void AccessLog::list_patterns(diag::ArrayUse& use) const {
  constexpr uint32_t kUnlisted = ~0U;
  std::vector<uint32_t> listed_shapes(shapes_.size(), kUnlisted);
  for (sim::Site site = 0; site < sites_.size(); ++site) {
    const SiteLog* const log = sites_[site].get();
    if (log == nullptr || log->highest < use.start || log->lowest >= use.start + use.size_bytes)
      continue;
    for (const Slot& slot : log->slots) {
      const auto origin = static_cast<uint32_t>(slot.key);
      if (slot.count == 0 || origin - use.start >= use.size_bytes) continue;
      if (use.sites.empty() || use.sites.back().id != site)
        use.sites.push_back(describe(site, log->kind, narrator_));
      uint32_t& shape = listed_shapes[slot.key >> 32];
      if (shape == kUnlisted) {
        shape = use.shapes.size();
        use.shapes.push_back(shapes_[slot.key >> 32].lanes);
      }
      use.patterns.push_back(
          {static_cast<uint32_t>(use.sites.size() - 1), shape, origin, slot.count});
    }
  }
}

std::vector<diag::ArrayUse> AccessLog::uses(const AccessLog& examples) const {
  std::vector<diag::ArrayUse> found;
  for (const sim::SharedVariable& array : narrator_.shared_layout().variables()) {
    diag::ArrayUse use{.kernel = narrator_.launch().program->name,
                       .name = array.name,
                       .start = array.offset,
                       .size_bytes = array.size,
                       .spare_bytes = spare_bytes(array, narrator_.launch()),
                       .is_complete = is_complete(array)};
    (use.is_complete ? *this : examples).list_patterns(use);
    if (!use.is_complete || !use.patterns.empty()) found.push_back(std::move(use));
  }
  return found;
}

}  // namespace smemkit::analysis
