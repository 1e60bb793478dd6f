#include "check/analysis/skipped_work.hpp"

#include <algorithm>
#include <cstring>

namespace smemkit::analysis {
namespace {

// Tables of pointers are looked for at the start of each allocation.
constexpr uint64_t kScannedBytes = 1 << 16;

class StaleDataWatch final : public Analysis {
 public:
  explicit StaleDataWatch(const sim::GlobalMemory& memory) : memory_(memory) {}

  bool watches(sim::Space space) const override { return space == sim::Space::kGlobal; }

  void on_access(const sim::WarpAccess& access) override {
    if (access.kind != sim::AccessKind::kStore) seen_.read.insert(access.allocation);
    if (access.kind != sim::AccessKind::kLoad) seen_.written.insert(access.allocation);
  }

  void on_bulk_range(const sim::BulkRange& range) override {
    if (range.kind != sim::AccessKind::kStore) seen_.read.insert(&range.allocation);
    if (range.writes()) seen_.written.insert(&range.allocation);
  }

  void on_undefined_use(const sim::UndefinedUse& use) override {
    using enum sim::UndefinedUse::Use;
    if ((use.use == kBranch || use.use == kAddress) && comes_from_stale_memory(use.origin, memory_))
      throw sim::Stop{sim::Stop::Reason::kSteeredByStaleData, use.who.site};
  }

  void absorb(Analysis& other) override {
    Footprints& theirs = static_cast<StaleDataWatch&>(other).seen_;
    seen_.read.merge(theirs.read);
    seen_.written.merge(theirs.written);
  }

  void report(Report& report) const override { report.footprints = seen_; }

 private:
  const sim::GlobalMemory& memory_;
  Footprints seen_;
};

}  // namespace

std::unique_ptr<Analysis> make_stale_data_watch(const Context& context) {
  if (!context.may_skip_work) return nullptr;
  return std::make_unique<StaleDataWatch>(*context.launch.memory);
}

bool comes_from_stale_memory(const sim::Origin& origin, const sim::GlobalMemory& memory) {
  if (origin.cause != sim::Origin::Cause::kGlobalMemory) return false;
  const sim::Allocation* const allocation = memory.find(origin.address);
  return allocation != nullptr && allocation->is_stale;
}

void mark_stale(sim::Allocation& allocation) {
  allocation.is_stale = true;
  allocation.set_written(0, allocation.size);
}

void mark_reachable_stale(const sim::Launch& launch, const Footprints& seen) {
  std::vector<sim::Allocation*> pending = launch.program->variables;
  pending.push_back(launch.program->arguments);
  std::set<sim::Allocation*> reached(pending.begin(), pending.end());
  while (!pending.empty()) {
    sim::Allocation& next = *pending.back();
    pending.pop_back();
    if (next.is_stale) continue;
    for (uint64_t at = 0; at + 8 <= std::min(next.size, kScannedBytes); at += 8) {
      uint64_t pointer = 0;
      std::memcpy(&pointer, next.data + at, sizeof pointer);
      sim::Allocation* const target = launch.memory->find(pointer);
      if (target != nullptr && !target->is_freed && reached.insert(target).second)
        pending.push_back(target);
    }
    if (next.kind != sim::Allocation::Kind::kConstant && !seen.read.contains(&next))
      mark_stale(next);
  }
  for (sim::Allocation* const allocation : seen.written) mark_stale(*allocation);
}

StaleAsUndefined::StaleAsUndefined(const std::set<sim::Allocation*>& allocations) {
  for (sim::Allocation* const allocation : allocations) {
    if (!allocation->is_stale) continue;
    allocation->definedness.reset(allocation->size, false);
    stale_.push_back(allocation);
  }
}

StaleAsUndefined::~StaleAsUndefined() {
  for (sim::Allocation* const allocation : stale_) mark_stale(*allocation);
}

}  // namespace smemkit::analysis
