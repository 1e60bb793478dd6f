#include "check/sim/shared_place.hpp"

#include "check/sim/address_space.hpp"
#include "check/sim/breach.hpp"
#include "check/sim/executor.hpp"

namespace smemkit::sim {

void require_own_block(const Culprits& who, uint32_t address) {
  const Block& block = who.warp.block();
  const uint32_t rank = shared_rank(address);
  if (rank != block.rank() && rank < block.cluster().size())
    report({who, Rule::kOwnSharedMemory, {rank, block.rank()}});
}

uint32_t in_own_block(const Culprits& who, uint32_t address, const Operand& base) {
  const Block& block = who.warp.block();
  if (base.is_register()) require_own_block(who, address);
  return shared_rank(address) < block.cluster().size() ? with_rank(address, block.rank()) : address;
}

uint64_t generic_address(const Culprits& who, const Instruction& instruction) {
  const Operand& base = instruction.input(0);
  const MemoryMode& mode = instruction.memory;
  const uint64_t value = who.warp.value(base, first_lane(who.lanes));
  const uint64_t sum = value + mode.offset;
  if (mode.space == Space::kGeneric) return sum;
  return generic_shared(
      mode.is_cluster_wide ? static_cast<uint32_t>(sum) : in_own_block(who, sum, base),
      mode.tag != 0 ? mode.tag : shared_tag(value));
}

std::optional<SharedPlace> locate_shared(const Culprits& who, uint64_t address, uint32_t bytes,
                                         uint32_t alignment, AccessKind kind) {
  auto offset = static_cast<uint32_t>(address);
  Block& owner = who.warp.block().resolve(offset);
  const Executor& executor = who.warp.executor();
  const bool fits = executor.shared_layout().allows(offset, bytes, shared_tag(address));
  if (fits && offset % alignment == 0) return SharedPlace{&owner, offset};
  executor.notify(
      &Observer::on_bad_access,
      BadAccess{who, fits ? BadAccess::Problem::kMisaligned : BadAccess::Problem::kOutOfBounds,
                Space::kShared, kind, fits ? alignment : bytes,
                generic_shared(offset, shared_tag(address))});
  return std::nullopt;
}

}  // namespace smemkit::sim
