// A kernel and the functions it calls, ready to run.
#pragma once

#include <any>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "check/ptx/module.hpp"
#include "check/sim/instruction.hpp"

namespace smemkit::sim {

class Allocation;

// A place in the kernel's argument buffer or in a function's local frame.
struct Slot {
  uint32_t offset = 0;
  uint32_t size = 0;
};

struct Function {
  Site entry = 0;
  uint32_t register_rows = 0;
  std::vector<uint32_t> rows_read_first;  // may be read before they are written
  uint32_t local_bytes = 0;
  uint32_t local_alignment = 16;
  uint32_t stack_bytes = 0;        // of its local variables, without parameters
  std::vector<Slot> local_arrays;  // each variable whose address it takes, by offset
  std::vector<Slot> parameters;
  std::vector<Slot> results;
};

// The callee is the call instruction's input, a function's address.
struct Call {
  std::vector<Slot> arguments;
  std::vector<Slot> results;
};

struct SharedVariable {
  std::string name;
  uint32_t offset = 0;
  uint32_t size = 0;  // the launch decides that of the dynamic area
  bool is_dynamic = false;
};

struct Program {
  std::string name;
  std::string short_name;
  const ptx::Function* kernel = nullptr;
  const ptx::LineTable* lines = nullptr;
  ptx::LocationId location = ptx::kNoLocation;

  std::vector<Instruction> code;
  std::vector<Row> constants;       // the first rows are zero
  std::vector<Function> functions;  // the kernel is first
  std::map<uint64_t, uint32_t> functions_by_address;
  std::vector<Call> calls;
  std::vector<std::any> details;       // for instructions that need more than a Mode
  std::vector<std::string> spellings;  // of the unsupported instructions

  Allocation* arguments = nullptr;     // a launch fills this in, as functions[0].parameters says
  std::vector<Allocation*> variables;  // the global and constant ones that it names

  std::vector<SharedVariable> shared_variables;  // by offset; a tag is an index plus one
  uint32_t reserved_shared_bytes = 0;            // below the first variable
  uint32_t static_shared_bytes = 0;
  uint32_t dynamic_shared_offset = 0;
  uint32_t dynamic_shared_names = 0;  // how many `extern` arrays it uses

  bool blocks_communicate = false;  // it has global atomics or the like, or prints
  bool has_fine_ordering = false;   // it orders threads by more than block and warp barriers
  bool uses_async_proxy = false;    // it has bulk copies or wgmma
  bool has_dynamic_arrays = false;  // it has `alloca`

  uint32_t largest_register_limit = 0;  // that a `setmaxnreg` names
  uint32_t product_registers = 0;       // how many are followed for the sake of `wgmma`

  // The user's lines for a site, innermost first; failing those, whatever line is known.
  std::vector<diag::SourceLocation> source_lines(Site site) const;
  // Whether control can pass from `from` to `to` within their function.
  bool reaches(Site from, Site to) const;
};

inline constexpr uint32_t kSiteBits = 21;
inline constexpr uint32_t kZeroRows = 4;

}  // namespace smemkit::sim
