#include <charconv>
#include <unordered_map>

#include "check/ptx/declaration_parser.hpp"
#include "check/ptx/parser.hpp"

namespace smemkit::ptx {
namespace {

std::vector<Variable> parse_parameter_list(Lexer& lexer) {
  std::vector<Variable> parameters;
  if (!lexer.accept('(')) return parameters;
  if (!lexer.at(')')) {
    do parameters.push_back(parse_parameter(lexer));
    while (lexer.accept(','));
  }
  lexer.expect(')');
  return parameters;
}

void parse_tuning_directive(Lexer& lexer, Function& function) {
  const std::string_view name = lexer.take().text;
  if (name == "pragma") return lexer.skip_statement();
  std::array<uint32_t, 3> size = {1, 1, 1};
  for (uint32_t& extent : size) {
    if (!lexer.at(TokenKind::kNumber)) break;
    extent = lexer.expect_integer();
    lexer.accept(',');
  }
  const uint64_t volume = uint64_t{size[0]} * size[1] * size[2];
  if (name == "maxntid") function.max_threads = volume;
  if (name == "reqntid") function.required_block = size;
  if (name == "reqnctapercluster") function.required_cluster = size;
}

Function parse_function(Lexer& lexer, bool is_kernel) {
  Function function{.is_kernel = is_kernel};
  function.results = parse_parameter_list(lexer);
  function.name = lexer.expect(TokenKind::kWord, "a function's name");
  function.parameters = parse_parameter_list(lexer);
  while (lexer.at(TokenKind::kDirective)) parse_tuning_directive(lexer, function);
  if (!lexer.accept(';')) {
    function.body_offset = lexer.offset();
    lexer.skip_braces();
  }
  return function;
}

void parse_target(Lexer& lexer, Module& module) {
  do {
    const std::string_view word = lexer.expect(TokenKind::kWord, "a target");
    if (word == "debug") module.is_debug = true;
    if (word.starts_with("sm_"))
      std::from_chars(word.data() + 3, word.data() + word.size(), module.target);
  } while (lexer.accept(','));
}

void parse_file(Lexer& lexer, LineTable& lines) {
  const uint64_t index = lexer.expect_integer();
  lines.add_file(index, unescape(lexer.expect(TokenKind::kString, "a path")));
  while (lexer.accept(',')) lexer.expect_integer();
}

}  // namespace

Module parse_module(std::string_view text) {
  Module module{.text = text};
  std::unordered_map<std::string_view, size_t> function_indices;
  Lexer lexer(text);
  if (!lexer.accept_directive("version")) lexer.fail("`.version`");
  lexer.expect(TokenKind::kNumber, "a version");
  while (!lexer.at(TokenKind::kEnd)) {
    const bool is_extern = lexer.accept_directive("extern");
    for (const std::string_view linkage : {"visible", "weak", "common"})
      lexer.accept_directive(linkage);
    if (at_declaration(lexer)) {
      parse_declaration(lexer, is_extern, module.variables);
    } else if (const bool is_kernel = lexer.accept_directive("entry");
               is_kernel || lexer.accept_directive("func")) {
      Function function = parse_function(lexer, is_kernel);
      const auto [found, is_new] =
          function_indices.try_emplace(function.name, module.functions.size());
      if (is_new) module.functions.emplace_back();
      if (is_new || function.body_offset) module.functions[found->second] = std::move(function);
    } else if (lexer.accept_directive("target")) {
      parse_target(lexer, module);
    } else if (lexer.accept_directive("address_size")) {
      if (lexer.peek().text != "64") lexer.fail("64-bit addresses");
      lexer.take();
    } else if (lexer.accept_directive("file")) {
      parse_file(lexer, module.lines);
    } else if (lexer.accept_directive("section")) {
      while (!lexer.at('{')) lexer.take();
      lexer.skip_braces();
    } else if (lexer.accept_directive("pragma") || lexer.accept_directive("alias")) {
      lexer.skip_statement();
    } else {
      lexer.fail("a declaration");
    }
  }
  return module;
}

}  // namespace smemkit::ptx
