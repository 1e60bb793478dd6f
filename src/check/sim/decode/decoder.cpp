#include "check/sim/decode/decoder.hpp"

#include <algorithm>

#include "check/ptx/inert.hpp"
#include "check/sim/address_space.hpp"
#include "check/sim/isa/float_format.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/shared_address.hpp"

namespace smemkit::sim {
namespace {

struct Refusal {
  std::string what;
};

using Kind = ptx::Operand::Kind;

uint8_t rows_of(Type type) { return (ptx::size_bytes(type) + 3) / 4; }

std::string spelling(const ptx::Instruction& syntax) {
  std::string text(syntax.opcode);
  for (const std::string_view modifier : syntax.modifiers) (text += '.') += modifier;
  return text;
}

}  // namespace

void Decoder::refuse(std::string what) { throw Refusal{std::move(what)}; }

std::vector<Instruction> Decoder::decode(const ptx::Body& body) && {
  std::vector<uint32_t> starts;
  for (const ptx::Instruction& syntax : body.instructions) {
    syntax_index_ = starts.size();
    starts.push_back(code_.size());
    decode(syntax);
    if (code_.size() > starts.back()) code_[starts.back()].is_counted = true;
  }
  starts.push_back(code_.size());
  common_.is_guarded = false;
  emit(Flow::kReturn);
  for (Instruction& instruction : code_)
    if (instruction.flow == Flow::kBranch) instruction.target = starts[instruction.target];
  return std::move(code_);
}

void Decoder::decode(const ptx::Instruction& syntax) {
  if (ptx::is_inert(syntax)) return;
  syntax_ = &syntax;
  modifiers_ = syntax.modifiers;
  is_read_.assign(syntax.operands.size(), false);
  if (std::ranges::count(modifiers_, "L2::cache_hint") != 0 && !is_read_.empty())
    is_read_.pop_back();
  common_ = {.in_user_code = program_.lines->has_user_line(syntax.location),
             .has_own_line = syntax.has_own_line,
             .location = syntax.location,
             .possible_calls = syntax.possible_calls};
  const size_t start = code_.size();
  try {
    if (syntax.guard) {
      common_.guard = input({.kind = Kind::kName, .name = syntax.guard->name}, Type::kPred);
      common_.guard_is_negated = syntax.guard->negated;
      common_.is_guarded = true;
    }
    const std::optional<Type> first_type = peek_type();
    isa::find_definition(syntax.opcode, first_type && ptx::is_float(*first_type))(*this);
    require_all_used();
  } catch (const Refusal& refusal) {
    code_.resize(start);
    emit(Flow::kUnsupported).target = program_.spellings.size();
    program_.spellings.push_back(refusal.what.empty() ? spelling(syntax) : refusal.what);
  }
}

void Decoder::require_all_used() const {
  for (const std::string_view modifier : modifiers_)
    require(ptx::is_inert(ptx::Inert::Part::kModifier, modifier, syntax_->opcode));
  require(std::ranges::count(is_read_, false) == 0);
}

void Decoder::expect(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view modifier : modifiers) require(accept(modifier));
}

