#include "check/ptx/declaration_parser.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include "check/ptx/inert.hpp"
#include "check/ptx/parser.hpp"

namespace smemkit::ptx {
namespace {

uint64_t parse_sum(Lexer& lexer, uint32_t depth);

uint64_t parse_factor(Lexer& lexer, uint32_t depth) {
  if (depth > kMaxNesting) lexer.fail("less nesting");
  if (lexer.accept('-')) return -parse_factor(lexer, depth + 1);
  if (lexer.accept('+')) return parse_factor(lexer, depth + 1);
  if (lexer.accept('~')) return ~parse_factor(lexer, depth + 1);
  if (!lexer.accept('(')) return lexer.expect_integer();
  const uint64_t value = parse_sum(lexer, depth + 1);
  lexer.expect(')');
  return value;
}

uint64_t parse_sum(Lexer& lexer, uint32_t depth) {
  uint64_t sum = 0;
  do {
    uint64_t product = parse_factor(lexer, depth);
    while (lexer.accept('*')) product *= parse_factor(lexer, depth);
    sum += product;
  } while (lexer.at('+') || lexer.at('-'));
  return sum;
}

std::optional<Operand> parse_float(Lexer& lexer) {
  if (!lexer.at(TokenKind::kNumber)) return std::nullopt;
  const std::string_view text = lexer.peek().text;
  const char* const end = text.data() + text.size();
  const int letter = text.size() > 2 && text[0] == '0' ? text[1] | 0x20 : 0;
  Operand operand{.kind = letter == 'f' ? Operand::Kind::kFloat32 : Operand::Kind::kFloat64};
  if (letter == 'f' || letter == 'd') {
    if (std::from_chars(text.data() + 2, end, operand.value, 16).ptr != end) lexer.fail("a number");
  } else if (text.find('.') != std::string_view::npos) {
    double value = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), value).ptr != end)
      lexer.fail("a number");
    operand.value = std::bit_cast<uint64_t>(value);
  } else {
    return std::nullopt;
  }
  lexer.take();
  return operand;
}

Variable parse_attributes(Lexer& lexer) {
  const std::optional<Space> space = find_space(lexer.peek().text);
  if (!space || !lexer.at(TokenKind::kDirective)) lexer.fail("a state space");
  lexer.take();
  Variable variable{.space = *space, .alignment = 0};
  bool describes_pointee = false;
  while (lexer.at(TokenKind::kDirective)) {
    if (accept_inert(lexer, "ptr")) {
      describes_pointee = true;
      continue;
    }
    const std::string_view word = lexer.take().text;
    if (const std::optional<Type> type = find_type(word)) {
      variable.type = *type;
    } else if (word == "align") {
      const uint64_t alignment = lexer.expect_integer();
      if (!std::has_single_bit(alignment) || alignment > (1U << 20)) lexer.fail("a sane alignment");
      if (!describes_pointee) variable.alignment = alignment;
    } else if (word == "v2" || word == "v4") {
      variable.vector_length = word[1] - '0';
    } else if (word == "attribute") {
      lexer.expect('(');
      if (!lexer.accept_directive("managed")) lexer.fail("`.managed`");
      lexer.expect(')');
      variable.is_managed = true;
    } else if (word == "texref" || word == "samplerref" || word == "surfref") {
      variable.type = Type::kB64;
    } else if (!describes_pointee || !find_space(word)) {
      lexer.fail("a known type before this");
    }
  }
  variable.size_bytes = size_bytes(variable.type) * variable.vector_length;
  if (variable.alignment == 0) variable.alignment = variable.size_bytes;
  return variable;
}

// An array of unstated length gets size 0.
void parse_name(Lexer& lexer, Variable& variable) {
  variable.name = lexer.expect(TokenKind::kWord, "a name");
  if (lexer.accept('<')) {
    variable.name_count = lexer.expect_integer();
    lexer.expect('>');
  }
  while (lexer.accept('[')) {
    const uint64_t length = lexer.at(']') ? 0 : lexer.expect_integer();
    if (length != 0 && variable.size_bytes > kMaxVariableBytes / length)
      lexer.fail("a smaller array");
    variable.size_bytes *= length;
    lexer.expect(']');
  }
}

