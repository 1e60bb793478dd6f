// Atomics, fences, and the modifiers that order memory accesses.
#include "check/sim/isa/atomic.hpp"

#include <algorithm>
#include <cmath>

#include "check/sim/executor.hpp"
#include "check/sim/isa/float_arithmetic.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/lanewise.hpp"
#include "check/sim/isa/operand_checks.hpp"
#include "check/sim/memory_access.hpp"

namespace smemkit::sim::isa {
namespace {

using enum UpdateKind;

uint64_t update_integer(const Mode& mode, const Arguments& x) {
  const Wide old = integer_value(mode.type, x[0]), value = integer_value(mode.type, x[1]);
  switch (UpdateKind{mode.variant}) {
    case kAdd:
      return old + value;
    case kMin:
      return std::min(old, value);
    case kMax:
      return std::max(old, value);
    case kAnd:
      return old & value;
    case kOr:
      return old | value;
    case kXor:
      return old ^ value;
    case kIncrement:
      return old >= value ? 0 : old + 1;
    case kDecrement:
      return old == 0 || old > value ? value : old - 1;
    case kExchange:
      return value;
    default:
      return old == value ? x[2] : old;
  }
}

// PTX ISA, "atom": only in global memory does a float32 add flush subnormals. There, on the H100, a
// float64 NaN also passes unchanged.
uint64_t update_float(const Mode& mode, const Arguments& x) {
  const bool is_global = x[3] != 0;
  for (const uint64_t bits : {x[1], x[0]})
    if (is_global && mode.type == Type::kF64 && std::isnan(std::bit_cast<double>(bits)))
      return bits;
  Mode flushing = mode;
  flushing.flush_subnormals = is_global && mode.flush_subnormals;
  return float_arithmetic(flushing, {x[1], x[0]});
}

bool exists(UpdateKind kind, Type type) {
  if (type == Type::kB128) return kind >= kExchange;
  return ptx::size_bytes(type) > 1 && (!ptx::is_float(type) || kind <= kMax);
}

// A vector atomic is one atomic for each element.
void define_update(Decoder& decoder, bool has_result) {
  const UpdateKind kind = accept_update_kind(decoder);
  const Type type = decoder.type();
  Decoder::require(exists(kind, type));
  const Update update = update_of(kind, type);
  const Mode& mode = update.mode;
  MemoryMode memory{.kind = AccessKind::kAtomic,
                    .space = decoder.accept_space(),
                    .width = static_cast<uint8_t>(ptx::size_bytes(mode.type))};
  memory.compares = kind == kCompareAndSwap;
  accept_ordering(decoder, memory);
  const auto vector = decoder.accept_any({"v2", "v4", "v8"});

  const size_t first = has_result ? 1 : 0;
  const Operand address = decoder.address(decoder.operand(first), memory);
  const std::span<const ptx::Operand> values = decoder.members(first + 1);
  Decoder::require(values.size() == (vector ? 2U << *vector : 1) &&
                   (!has_result || decoder.members(0).size() == values.size()));
  if (vector) {
    emit_space_check(decoder, address, memory, Rule::kVectorAtomicSpace);
    emit_alignment_check(decoder, address, memory, values.size() * memory.width);
  }
  for (size_t i = 0; i < values.size(); ++i, memory.offset += memory.width) {
    std::vector<Operand> outputs, inputs = {address, decoder.input(values[i], mode.type)};
    if (kind == kCompareAndSwap) inputs.push_back(decoder.input(first + 2, mode.type));
    if (has_result) outputs.push_back(decoder.output(decoder.members(0)[i], mode.type));
    Instruction& instruction = decoder.emit(run_atomic, outputs, inputs, Dataflow::kCustom);
    instruction.lane_function = update.function;
    instruction.mode = mode;
    instruction.memory = memory;
    instruction.algebra = update.algebra;
  }
}

void run_fence(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.executor().notify(&Observer::on_fence, warp.culprits(instruction, lanes),
                         instruction.memory);
}

void run_proxy_fence(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.executor().notify(&Observer::on_proxy_fence, warp.culprits(instruction, lanes),
                         instruction.memory.space);
}

void define_proxy_fence(Decoder& decoder) {
  if (decoder.accept("tensormap::generic")) return define_tensor_map_fence(decoder);
  Decoder::require(decoder.accept_any({"async", "async::generic"}).has_value());
  const bool is_restricted = decoder.accept_prefix("sync_restrict::").has_value();
  const Space space = is_restricted ? Space::kShared : decoder.accept_space();
  decoder.emit(run_proxy_fence, {}, {}).memory = {.space = space, .scope = Scope::kBlock};
}

void define_fence(Decoder& decoder) {
  if (decoder.accept("proxy")) return define_proxy_fence(decoder);
  MemoryMode mode;
  if (decoder.accept("mbarrier_init")) mode.fenced = Fenced::kMbarrierInit;
  if (decoder.accept_prefix("sync_restrict::")) mode.fenced = Fenced::kSharedMemory;
  const auto direction = decoder.accept_any({"acquire", "release", "acq_rel", "sc"});
  mode.acquires = direction != 1;
  mode.releases = direction != 0;
  mode.scope = accept_scope(decoder).value_or(Scope::kNone);
  Decoder::require(mode.scope != Scope::kNone);
  decoder.emit(run_fence, {}, {}).memory = mode;
  decoder.program().has_fine_ordering = true;
}

constexpr InstructionDef kInstructions[] = {
    {"atom", [](Decoder& d) { define_update(d, true); }},
    {"red",
     [](Decoder& d) { d.accept("async") ? define_remote_reduction(d) : define_update(d, false); }},
    {"fence", define_fence},
    {"membar", define_fence},
};

}  // namespace

Family atomic_instructions() { return kInstructions; }

UpdateKind accept_update_kind(Decoder& decoder) {
  return UpdateKind{
      decoder.expect_any({"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"})};
}

Update update_of(UpdateKind kind, Type type) {
  if (ptx::is_float(type)) {
    const FloatOperation operation = kind == kAdd   ? FloatOperation::kAdd
                                     : kind == kMin ? FloatOperation::kMin
                                                    : FloatOperation::kMax;
    return {update_float,
            {.type = type,
             .variant = static_cast<uint8_t>(operation),
             .flush_subnormals = type == Type::kF32}};
  }
  const Algebra algebra = kind == kExchange ? Algebra::kCopy
                          : kind == kAnd    ? Algebra::kAnd
                          : kind == kOr     ? Algebra::kOr
                          : kind == kXor    ? Algebra::kXor
                                            : Algebra::kOther;
  return {update_integer, {.type = type, .variant = static_cast<uint8_t>(kind)}, algebra};
}

Update accept_reduction(Decoder& decoder) {
  const UpdateKind kind = accept_update_kind(decoder);
  const Type type = decoder.type();
  Decoder::require(kind < kExchange && exists(kind, type));
  return update_of(kind, type);
}

std::optional<Scope> accept_scope(Decoder& decoder) {
  constexpr Scope kScopes[] = {Scope::kBlock, Scope::kCluster, Scope::kDevice, Scope::kSystem,
                               Scope::kDevice};
  const auto scope = decoder.accept_any({"cta", "cluster", "gpu", "sys", "gl"});
  if (!scope) return std::nullopt;
  return kScopes[*scope];
}

void accept_ordering(Decoder& decoder, MemoryMode& mode) {
  const auto ordering = decoder.accept_any({"relaxed", "acquire", "release", "acq_rel"});
  mode.is_volatile = decoder.accept("volatile");
  if (!ordering && !mode.is_volatile && mode.kind != AccessKind::kAtomic) return;
  mode.scope = accept_scope(decoder).value_or(mode.is_volatile ? Scope::kSystem : Scope::kDevice);
  mode.acquires = ordering == 1 || ordering == 3;
  mode.releases = ordering >= 2;
  mode.is_legacy = !ordering;
  mode.observes = mode.kind != AccessKind::kStore;
  Program& program = decoder.program();
  program.has_fine_ordering |= mode.releases;
  program.blocks_communicate |= mode.space == Space::kGlobal || mode.space == Space::kGeneric;
}

MemoryMode accept_barrier_ordering(Decoder& decoder, Scope default_scope) {
  MemoryMode mode{.scope = accept_scope(decoder).value_or(default_scope)};
  mode.acquires = mode.releases = decoder.accept_any({"relaxed", "release", "acquire"}) != 0;
  decoder.program().has_fine_ordering = true;
  return mode;
}

}  // namespace smemkit::sim::isa
