#include "check/driver/launch/signatures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "check/driver/launch/statements.hpp"

namespace smemkit::driver {
namespace {

bool is_one_of(const Token& token, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, token.text) != 0;
}

// The index after the token at `at`, or after the brackets that it opens. A `<` is a bracket only
// after a word, and not in `<<` or inside other brackets.
size_t after(Tokens tokens, size_t at) {
  const auto opens_angle = [&](size_t index) {
    return tokens[index].text == "<" && index > 0 && tokens[index - 1].is_word() &&
           index + 1 < tokens.size() && !is_one_of(tokens[index + 1], {"<", "="});
  };
  int depth = 0, angles = 0;
  do {
    if (is_one_of(tokens[at], {"(", "[", "{"})) ++depth;
    if (is_one_of(tokens[at], {")", "]", "}"})) --depth;
    if (depth == 0 && opens_angle(at)) ++angles;
    if (depth == 0 && tokens[at].text == ">") --angles;
  } while (++at < tokens.size() && (depth > 0 || angles > 0));
  return at;
}

// The index of the first `text` outside brackets, or the size.
size_t find_outside(Tokens tokens, std::string_view text) {
  size_t at = 0;
  while (at < tokens.size() && tokens[at].text != text) at = after(tokens, at);
  return at;
}

// The items of a list, which has its brackets.
std::vector<Tokens> items_of(Tokens list) {
  std::vector<Tokens> items;
  if (list.size() < 2) return items;
  for (list = list.subspan(1, list.size() - 2); !list.empty();) {
    items.push_back(list.first(find_outside(list, ",")));
    list = list.subspan(std::min(items.back().size() + 1, list.size()));
  }
  return items;
}

bool is_kernel(Tokens statement) {
  constexpr std::string_view kGlobal[] = {"__attribute__", "(", "(", "global", ")"};
  return !std::ranges::search(statement, kGlobal, {}, &Token::text).empty();
}

std::vector<Token> without_attributes(Tokens tokens) {
  std::vector<Token> kept;
  bool follows_space = false;
  for (size_t at = 0; at < tokens.size();) {
    const bool has_next = at + 1 < tokens.size();
    follows_space |= tokens[at].follows_space;
    if (has_next && tokens[at].text == "__attribute__") {
      at = after(tokens, at + 1);
    } else if (has_next && tokens[at].text == "[" && tokens[at + 1].text == "[") {
      at = after(tokens, at);
    } else {
      kept.push_back(tokens[at++]);
      kept.back().follows_space = follows_space && (kept.size() < 2 || kept.end()[-2].text != "(");
      follows_space = false;
    }
  }
  return kept;
}

bool is_qualifier(const Token& token) {
  return is_one_of(token, {"const", "volatile", "__restrict__", "__restrict", "struct", "class",
                           "enum", "union", "typename"});
}

bool is_type_keyword(const Token& token) {
  return is_one_of(token, {"void", "bool", "char", "short", "int", "long", "signed", "unsigned",
                           "float", "double", "auto"});
}

KernelParameter read_parameter(Tokens tokens, const std::set<std::string>& template_parameters) {
  KernelParameter parameter{.has_default = find_outside(tokens, "=") < tokens.size()};
  tokens = tokens.first(find_outside(tokens, "="));
  std::vector<Token> type;
  size_t extents = 0;
  for (size_t at = 0, next = 0; at < tokens.size(); at = next) {
    const Token& token = tokens[at];
    const bool is_declarator =
        token.text == "(" && at + 1 < tokens.size() && tokens[at + 1].text == "*";
    next = is_declarator ? at + 1 : after(tokens, at);
    if (token.text == "[" || is_declarator) ++extents;
    if (token.text == ".") parameter.is_pack = true;
    if (is_one_of(token, {"*", "["})) parameter.is_pointer = true;
    if (is_declarator || is_qualifier(token) || is_one_of(token, {"*", "[", ")", ".", "&"}))
      continue;
    if (token.is_word() && !is_type_keyword(token) && !type.empty() && type.back().text != "::") {
      parameter.name = token.text;
    } else {
      type.insert(type.end(), tokens.begin() + at, tokens.begin() + next);
    }
  }
  parameter.type = joined(type);
  parameter.points_to_rows = extents > 1;
  for (const Token& token : tokens)
    if (const std::string word(token.text); word == "auto" || template_parameters.contains(word))
      parameter.template_parameters.insert(word);
  return parameter;
}

std::set<std::string> names_in(Tokens template_header) {
  std::set<std::string> names;
  for (Tokens item : items_of(template_header)) {
    item = item.first(find_outside(item, "="));
    if (item.size() > 1 && item.back().is_word() && !is_type_keyword(item.back()))
      names.emplace(item.back().text);
  }
  return names;
}

// The index of the `(` that opens the parameters, or the size.
size_t find_parameters(Tokens tokens) {
  size_t at = 0;
  for (; at < tokens.size(); at = after(tokens, at))
    if (at > 0 && tokens[at].text == "(" && tokens[at - 1].is_word() &&
        !is_one_of(tokens[at - 1], {"decltype", "requires"}))
      break;
  return at;
}

std::optional<Signature> read_signature(Tokens tokens, std::string scope) {
  const size_t keyword = find_outside(tokens, "template");
  Tokens header;
  if (keyword + 1 < tokens.size()) {
    header = tokens.subspan(keyword + 1, after(tokens, keyword + 1) - keyword - 1);
    if (header.size() <= 2) return std::nullopt;  // an instance or a specialisation
  }
  const size_t open = find_parameters(tokens);
  if (open == tokens.size()) return std::nullopt;
  size_t first = open - 1;
  while (first >= 2 && tokens[first - 1].text == "::") first -= 2;
  if (first + 1 < open)
    scope += (scope.empty() ? "" : "::") + joined(tokens.subspan(first, open - first - 2));

  const Token& name = tokens[open - 1];
  const Tokens list = tokens.subspan(open, after(tokens, open) - open);
  Signature signature{.scope = std::move(scope),
                      .name = std::string(name.text),
                      .file = std::string(name.file),
                      .line = name.line,
                      .is_template = !header.empty()};
  for (const Tokens item : items_of(list))
    if (joined(item) != "void")
      signature.parameters.push_back(read_parameter(item, names_in(header)));
  signature.text = fmt::format("{}__global__ void {}{}",
                               header.empty() ? "" : "template " + joined(header) + " ",
                               signature.qualified_name(), joined(list));
  return signature;
}

// The scope that a `{` after the statement opens; none if no kernel can be declared in it.
std::optional<std::string> scope_opened(Tokens statement, const std::optional<std::string>& outer) {
  if (!outer || statement.empty()) return std::nullopt;
  if (statement.size() == 2 && statement[0].text == "extern") return outer;
  const auto keyword = std::ranges::find(statement, "namespace", &Token::text);
  if (keyword == statement.end()) return std::nullopt;
  if (keyword + 1 == statement.end() || statement[0].text == "inline") return outer;
  return *outer + (outer->empty() ? "" : "::") + joined({keyword + 1, statement.end()});
}

// A definition replaces its declaration, but keeps the default arguments.
void add(Signature signature, std::vector<Signature>& found) {
  const auto declared = std::ranges::find_if(found, [&](const Signature& other) {
    return !(other.is_defined && signature.is_defined) && other.name == signature.name &&
           other.scope == signature.scope &&
           std::ranges::equal(other.parameters, signature.parameters, {}, &KernelParameter::type,
                              &KernelParameter::type);
  });
  if (declared == found.end()) return found.push_back(std::move(signature));
  if (signature.is_defined) std::swap(*declared, signature);
  for (size_t index = 0; index < signature.parameters.size(); ++index)
    declared->parameters[index].has_default |= signature.parameters[index].has_default;
}

}  // namespace

std::vector<Signature> find_signatures(std::string_view preprocessed) {
  std::vector<Signature> found;
  std::vector<std::optional<std::string>> scopes = {""};
  for_each_statement(preprocessed, [&](Tokens statement, char end) {
    const std::optional<std::string>& scope = scopes.back();
    if (scope && is_kernel(statement)) {
      if (auto signature = read_signature(without_attributes(statement), *scope)) {
        signature->is_defined = end == '{';
        add(std::move(*signature), found);
      }
    }
    if (end == '{') scopes.push_back(scope_opened(without_attributes(statement), scope));
    if (end == '}' && scopes.size() > 1) scopes.pop_back();
  });
  return found;
}

}  // namespace smemkit::driver
