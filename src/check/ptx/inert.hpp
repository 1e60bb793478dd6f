// The parts of PTX that the checker accepts without modelling them, because they cannot change a
// verdict. Whatever is neither modelled nor listed here is refused. docs/ptx.md shows the table.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "check/ptx/module.hpp"

namespace smemkit::ptx {

// Lists are separated by spaces.
struct Inert {
  enum class Part : uint8_t { kDirective, kInstruction, kModifier, kOperand };

  Part part;
  std::string_view names;    // an instruction's is its opcode and the modifiers that single it out
  std::string_view opcodes;  // that the modifiers or operands belong to
  std::string_view reason;
};

std::span<const Inert> inert_parts();

bool is_inert(Inert::Part part, std::string_view name, std::string_view opcode = {});
bool is_inert(const Instruction& instruction);

}  // namespace smemkit::ptx
