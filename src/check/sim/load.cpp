#include <algorithm>
#include <cstring>

#include "check/sim/locator.hpp"
#include "check/sim/memory_access.hpp"
#include "check/sim/undefined_memory.hpp"
#include "check/sim/vectorized.hpp"

namespace smemkit::sim {
namespace {

template <class T>
T read(const std::byte* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

template <class T>
void gather(Row& to, const std::byte* memory, const WarpAccess& access) {
  const uint32_t step = access.shape->step_in_octet;
  const auto at = [&](size_t lane) -> uint32_t { return read<T>(memory + access.offsets[lane]); };
  if (step == 0) {
    assign(to, access.lanes, [&](Octet& octet, size_t i) { octet = (octet & 0) | at(8 * i); });
  } else if (sizeof(T) == 4 && step == 4) {
    assign(to, access.lanes, [&](Octet& octet, size_t i) {
      octet = *reinterpret_cast<const LooseOctet*>(memory + access.offsets[8 * i]);
    });
  } else {
    Row row;
    for (size_t lane = 0; lane < kWarpSize; ++lane) row[lane] = at(lane);
    blend(to, row, access.lanes);
  }
}

// Reads each lane's 16 bytes at once, and transposes them into four rows.
void gather_quads(const WarpAccess& access) {
  using Quad [[gnu::vector_size(16)]] = uint32_t;
  std::array<Row, 4> rows;
  for (size_t i = 0; i < kOctetsPerRow; ++i) {
    Octet lanes[4];
    for (size_t j = 0; j < 4; ++j)
      lanes[j] = __builtin_shufflevector(read<Quad>(access.memory + access.offsets[8 * i + j]),
                                         read<Quad>(access.memory + access.offsets[8 * i + j + 4]),
                                         0, 1, 2, 3, 4, 5, 6, 7);
    Octet pairs[4];
    for (size_t j = 0; j < 4; j += 2) {
      pairs[j] = __builtin_shufflevector(lanes[j], lanes[j + 1], 0, 8, 1, 9, 4, 12, 5, 13);
      pairs[j + 1] = __builtin_shufflevector(lanes[j], lanes[j + 1], 2, 10, 3, 11, 6, 14, 7, 15);
    }
    for (size_t j = 0; j < 2; ++j) {
      octets(rows[2 * j])[i] =
          __builtin_shufflevector(pairs[j], pairs[j + 2], 0, 1, 8, 9, 4, 5, 12, 13);
      octets(rows[2 * j + 1])[i] =
          __builtin_shufflevector(pairs[j], pairs[j + 2], 2, 3, 10, 11, 6, 7, 14, 15);
    }
  }
  for (size_t word = 0; word < rows.size(); ++word)
    blend(access.warp->row(access.instruction->output(word)), rows[word], access.lanes);
}

void load_local(const WarpAccess& access) {
  Warp& warp = *access.warp;
  RowFile& locals = warp.locals();
  const uint32_t mask = low_bits(8 * std::min(access.width, 4U));
  LaneMask undefined = 0;
  for (uint32_t word = 0; word < access.instruction->output_count; ++word) {
    const Operand& output = access.instruction->output(word);
    warp.define(output, access.lanes);
    if (access.lowest == access.highest && access.width >= 4) {
      blend(warp.row(output), locals.values()[access.lowest / 4 + word], access.lanes);
      undefined |= locals.undefined_lanes(access.lowest / 4 + word) & access.lanes;
      continue;
    }
    for (const uint32_t lane : Each(access.lanes)) {
      const uint32_t row = access.offsets[lane] / 4 + word, shift = access.offsets[lane] % 4 * 8;
      warp.row(output)[lane] = locals.values()[row][lane] >> shift & mask;
      undefined |= locals.undefined_lanes(row) & lane_bit(lane);
    }
  }
  if (undefined != 0) load_undefined(access);
}

void load_part(const WarpAccess& access) {
  Warp& warp = *access.warp;
  const Instruction& instruction = *access.instruction;
  if (access.space != Space::kConst) {
    warp.executor().announce(access);
    if (instruction.memory.role == LoadRole::kPlain)
      warp.note_memory_use(instruction, access.space, access.lanes);
    if (instruction.memory.scope != Scope::kNone)
      warp.note_poll(access.base_address() + access.lowest);
  } else if (access.allocation != warp.executor().launch().program->arguments) {
    warp.executor().announce_constant(access);
  }
  if (access.width == 16) {
    gather_quads(access);
  } else if (access.width >= 4) {
    for (size_t word = 0; word < instruction.output_count; ++word)
      gather<uint32_t>(warp.row(instruction.output(word)), access.memory + 4 * word, access);
  } else {
    (access.width == 1 ? gather<uint8_t> : gather<uint16_t>)(warp.row(instruction.output()),
                                                             access.memory, access);
  }
  if (warp.registers().has_undefined())
    for (const Operand& output : instruction.outputs()) warp.define(output, access.lanes);
  if (may_be_undefined(access)) load_undefined(access);
}

void load_bytes(Warp& warp, const Instruction& instruction, LaneMask lanes, uint32_t used_bytes,
                bool continues) {
  Locator locator(warp, instruction, lanes, used_bytes);
  while (WarpAccess* const access = locator.next()) {
    access->continues |= continues;
    access->space == Space::kLocal ? load_local(*access) : load_part(*access);
  }
  if (locator.refused() == 0) return;
  for (const Operand& output : instruction.outputs())
    warp.registers().zero(warp.register_row(output), locator.refused());
}

[[gnu::noinline]] void load_anywhere(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  load_some_bytes(warp, instruction, lanes, instruction.memory.used_bytes, false);
}

void load_shared(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  WarpAccess access;
  locate_plain_shared(access, warp, instruction, lanes) ? load_part(access)
                                                        : load_anywhere(warp, instruction, lanes);
}

}  // namespace

void load_some_bytes(Warp& warp, const Instruction& instruction, LaneMask lanes,
                     uint32_t used_bytes, bool continues) {
  static const auto load_vectorized = vectorized<&load_bytes>();
  load_vectorized(warp, instruction, lanes, used_bytes, continues);
}

void run_echo(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const LaneMask holds = true_lanes(warp.row(instruction.input(1)));
  Locator locator(warp, instruction, lanes & (instruction.mode.variant != 0 ? holds : ~holds),
                  instruction.memory.used_bytes);
  while (const WarpAccess* const access = locator.next()) {
    if (access->space == Space::kConst) continue;
    warp.executor().announce(*access);
    warp.note_memory_use(instruction, access->space, access->lanes);
  }
}

Handler load_handler(Space space) {
  return space == Space::kShared ? vectorized<&load_shared>() : load_anywhere;
}

bool may_be_undefined(const WarpAccess& access) {
  const uint32_t span = access.highest - access.lowest + access.width;
  if (access.space != Space::kShared) {
    const Definedness& definedness = access.allocation->definedness;
    if (definedness.is_all_defined()) return false;
    if (span <= kWarpSize * kSectorBytes &&
        definedness.is_defined(access.window + access.lowest, span))
      return false;
    uint32_t missing = 0;
    for (const uint32_t offset : access.offsets)
      missing |= definedness.undefined_bytes(access.window + offset, access.width);
    return missing != 0;
  }
  const std::byte* const undefined = access.owner->shared().undefined_bits.data();
  if (span <= 4 * sizeof(Row)) {
    Octet any{};
    for (uint32_t at = 0; at < span; at += sizeof(Octet))
      any |= *reinterpret_cast<const LooseOctet*>(undefined + access.lowest + at);
    if (is_zero(any)) return false;
  }
  uint64_t any = 0;
  for (uint32_t at = 0; at < access.width; at += sizeof any)
    for (const uint32_t offset : access.offsets) any |= read<uint64_t>(undefined + offset + at);
  return (access.width < 8 ? any & low_bits(8 * access.width) : any) != 0;
}

}  // namespace smemkit::sim
