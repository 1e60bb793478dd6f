// An instruction as the interpreter runs it: decoded once, and bound to its handler.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "check/ptx/line_table.hpp"
#include "check/ptx/type.hpp"
#include "check/sim/lanes.hpp"

namespace smemkit::sim {

using ptx::Space;
using ptx::Type;

class Warp;
struct Instruction;

// An index into Program::code.
using Site = uint32_t;
inline constexpr Site kNoSite = ~Site{0};

enum class Bank : uint8_t { kRegisters, kConstants, kUndefinedBits };

struct Operand {
  uint32_t row = 0;  // until registers are allocated, a register's number
  Bank bank = Bank::kConstants;
  uint8_t rows = 1;
  uint8_t part = 0;   // until registers are allocated, the first row used within the register
  uint8_t bits = 32;  // of each row, that matter

  bool is_register() const { return bank == Bank::kRegisters; }
  Operand word(uint32_t index) const {
    if (!is_register()) return {.row = row + index};
    return {.row = row, .bank = bank, .part = static_cast<uint8_t>(part + index), .bits = bits};
  }
};

// A set of rows that may hold too many: a row's bit is its index modulo the number of bits.
using RowFilter = uint64_t;
inline constexpr uint32_t kRowFilterBits = 64;
constexpr RowFilter filter_of(size_t row) { return RowFilter{1} << row % kRowFilterBits; }

enum class Flow : uint8_t {
  kNext,
  kBranch,
  kCall,
  kReturn,
  kExit,
  kBarrier,     // inputs: the barrier, the thread count (0 for all), and any predicate to reduce
  kCollective,  // waits for the lanes that its last input names, then runs for exactly those
  kUnsupported,
};

// How undefined bits pass from the inputs to the outputs.
enum class Dataflow : uint8_t {
  kMix,      // any undefined input bit spoils the whole result, unless its Algebra says better
  kHalves,   // the same, within each 16-bit half
  kPair,     // the first input spoils the upper half, and the second the lower
  kMove,     // the bits of the first `moved_inputs` inputs are only rearranged
  kAnd,      // a defined zero decides its bit
  kOr,       // a defined one decides its bit
  kXor,      // each bit follows from the same bit of the inputs
  kTable,    // the same, by the lane function
  kCompare,  // of integers
  kSelect,   // inputs: chosen if true, chosen if false, the predicate
  kCustom,   // the handler sees to it
};

// What the low bits of a result follow from; proves the alignment of addresses.
enum class Algebra : uint8_t {
  kOther,
  kCopy,
  kAdd,
  kSub,
  kMul,
  kMad,
  kShl,
  kAnd,
  kOr,
  kXor,
  kPick
};

enum class Rounding : uint8_t { kNearest, kZero, kDown, kUp, kAway };

// The modifiers that a handler reads at run time.
struct Mode {
  Type type = Type::kB32;
  Type source_type = Type::kB32;
  Rounding rounding = Rounding::kNearest;
  uint8_t variant = 0;  // an enum of the instruction's family
  bool flush_subnormals : 1 = false;
  bool saturate : 1 = false;
  bool relu : 1 = false;
  bool finite : 1 = false;
  bool integral : 1 = false;
  bool propagate_nan : 1 = false;
  bool xor_sign : 1 = false;
};

enum class AccessKind : uint8_t { kNone, kLoad, kStore, kAtomic };
// The threads with which an operation synchronises. Each includes the one before.
enum class Scope : uint8_t { kNone, kBlock, kCluster, kDevice, kSystem };
// The operations that a fence orders.
enum class Fenced : uint8_t { kEverything, kSharedMemory, kMbarrierInit };

// A load that the compiler moved out of a condition costs what it does, but it is its echo, made by
// the lanes that keep the value, that can race.
enum class LoadRole : uint8_t { kPlain, kSpeculated, kEcho };

struct MemoryMode {
  AccessKind kind = AccessKind::kNone;
  Space space = Space::kGeneric;
  uint8_t width = 4;     // bytes per lane
  uint8_t elements = 1;  // scalars per lane
  // A weak access has no scope, and a volatile one the system's. What has a scope, as fences and
  // polled barriers do too, is relaxed unless it acquires or releases.
  Scope scope = Scope::kNone;
  Fenced fenced = Fenced::kEverything;
  Scope fence_after = Scope::kNone;  // of a swap that takes a lock, before the guarded accesses
  bool is_volatile : 1 = false;
  bool is_read_only : 1 = false;  // `ld.global.nc` or `ldu`, whose cache sees no write of a launch
  bool acquires : 1 = false;
  bool releases : 1 = false;
  bool is_legacy : 1 = false;     // volatile, or an atomic that states no ordering
  bool observes : 1 = false;      // an atomic or relaxed read whose result is used
  bool compares : 1 = false;      // compare-and-swap
  bool takes_lock : 1 = false;    // a swap of one constant for another, tried until it succeeds
  bool polls : 1 = true;          // a volatile read whose value is tested, and not just passed on
  bool heeds_atomics : 1 = true;  // whether it is made may depend on what an atomic read
  bool is_async : 1 = false;
  bool is_cluster_wide : 1 = false;  // a shared address may be in another block
  bool is_matrix : 1 = false;        // ldmatrix or stmatrix
  bool is_fragment : 1 = false;      // part of a `wmma` load or store
  bool in_frame : 1 = false;         // the address is relative to the function's local frame
  bool is_uncounted : 1 = false;     // it stands for something that is no request of a warp
  // The width that the assembler gives a shared access: larger if it absorbs neighbours, and 0 if
  // it is absorbed.
  uint8_t issued_width = 4;
  uint8_t sibling_bytes = 0;  // how many bytes before it the same statement moves as well
  uint8_t tag = 0;            // of the shared variable that the address is known to derive from
  LoadRole role = LoadRole::kPlain;
  uint32_t used_bytes = ~0U;
  int64_t offset = 0;