// `symbol+4` or `generic(symbol)+4`.
Relocation parse_address(Lexer& lexer) {
  Relocation relocation{.symbol = lexer.expect(TokenKind::kWord, "a name")};
  if (relocation.symbol == "generic" && lexer.accept('(')) {
    relocation.symbol = lexer.expect(TokenKind::kWord, "a name");
    lexer.expect(')');
  }
  relocation.addend = parse_displacement(lexer);
  return relocation;
}

void parse_initializer(Lexer& lexer, Variable& variable, uint32_t depth) {
  if (depth > kMaxNesting) lexer.fail("less nesting");
  if (lexer.accept('{')) {
    if (!lexer.at('}')) {
      do parse_initializer(lexer, variable, depth + 1);
      while (lexer.accept(','));
    }
    lexer.expect('}');
    return;
  }
  const uint32_t width = size_bytes(variable.type);
  const auto relocate = [&](uint32_t first_byte) {
    Relocation relocation = parse_address(lexer);
    relocation.offset_bytes = variable.initial_bytes.size();
    relocation.first_byte = first_byte;
    relocation.size_bytes = std::min(width, 8 - first_byte);
    variable.relocations.push_back(relocation);
  };
  uint64_t bits = 0;
  if (lexer.at(TokenKind::kWord)) {
    relocate(0);
  } else {
    const Operand constant = parse_constant(lexer);
    bits = constant.value;
    if (constant.kind == Operand::Kind::kFloat64 && variable.type == Type::kF32)
      bits = std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(bits)));
    if (lexer.accept('(')) {  // 0xFF00(symbol) is one byte of an address
      relocate(std::countr_zero(bits) / 8 % 8);
      lexer.expect(')');
    }
  }
  for (uint32_t i = 0; i < width; ++i, bits >>= 8) variable.initial_bytes.push_back(bits);
}

}  // namespace

bool accept_inert(Lexer& lexer, std::string_view directive) {
  return lexer.peek().text == directive && is_inert(Inert::Part::kDirective, directive) &&
         lexer.accept_directive(directive);
}

bool skip_inert(Lexer& lexer, std::string_view directive) {
  if (!accept_inert(lexer, directive)) return false;
  lexer.skip_statement();
  return true;
}

bool at_declaration(const Lexer& lexer) {
  return lexer.at(TokenKind::kDirective) && find_space(lexer.peek().text);
}

Variable parse_parameter(Lexer& lexer) {
  Variable variable = parse_attributes(lexer);
  parse_name(lexer, variable);
  return variable;
}

void parse_declaration(Lexer& lexer, bool is_extern, std::vector<Variable>& variables) {
  const Variable attributes = parse_attributes(lexer);
  do {
    Variable variable = attributes;
    variable.is_extern = is_extern;
    parse_name(lexer, variable);
    if (lexer.accept('=')) parse_initializer(lexer, variable, 0);
    variable.size_bytes = std::max<uint64_t>(variable.size_bytes, variable.initial_bytes.size());
    variables.push_back(std::move(variable));
  } while (lexer.accept(','));
  lexer.expect(';');
}

Operand parse_constant(Lexer& lexer) {
  Lexer ahead = lexer;
  const bool negative = ahead.accept('-');
  if (std::optional<Operand> operand = parse_float(ahead)) {
    lexer = ahead;
    const int sign_bit = operand->kind == Operand::Kind::kFloat32 ? 31 : 63;
    operand->value ^= uint64_t{negative} << sign_bit;
    return *operand;
  }
  return {.kind = Operand::Kind::kInteger, .value = parse_sum(lexer, 0)};
}

uint64_t parse_displacement(Lexer& lexer) {
  return lexer.at('+') || lexer.at('-') ? parse_sum(lexer, 0) : 0;
}

}  // namespace smemkit::ptx
