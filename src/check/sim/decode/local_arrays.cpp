// The compiler lays a function's local variables out in one `__local_depot`, and keeps no table of
// them. But it takes each one's address by adding a constant to %SP or %SPL, and adds any offset of
// a member or an element to that result. So those constants are where the variables start.
#include <algorithm>
#include <optional>
#include <set>

#include "check/sim/decode/passes.hpp"
#include "check/sim/warp.hpp"

namespace smemkit::sim {
namespace {

// Adds the inputs, and the tag of the function's array whose index is the target.
void run_array_address(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const uint32_t tag = warp.frame().first_array + instruction.target + 1;
  const uint32_t addend =
      warp.row(instruction.input(1))[0] + (tag <= kMaxLocalTag ? tag << kLocalTagShift : 0);
  const Row* const base = warp.rows(instruction.input(0));
  Row* const output = warp.rows(instruction.output());
  assign(output[0], lanes, [&](Octet& octet, uint32_t i) { octet = octets(base[0])[i] + addend; });
  blend(output[1], base[1], lanes);
}

std::optional<Slot> find_depot(const ptx::Body& body, Symbols& symbols) {
  for (uint32_t scope = 0; scope < body.scopes.size(); ++scope)
    for (const ptx::Variable& variable : body.scopes[scope].variables)
      if (variable.space == Space::kLocal && variable.name.starts_with("__local_depot"))
        return symbols.find(variable.name, scope).value_or(Symbol{}).slot;
  return std::nullopt;
}

}  // namespace

void tag_local_arrays(std::vector<Instruction>& code, const ptx::Body& body, Symbols& symbols,
                      const Program& program, Function& function) {
  const std::optional<Slot> depot = find_depot(body, symbols);
  if (!depot) return;
  function.stack_bytes = depot->size;
  std::set<uint32_t> stack_pointers;
  for (const char* const name : {"%SP", "%SPL"})
    if (const auto symbol = symbols.find(name, 0); symbol && symbol->operand.is_register())
      stack_pointers.insert(symbol->operand.row);

  const auto start_taken_by = [&](const Instruction& instruction) -> std::optional<uint32_t> {
    if (instruction.algebra != Algebra::kAdd || instruction.memory.kind != AccessKind::kNone)
      return std::nullopt;
    const Operand &base = instruction.input(0), &offset = instruction.input(1);
    if (!base.is_register() || !stack_pointers.contains(base.row) || base.rows != 2 ||
        offset.is_register() || program.constants[offset.row + 1][0] != 0 ||
        program.constants[offset.row][0] >= depot->size)
      return std::nullopt;
    return program.constants[offset.row][0];
  };
  std::set<uint32_t> edges = {depot->size};
  for (const Instruction& instruction : code)
    if (const std::optional<uint32_t> start = start_taken_by(instruction)) edges.insert(*start);
  for (auto start = edges.begin(), end = std::next(start); end != edges.end(); start = end++)
    function.local_arrays.push_back({depot->offset + *start, *end - *start});

  for (Instruction& instruction : code) {
    const std::optional<uint32_t> start = start_taken_by(instruction);
    if (!start) continue;
    instruction.run = run_array_address;
    instruction.target =
        std::ranges::lower_bound(function.local_arrays, depot->offset + *start, {}, &Slot::offset) -
        function.local_arrays.begin();
  }
}

}  // namespace smemkit::sim
