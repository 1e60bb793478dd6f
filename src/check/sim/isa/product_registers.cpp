// The compiler copies a product's registers freely, even in flight, and the assembler removes those
// copies. So a copy is no use of a register, but passes on what is known of it.
#include "check/sim/isa/product_registers.hpp"

#include <algorithm>
#include <map>

#include "check/sim/decode/insertions.hpp"
#include "check/sim/decode/passes.hpp"
#include "check/sim/executor.hpp"
#include "check/sim/isa/operand_checks.hpp"

namespace smemkit::sim {
namespace {

// Registers by their number in the function, until the pass gives them their places in a warp's
// `product_registers`.
struct ProductOperands {
  std::vector<uint32_t> sums, factors;
};

// What an instruction other than a product does to the registers that are followed.
struct RegisterUses {
  enum class Writer : uint8_t { kMove, kArithmetic, kLoad };

  std::vector<uint32_t> reads, writes;
  Writer writer;
};

template <class Details>
const Details& details_of(const Warp& warp, const Instruction& instruction) {
  return *std::any_cast<Details>(&warp.executor().program().details[instruction.target]);
}

WarpgroupMember& member_of(const Warp& warp) {
  WarpgroupMember& member = warp.block().warpgroup_member(warp.index());
  member.product_registers.resize(warp.executor().program().product_registers);
  return member;
}

void require_awaited(const Culprits& who, const ProductRegister& state) {
  if (state.group > member_of(who.warp).awaited_groups)
    report({who, Rule::kProductRegisterAwaited, {}, state.product});
}

void require_fenced(const Culprits& who, ProductRegister::Access access, uint32_t fences) {
  if (access.site != kNoSite && access.fences == fences && fences != 0)
    report({who, Rule::kProductRegisterFenced, {}, access.site});
}

void start_product(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  constexpr uint32_t kGroupThreads = kWarpgroupWarps * kWarpSize;
  const Culprits who = warp.culprits(instruction, lanes);
  const uint32_t threads_on =
      warp.executor().launch().threads() - warp.thread(0) / kGroupThreads * kGroupThreads;
  if (threads_on < kGroupThreads) report_and_stop({who, Rule::kWholeWarpgroup, {threads_on}});
  WarpgroupMember& member = member_of(warp);
  if (member.fences == 0) report({who, Rule::kProductAfterFence});

  const auto& operands = details_of<ProductOperands>(warp, instruction);
  const uint32_t group = warp.block().polled().wgmma_groups[warp.index()] + 1;
  // The compiler may move the arithmetic that makes a factor past the fence, but not a load.
  for (const uint32_t place : operands.factors) {
    ProductRegister& state = member.product_registers[place];
    if (state.shape != 0) require_awaited(who, state);
    require_fenced(who, state.loaded, member.fences);
    state = {.group = group, .product = who.site};
  }
  const auto shape = static_cast<uint32_t>(operands.sums.size());
  for (const uint32_t place : operands.sums) {
    ProductRegister& state = member.product_registers[place];
    if (state.shape != 0 && state.shape != shape) require_awaited(who, state);
    require_fenced(who, state.loaded, member.fences);
    require_fenced(who, state.computed, member.fences);
    state = {.group = group, .product = who.site, .shape = shape};
  }
}

// Reading a factor in flight does no harm, and a new value in a sum's name is a new register.
void use_registers(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  using enum RegisterUses::Writer;
  const auto& uses = details_of<RegisterUses>(warp, instruction);
  const Culprits who = warp.culprits(instruction, lanes);
  WarpgroupMember& member = member_of(warp);
  const ProductRegister::Access access{who.site, member.fences};
  for (const uint32_t place : uses.reads) {
    ProductRegister& state = member.product_registers[place];
    if (state.shape == 0) continue;
    require_awaited(who, state);
    if (state.group <= member.awaited_groups) state.computed = access;
  }
  for (const uint32_t place : uses.writes) {
    ProductRegister& state = member.product_registers[place];
    if (state.shape == 0 && uses.writer != kMove) require_awaited(who, state);
    state = {};
    if (uses.writer != kMove) (uses.writer == kLoad ? state.loaded : state.computed) = access;
  }
}

void copy_register_state(Warp& warp, const Instruction& instruction, LaneMask) {
  const auto& uses = details_of<RegisterUses>(warp, instruction);
  std::vector<ProductRegister>& states = member_of(warp).product_registers;
  states[uses.writes.front()] = states[uses.reads.front()];
}

bool copies_register(const Instruction& instruction) {
  return instruction.algebra == Algebra::kCopy && instruction.dataflow == Dataflow::kMove &&
         instruction.output().rows == 1 && instruction.input(0).is_register() &&
         instruction.input(0).rows == 1;
}

using Places = std::map<uint32_t, uint32_t>;  // by register

// The products' registers, and all that copies connect with them.
Places assign_places(const std::vector<Instruction>& code, Program& program) {
  std::multimap<uint32_t, uint32_t> copies;
  std::vector<uint32_t> pending;
  for (const Instruction& instruction : code) {
    if (copies_register(instruction)) {
      copies.emplace(instruction.output().row, instruction.input(0).row);
      copies.emplace(instruction.input(0).row, instruction.output().row);
    } else if (instruction.run == start_product) {
      const auto& operands = std::any_cast<ProductOperands&>(program.details[instruction.target]);
      for (const auto* registers : {&operands.sums, &operands.factors})
        pending.insert(pending.end(), registers->begin(), registers->end());
    }
  }
  Places places;
  while (!pending.empty()) {
    const uint32_t id = pending.back();
    pending.pop_back();
    if (!places.try_emplace(id, program.product_registers).second) continue;
    ++program.product_registers;
    for (auto [copy, end] = copies.equal_range(id); copy != end; ++copy)
      pending.push_back(copy->second);
  }
  return places;
}

std::vector<uint32_t> places_of(std::span<const Operand> operands, const Places& places) {
  std::vector<uint32_t> found;
  for (const Operand& operand : operands)
    if (const auto place = places.find(operand.row); operand.is_register() && place != places.end())
      found.push_back(place->second);
  return found;
}

std::vector<uint32_t> register_numbers(const std::vector<Operand>& operands) {
  std::vector<uint32_t> numbers;
  for (const Operand& operand : operands)
    if (operand.is_register()) numbers.push_back(operand.row);
  return numbers;
}

}  // namespace

void isa::emit_product_start(Decoder& decoder, const std::vector<Operand>& sums,
                             const std::vector<Operand>& factors) {
  std::vector<std::any>& details = decoder.program().details;
  emit_for_whole_warp(decoder, start_product, {}, {}).target = details.size();
  details.emplace_back(ProductOperands{register_numbers(sums), register_numbers(factors)});
}

void isa::run_product_fence(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  require_whole_warp(warp.culprits(instruction, lanes));
  ++member_of(warp).fences;
}

void follow_product_registers(std::vector<Instruction>& code, Program& program) {
  using enum RegisterUses::Writer;
  if (std::ranges::count(code, &start_product, &Instruction::run) == 0) return;
  const Places places = assign_places(code, program);
  Insertions insertions(code);
  bool is_in_product = false, is_in_load = false;  // of the PTX instruction that a step is part of
  for (uint32_t position = 0; position < code.size(); ++position) {
    const Instruction& step = code[position];
    if (step.is_counted) is_in_product = is_in_load = false;
    is_in_load |= step.memory.kind == AccessKind::kLoad;
    if (step.run == start_product) {
      is_in_product = true;
      auto& operands = std::any_cast<ProductOperands&>(program.details[step.target]);
      for (auto* registers : {&operands.sums, &operands.factors})
        for (uint32_t& id : *registers) id = places.at(id);
    }
    RegisterUses uses{places_of(step.inputs(), places), places_of(step.outputs(), places),
                      is_in_load                         ? kLoad
                      : step.dataflow == Dataflow::kMove ? kMove
                                                         : kArithmetic};
    if (is_in_product || (uses.reads.empty() && uses.writes.empty())) continue;
    Instruction& check = insertions.before(
        position, copies_register(step) ? copy_register_state : use_registers, {}, {});
    check.dataflow = Dataflow::kCustom;
    check.target = program.details.size();
    program.details.emplace_back(std::move(uses));
  }
  std::move(insertions).apply();
}

}  // namespace smemkit::sim
