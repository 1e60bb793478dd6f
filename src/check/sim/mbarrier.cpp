#include "check/sim/mbarrier.hpp"

#include "check/sim/address_space.hpp"
#include "check/sim/executor.hpp"

namespace smemkit::sim {

std::optional<SharedPlace> locate_shared(const Culprits& who, uint32_t address, uint32_t bytes,
                                         uint32_t alignment, AccessKind kind) {
  Block& owner = who.warp.block().resolve(address);
  const Executor& executor = who.warp.executor();
  const bool fits = executor.shared_layout().allows(address, bytes);
  if (fits && address % alignment == 0)
    return SharedPlace{&owner, static_cast<uint32_t>(shared_offset(address))};
  executor.notify(
      &Observer::on_bad_access,
      BadAccess{who, fits ? BadAccess::Problem::kMisaligned : BadAccess::Problem::kOutOfBounds,
                Space::kShared, kind, fits ? alignment : bytes, address});
  return std::nullopt;
}

void MbarrierAccess::initialize(const Culprits& who, SharedPlace place, uint32_t arrivals) {
  constexpr uint32_t kCountBits = 20;
  const auto count = static_cast<int32_t>(arrivals & low_bits(kCountBits));
  place.owner->polled().mbarriers[place.offset] = {.expected = count, .pending = count};
  place.owner->note_signal();
  MbarrierAccess(who, place).announce(PhaseStep::kInitialize);
}

MbarrierAccess::MbarrierAccess(const Culprits& who, SharedPlace place) : who_(who), place_(place) {
  std::map<uint32_t, Mbarrier>& mbarriers = place.owner->polled().mbarriers;
  const auto found = mbarriers.find(place.offset);
  if (found == mbarriers.end()) {
    const Origin origin{.address = place.offset,
                        .site = who.site,
                        .thread = static_cast<uint16_t>(who.first_thread())};
    who.warp.executor().notify(&Observer::on_undefined_use,
                               UndefinedUse{who, UndefinedUse::Use::kMbarrier, origin});
    throw Stop{Stop::Reason::kHang};
  }
  state_ = &found->second;
}

void MbarrierAccess::announce(PhaseStep step, const MemoryMode& mode) const {
  who_.warp.executor().notify(&Observer::on_mbarrier,
                              MbarrierEvent{who_, *place_.owner, place_.offset, step, mode});
}

bool MbarrierAccess::add_pending(int32_t arrivals, int64_t bytes) const {
  state_->pending += arrivals;
  state_->pending_bytes += bytes;
  place_.owner->note_signal();
  if (place_.owner != &who_.warp.block()) who_.warp.executor().note_global_write();
  if (state_->pending != 0 || state_->pending_bytes != 0) return false;
  state_->pending = state_->expected;
  ++state_->phase;
  announce(PhaseStep::kComplete);
  return true;
}

}  // namespace smemkit::sim
