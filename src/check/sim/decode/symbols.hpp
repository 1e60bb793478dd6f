// What the names in one function stand for.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "check/sim/module.hpp"
#include "check/sim/program.hpp"

namespace smemkit::sim {

using SharedAddresses = std::map<const ptx::Variable*, uint64_t>;  // generic, in rank 0

constexpr uint64_t round_up(uint64_t value, uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// A register before rows are allocated.
struct VirtualRegister {
  uint8_t rows = 1;
  bool is_temporary = false;  // lives within one PTX instruction
};

struct Symbol {
  enum class Kind : uint8_t {
    kRegister,
    kInFrame,   // a local variable, or a parameter of a call
    kArgument,  // a kernel's parameter
    kAddress,
  };
  Kind kind = Kind::kRegister;
  Operand operand;  // kRegister
  bool is_predicate = false;
  Slot slot;             // kInFrame, kArgument
  uint64_t address = 0;  // kAddress
  Space space = Space::kRegister;
};

class Symbols {
 public:
  // Throws ptx::SyntaxError if the function's variables are absurdly large.
  Symbols(Module& module, const SharedAddresses& shared_addresses, const ptx::Function& function,
          const ptx::Body& body);

  std::optional<Symbol> find(std::string_view name, uint32_t scope);
  const ptx::Label* label(std::string_view name, uint32_t scope) const;
  // Whether `name` is a function that the module only declares.
  bool is_external_function(std::string_view name) const;

  Operand new_register(Type type, bool is_temporary);
  const std::vector<VirtualRegister>& registers() const { return registers_; }
  uint32_t register_count() const { return registers_.size(); }

  bool is_in_kernel() const { return is_in_kernel_; }
  // The function's parameters and local memory.
  const Function& frame_layout() const { return layout_; }
  uint32_t argument_bytes() const { return argument_bytes_; }

 private:
  struct Scope {
    std::unordered_map<std::string_view, Symbol> symbols;
    std::unordered_map<std::string_view, const ptx::Variable*> register_families;
    std::unordered_map<std::string_view, const ptx::Label*> labels;
    uint32_t frame_end = 0;
  };
  Slot place(const ptx::Variable& variable, Symbol::Kind kind, Scope& scope);
  void declare(const ptx::Variable& variable, Scope& scope);
  Symbol register_symbol(Type type) {
    return {.operand = new_register(type, false), .is_predicate = type == Type::kPred};
  }
  const Symbol* find_in(Scope& scope, std::string_view name);

  Module& module_;
  const SharedAddresses& shared_addresses_;
  const ptx::Body& body_;
  bool is_in_kernel_;
  std::vector<Scope> scopes_;
  std::vector<VirtualRegister> registers_;
  Function layout_;
  uint32_t argument_bytes_ = 0;
};

}  // namespace smemkit::sim
