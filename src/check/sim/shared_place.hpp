// Finds the shared memory behind one lane's address.
#pragma once

#include <cstdint>
#include <optional>

#include "check/sim/block.hpp"

namespace smemkit::sim {

// Bytes of shared memory, in the caller's block or in another of its cluster.
struct SharedPlace {
  Block* owner;
  uint32_t offset;
};

// Reports an address that lies in another block of the cluster.
void require_own_block(const Culprits& who, uint32_t address);

// For an instruction on `.shared::cta`, which takes an address with no rank as the block's own.
uint32_t in_own_block(const Culprits& who, uint32_t address);

// The generic address of an access with the base `value`, whose space is shared or generic.
uint64_t generic_address(const Culprits& who, uint64_t value, const MemoryMode& mode);

// Empty, and reported, if the bytes at a generic address leave their variable or are not aligned.
std::optional<SharedPlace> locate_shared(const Culprits& who, uint64_t address, uint32_t bytes,
                                         uint32_t alignment, AccessKind kind);

}  // namespace smemkit::sim
