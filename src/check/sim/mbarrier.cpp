#include "check/sim/mbarrier.hpp"

#include <cstdlib>
#include <cstring>

#include "check/sim/address_space.hpp"
#include "check/sim/breach.hpp"
#include "check/sim/executor.hpp"

namespace smemkit::sim {
namespace {

constexpr uint32_t kMaxMbarrierCount = low_bits(20);

// An mbarrier's state is kept apart. Its bytes hold this, so that a store over it shows at its next
// use and ordinary stores need no check.
constexpr uint64_t kMbarrierSeal = 0xB4A7'71E2'5EA1'ED9D;

std::byte* bytes_at(SharedPlace place) { return &place.owner->shared().data[place.offset]; }

bool is_sealed(SharedPlace place) {
  return std::memcmp(bytes_at(place), &kMbarrierSeal, sizeof kMbarrierSeal) == 0;
}

// A second initialisation that changes nothing, as by each warp of a block, does no harm.
bool is_fresh(const Mbarrier& state, int32_t count) {
  return state.phase == 0 && state.expected == count && state.pending == count &&
         state.pending_bytes == 0;
}

}  // namespace

SharedPlace locate_mbarrier(const Culprits& who, uint64_t address) {
  if (!is_shared(address))
    report_and_stop({who, Rule::kMbarrierSpace, {static_cast<int64_t>(space_of_generic(address))}});
  const std::optional<SharedPlace> place =
      locate_shared(who, address, sizeof kMbarrierSeal, sizeof kMbarrierSeal, AccessKind::kAtomic);
  if (!place) throw Stop{Stop::Reason::kHang};
  return *place;
}

void MbarrierAccess::initialize(const Culprits& who, SharedPlace place, uint32_t arrivals) {
  if (arrivals == 0 || arrivals > kMaxMbarrierCount)
    report({who, Rule::kMbarrierCount, {arrivals}});
  const auto count = static_cast<int32_t>(arrivals & kMaxMbarrierCount);
  Mbarrier& state = place.owner->polled().mbarriers[place.offset];
  if (is_sealed(place) && state.is_valid && !is_fresh(state, count))
    report({who, Rule::kMbarrierInitializedOnce, {}, state.changed_at});
  state = {.expected = count, .pending = count, .changed_at = who.site};
  std::memcpy(bytes_at(place), &kMbarrierSeal, sizeof kMbarrierSeal);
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
  if (!state_->is_valid) report_and_stop({who, Rule::kMbarrierValid, {}, state_->changed_at});
  if (!is_sealed(place)) report_and_stop({who, Rule::kMbarrierIntact, {}, state_->changed_at});
}

void MbarrierAccess::announce(PhaseStep step, const MemoryMode& mode) const {
  if (step == PhaseStep::kPass) state_->is_previous_phase_awaited = true;
  who_.warp.executor().notify(&Observer::on_mbarrier,
                              MbarrierEvent{who_, *place_.owner, place_.offset, step, mode});
}

void MbarrierAccess::invalidate() const {
  state_->is_valid = false;
  state_->changed_at = who_.site;
}

void MbarrierAccess::check_arrivals(int64_t arrivals) const {
  if (arrivals > state_->pending) {
    report({who_, Rule::kMbarrierArrivals, {arrivals, state_->pending}, state_->changed_at});
  } else if (!state_->is_previous_phase_awaited) {
    report({who_, Rule::kMbarrierPhaseAwaited, {state_->phase - 1}, state_->changed_at});
  }
}

bool MbarrierAccess::add_pending(int32_t arrivals, int64_t bytes) const {
  state_->pending += arrivals;
  state_->pending_bytes += bytes;
  if (std::abs(state_->pending_bytes) > kMaxMbarrierCount)
    report_and_stop({who_, Rule::kMbarrierBytes, {state_->pending_bytes}});
  place_.owner->note_signal();
  if (place_.owner != &who_.warp.block()) who_.warp.executor().note_global_write();
  if (state_->pending != 0 || state_->pending_bytes != 0) return false;
  state_->pending = state_->expected;
  ++state_->phase;
  state_->is_previous_phase_awaited = false;
  announce(PhaseStep::kComplete);
  return true;
}

}  // namespace smemkit::sim
