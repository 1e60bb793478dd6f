// What works on one block's shared memory in the background: bulk copies, wgmma, remote stores, and
// the `cp.async` copies that an mbarrier tracks.
#pragma once

#include <algorithm>
#include <memory>
#include <unordered_map>
#include <vector>

#include "check/analysis/race/hazard.hpp"

namespace smemkit::analysis {

// It is over, for a thread, once that thread's clock has reached `end`.
struct Operation {
  Party party;
  Milestone end;
};

class EngineHistory {
 public:
  using Pointer = std::shared_ptr<const Operation>;

  explicit EngineHistory(uint32_t shared_bytes) : shared_bytes_(shared_bytes) {}

  bool empty() const { return writers_.empty(); }
  void clear() {
    writers_.clear();
    readers_.clear();
    updaters_.clear();
  }

  // Calls visit(operation) for those that an access to these bytes must come after.
  template <class Visit>
  void for_each_rival(uint32_t offset, uint32_t bytes, sim::AccessKind kind, Visit visit) const {
    const bool writes = kind != sim::AccessKind::kLoad;
    const uint32_t last = offset + bytes - 1;
    for (uint32_t word = offset / 4; word <= last / 4; ++word)
      if (writers_[word]) visit(*writers_[word]);
    for (uint32_t chunk = offset / sim::kChunkBytes; writes && chunk <= last / sim::kChunkBytes;
         ++chunk)
      for (const Pointer& reader : readers_[chunk]) visit(*reader);
    if (updaters_.empty() || kind == sim::AccessKind::kAtomic) return;
    for (uint32_t word = offset / 4; word <= last / 4; ++word)
      if (const auto found = updaters_.find(word); found != updaters_.end())
        for (const Pointer& updater : found->second) visit(*updater);
  }

  void add_write(uint32_t offset, uint32_t bytes, const Pointer& operation) {
    make_room();
    std::fill_n(&writers_[offset / 4], bytes / 4, operation);
    if (bytes == sim::kChunkBytes) readers_[offset / sim::kChunkBytes].clear();
    for (uint32_t byte = 0; byte < bytes && !updaters_.empty(); byte += 4)
      updaters_.erase((offset + byte) / 4);
  }

  void add_read(uint32_t chunk_offset, const Pointer& operation) {
    make_room();
    add_to(readers_[chunk_offset / sim::kChunkBytes], operation);
  }

  void add_update(uint32_t offset, uint32_t bytes, const Pointer& operation) {
    make_room();
    for (uint32_t byte = 0; byte < bytes; byte += 4)
      add_to(updaters_[(offset + byte) / 4], operation);
  }

 private:
  // Operations with one key end in order, so the latest stands for them all.
  static void add_to(std::vector<Pointer>& operations, const Pointer& operation) {
    const auto same = std::ranges::find(operations, operation->end.key,
                                        [](const Pointer& other) { return other->end.key; });
    if (same == operations.end()) return operations.push_back(operation);
    if ((*same)->end.time < operation->end.time) *same = operation;
  }

  void make_room() {
    if (!empty()) return;
    writers_.resize((shared_bytes_ + sim::kSectorBytes) / 4);
    readers_.resize((shared_bytes_ + sim::kSectorBytes) / sim::kChunkBytes);
  }

  uint32_t shared_bytes_;
  std::vector<Pointer> writers_;                                 // the latest, by word
  std::vector<std::vector<Pointer>> readers_;                    // since then, by chunk
  std::unordered_map<uint32_t, std::vector<Pointer>> updaters_;  // since then, by word
};

}  // namespace smemkit::analysis
