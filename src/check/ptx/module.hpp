// The syntax tree of a PTX module. Every string_view points into the module's text.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "check/ptx/line_table.hpp"
#include "check/ptx/type.hpp"

namespace smemkit::ptx {

struct Operand {
  enum class Kind : uint8_t {
    kName,     // `name`, plus `value` bytes
    kInteger,  // `value`
    kFloat32,  // `value` holds the bits
    kFloat64,
    kAddress,  // [name + value]; the name may be empty
    kVector,   // {elements}
    kPair,     // a|b
    kList,     // (elements)
  };
  Kind kind = Kind::kInteger;
  bool negated = false;  // !p
  std::string_view name;
  std::string_view component;  // the x of %tid.x
  uint64_t value = 0;
  std::vector<Operand> elements;
};

struct Instruction {
  std::string_view opcode;
  std::vector<std::string_view> modifiers;
  std::vector<Operand> operands;
  std::optional<Operand> guard;
  uint32_t scope = 0;
  LocationId location = kNoLocation;
  CallsId possible_calls = kNoCalls;  // where the callers in `location` are a guess among these
  bool has_own_line = true;   // false where the compiler merged lines, and `location` is a guess
  uint32_t used_bytes = ~0U;  // of a load that the compiler widened, a bit for each byte it wants
};

// Part of an initialiser that is the address of a variable or function.
struct Relocation {
  uint64_t offset_bytes = 0;
  std::string_view symbol;
  uint64_t addend = 0;
  uint32_t first_byte = 0;  // of the address
  uint32_t size_bytes = 8;
};

struct Variable {
  std::string_view name;
  Space space = Space::kRegister;
  Type type = Type::kB8;
  uint32_t vector_length = 1;
  uint32_t alignment = 1;
  uint64_t size_bytes = 0;
  uint32_t name_count = 0;  // %r<8> declares %r0 to %r7
  bool is_extern = false;
  bool is_managed = false;
  std::vector<uint8_t> initial_bytes;  // the rest are zero
  std::vector<Relocation> relocations;
};

struct Label {
  std::string_view name;
  uint32_t instruction = 0;
  std::vector<std::string_view> branch_targets;  // if it names a table for `brx`
};

struct Scope {
  uint32_t parent = 0;  // scope 0 is the outermost
  std::vector<Variable> variables;
  std::vector<Label> labels;
};

struct Body {
  std::vector<Scope> scopes;
  std::vector<Instruction> instructions;
  LocationId location = kNoLocation;  // of the function's heading
};

struct GivenNames;

struct Function {
  std::string_view name;
  bool is_kernel = false;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  std::optional<size_t> body_offset;  // in the text; none for a declaration
  uint64_t max_threads = 0;           // 0 if not stated
  std::optional<std::array<uint32_t, 3>> required_block;
  std::optional<std::array<uint32_t, 3>> required_cluster;
  uint32_t max_registers = 0;       // per thread; 0 if not stated
  uint32_t min_blocks_per_sm = 0;   // 0 if not stated
  uint32_t max_cluster_blocks = 0;  // 0 if not stated
  bool needs_cluster_launch = false;
  bool grid_counts_clusters = false;  // and `required_block` replaces the launch's block
  std::optional<size_t> unknown_directive_offset;  // which makes its body unreadable
  std::shared_ptr<const GivenNames> given_names;   // null unless the program gave some
};

struct Module {
  std::string_view text;
  int target = 0;  // 90 for sm_90 and sm_90a
  bool is_debug = false;
  std::vector<Variable> variables;
  std::vector<Function> functions;  // one for each name
  LineTable lines;
};

}  // namespace smemkit::ptx
