#include "check/sim/undefined_memory.hpp"

#include <algorithm>
#include <cstring>

#include "check/sim/executor.hpp"
#include "check/sim/undefined_bits.hpp"

namespace smemkit::sim {
namespace {

using Use = UndefinedUse::Use;

// Padding never starts a unit of this size, the largest alignment of a built-in type.
constexpr uint32_t kPaddedUnitBytes = 16;

uint32_t word_bytes(const WarpAccess& access) { return std::min(access.width, 4U); }

Culprits lane_of(const WarpAccess& access, uint32_t lane) {
  return {*access.warp, access.site, lane_bit(lane)};
}

Origin read_by(const Culprits& who, const Origin& origin) {
  return origin.read_at(who.site, who.first_thread());
}

UndefinedStores& stores_of(const Culprits& who) {
  return who.warp.executor().launch().memory->undefined_stores();
}

void leave_in_shared(SharedMemory& memory, uint32_t offset, uint32_t bytes,
                     const Undefined& undefined) {
  std::memcpy(&memory.undefined_bits[offset], &undefined.bits, bytes);
  for (uint32_t byte = 0; byte < bytes; ++byte)
    if ((undefined.bits >> 8 * byte & 0xFF) != 0) memory.origins[offset + byte] = undefined.origin;
}

// Some values are not followed there, but count as defined: padding, where the host may overwrite
// it unseen, and those that are reported at once.
void leave_in_global(const Culprits& who, Allocation& allocation, uint64_t offset, uint32_t bytes,
                     const Undefined& undefined, Use use = Use::kGlobalStore) {
  const Executor& executor = who.warp.executor();
  const Origin& origin = undefined.origin;
  StoreId store = kNoStore;
  if (undefined.bits != 0 && origin.is_padding) {
    if (!allocation.is_on_host()) store = kPaddingStore;
  } else if (undefined.bits != 0) {
    if (origin.cause != Origin::Cause::kAbsentLane)
      store =
          stores_of(who).find_or_add(executor.program(), origin, who.site, allocation.is_on_host());
    executor.notify(&Observer::on_undefined_use, UndefinedUse{who, use, origin, store});
  }
  allocation.definedness.assign(offset, bytes, store == kNoStore ? 0 : undefined.bits, store);
}

void leave_in_local(RowFile& locals, uint32_t lane, uint32_t offset, uint32_t bytes,
                    const Undefined& undefined) {
  const uint32_t row = offset / 4, shift = offset % 4 * 8;
  const Undefined before = locals.undefined(row, lane);
  const uint32_t kept = before.bits & ~(low_bits(8 * bytes) << shift);
  locals.set_undefined(
      row, lane,
      {kept | undefined.bits << shift, undefined.bits != 0 ? undefined.origin : before.origin});
}

void leave_in_memory(const WarpAccess& access, uint32_t lane, uint32_t word,
                     const Undefined& undefined, Use use = Use::kGlobalStore) {
  const uint32_t offset = access.offsets[lane] + 4 * word, bytes = word_bytes(access);
  if (access.space == Space::kShared) {
    leave_in_shared(access.owner->shared(), offset, bytes, undefined);
  } else if (access.space == Space::kLocal) {
    leave_in_local(access.warp->locals(), lane, offset, bytes, undefined);
  } else {
    leave_in_global(lane_of(access, lane), *access.allocation, access.window + offset, bytes,
                    undefined, use);
  }
}

// Of bytes within a word, in the access's memory as the lane sees it.
uint32_t bits_in_memory(const WarpAccess& access, uint32_t lane, uint32_t offset, uint32_t bytes) {
  uint32_t bits = 0;
  if (access.space == Space::kShared) {
    std::memcpy(&bits, &access.owner->shared().undefined_bits[offset], sizeof bits);
  } else if (access.space == Space::kLocal) {
    bits = access.warp->locals().undefined(offset / 4, lane).bits >> offset % 4 * 8;
  } else {
    bits = access.allocation->definedness.undefined_bits(access.window + offset, bytes);
  }
  return bits & low_bits(8 * bytes);
}

// How many bytes of its unit the same statement moves before a byte of a lane's access.
uint32_t bytes_before(const WarpAccess& access, uint32_t lane, uint32_t byte) {
  return std::min((access.offsets[lane] + byte) % kPaddedUnitBytes,
                  byte + access.instruction->memory.sibling_bytes);
}

// Padding follows a field of the same copy.
bool follows_defined_byte(const WarpAccess& access, uint32_t lane, uint32_t byte) {
  for (uint32_t back = bytes_before(access, lane, byte); back != 0; --back)
    if (bits_in_memory(access, lane, access.offsets[lane] + byte - back, 1) == 0) return true;
  return false;
}

// Calls leave(offset in the element, bytes, undefined, use) for each word of an updated element.
void leave_updated(const Update& update, const Contribution& old, const Contribution& given,
                   auto leave) {
  const uint64_t bits =
      undefined_update({.algebra = update.algebra, .mode = update.mode}, {old.bits, given.bits});
  const Origin& origin = given.bits.undefined != 0 ? given.origin : old.origin;
  const bool sets_bits = update.algebra == Algebra::kAnd || update.algebra == Algebra::kOr;
  const uint32_t bytes = std::min(update.bytes(), 4U);
  for (uint32_t at = 0; at < update.bytes(); at += 4)
    leave(at, bytes,
          Undefined{static_cast<uint32_t>(bits >> 8 * at) & low_bits(8 * bytes),
                    update.algebra == Algebra::kCopy ? origin : origin.computed()},
          sets_bits && given.bits.undefined == 0 ? Use::kBitUpdate : Use::kGlobalStore);
}

}  // namespace

Origin origin_in_shared(const Culprits& who, const SharedMemory& memory, uint32_t offset) {
  const auto stored = memory.origins.find(offset);
  return stored != memory.origins.end() ? stored->second : read_by(who, {.address = offset});
}

Undefined undefined_in_memory(const WarpAccess& access, uint32_t lane, uint32_t word) {
  const uint32_t offset = access.offsets[lane] + 4 * word;
  const uint32_t bits = bits_in_memory(access, lane, offset, word_bytes(access));
  if (bits == 0) return {};
  const Culprits who = lane_of(access, lane);
  const uint32_t first = offset + first_byte(bits);
  if (access.space == Space::kShared)
    return {bits, origin_in_shared(who, access.owner->shared(), first)};
  if (access.space != Space::kLocal)
    return {bits, origin_in_global(who, *access.allocation, access.window + first)};
  Origin origin = access.warp->locals().undefined(first / 4, lane).origin;
  return {bits, read_by(who, origin)};
}

[[gnu::noinline]] void load_undefined(const WarpAccess& access) {
  for (uint32_t word = 0; word < access.instruction->output_count; ++word) {
    const uint32_t used = bits_of_bytes(access.used_bytes >> 4 * word);
    std::array<Undefined, kWarpSize> found;
    LaneMask affected = 0;
    for (const uint32_t lane : Each(access.lanes)) {
      found[lane] = undefined_in_memory(access, lane, word);
      found[lane].bits &= used;
      if (found[lane].bits != 0) affected |= lane_bit(lane);
    }
    for (const uint32_t lane : Each(affected)) {
      auto& [bits, origin] = found[lane];
      // A whole word that other lanes find written is a missing element, not padding.
      if (!origin.is_computed && (affected == access.lanes || bits != used))
        origin.is_padding |= follows_defined_byte(access, lane, 4 * word + first_byte(bits));
      access.warp->set_undefined(access.instruction->output(word), lane, found[lane]);
    }
  }
}

[[gnu::noinline]] void store_undefined(const WarpAccess& access) {
  const Warp& warp = *access.warp;
  for (uint32_t word = 0; word < (access.width + 3) / 4; ++word) {
    const Operand& source = access.instruction->input(1 + word);
    const LaneMask affected = warp.undefined_lanes(source) & access.lanes;
    // The compiler keeps a struct's padding in registers or locals of its own, with no field before
    // it. Such padding is an integer, if any lane has written it.
    const bool may_pad = affected == access.lanes || !ptx::is_float(access.instruction->mode.type);
    for (const uint32_t lane : Each(affected)) {
      auto [bits, origin] = warp.undefined(source, lane);
      bits &= low_bits(8 * word_bytes(access));
      if (bits == 0) continue;
      if (may_pad && origin.is_per_thread() && !origin.is_computed)
        origin.is_padding |= bytes_before(access, lane, 4 * word + first_byte(bits)) != 0;
      leave_in_memory(access, lane, word, {bits, read_by(lane_of(access, lane), origin)});
    }
  }
}

[[gnu::noinline]] void update_undefined(const WarpAccess& access, uint32_t lane) {
  Warp& warp = *access.warp;
  const Instruction& atomic = *access.instruction;
  const uint32_t words = (access.width + 3) / 4;
  PartialInputs inputs;
  std::memcpy(&inputs[0].value, access.memory + access.offsets[lane], access.width);
  std::array<Undefined, 2> old;
  Origin origin;
  for (uint32_t word = 0; word < words; ++word) {
    old[word] = undefined_in_memory(access, lane, word);
    inputs[0].undefined |= uint64_t{old[word].bits} << 32 * word;
    if (old[word].bits != 0) origin = old[word].origin;
  }
  const bool replaces = atomic.algebra == Algebra::kCopy || atomic.memory.compares;
  Use use = atomic.algebra == Algebra::kAnd || atomic.algebra == Algebra::kOr ? Use::kBitUpdate
                                                                              : Use::kGlobalStore;
  for (size_t i = 1; i < atomic.inputs().size(); ++i) {
    inputs[i] = warp.partial(atomic.input(i), lane);
    if (inputs[i].undefined == 0) continue;
    origin = read_by(lane_of(access, lane), warp.undefined(atomic.input(i), lane).origin);
    use = Use::kGlobalStore;
  }
  const uint64_t updated = undefined_update(atomic, inputs);
  for (uint32_t word = 0; word < words; ++word) {
    const uint32_t bits = updated >> 32 * word & low_bits(8 * word_bytes(access));
    leave_in_memory(access, lane, word, {bits, replaces ? origin : origin.computed()}, use);
    for (const Operand& output : atomic.outputs())
      warp.registers().set_undefined(warp.register_row(output) + word, lane, old[word]);
  }
}

// A comparison with undefined bits leaves all of them undefined.
void swap_undefined(const WarpAccess& access, uint32_t lane, bool swaps) {
  Warp& warp = *access.warp;
  const Instruction& atomic = *access.instruction;
  std::array<Undefined, 4> old, fresh;
  Undefined doubt = atomic.memory.compares ? warp.undefined(atomic.input(1), lane) : Undefined{};
  for (uint32_t word = 0; word < old.size(); ++word) {
    fresh[word] = old[word] = undefined_in_memory(access, lane, word);
    if (atomic.memory.compares && old[word].bits != 0) doubt = old[word];
    if (const Operand& given = atomic.operands.back(); swaps)
      fresh[word] = given.is_register()
                        ? warp.registers().undefined(warp.register_row(given) + word, lane)
                        : Undefined{};
  }
  for (uint32_t word = 0; word < old.size(); ++word) {
    const auto [bits, origin] =
        doubt.bits != 0 ? Undefined{~0U, doubt.origin.computed()} : fresh[word];
    leave_in_memory(access, lane, word, {bits, read_by(lane_of(access, lane), origin)});
    for (const Operand& output : atomic.outputs())
      warp.registers().set_undefined(warp.register_row(output) + word, lane, old[word]);
  }
}

Contribution contribution_at(const Culprits& who, const SharedMemory& memory, uint32_t offset,
                             uint32_t bytes) {
  Contribution found;
  std::memcpy(&found.bits.value, &memory.data[offset], bytes);
  std::memcpy(&found.bits.undefined, &memory.undefined_bits[offset], bytes);
  if (found.bits.undefined != 0)
    found.origin =
        origin_in_shared(who, memory, offset + std::countr_zero(found.bits.undefined) / 8);
  return found;
}

void update_undefined(const Culprits& who, const Update& update, Allocation& to, uint64_t offset,
                      const Contribution& given) {
  const uint32_t missing = to.definedness.undefined_bytes(offset, update.bytes());
  if (missing == 0 && given.bits.undefined == 0) return;
  Contribution old;
  std::memcpy(&old.bits.value, to.data + offset, update.bytes());
  for (const uint32_t byte : Each(missing)) {
    old.bits.undefined |= uint64_t{to.definedness.undefined_bits(offset + byte, 1)} << 8 * byte;
    old.origin = origin_in_global(who, to, offset + byte);
  }
  leave_updated(update, old, given,
                [&](uint32_t at, uint32_t bytes, const Undefined& undefined, Use use) {
                  leave_in_global(who, to, offset + at, bytes, undefined, use);
                });
}

void update_undefined(const Culprits& who, const Update& update, SharedMemory& to, uint32_t offset,
                      const Contribution& given) {
  const Contribution old = contribution_at(who, to, offset, update.bytes());
  if (old.bits.undefined == 0 && given.bits.undefined == 0) return;
  leave_updated(update, old, given,
                [&](uint32_t at, uint32_t bytes, const Undefined& undefined, Use) {
                  leave_in_shared(to, offset + at, bytes, undefined);
                });
}

Origin origin_in_global(const Culprits& who, const Allocation& allocation, uint64_t offset) {
  const StoreId store = allocation.definedness.store_at(offset);
  if (store > kPaddingStore)
    return read_by(who, {.address = store,
                         .cause = Origin::Cause::kStore,
                         .is_computed = stores_of(who)[store].is_computed});
  return read_by(who, {.address = allocation.address + offset,
                       .cause = Origin::Cause::kGlobalMemory,
                       .is_padding = store == kPaddingStore});
}

// Never-written bytes among written ones may be a struct's padding.
void load_undefined_bytes(const Culprits& who, SharedMemory& to, uint32_t to_offset,
                          const Allocation& from, uint64_t from_offset, uint32_t bytes) {
  const uint32_t undefined = from.definedness.undefined_bytes(from_offset, bytes);
  for (const uint32_t byte : Each(undefined)) {
    Origin origin = origin_in_global(who, from, from_offset + byte);
    origin.is_padding |= !origin.is_computed && undefined != low_bits(bytes);
    leave_in_shared(to, to_offset + byte, 1,
                    {from.definedness.undefined_bits(from_offset + byte, 1), origin});
  }
}

void store_undefined_bytes(const Culprits& who, Allocation& to, uint64_t to_offset,
                           const SharedMemory& from, uint32_t from_offset, uint32_t bytes) {
  const std::byte* const bits = &from.undefined_bits[from_offset];
  const bool has_defined = std::count(bits, bits + bytes, std::byte{0}) != 0;
  for (uint32_t byte = 0; byte < bytes; ++byte) {
    if (bits[byte] == std::byte{0}) continue;
    Origin origin = origin_in_shared(who, from, from_offset + byte);
    origin.is_padding |= origin.site == who.site && has_defined;
    leave_in_global(who, to, to_offset + byte, 1, {static_cast<uint32_t>(bits[byte]), origin});
  }
}

}  // namespace smemkit::sim