bool Decoder::accept(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::optional<uint8_t> Decoder::accept_any(std::initializer_list<std::string_view> modifiers) {
  const auto found = std::ranges::find_first_of(modifiers_, modifiers);
  if (found == modifiers_.end()) return std::nullopt;
  const auto index = std::ranges::find(modifiers, *found) - modifiers.begin();
  modifiers_.erase(found);
  return index;
}

uint8_t Decoder::expect_any(std::initializer_list<std::string_view> modifiers) {
  const std::optional<uint8_t> index = accept_any(modifiers);
  if (!index) refuse();
  return *index;
}

std::optional<std::string_view> Decoder::accept_prefix(std::string_view prefix) {
  for (const std::string_view modifier : modifiers_)
    if (modifier.starts_with(prefix) && accept(modifier)) return modifier;
  return std::nullopt;
}

Space Decoder::accept_space() {
  if (accept("shared::cluster")) return Space::kShared;
  for (const std::string_view modifier : modifiers_)
    if (const std::optional<Space> space = ptx::find_space(modifier); space && accept(modifier))
      return *space;
  return Space::kGeneric;
}

std::optional<Type> Decoder::peek_type() const {
  for (const std::string_view modifier : modifiers_)
    if (const std::optional<Type> found = ptx::find_type(modifier)) return found;
  return std::nullopt;
}

Type Decoder::type() {
  for (const std::string_view modifier : modifiers_)
    if (const std::optional<Type> found = ptx::find_type(modifier); found && accept(modifier))
      return *found;
  refuse();
}

Type Decoder::type(std::initializer_list<Type> allowed) {
  const Type found = type();
  require(std::ranges::find(allowed, found) != allowed.end());
  return found;
}

const ptx::Operand& Decoder::operand(size_t index) {
  require(index < operand_count());
  is_read_[index] = true;
  return syntax_->operands[index];
}

void Decoder::skip_operands(size_t first, std::string_view name) {
  require(ptx::is_inert(ptx::Inert::Part::kOperand, name, syntax_->opcode));
  for (size_t index = first; index < operand_count(); ++index) is_read_[index] = true;
}

std::span<const ptx::Operand> Decoder::members(size_t index) {
  const ptx::Operand& whole = operand(index);
  if (whole.kind != Kind::kVector && whole.kind != Kind::kPair) return {&whole, 1};
  require(!whole.elements.empty());
  return whole.elements;
}

uint64_t Decoder::integer(size_t index) {
  require(operand(index).kind == Kind::kInteger);
  return operand(index).value;
}

Operand Decoder::constant(uint64_t value, Type type) {
  const uint8_t rows = rows_of(type);
  if (ptx::size_bytes(type) <= 4) value &= low_bits(8 * ptx::size_bytes(type));
  if (value == 0) return {.row = 0, .rows = rows};
  const auto [found, is_new] = constant_rows_.try_emplace({rows, value}, program_.constants.size());
  for (uint32_t i = 0; is_new && i < rows; ++i, value >>= 32)
    program_.constants.emplace_back().fill(value);
  return {.row = found->second, .rows = rows};
}

Operand Decoder::constant(const Row& values) {
  program_.constants.push_back(values);
  return {.row = static_cast<uint32_t>(program_.constants.size() - 1)};
}

Operand Decoder::carry_flag() {
  if (!carry_flag_) carry_flag_ = symbols_.new_register(Type::kB32, false);
  return *carry_flag_;
}

Operand Decoder::literal(const ptx::Operand& operand, Type type) {
  if (type == Type::kPred) return constant(operand.value != 0 ? ~0U : 0);
  if (operand.kind == Kind::kInteger) {
    if (type != Type::kF32 && type != Type::kF64) return constant(operand.value, type);
    return constant(isa::to_bits(type, static_cast<int64_t>(operand.value)), type);
  }
  const Type written = operand.kind == Kind::kFloat32 ? Type::kF32 : Type::kF64;
  if (type == written || !ptx::is_float(type)) return constant(operand.value, type);
  require(!ptx::is_packed(type));
  return constant(isa::to_bits(type, isa::to_double(written, operand.value)), type);
}

Operand Decoder::input(const ptx::Operand& operand, Type type) {
  if (operand.kind >= Kind::kInteger && operand.kind <= Kind::kFloat64)
    return literal(operand, type);
  if (operand.kind == Kind::kVector && operand.elements.size() == 1)
    return input(operand.elements[0], type);
  require(operand.kind == Kind::kName);
  const std::optional<Symbol> found = symbol(operand.name);
  if (found && found->space == Space::kShared)
    return isa::variable_address(*this, found->address + operand.value, type);
  if (found && found->kind == Symbol::Kind::kAddress)
    return constant(found->address + operand.value, type);
  if (found && found->kind == Symbol::Kind::kArgument)
    return constant(program_.arguments->address + found->slot.offset + operand.value, type);
  require(!found || found->kind != Symbol::Kind::kRegister ||
          (operand.value == 0 && operand.component.empty()));
  Operand result = !found ? isa::read_special_register(*this, operand)
                   : found->kind == Symbol::Kind::kInFrame
                       ? isa::local_address(*this, found->slot.offset + operand.value)
                       : found->operand;
  require(result.rows >= rows_of(type));
  result.rows = rows_of(type);
  result.bits = std::min<uint32_t>(result.bits, 8 * ptx::size_bytes(type));
  return operand.negated ? isa::negate(*this, result) : result;
}

Operand Decoder::wide_output(const ptx::Operand& operand, Type type) {
  if (operand.kind == Kind::kVector && operand.elements.size() == 1)
    return wide_output(operand.elements[0], type);
  require(operand.kind == Kind::kName && operand.component.empty());
  if (operand.name == "_") return temporary(type);
  const std::optional<Symbol> found = symbol(operand.name);
  if (!found || found->kind != Symbol::Kind::kRegister || found->operand.rows < rows_of(type))
    refuse();
  return found->operand;
}

Operand Decoder::output(const ptx::Operand& operand, Type type) {
  const Operand result = wide_output(operand, type);
  require(result.rows == rows_of(type));
  return result;
}

Operand Decoder::address(const ptx::Operand& operand, MemoryMode& mode) {
  require(operand.kind == Kind::kAddress && operand.elements.empty());
  mode.offset = static_cast<int64_t>(operand.value);
  mode.is_cluster_wide = std::ranges::count(syntax_->modifiers, "shared::cluster") != 0;
  if (operand.name.empty()) return constant(0, Type::kB64);
  const std::optional<Symbol> found = symbol(operand.name);
  if (!found) refuse(std::string(operand.name));
  switch (found->kind) {
    case Symbol::Kind::kRegister:
      if (mode.space == Space::kParam && symbols_.is_in_kernel())
        return isa::argument_address(*this, found->operand);
      require(found->operand.rows == 2 || mode.space == Space::kShared ||
              mode.space == Space::kLocal);
      return found->operand;
    case Symbol::Kind::kInFrame:
      mode.space = Space::kLocal;
      mode.in_frame = true;
      mode.offset += found->slot.offset;
      return constant(0);
    case Symbol::Kind::kArgument:
      mode.offset += found->slot.offset;
      return constant(program_.arguments->address, Type::kB64);
    default:
      if (mode.space == Space::kGeneric) mode.space = found->space;
      if (found->space != Space::kShared) return constant(found->address, Type::kB64);
      require(mode.space == Space::kShared);
      mode.tag = shared_tag(found->address);
      mode.is_cluster_wide = false;
      return constant(found->address);
  }
}

const ptx::Label& Decoder::label(std::string_view name) const {
  const ptx::Label* const found = symbols_.label(name, syntax_->scope);
  if (found == nullptr) refuse();
  return *found;
}

Instruction& Decoder::emit(Handler handler, const std::vector<Operand>& outputs,
                           const std::vector<Operand>& inputs, Dataflow dataflow) {
  Instruction& instruction = code_.emplace_back(common_);
  instruction.run = handler;
  instruction.dataflow = dataflow;
  instruction.output_count = outputs.size();
  instruction.operands.reserve(outputs.size() + inputs.size());
  for (const auto* operands : {&outputs, &inputs})
    instruction.operands.insert(instruction.operands.end(), operands->begin(), operands->end());
  return instruction;
}

Instruction& Decoder::emit(Flow flow, const std::vector<Operand>& inputs) {
  Instruction& instruction = emit(nullptr, {}, inputs, Dataflow::kCustom);
  instruction.flow = flow;
  return instruction;
}

void Decoder::emit_retry(const Operand& is_done) {
  require(!common_.is_guarded);
  Instruction& branch = emit(Flow::kBranch);
  branch.target = syntax_index_;
  branch.guard = is_done;
  branch.is_guarded = branch.guard_is_negated = true;
}

}  // namespace smemkit::sim
