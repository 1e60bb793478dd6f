// Carries undefined bits into and out of memory. None of this runs while all that an access touches
// is defined.
#pragma once

#include <cstdint>

#include "check/sim/observer.hpp"
#include "check/sim/shared_memory.hpp"
#include "check/sim/update.hpp"

namespace smemkit::sim {

// The undefined bits of one word of a lane's access, as it is now.
Undefined undefined_in_memory(const WarpAccess& access, uint32_t lane, uint32_t word);

// After a load has defined its outputs, and after a store has defined its bytes.
void load_undefined(const WarpAccess& access);
void store_undefined(const WarpAccess& access);
// Before the lane's update.
void update_undefined(const WarpAccess& access, uint32_t lane);
// The same for one of 128 bits, which is known to swap or not.
void swap_undefined(const WarpAccess& access, uint32_t lane, bool swaps);

// Before an element is updated in the background.
void update_undefined(const Culprits& who, const Update& update, Allocation& to, uint64_t offset,
                      const Contribution& given);
void update_undefined(const Culprits& who, const Update& update, SharedMemory& to, uint32_t offset,
                      const Contribution& given);
Contribution contribution_at(const Culprits& who, const SharedMemory& memory, uint32_t offset,
                             uint32_t bytes);

// For the bytes of a bulk copy, within a sector, that have been defined where they arrive.
void load_undefined_bytes(const Culprits& who, SharedMemory& to, uint32_t to_offset,
                          const Allocation& from, uint64_t from_offset, uint32_t bytes);
void store_undefined_bytes(const Culprits& who, Allocation& to, uint64_t to_offset,
                           const SharedMemory& from, uint32_t from_offset, uint32_t bytes);

// Where the undefined byte at `offset` came from, for a thread that reads it now.
Origin origin_in_shared(const Culprits& who, const SharedMemory& memory, uint32_t offset);
Origin origin_in_global(const Culprits& who, const Allocation& allocation, uint64_t offset);

}  // namespace smemkit::sim
