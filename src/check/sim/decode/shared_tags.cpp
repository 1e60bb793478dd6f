// A shared address in a register is the GPU's own, so its variable's tag travels beside it. Imagine
// that the tag were added to the address's top byte: the excess would pass through sums, masks and
// choices. Mostly it is the same wherever a register is read, and then the access states the tag.
// Where it varies, a twin register computes the address with the excess, and the access gets the
// tag from the difference. An address that passes through memory or a shuffle has no tag.
#include <algorithm>
#include <map>
#include <optional>

#include "check/sim/address_space.hpp"
#include "check/sim/block.hpp"
#include "check/sim/decode/insertions.hpp"
#include "check/sim/decode/passes.hpp"
#include "check/sim/isa/lanewise.hpp"
#include "check/sim/isa/shared_address.hpp"

namespace smemkit::sim {
namespace {

constexpr uint32_t kExcessShift = 24;

// The excess in the top byte, or nothing where it varies.
using Excess = std::optional<uint8_t>;
constexpr Excess kNoExcess = 0;

bool accesses_shared(const Instruction& instruction) {
  return instruction.memory.space == Space::kShared && !instruction.inputs().empty();
}

bool makes_address(const Instruction& instruction) {
  return instruction.run == isa::run_variable_address || instruction.run == isa::run_cvta_to_shared;
}

bool passes_excess(const Instruction& instruction) {
  return instruction.algebra != Algebra::kOther && instruction.memory.kind == AccessKind::kNone &&
         !accesses_shared(instruction) && !makes_address(instruction) &&
         instruction.output().bits == 32 && instruction.output().part == 0;
}

bool may_hold_address(const Operand& operand) {
  return operand.is_register() && operand.part == 0 && operand.bits == 32;
}

class Excesses {
 public:
  // Starts from the hope that a loop keeps what holds on entry.
  Excesses(const std::vector<Instruction>& code, uint32_t register_count, const Program& program)
      : program_(program), excesses_(register_count, kNoExcess), is_written_(register_count) {
    for (bool changed = true; changed;) {
      changed = false;
      for (const Instruction& instruction : code) changed |= follow(instruction);
    }
  }

  Excess of(const Operand& operand) const {
    return may_hold_address(operand) ? excesses_[operand.row] : kNoExcess;
  }

 private:
  bool follow(const Instruction& instruction) {
    const auto is_awaited = [&](const Operand& input) {
      return input.is_register() && !is_written_[input.row];
    };
    if (passes_excess(instruction) && std::ranges::any_of(instruction.inputs(), is_awaited))
      return false;
    bool changed = false;
    for (const Operand& output : instruction.outputs()) {
      Excess result = result_of(instruction);
      if (is_written_[output.row] && result != excesses_[output.row]) result = std::nullopt;
      changed |= !is_written_[output.row] || result != excesses_[output.row];
      excesses_[output.row] = result;
      is_written_[output.row] = true;
    }
    return changed;
  }

  Excess result_of(const Instruction& instruction) const {
    if (instruction.run == isa::run_variable_address) return instruction.target;
    if (instruction.run == isa::run_cvta_to_shared) return std::nullopt;
    if (!passes_excess(instruction)) return kNoExcess;
    const Excess a = of(instruction.input(0));
    if (instruction.algebra == Algebra::kCopy) return a;
    if (instruction.algebra == Algebra::kAnd && !instruction.input(1).is_register()) {
      const uint32_t kept = program_.constants[instruction.input(1).row][0] >> kExcessShift;
      if (kept == 0 || kept == 0xFF) return kept == 0 ? kNoExcess : a;
    }
    const Excess b = of(instruction.input(1));
    if (!a || !b) return std::nullopt;
    switch (instruction.algebra) {
      case Algebra::kAdd:
        return *a + *b;
      case Algebra::kSub:
        return *a - *b;
      case Algebra::kOr:
        return *a | *b;
      case Algebra::kXor:
        return *a ^ *b;
      case Algebra::kPick:
        return a == b ? a : std::nullopt;
      default:
        if (*a != 0 || *b != 0) return std::nullopt;
        return instruction.algebra == Algebra::kMad ? of(instruction.input(2)) : kNoExcess;
    }
  }

