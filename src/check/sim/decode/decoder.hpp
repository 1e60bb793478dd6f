// What an instruction's definition uses to read its modifiers and operands and to emit the
// Instructions that carry it out. Nothing can be dropped: a definition must use each modifier that
// it accepts, and a modifier or operand that it leaves makes the instruction unsupported, unless
// the table in ptx/inert.cpp has it.
#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "check/sim/decode/symbols.hpp"
#include "check/sim/program.hpp"

namespace smemkit::sim {

// The row of each constant, by its number of rows and its value.
using ConstantRows = std::map<std::pair<uint32_t, uint64_t>, uint32_t>;

class Decoder {
 public:
  Decoder(Program& program, ConstantRows& constant_rows, Symbols& symbols)
      : program_(program), constant_rows_(constant_rows), symbols_(symbols) {}

  // Branch targets in the result are indices into it, and registers are virtual.
  std::vector<Instruction> decode(const ptx::Body& body) &&;

  // Gives up on the instruction; `what` replaces its spelling in the report.
  [[noreturn]] static void refuse(std::string what = {});
  static void require(bool condition) {
    if (!condition) refuse();
  }

  // Modifiers, in any order. Each is accepted once.
  [[nodiscard]] bool accept(std::string_view modifier);
  // For those that the instruction's only supported form has.
  void expect(std::initializer_list<std::string_view> modifiers);
  // The index of the one that was there.
  [[nodiscard]] std::optional<uint8_t> accept_any(
      std::initializer_list<std::string_view> modifiers);
  [[nodiscard]] uint8_t expect_any(std::initializer_list<std::string_view> modifiers);
  [[nodiscard]] std::optional<std::string_view> accept_prefix(std::string_view prefix);
  [[nodiscard]] Space accept_space();
  std::optional<Type> peek_type() const;
  [[nodiscard]] Type type();
  [[nodiscard]] Type type(std::initializer_list<Type> allowed);
  size_t modifiers_left() const { return modifiers_.size(); }

  const ptx::Instruction& syntax() const { return *syntax_; }
  // A cache policy does not count.
  size_t operand_count() const { return is_read_.size(); }
  const ptx::Operand& operand(size_t index);
  // Passes over the operands from `first` on, which the table of inert parts has under `name`.
  void skip_operands(size_t first, std::string_view name);
  // The members of `{a, b}` or `a|b`; any other operand is its own only member.
  std::span<const ptx::Operand> members(size_t index);

  Operand input(const ptx::Operand& operand, Type type);
  Operand input(size_t index, Type type) { return input(operand(index), type); }
  Operand output(const ptx::Operand& operand, Type type);
  Operand output(size_t index, Type type) { return output(operand(index), type); }
  // For `ld` and `cvt`, whose register may be wider than their type.
  Operand wide_output(const ptx::Operand& operand, Type type);
  Operand constant(uint64_t value, Type type = Type::kB32);
  Operand constant(const Row& values);
  Operand carry_flag();
  Operand temporary(Type type = Type::kB32) { return symbols_.new_register(type, true); }
  uint64_t integer(size_t index);
  // The base of `[base+offset]`; the offset goes to `mode`, whose space is already set.
  Operand address(const ptx::Operand& operand, MemoryMode& mode);
  std::optional<Symbol> symbol(std::string_view name) {
    return symbols_.find(name, syntax_->scope);
  }
  const ptx::Label& label(std::string_view name) const;
  const Symbols& symbols() const { return symbols_; }
  Program& program() { return program_; }

  // The result is valid until the next emit, which reading an input may cause.
  Instruction& emit(Handler handler, const std::vector<Operand>& outputs,
                    const std::vector<Operand>& inputs, Dataflow dataflow = Dataflow::kMix);
  Instruction& emit(Flow flow, const std::vector<Operand>& inputs = {});
  // Runs the whole PTX instruction again in the lanes in which `is_done` is false.
  void emit_retry(const Operand& is_done);

 private:
  void decode(const ptx::Instruction& syntax);
  void require_all_used() const;
  Operand literal(const ptx::Operand& operand, Type type);

  Program& program_;
  ConstantRows& constant_rows_;
  Symbols& symbols_;
  std::vector<Instruction> code_;
  const ptx::Instruction* syntax_ = nullptr;
  uint32_t syntax_index_ = 0;
  std::vector<std::string_view> modifiers_;
  std::vector<bool> is_read_;  // by operand
  std::optional<Operand> carry_flag_;
  Instruction common_;  // the guard and line of whatever is emitted
};

}  // namespace smemkit::sim
