#include <charconv>
#include <map>
#include <utility>

#include "check/ptx/declaration_parser.hpp"
#include "check/ptx/parser.hpp"

namespace smemkit::ptx {
namespace {

class BodyParser {
 public:
  BodyParser(Module& module, size_t offset)
      : text_(module.text), lexer_(module.text, offset), lines_(module.lines) {}

  Body parse() && {
    lexer_.expect('{');
    parse_scope(0, 0);
    return std::move(body_);
  }

 private:
  void parse_scope(uint32_t parent, uint32_t depth) {
    if (depth > kMaxNesting) lexer_.fail("less nesting");
    const auto scope = static_cast<uint32_t>(body_.scopes.size());
    body_.scopes.push_back({.parent = parent});
    while (!lexer_.accept('}')) {
      if (lexer_.accept('{')) {
        parse_scope(scope, depth + 1);
      } else if (lexer_.accept_directive("loc")) {
        parse_location();
      } else if (accept_inert(lexer_, "pragma")) {
        parse_pragma();
      } else if (const bool is_extern = lexer_.accept_directive("extern");
                 is_extern || at_declaration(lexer_)) {
        parse_declaration(lexer_, is_extern, body_.scopes[scope].variables);
      } else if (!lexer_.accept(';')) {
        parse_statement(scope);
      }
    }
  }

  LineTable::Position parse_position() {
    LineTable::Position position;
    for (uint32_t* field : {&position.file, &position.line, &position.column})
      *field = lexer_.expect_integer();
    return position;
  }

  // Triton 3.6 gives callers only in a comment: "// standard.py:293:36 @[ norm.py:6:21 @[ ... ] ]".
  LocationId caller_in_comment(std::string_view line) {
    constexpr std::string_view kCall = " @[ ";
    LocationId caller = kNoLocation;
    for (size_t at = line.rfind(kCall); at != std::string_view::npos; at = line.rfind(kCall)) {
      std::string_view place = line.substr(at + kCall.size());
      line = line.substr(0, at);
      LineTable::Position position;
      for (uint32_t* const field : {&position.column, &position.line}) {
        const size_t colon = place.rfind(':');
        std::from_chars(place.data() + (colon + 1), place.data() + place.size(), *field);
        place = place.substr(0, colon);
      }
      position.file = lines_.file_named(place);
      if (position.file != 0) caller = lines_.add(position, caller);
    }
    return caller;
  }

  // `inlined_at` names only a position; the latest `.loc` at that position has the rest of the
  // chain. nvcc prints that one just before only in the first copy of the code, so in later copies
  // any earlier call at that position may be meant.
  void parse_location() {
    const size_t start = lexer_.offset();
    const LineTable::Position position = parse_position();
    const std::string_view to_next_token = text_.substr(start, lexer_.offset() - start);
    LocationId caller = caller_in_comment(to_next_token.substr(0, to_next_token.find('\n')));
    CallsId possible_calls = kNoCalls;
    while (lexer_.accept(',')) {
      if (lexer_.expect(TokenKind::kWord, "an attribute") == "inlined_at") {
        const LineTable::Position call = parse_position();
        const auto latest = latest_at_.find(call);
        caller = latest != latest_at_.end() ? latest->second : lines_.add(call, kNoLocation);
        const bool follows_caller =
            previous_.position == call && previous_.instructions == body_.instructions.size();
        possible_calls = follows_caller ? previous_.possible_calls : calls_at_[call];
      } else {
        lexer_.take();
        parse_displacement(lexer_);
      }
    }
    const LocationId location = latest_at_[position] = lines_.add(position, caller);
    has_own_line_ = position.line != 0;
    calls_at_[position] = lines_.add_call(calls_at_[position], location);
    previous_ = {position, body_.instructions.size(), possible_calls};
    if (has_own_line_ || caller != kNoLocation) {
      location_ = location;
      possible_calls_ = possible_calls;
    }
    if (body_.location == kNoLocation) body_.location = location_;
  }

  void parse_pragma() {
    constexpr std::string_view kUsedBytes = "used_bytes_mask ";
    if (std::string_view text = lexer_.peek().text; text.starts_with(kUsedBytes)) {
      text.remove_prefix(kUsedBytes.size());
      const bool is_hex = text.starts_with("0x");
      std::from_chars(text.data() + (is_hex ? 2 : 0), text.data() + text.size(), used_bytes_,
                      is_hex ? 16 : 10);
    }
    lexer_.skip_statement();
  }

