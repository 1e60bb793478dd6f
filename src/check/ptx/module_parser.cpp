#include <charconv>
#include <unordered_map>

#include "check/ptx/declaration_parser.hpp"
#include "check/ptx/inert.hpp"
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

// Extents that are left out are 1.
std::array<uint32_t, 3> parse_extents(Lexer& lexer) {
  std::array<uint32_t, 3> extents = {1, 1, 1};
  for (uint32_t& extent : extents) {
    if (!lexer.at(TokenKind::kNumber)) break;
    extent = lexer.expect_integer();
    lexer.accept(',');
  }
  return extents;
}

void parse_function_directive(Lexer& lexer, Function& function) {
  if (skip_inert(lexer, "pragma")) return;
  const size_t offset = lexer.offset();
  const std::string_view name = lexer.take().text;
  const std::array<uint32_t, 3> extents = parse_extents(lexer);
  if (name == "maxntid") {
    function.max_threads = uint64_t{extents[0]} * extents[1] * extents[2];
  } else if (name == "reqntid") {
    function.required_block = extents;
  } else if (name == "reqnctapercluster") {
    function.required_cluster = extents;
  } else if (name == "maxnreg") {
    function.max_registers = extents[0];
  } else if (name == "minnctapersm") {
    function.min_blocks_per_sm = extents[0];
  } else if (name == "maxclusterrank") {
    function.max_cluster_blocks = extents[0];
  } else if (name == "explicitcluster") {
    function.needs_cluster_launch = true;
  } else if (name == "blocksareclusters") {
    function.grid_counts_clusters = true;
  } else if (!is_inert(Inert::Part::kDirective, name)) {
    function.unknown_directive_offset = offset;
  }
}

Function parse_function(Lexer& lexer, bool is_kernel) {
  Function function{.is_kernel = is_kernel};
  function.results = parse_parameter_list(lexer);
  function.name = lexer.expect(TokenKind::kWord, "a function's name");
  function.parameters = parse_parameter_list(lexer);
  while (lexer.at(TokenKind::kDirective)) parse_function_directive(lexer, function);
  if (!lexer.accept(';')) {
    function.body_offset = lexer.offset();
    lexer.skip_braces();
  }
  return function;
}

void parse_target(Lexer& lexer, Module& module) {
  do {
    const std::string_view word = lexer.expect(TokenKind::kWord, "a target");
    if (word == "debug") {
      module.is_debug = true;
    } else if (word.starts_with("sm_")) {
      std::from_chars(word.data() + 3, word.data() + word.size(), module.target);
    } else if (!word.starts_with("texmode_")) {  // textures are refused where they are used
      lexer.fail("a known target before this");
    }
  } while (lexer.accept(','));
}

void parse_file(Lexer& lexer, LineTable& lines) {
  const uint64_t index = lexer.expect_integer();
  lines.add_file(index, unescape(lexer.expect(TokenKind::kString, "a path")));
  while (lexer.accept(',')) lexer.expect_integer();
}

using FunctionIndices = std::unordered_map<std::string_view, size_t>;

void parse_alias(Lexer& lexer, const FunctionIndices& indices, std::vector<Function>& functions) {
  const auto expect_function = [&]() -> Function& {
    const auto found = indices.find(lexer.peek().text);
    if (found == indices.end()) lexer.fail("a declared function");
    lexer.take();
    return functions[found->second];
  };
  Function& alias = expect_function();
  lexer.expect(',');
  const std::string_view name = alias.name;
  alias = expect_function();
  alias.name = name;
  lexer.expect(';');
}

}  // namespace

Module parse_module(std::string_view text) {
  Module module{.text = text};
  FunctionIndices function_indices;
  Lexer lexer(text);
  if (!accept_inert(lexer, "version")) lexer.fail("`.version`");
  lexer.expect(TokenKind::kNumber, "a version");
  while (!lexer.at(TokenKind::kEnd)) {
    const bool is_extern = lexer.accept_directive("extern");
    for (const std::string_view linkage : {"visible", "weak", "common"})
      accept_inert(lexer, linkage);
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
    } else if (accept_inert(lexer, "section")) {
      while (!lexer.at('{')) lexer.take();
      lexer.skip_braces();
    } else if (lexer.accept_directive("alias")) {
      parse_alias(lexer, function_indices, module.functions);
    } else if (!skip_inert(lexer, "pragma")) {
      lexer.fail("a declaration");
    }
  }
  return module;
}

}  // namespace smemkit::ptx
