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

// What an instruction on `.shared::cta` makes of an address from `base`. A variable's name, which
// is no register, has no rank. Any other rank than the block's ends the launch on an H100; here it
// is reported and replaced.
uint32_t in_own_block(const Culprits& who, uint32_t address, const Operand& base);

// That which the first lane gives an instruction on the shared or the generic space.
uint64_t generic_address(const Culprits& who, const Instruction& instruction);

// Empty, and reported, if the bytes at a generic address leave their variable or are not aligned.
std::optional<SharedPlace> locate_shared(const Culprits& who, uint64_t address, uint32_t bytes,
                                         uint32_t alignment, AccessKind kind);

}  // namespace smemkit::sim
