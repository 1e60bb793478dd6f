#include "check/ptx/inert.hpp"

#include <algorithm>
#include <ranges>

namespace smemkit::ptx {
namespace {

using enum Inert::Part;

constexpr Inert kInertParts[] = {
    {kDirective, "version", "", "An instruction means the same in every version that has it."},
    {kDirective, "visible weak common", "", "Names are bound before a kernel runs."},
    {kDirective, "section", "", "It holds data for a debugger."},
    {kDirective, "pragma", "",
     "It steers the assembler. Only `used_bytes_mask` says more, and that is modelled."},
    {kDirective, "maxnctapersm abi_preserve abi_preserve_control noreturn", "",
     "They steer the allocation of registers."},
    {kDirective, "ptr", "",
     "It describes a pointer, and every access is checked where it is made."},
    {kDirective, "callprototype calltargets", "",
     "A call is compared with the function that it reaches."},

    {kInstruction, "prefetch prefetchu applypriority cp.async.bulk.prefetch", "",
     "They only move data into a cache, or keep it there."},
    {kInstruction, "pmevent", "", "It only counts for a profiler."},
    {kInstruction, "fence.proxy.alias membar.proxy.alias", "",
     "No memory can be accessible at two addresses here."},

    {kModifier, "ca cg cs lu cv wb wt", "ld st cp", "They choose a cache."},
    {kModifier,
     "L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last L1::no_allocate "
     "L2::evict_normal L2::evict_unchanged L2::evict_first L2::evict_last",
     "ld st createpolicy", "They say how long a cache keeps a line."},
    {kModifier, "fractional range global cvt L2", "createpolicy", "They shape a cache policy."},
    {kModifier, "L2::64B L2::128B L2::256B", "ld cp", "They prefetch into a cache."},
    {kModifier, "L2::cache_hint", "ld st atom red cp",
     "With its operand, it gives a cache policy."},
    {kModifier, "weak", "ld st", "It is the default."},
    {kModifier, "mmio", "ld st", "It adds nothing to the relaxed, system-wide order beside it."},
    {kModifier, "cta", "bar barrier", "It is the default."},
    {kModifier, "tile cta_group::1", "cp", "They are the defaults."},
    {kModifier, "rn", "mma wmma", "It is the default."},
    {kModifier, "noftz", "atom red cp", "It is required, and 16-bit subnormals are always kept."},
    {kModifier, "approx full", "div rcp sqrt rsqrt sin cos lg2 ex2 tanh",
     "The result is within the error that they allow."},
    {kModifier, "uni", "bra brx call ret", "Each lane is followed, whichever way it goes."},
    {kModifier, "row col", "wmma",
     "In `wmma.mma`, a fragment holds the same elements whichever way it was loaded."},
    {kModifier, "acquire release cluster", "fence",
     "On a fence of the async proxy they narrow it, and it is taken at its widest."},

    {kOperand, "suspendTimeHint", "mbarrier", "A wait may fail at any time, so it is retried."},
    {kOperand, "prototype", "call", "A call is compared with the function that it reaches."},
    {kOperand, "policy", "createpolicy", "The result only ever gives a cache policy."},
};

bool any_piece(std::string_view text, char separator, auto holds) {
  return std::ranges::any_of(std::views::split(text, separator), [&](const auto& piece) {
    return holds(std::string_view(piece.begin(), piece.end()));
  });
}

bool lists(std::string_view list, std::string_view word) {
  return any_piece(list, ' ', [&](std::string_view listed) { return listed == word; });
}

bool is_spelt(const Instruction& instruction, std::string_view name) {
  return name.substr(0, name.find('.')) == instruction.opcode &&
         !any_piece(name, '.', [&](std::string_view word) {
           return word != instruction.opcode &&
                  std::ranges::count(instruction.modifiers, word) == 0;
         });
}

}  // namespace

std::span<const Inert> inert_parts() { return kInertParts; }

bool is_inert(Inert::Part part, std::string_view name, std::string_view opcode) {
  return std::ranges::any_of(kInertParts, [&](const Inert& row) {
    return row.part == part && (opcode.empty() || lists(row.opcodes, opcode)) &&
           lists(row.names, name);
  });
}

bool is_inert(const Instruction& instruction) {
  return std::ranges::any_of(kInertParts, [&](const Inert& row) {
    return row.part == kInstruction && row.names.find(instruction.opcode) != row.names.npos &&
           any_piece(row.names, ' ',
                     [&](std::string_view name) { return is_spelt(instruction, name); });
  });
}

}  // namespace smemkit::ptx
