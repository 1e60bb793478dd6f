#include <algorithm>
#include <cstring>

#include "check/sim/breach.hpp"
#include "check/sim/locator.hpp"
#include "check/sim/memory_access.hpp"
#include "check/sim/undefined_memory.hpp"
#include "check/sim/vectorized.hpp"

namespace smemkit::sim {
namespace {

// Where lanes collide, the highest wins.
template <class T>
void scatter(std::byte* memory, const Row& from, const WarpAccess& access) {
  const auto write = [&](std::byte* at, uint32_t lane) {
    const auto value = static_cast<T>(from[lane]);
    std::memcpy(at, &value, sizeof value);
  };
  if (access.is_contiguous && access.width == sizeof(T)) {
    std::byte* const first = memory + access.lowest;
    for (size_t lane = 0; lane < kWarpSize; ++lane) write(first + lane * sizeof(T), lane);
  } else {
    for (const uint32_t lane : Each(access.lanes)) write(memory + access.offsets[lane], lane);
  }
}

void scatter_word(std::byte* memory, const Row& from, const WarpAccess& access) {
  if (access.width == 1) return scatter<uint8_t>(memory, from, access);
  if (access.width == 2) return scatter<uint16_t>(memory, from, access);
  scatter<uint32_t>(memory, from, access);
}

uint32_t word_count(const WarpAccess& access) { return (access.width + 3) / 4; }

void before_global_write(const WarpAccess& access) {
  Journal* const journal = access.warp->executor().journal();
  if (journal == nullptr) return;
  const uint64_t lowest = access.window + access.lowest, highest = access.window + access.highest;
  if (lowest / Journal::kPageBytes == highest / Journal::kPageBytes)
    return journal->before_write(*access.allocation, lowest);
  for (const uint32_t offset : access.offsets)
    journal->before_write(*access.allocation, access.window + offset);
}

void mark_written(const WarpAccess& access) {
  if (access.space == Space::kShared) {
    std::byte* const undefined = access.owner->shared().undefined_bits.data();
    if (access.is_contiguous) {
      std::memset(undefined + access.lowest, 0, kWarpSize * access.width);
      return;
    }
    static constexpr Row kZeros{};
    for (size_t word = 0; word < word_count(access); ++word)
      scatter_word(undefined + 4 * word, kZeros, access);
  } else if (access.is_contiguous) {
    access.allocation->set_written(access.window + access.lowest, kWarpSize * access.width);
  } else {
    for (const uint32_t lane : Each(access.lanes))
      if (access.allocation->definedness.undefined_bytes(access.window + access.offsets[lane],
                                                         access.width) != 0)
        access.allocation->set_written(access.window + access.offsets[lane], access.width);
  }
}

void store_local(const WarpAccess& access) {
  Warp& warp = *access.warp;
  RowFile& locals = warp.locals();
  for (uint32_t word = 0; word < word_count(access); ++word) {
    const Row& source = warp.row(access.instruction->input(1 + word));
    if (access.lowest == access.highest && access.width >= 4) {
      blend(locals.values()[access.lowest / 4 + word], source, access.lanes);
      locals.define(access.lowest / 4 + word, access.lanes);
      continue;
    }
    for (const uint32_t lane : Each(access.lanes)) {
      const uint32_t row = access.offsets[lane] / 4 + word, shift = access.offsets[lane] % 4 * 8;
      const uint32_t mask = low_bits(8 * std::min(access.width, 4U)) << shift;
      uint32_t& value = locals.values()[row][lane];
      value = (value & ~mask) | (source[lane] << shift & mask);
      if (!has_lane(locals.undefined_lanes(row), lane)) continue;
      const Undefined before = locals.undefined(row, lane);
      locals.set_undefined(row, lane, {before.bits & ~mask, before.origin});
    }
  }
  if (warp.has_undefined_operand(*access.instruction)) store_undefined(access);
}

void store(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  Locator locator(warp, instruction, lanes, ~0U);
  while (WarpAccess* const access = locator.next()) {
    if (access->space == Space::kLocal) {
      store_local(*access);
      continue;
    }
    for (uint32_t word = 0; word < word_count(*access); ++word)
      access->stored[word] = &warp.row(instruction.input(1 + word));
    warp.executor().announce(*access);
    warp.note_memory_use(instruction, access->space, access->lanes);
    if (instruction.memory.scope != Scope::kNone) warp.block().note_signal();
    if (access->space == Space::kGlobal) {
      warp.executor().note_global_write();
      before_global_write(*access);
    }
    for (size_t word = 0; word < word_count(*access); ++word)
      scatter_word(access->memory + 4 * word, *access->stored[word], *access);
    mark_written(*access);
    if (warp.has_undefined_operand(instruction)) store_undefined(*access);
  }
}

template <class T>
void update_atomically(const WarpAccess& access) {
  Warp& warp = *access.warp;
  const Instruction& instruction = *access.instruction;
  const bool all_defined = !warp.has_undefined_operand(instruction) && !may_be_undefined(access);
  bool changed = false;
  for (const uint32_t lane : Each(access.lanes)) {
    if (!all_defined) update_undefined(access, lane);
    T old = 0;
    std::memcpy(&old, access.memory + access.offsets[lane], sizeof old);
    const auto result = static_cast<T>(instruction.lane_function(
        instruction.mode,
        {old, warp.value(instruction.input(1), lane), warp.value(instruction.operands.back(), lane),
         access.space == Space::kGlobal}));
    std::memcpy(access.memory + access.offsets[lane], &result, sizeof result);
    changed |= result != old;
    for (const Operand& output : instruction.outputs())
      for (uint32_t word = 0; word < output.rows; ++word)
        warp.rows(output)[word][lane] = uint64_t{old} >> 32 * word;
  }
  if (changed) warp.block().note_signal();
  if (changed && access.space == Space::kGlobal) warp.executor().note_global_write();
}

// Of 128 bits, there are only an exchange and a compare-and-swap.
void swap_atomically(const WarpAccess& access) {
  using Words = std::array<uint32_t, 4>;
  Warp& warp = *access.warp;
  const Instruction& instruction = *access.instruction;
  bool changed = false;
  for (const uint32_t lane : Each(access.lanes)) {
    const auto words_of = [&](const Operand& operand) {
      const Row* const rows = warp.rows(operand);
      return Words{rows[0][lane], rows[1][lane], rows[2][lane], rows[3][lane]};
    };
    Words old;
    std::memcpy(old.data(), access.memory + access.offsets[lane], sizeof old);
    const bool swaps = !instruction.memory.compares || old == words_of(instruction.input(1));
    const Words result = swaps ? words_of(instruction.operands.back()) : old;
    swap_undefined(access, lane, swaps);
    std::memcpy(access.memory + access.offsets[lane], result.data(), sizeof result);
    changed |= result != old;
    for (const Operand& output : instruction.outputs())
      for (uint32_t word = 0; word < old.size(); ++word) warp.rows(output)[word][lane] = old[word];
  }
  if (changed) warp.block().note_signal();
  if (changed && access.space == Space::kGlobal) warp.executor().note_global_write();
}

}  // namespace

Handler store_handler() { return vectorized<&store>(); }

void run_atomic(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  Locator locator(warp, instruction, lanes, ~0U);
  while (WarpAccess* const access = locator.next()) {
    if (access->space == Space::kLocal)
      report_and_stop({{warp, access->site, access->lanes}, Rule::kAtomicSpace});
    if (access->space == Space::kGlobal) before_global_write(*access);
    if (access->width == 2) update_atomically<uint16_t>(*access);
    if (access->width == 4) update_atomically<uint32_t>(*access);
    if (access->width == 8) update_atomically<uint64_t>(*access);
    if (access->width == 16) swap_atomically(*access);
    warp.executor().announce(*access);
    warp.note_memory_use(instruction, access->space, access->lanes);
    warp.note_poll(access->base_address() + access->lowest);
  }
  for (const Operand& output : instruction.outputs())
    for (uint32_t word = 0; word < output.rows && locator.refused() != 0; ++word)
      warp.registers().zero(warp.register_row(output) + word, locator.refused());
}

}  // namespace smemkit::sim