  void parse_label(std::string_view name, uint32_t scope) {
    Label label{name, static_cast<uint32_t>(body_.instructions.size())};
    if (skip_inert(lexer_, "callprototype") || skip_inert(lexer_, "calltargets")) return;
    if (lexer_.accept_directive("branchtargets")) {
      do label.branch_targets.push_back(lexer_.expect(TokenKind::kWord, "a label"));
      while (lexer_.accept(','));
    }
    body_.scopes[scope].labels.push_back(std::move(label));
  }

  void parse_statement(uint32_t scope) {
    Instruction instruction{.scope = scope,
                            .location = location_,
                            .possible_calls = possible_calls_,
                            .has_own_line = has_own_line_};
    if (lexer_.accept('@')) instruction.guard = parse_name();
    instruction.opcode = lexer_.expect(TokenKind::kWord, "an instruction");
    if (lexer_.accept(':')) return parse_label(instruction.opcode, scope);
    while (lexer_.at(TokenKind::kDirective)) instruction.modifiers.push_back(lexer_.take().text);
    in_call_ = instruction.opcode == "call";
    instruction.operands = parse_operands(';', 0);
    instruction.used_bytes = std::exchange(used_bytes_, ~0U);
    body_.instructions.push_back(std::move(instruction));
  }

  std::vector<Operand> parse_operands(char end, uint32_t depth) {
    if (depth > kMaxNesting) lexer_.fail("less nesting");
    std::vector<Operand> operands;
    if (lexer_.accept(end)) return operands;
    do {
      Operand operand = parse_operand(depth);
      if (lexer_.accept('|'))
        operand = {.kind = Operand::Kind::kPair, .elements = {std::move(operand), parse_name()}};
      operands.push_back(std::move(operand));
    } while (lexer_.accept(','));
    lexer_.expect(end);
    return operands;
  }

  Operand parse_name() {
    Operand operand{.kind = Operand::Kind::kName, .negated = lexer_.accept('!')};
    operand.name = lexer_.expect(TokenKind::kWord, "a name");
    if (lexer_.at(TokenKind::kDirective)) operand.component = lexer_.take().text;
    operand.value = parse_displacement(lexer_);
    return operand;
  }

  Operand parse_operand(uint32_t depth) {
    if (lexer_.accept('{'))
      return {.kind = Operand::Kind::kVector, .elements = parse_operands('}', depth + 1)};
    if (in_call_ && lexer_.accept('('))
      return {.kind = Operand::Kind::kList, .elements = parse_operands(')', depth + 1)};
    const bool is_address = lexer_.accept('[');
    Operand operand =
        lexer_.at(TokenKind::kWord) || lexer_.at('!') ? parse_name() : parse_constant(lexer_);
    if (!is_address) return operand;
    operand.kind = Operand::Kind::kAddress;
    if (lexer_.accept(',')) {  // the coordinates of a texture or tensor
      operand.elements = parse_operands(']', depth + 1);
    } else {
      lexer_.expect(']');
    }
    return operand;
  }

  std::string_view text_;
  Lexer lexer_;
  LineTable& lines_;
  Body body_;
  std::map<LineTable::Position, LocationId> latest_at_;
  std::map<LineTable::Position, CallsId> calls_at_;
  struct {
    LineTable::Position position;
    size_t instructions = 0;
    CallsId possible_calls = kNoCalls;
  } previous_;
  LocationId location_ = kNoLocation;
  CallsId possible_calls_ = kNoCalls;
  bool has_own_line_ = true;
  bool in_call_ = false;
  uint32_t used_bytes_ = ~0U;
};

// From sm_100 on, nvcc spells `atomicAdd` and its kin `atom.relaxed...`, which is the default.
// Races tell those from an explicit `memory_order_relaxed`, which libcu++ and Triton write later in
// the name.
void drop_default_orderings(Body& body) {
  for (Instruction& instruction : body.instructions) {
    std::vector<std::string_view>& modifiers = instruction.modifiers;
    if (instruction.opcode == "atom" && !modifiers.empty() && modifiers.front() == "relaxed")
      modifiers.erase(modifiers.begin());
  }
}

}  // namespace

Body parse_body(Module& module, const Function& function) {
  if (function.unknown_directive_offset)
    Lexer(module.text, *function.unknown_directive_offset)
        .fail("a directive that the checker knows");
  Body body = BodyParser(module, function.body_offset.value_or(0)).parse();
  if (module.target >= 100) drop_default_orderings(body);
  return body;
}

}  // namespace smemkit::ptx
