// A PTX module loaded onto the simulated device.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "check/ptx/module.hpp"
#include "check/sim/global_memory.hpp"
#include "check/sim/program.hpp"

namespace smemkit::sim {

class Module {
 public:
  // Allocates and initialises the module's variables. Throws ptx::SyntaxError.
  Module(std::string text, GlobalMemory& memory, uint32_t reserved_shared_bytes);
  ~Module();
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  // Decoded on first use; null if the module has no such kernel. Throws ptx::SyntaxError.
  const Program* program(std::string_view kernel);
  // Null if the module has no such global or constant variable.
  Allocation* variable(std::string_view name) const;

  ptx::Module& syntax() { return syntax_; }
  const ptx::Function* function(std::string_view name) const;
  const ptx::Variable* shared_variable(std::string_view name) const;
  // Of a function, or of a global or constant variable.
  std::optional<uint64_t> address_of(std::string_view name) const;
  uint32_t reserved_shared_bytes() const { return reserved_shared_bytes_; }
  GlobalMemory& memory() const { return memory_; }

 private:
  std::string text_;
  ptx::Module syntax_;
  GlobalMemory& memory_;
  uint32_t reserved_shared_bytes_;
  std::unordered_map<std::string_view, const ptx::Function*> functions_;
  std::unordered_map<std::string_view, const ptx::Variable*> shared_variables_;
  std::map<std::string_view, Allocation*> variables_;
  std::map<const ptx::Function*, Program> programs_;
};

}  // namespace smemkit::sim
