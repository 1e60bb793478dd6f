// Any text is either refused with a SyntaxError, or gives a tree whose indices are all valid.
#include "check/diag/abridged_name.hpp"
#include "check/ptx/names.hpp"
#include "check/ptx/parser.hpp"
#include "fuzzer.hpp"

namespace ptx = smemkit::ptx;

namespace {

void inspect_variable(const ptx::Variable& variable) {
  ptx::variable_name(variable.name);
  expect(variable.initial_bytes.size() <= variable.size_bytes, "an initialiser fits");
  for (const ptx::Relocation& relocation : variable.relocations)
    expect(relocation.offset_bytes + relocation.size_bytes <= variable.initial_bytes.size() &&
               relocation.first_byte + relocation.size_bytes <= 8,
           "a relocation fits");
}

void inspect_body(const ptx::Body& body, const ptx::LineTable& lines) {
  for (const ptx::Scope& scope : body.scopes) {
    expect(scope.parent < body.scopes.size(), "a scope has a parent");
    for (const ptx::Variable& variable : scope.variables) inspect_variable(variable);
    for (const ptx::Label& label : scope.labels)
      expect(label.instruction <= body.instructions.size(), "a label lies in its body");
  }
  for (const ptx::Instruction& instruction : body.instructions) {
    expect(instruction.scope < body.scopes.size(), "an instruction has a scope");
    expect(
        lines.user_lines(instruction.location).empty() != lines.has_user_line(instruction.location),
        "the line table agrees with itself");
  }
}

}  // namespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    ptx::Module module = ptx::parse_module({reinterpret_cast<const char*>(data), size});
    for (const ptx::Variable& variable : module.variables) inspect_variable(variable);
    for (const ptx::Function& function : module.functions) {
      smemkit::diag::abridged_name(ptx::function_name(function.name));
      if (function.body_offset) inspect_body(ptx::parse_body(module, function), module.lines);
    }
  } catch (const ptx::SyntaxError& error) {
    expect(std::string_view(error.what()).starts_with("line "), "a refusal gives the line");
  }
  return 0;
}
