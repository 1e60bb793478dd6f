// What a block remembers of the instructions that act on a warpgroup's registers.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "check/sim/instruction.hpp"

namespace smemkit::sim {

// The latest uses of a register that `wgmma` may take as an operand. A copy inherits them.
struct ProductRegister {
  uint32_t group = 0;  // of the latest product that took it, from 1
  Site product = kNoSite;
  uint32_t shape = 0;  // of that product if it accumulated there, and otherwise 0
  // Accesses by other instructions, each with the number of fences before it.
  struct Access {
    Site site = kNoSite;
    uint32_t fences = 0;
  } computed, loaded;
};

// A matrix descriptor that some of a warpgroup's warps have yet to give.
struct OpenDescriptor {
  uint64_t bits = 0;
  Site site = kNoSite;
  uint32_t warps = 0;  // that have given it
};

struct WarpgroupMember {
  uint64_t descriptors = 0;                             // that it has given
  std::map<uint64_t, OpenDescriptor> open_descriptors;  // by that count, in a group's first member
  uint32_t fences = 0;
  uint32_t awaited_groups = 0;
  std::vector<ProductRegister> product_registers;  // grows as they are used
  uint32_t register_limit = 0;                     // per thread; 0 until `setmaxnreg` sets it
  Site limit_set_at = kNoSite;
};

}  // namespace smemkit::sim
