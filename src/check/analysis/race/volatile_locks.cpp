#include "check/analysis/race/volatile_locks.hpp"

#include <cstring>
#include <utility>

#include "check/sim/warp.hpp"

namespace smemkit::analysis {

bool VolatileLocks::follow(const sim::WarpAccess& access) {
  const bool is_load = access.kind == sim::AccessKind::kLoad;
  if (access.width > sizeof(Poll::value) || (is_load && !access.instruction->memory.polls))
    return false;
  const uint32_t threads = access.warp->thread(sim::kWarpSize);
  if (polls_.size() < threads) polls_.resize(threads);
  bool restores = false;
  for (const uint32_t lane : sim::Each(access.lanes)) {
    Poll& poll = polls_[access.warp->thread(lane)];
    const uint64_t address = access.base_address() + access.offsets[lane];
    if (is_load) {
      poll = {address};
      std::memcpy(&poll.value, access.memory + access.offsets[lane], access.width);
    } else if (poll.address == address) {
      uint64_t stored = 0;
      for (uint32_t byte = 0; byte < access.width; ++byte)
        stored |= std::to_integer<uint64_t>(access.stored_byte(lane, byte)) << 8 * byte;
      restores |= std::exchange(poll.is_overwritten, stored != poll.value) && stored == poll.value;
    }
  }
  return restores;
}

}  // namespace smemkit::analysis
