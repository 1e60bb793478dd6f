#include "check/driver/launch/statements.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <vector>

namespace smemkit::driver {
namespace {

bool continues_word(unsigned char c) {
  return std::isalnum(c) != 0 || c == '_' || c == '$' || c >= 0x80;
}

size_t quoted_length(std::string_view text) {
  size_t at = 1;
  while (at < text.size() && text[at] != text[0] && text[at] != '\n')
    at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

// From the quote of R"mark(...)mark".
size_t raw_string_length(std::string_view text) {
  const std::string end = ")" + std::string(text.substr(1, text.find('(') - 1)) + "\"";
  const size_t at = text.find(end);
  return at == std::string_view::npos ? text.size() : at + end.size();
}

size_t token_length(std::string_view text) {
  if (text[0] == '"' || text[0] == '\'') return quoted_length(text);
  if (text.starts_with("::")) return 2;
  if (!continues_word(text[0])) return 1;
  const bool is_number = std::isdigit(static_cast<unsigned char>(text[0])) != 0;
  size_t at = 1;
  while (at < text.size() && (continues_word(text[at]) || (is_number && text[at] == '\''))) ++at;
  const bool is_raw = at <= 3 && text[at - 1] == 'R' && text.substr(at).starts_with('"');
  return is_raw ? at + raw_string_length(text.substr(at)) : at;
}

// `# 12 "file" 1` says where the next line comes from.
void follow_marker(std::string_view directive, Token& place) {
  const size_t open = directive.find('"');
  uint32_t line = 0;
  if (open == std::string_view::npos || !directive.starts_with("# ") ||
      std::from_chars(directive.data() + 2, directive.data() + open, line).ec != std::errc{})
    return;
  place.file = directive.substr(open + 1, directive.rfind('"') - open - 1);
  place.line = line - 1;
}

}  // namespace

bool Token::is_word() const {
  return continues_word(text[0]) && std::isdigit(static_cast<unsigned char>(text[0])) == 0;
}

void for_each_statement(std::string_view source, const std::function<void(Tokens, char)>& visit) {
  std::vector<Token> statement;
  Token next{.line = 1};
  int depth = 0;
  while (!source.empty()) {
    const char first = source[0];
    const bool is_blank = first == '#' || std::isspace(static_cast<unsigned char>(first)) != 0;
    next.text = source.substr(0, first == '#' ? source.find('\n') : token_length(source));
    source.remove_prefix(next.text.size());
    if (first == '#') follow_marker(next.text, next);
    if (first == '(') ++depth;
    if (first == ')') depth = std::max(depth - 1, 0);
    if (depth == 0 && (first == ';' || first == '{' || first == '}')) {
      visit(statement, first);
      statement.clear();
    } else if (!is_blank) {
      statement.push_back(next);
    }
    next.follows_space = is_blank;
    next.line += std::ranges::count(next.text, '\n');
  }
}

std::string joined(Tokens tokens) {
  std::string text;
  for (const Token& token : tokens)
    text.append(token.follows_space && !text.empty() ? " " : "").append(token.text);
  return text;
}

}  // namespace smemkit::driver