  const Program& program_;
  std::vector<Excess> excesses_;
  std::vector<bool> is_written_;
};

// A twin whose lower bytes have strayed from the address's says nothing.
uint64_t tag_from_twin(uint32_t address, uint32_t twin) {
  const uint32_t excess = twin - address;
  return generic_shared(address, excess % (1U << kExcessShift) == 0 ? excess >> kExcessShift : 0);
}

// The input is a variable's offset if the target has its tag, and otherwise a generic address.
void run_twin_of_address(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  Row* const output = warp.rows(instruction.output());
  for (const uint32_t lane : Each(lanes)) {
    const uint64_t source = warp.value(instruction.input(0), lane);
    const uint32_t tag = instruction.target != 0 ? instruction.target : shared_tag(source);
    const uint32_t rank = instruction.target != 0 ? warp.block().rank() : 0;
    output[0][lane] = source + (rank << kRankShift) + (tag << kExcessShift);
  }
  if (instruction.output().rows > 1) fill(output[1], 0, lanes);
}

class Twins {
 public:
  Twins(std::vector<Instruction>& code, Symbols& symbols, const Excesses& excesses)
      : code_(code), symbols_(symbols), excesses_(excesses), insertions_(code) {
    for (uint32_t position = 0; position < code.size(); ++position)
      for (const Operand& output : code[position].outputs())
        if (excesses.of({.row = output.row, .bank = Bank::kRegisters}) != kNoExcess)
          writers_.emplace(output.row, position);
  }

  void tag_access(uint32_t position) {
    Operand& address = code_[position].operands[code_[position].output_count];
    const Operand tagged = symbols_.new_register(Type::kU64, true);
    insertions_.before(position, isa::Lanewise<tag_from_twin>::handler(), {tagged},
                       {address, twin_of(address)});
    address = tagged;
  }

  void compute() && {
    while (!pending_.empty()) {
      const uint32_t original = pending_.back();
      pending_.pop_back();
      for (auto [writer, end] = writers_.equal_range(original); writer != end; ++writer)
        mirror(writer->second, original);
    }
    std::move(insertions_).apply();
  }

 private:
  Operand twin_of(Operand operand) {
    if (excesses_.of(operand) == kNoExcess) return operand;
    const auto [found, is_new] = twins_.try_emplace(operand.row);
    if (is_new) {
      const VirtualRegister original = symbols_.registers()[operand.row];
      found->second =
          symbols_.new_register(original.rows == 1 ? Type::kU32 : Type::kU64, original.is_temporary)
              .row;
      pending_.push_back(operand.row);
    }
    operand.row = found->second;
    return operand;
  }

  // The twin is computed first, as the original may overwrite an input.
  void mirror(uint32_t position, uint32_t original) {
    const Instruction& writer = code_[position];
    const Operand whole{.row = original,
                        .bank = Bank::kRegisters,
                        .rows = std::min<uint8_t>(symbols_.registers()[original].rows, 2)};
    const Operand twin = twin_of(whole);
    if (makes_address(writer)) {
      insertions_.before(position, run_twin_of_address, {twin}, {writer.input(0)}).target =
          writer.target;
    } else if (passes_excess(writer)) {
      std::vector<Operand> inputs;
      for (const Operand& input : writer.inputs()) inputs.push_back(twin_of(input));
      Instruction& copy = insertions_.before(position, writer.run, {twin}, inputs);
      copy.dataflow = writer.dataflow;
      copy.mode = writer.mode;
    } else {
      insertions_.after(position, run_register_copy, {twin}, {whole}).dataflow = Dataflow::kMove;
    }
  }

  std::vector<Instruction>& code_;
  Symbols& symbols_;
  const Excesses& excesses_;
  Insertions insertions_;
  std::multimap<uint32_t, uint32_t> writers_;  // positions, by register
  std::map<uint32_t, uint32_t> twins_;         // by register
  std::vector<uint32_t> pending_;              // registers whose twins nothing computes yet
};

}  // namespace

void tag_shared_accesses(std::vector<Instruction>& code, Symbols& symbols, const Program& program) {
  if (std::ranges::none_of(code, makes_address)) return;
  const Excesses excesses(code, symbols.register_count(), program);
  Twins twins(code, symbols, excesses);
  for (uint32_t position = 0; position < code.size(); ++position) {
    Instruction& access = code[position];
    if (!accesses_shared(access) || access.memory.tag != 0) continue;
    if (const Excess excess = excesses.of(access.input(0))) {
      access.memory.tag = *excess;
    } else {
      twins.tag_access(position);
    }
  }
  std::move(twins).compute();
}

}  // namespace smemkit::sim
