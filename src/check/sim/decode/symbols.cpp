#include "check/sim/decode/symbols.hpp"

#include <algorithm>
#include <charconv>

#include "check/ptx/lexer.hpp"

namespace smemkit::sim {
namespace {

constexpr uint64_t kMaxFrameBytes = 512 * 1024;  // the GPU's limit on a thread's local memory

}  // namespace

Symbols::Symbols(Module& module, const SharedAddresses& shared_addresses,
                 const ptx::Function& function, const ptx::Body& body)
    : module_(module),
      shared_addresses_(shared_addresses),
      body_(body),
      is_in_kernel_(function.is_kernel),
      scopes_(body.scopes.size()) {
  const auto kind = function.is_kernel ? Symbol::Kind::kArgument : Symbol::Kind::kInFrame;
  for (const ptx::Variable& parameter : function.parameters)
    layout_.parameters.push_back(place(parameter, kind, scopes_[0]));
  for (const ptx::Variable& result : function.results)
    layout_.results.push_back(place(result, Symbol::Kind::kInFrame, scopes_[0]));
  // Sibling scopes, such as those around calls, share their part of the frame.
  for (size_t i = 0; i < scopes_.size(); ++i) {
    Scope& scope = scopes_[i];
    scope.frame_end = scopes_[body.scopes[i].parent].frame_end;
    for (const ptx::Variable& variable : body.scopes[i].variables) declare(variable, scope);
    for (const ptx::Label& declared : body.scopes[i].labels)
      scope.labels[declared.name] = &declared;
    layout_.local_bytes = std::max<uint32_t>(layout_.local_bytes, round_up(scope.frame_end, 16));
  }
}

Slot Symbols::place(const ptx::Variable& variable, Symbol::Kind kind, Scope& scope) {
  const bool is_argument = kind == Symbol::Kind::kArgument;
  uint32_t& end = is_argument ? argument_bytes_ : scope.frame_end;
  const uint64_t offset = round_up(end, std::max(variable.alignment, is_argument ? 1U : 4U));
  if (offset + variable.size_bytes > kMaxFrameBytes)
    throw ptx::SyntaxError("a function has over 512 KiB of local variables or parameters");
  end = offset + variable.size_bytes;
  layout_.local_alignment = std::max(layout_.local_alignment, variable.alignment);
  const Slot slot{static_cast<uint32_t>(offset), static_cast<uint32_t>(variable.size_bytes)};
  scope.symbols[variable.name] = {.kind = kind, .slot = slot, .space = variable.space};
  return slot;
}

void Symbols::declare(const ptx::Variable& variable, Scope& scope) {
  if (variable.space == Space::kLocal || variable.space == Space::kParam) {
    place(variable, Symbol::Kind::kInFrame, scope);
  } else if (variable.space == Space::kShared) {
    scope.symbols[variable.name] = {.kind = Symbol::Kind::kAddress,
                                    .address = shared_addresses_.at(&variable),
                                    .space = Space::kShared};
  } else if (variable.space == Space::kRegister && variable.vector_length == 1) {
    if (variable.name_count != 0) {
      scope.register_families[variable.name] = &variable;
    } else {
      scope.symbols[variable.name] = register_symbol(variable.type);
    }
  }
}

Operand Symbols::new_register(Type type, bool is_temporary) {
  const uint32_t bytes = ptx::size_bytes(type);
  const auto rows = static_cast<uint8_t>((bytes + 3) / 4);
  registers_.push_back({rows, is_temporary});
  return {.row = register_count() - 1,
          .bank = Bank::kRegisters,
          .rows = rows,
          .bits = static_cast<uint8_t>(std::min(8 * bytes, 32U))};
}

const Symbol* Symbols::find_in(Scope& scope, std::string_view name) {
  if (const auto found = scope.symbols.find(name); found != scope.symbols.end())
    return &found->second;
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  const auto family = scope.register_families.find(name.substr(0, digits));
  uint32_t index = ~0U;
  std::from_chars(name.data() + digits, name.data() + name.size(), index);
  if (family == scope.register_families.end() || index >= family->second->name_count)
    return nullptr;
  return &(scope.symbols[name] = register_symbol(family->second->type));
}

std::optional<Symbol> Symbols::find(std::string_view name, uint32_t scope) {
  for (;; scope = body_.scopes[scope].parent) {
    if (const Symbol* const symbol = find_in(scopes_[scope], name)) return *symbol;
    if (scope == 0) break;
  }
  if (const auto shared = shared_addresses_.find(module_.shared_variable(name));
      shared != shared_addresses_.end())
    return Symbol{
        .kind = Symbol::Kind::kAddress, .address = shared->second, .space = Space::kShared};
  if (const std::optional<uint64_t> address = module_.address_of(name))
    return Symbol{.kind = Symbol::Kind::kAddress, .address = *address, .space = Space::kGlobal};
  return std::nullopt;
}

const ptx::Label* Symbols::label(std::string_view name, uint32_t scope) const {
  for (;; scope = body_.scopes[scope].parent) {
    const auto& labels = scopes_[scope].labels;
    if (const auto found = labels.find(name); found != labels.end()) return found->second;
    if (scope == 0) return nullptr;
  }
}

bool Symbols::is_external_function(std::string_view name) const {
  const ptx::Function* const function = module_.function(name);
  return function != nullptr && !function->body_offset;
}

}  // namespace smemkit::sim