  bool has_cost() const { return role != LoadRole::kEcho && !is_uncounted; }
};

enum class BarrierKind : uint8_t { kSync, kArrive, kCount, kAll, kAny };

using Handler = void (*)(Warp&, const Instruction&, LaneMask);
using Arguments = std::array<uint64_t, 4>;
using LaneFunction = uint64_t (*)(const Mode&, const Arguments&);

struct Instruction {
  Handler run = nullptr;
  std::vector<Operand> operands;  // outputs, then inputs
  Flow flow = Flow::kNext;
  bool is_guarded = false;
  bool guard_is_negated = false;
  bool is_counted = false;  // the first of those that one PTX instruction became
  uint8_t output_count = 0;
  Dataflow dataflow = Dataflow::kMix;
  uint8_t moved_inputs = 1;
  Algebra algebra = Algebra::kOther;
  RowFilter register_rows = ~RowFilter{0};  // of its operands
  Operand guard;
  uint32_t target = 0;  // of a branch; or an index into a table of the Program
  Site site = 0;
  MemoryMode memory;
  Mode mode;
  bool in_user_code = false;
  bool has_own_line = true;
  bool is_aligned = false;  // every thread must come to this very instruction
  LaneFunction lane_function = nullptr;
  ptx::LocationId location = ptx::kNoLocation;
  ptx::CallsId possible_calls = ptx::kNoCalls;
  int32_t value_register = -1;  // names the first register that is loaded or stored

  const Operand& output(size_t index = 0) const { return operands[index]; }
  const Operand& input(size_t index) const { return operands[output_count + index]; }
  std::span<const Operand> outputs() const { return std::span(operands).first(output_count); }
  std::span<const Operand> inputs() const { return std::span(operands).subspan(output_count); }
  // The last inputs of a barrier or call, which count the rounds of the loops around it.
  std::span<const Operand> round_counters() const {
    return inputs().subspan(flow == Flow::kCall ? 1 : 2 + output_count);
  }
  bool falls_through() const {
    return is_guarded || (flow != Flow::kBranch && flow != Flow::kReturn && flow != Flow::kExit);
  }
};

}  // namespace smemkit::sim
