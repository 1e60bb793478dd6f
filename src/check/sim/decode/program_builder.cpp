#include "check/sim/decode/program_builder.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "check/diag/abridged_name.hpp"
#include "check/ptx/given_names.hpp"
#include "check/ptx/names.hpp"
#include "check/ptx/parser.hpp"
#include "check/sim/address_space.hpp"
#include "check/sim/decode/decoder.hpp"
#include "check/sim/decode/passes.hpp"

namespace smemkit::sim {
namespace {

// Far more than any device has, and small enough to leave an address's rank alone.
constexpr uint64_t kMaxStaticSharedBytes = 1 << 22;

// The functions and module-level shared variables that a kernel may use.
class Dependencies {
 public:
  struct Parsed {
    const ptx::Function* function;
    ptx::Body body;
  };
  std::deque<Parsed> functions;
  std::set<const ptx::Variable*> shared_variables;  // in order of declaration
  std::set<Allocation*> variables;

  Dependencies(Module& module, const ptx::Function& kernel) : module_(module) {
    add(kernel);
    for (size_t i = 0; i < functions.size(); ++i)  // NOLINT(modernize-loop-convert): it grows
      for (const ptx::Instruction& instruction : functions[i].body.instructions) scan(instruction);
  }

 private:
  void add(const ptx::Function& function) {
    if (function.body_offset && seen_.insert(&function).second)
      functions.push_back({&function, ptx::parse_body(module_.syntax(), function)});
  }

  void add_name(std::string_view name) {
    if (name.empty() || name[0] == '%') return;
    if (const ptx::Function* function = module_.function(name); function && !function->is_kernel)
      add(*function);
    if (Allocation* const variable = module_.variable(name)) variables.insert(variable);
    if (const ptx::Variable* variable = module_.shared_variable(name))
      shared_variables.insert(variable);
  }

  void scan(const ptx::Instruction& instruction) {
    for (const ptx::Operand& operand : instruction.operands) add_name(operand.name);
    if (instruction.opcode != "call" || has_indirect_call_) return;
    const auto callee =
        std::ranges::find(instruction.operands, ptx::Operand::Kind::kName, &ptx::Operand::kind);
    if (callee == instruction.operands.end() || module_.function(callee->name)) return;
    has_indirect_call_ = true;
    for (const ptx::Variable& table : module_.syntax().variables)
      for (const ptx::Relocation& relocation : table.relocations) add_name(relocation.symbol);
  }

  Module& module_;
  std::set<const ptx::Function*> seen_;
  bool has_indirect_call_ = false;
};

// As the assembler does it: in order of declaration, and the dynamic area last.
SharedAddresses lay_out_shared(const Dependencies& dependencies, Program& program) {
  std::vector<const ptx::Variable*> variables(dependencies.shared_variables.begin(),
                                              dependencies.shared_variables.end());
  for (const auto& [function, body] : dependencies.functions)
    for (const ptx::Scope& scope : body.scopes)
      for (const ptx::Variable& variable : scope.variables)
        if (variable.space == Space::kShared) variables.push_back(&variable);
  const auto dynamic = std::ranges::stable_partition(
      variables, [](const ptx::Variable* variable) { return !variable->is_extern; });

  SharedAddresses addresses;
  uint64_t end = program.reserved_shared_bytes;
  const auto place = [&](const ptx::Variable& variable, uint32_t alignment) {
    const uint32_t offset = round_up(end, alignment);
    end = offset + variable.size_bytes;
    if (end > kMaxStaticSharedBytes)
      throw ptx::SyntaxError("a kernel has over 4 MiB of shared arrays");
    program.shared_variables.push_back({ptx::shared_variable_name(*program.kernel, variable.name),
                                        offset, static_cast<uint32_t>(variable.size_bytes),
                                        variable.is_extern});
    const auto tag = static_cast<uint32_t>(program.shared_variables.size());
    return generic_shared(offset, tag <= kMaxTag ? tag : 0);
  };
  for (auto variable = variables.begin(); variable != dynamic.begin(); ++variable)
    addresses[*variable] = place(**variable, (*variable)->alignment);
  program.static_shared_bytes = end - program.reserved_shared_bytes;
  program.dynamic_shared_offset = end;
  program.dynamic_shared_names = dynamic.size();
  if (dynamic.empty()) return addresses;

  uint32_t alignment = 16;
  for (const ptx::Variable* variable : dynamic)
    alignment = std::max(alignment, variable->alignment);
  const uint64_t address = place(*dynamic.front(), alignment);
  for (const ptx::Variable* variable : dynamic) addresses[variable] = address;
  program.dynamic_shared_offset = program.shared_variables.back().offset;
  return addresses;
}

void append(std::vector<Instruction>& code, Program& program) {
  if (program.code.size() + code.size() > 1U << kSiteBits)
    throw ptx::SyntaxError("a kernel has over two million instructions");
  const auto base = static_cast<Site>(program.code.size());
  for (Instruction& instruction : code) {
    instruction.site = program.code.size();
    if (instruction.flow == Flow::kBranch) instruction.target += base;
    program.code.push_back(std::move(instruction));
  }
}

}  // namespace

Program build_program(Module& module, const ptx::Function& kernel) {
  const Dependencies dependencies(module, kernel);
  Program program{.name = ptx::kernel_name(kernel),
                  .kernel = &kernel,
                  .lines = &module.syntax().lines,
                  .location = dependencies.functions.front().body.location,
                  .constants = std::vector<Row>(kZeroRows),
                  .variables = {dependencies.variables.begin(), dependencies.variables.end()},
                  .reserved_shared_bytes = module.reserved_shared_bytes()};
  program.short_name = diag::abridged_name(program.name);
  const SharedAddresses shared_addresses = lay_out_shared(dependencies, program);
  ConstantRows constant_rows;
  for (const auto& [syntax, body] : dependencies.functions) {
    Symbols symbols(module, shared_addresses, *syntax, body);
    Function function = symbols.frame_layout();
    if (syntax == &kernel) {
      program.arguments = &module.memory().allocate(
          Allocation::Kind::kConstant, symbols.argument_bytes(), "the kernel's arguments");
    }
    std::vector<Instruction> code = Decoder(program, constant_rows, symbols).decode(body);
    tag_local_arrays(code, body, symbols, program, function);
    mark_folded_registers(code, program);
    cancel_inputs_of_exclusive_sums(code, program);
    if (!module.syntax().is_debug) merge_shared_accesses(code, symbols.register_count(), program);
    mark_sibling_accesses(code);
    echo_speculated_loads(code, symbols.register_count());
    follow_product_registers(code, program);
    count_rounds_of_barriers(code, symbols);
    tag_shared_accesses(code, symbols, program);
    order_blocks(code);
    mark_polls(code, symbols.register_count());
    mark_locks(code, symbols.register_count());
    if (syntax == &kernel) mark_accesses_blind_to_atomics(code, symbols.register_count());
    allocate_registers(code, symbols.registers(), function);
    function.entry = program.code.size();
    append(code, program);
    program.functions_by_address[module.address_of(syntax->name).value_or(0)] =
        program.functions.size();
    program.functions.push_back(std::move(function));
  }
  return program;
}

}  // namespace smemkit::sim
