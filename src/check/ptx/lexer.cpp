#include "check/ptx/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace smemkit::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$';
}

}  // namespace

Lexer::Lexer(std::string_view text, size_t offset) : text_(text), position_(offset) { scan(); }

void Lexer::skip_blanks() {
  const auto skip_past = [&](std::string_view end) {
    const size_t found = text_.find(end, position_ + 2);
    position_ = found == std::string_view::npos ? text_.size() : found + end.size();
  };
  while (position_ < text_.size()) {
    if (static_cast<unsigned char>(text_[position_]) <= ' ') {
      ++position_;
      continue;
    }
    if (text_[position_] != '/') return;
    if (text_.substr(position_, 2) == "//") {
      skip_past("\n");
    } else if (text_.substr(position_, 2) == "/*") {
      skip_past("*/");
    } else {
      return;
    }
  }
}

void Lexer::scan_word() {
  while (position_ < text_.size()) {
    if (is_word_character(text_[position_])) {
      ++position_;
    } else if (text_[position_] == ':' && text_.substr(position_, 2) == "::") {
      position_ += 2;
    } else {
      return;
    }
  }
}

void Lexer::scan() {
  skip_blanks();
  next_offset_ = position_;
  if (position_ >= text_.size()) {
    next_ = {};
    return;
  }
  size_t begin = position_;
  const char first = text_[position_++];
  TokenKind kind = TokenKind::kPunctuation;
  if (first == '"') {
    while (position_ < text_.size() && text_[position_] != '"')
      position_ += text_[position_] == '\\' ? 2 : 1;
    if (position_ >= text_.size()) fail("a closing quote");
    next_ = {TokenKind::kString, text_.substr(begin + 1, position_ - begin - 1)};
    ++position_;
    return;
  }
  if (is_digit(first)) {
    kind = TokenKind::kNumber;
    scan_word();
    if (text_.substr(position_, 1) == ".") {
      ++position_;
      scan_word();
      const std::string_view sign = text_.substr(position_, 1);
      if ((text_[position_ - 1] | 0x20) == 'e' && (sign == "+" || sign == "-")) {
        ++position_;
        scan_word();
      }
    }
  } else if (first == '.') {
    kind = TokenKind::kDirective;
    ++begin;
    scan_word();
  } else if (first == '%' || is_word_character(first)) {
    kind = TokenKind::kWord;
    scan_word();
  }
  next_ = {kind, text_.substr(begin, position_ - begin)};
}

Token Lexer::take() {
  if (at(TokenKind::kEnd)) fail("more text");
  const Token token = next_;
  scan();
  return token;
}

bool Lexer::accept(char mark) {
  if (!at(mark)) return false;
  scan();
  return true;
}

bool Lexer::accept_directive(std::string_view name) {
  if (!at(TokenKind::kDirective) || next_.text != name) return false;
  scan();
  return true;
}

void Lexer::expect(char mark) {
  if (!accept(mark)) fail(fmt::format("`{}`", mark));
}

std::string_view Lexer::expect(TokenKind kind, std::string_view what) {
  if (!at(kind)) fail(what);
  return take().text;
}

uint64_t Lexer::expect_integer() {
  if (!at(TokenKind::kNumber)) fail("an integer");
  std::string_view digits = next_.text;
  if (digits.ends_with('U')) digits.remove_suffix(1);
  int base = 10;
  if (digits.size() > 1 && digits[0] == '0') {
    const int letter = digits[1] | 0x20;
    base = letter == 'x' ? 16 : letter == 'b' ? 2 : 8;
    if (base != 8) digits.remove_prefix(2);
  }
  uint64_t value = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (error != std::errc{} || stop != end) fail("an integer of at most 64 bits");
  scan();
  return value;
}

void Lexer::skip_braces() {
  expect('{');
  for (size_t depth = 1; depth > 0; take()) {
    if (at('{')) ++depth;
    if (at('}')) --depth;
  }
}

void Lexer::skip_statement() {
  while (!accept(';')) take();
}

void Lexer::fail(std::string_view expected) const {
  const auto line = 1 + std::ranges::count(text_.substr(0, next_offset_), '\n');
  const std::string found =
      at(TokenKind::kEnd) ? "the end of the text" : fmt::format("`{}`", next_.text.substr(0, 40));
  throw SyntaxError(
      fmt::format("line {} of the PTX: expected {}, found {}", line, expected, found));
}

std::string unescape(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      plain += text[i];
    } else if (is_digit(text[i + 1])) {
      int code = 0;
      for (int digits = 0; digits < 3 && i + 1 < text.size() && is_digit(text[i + 1]); ++digits)
        code = code * 8 + (text[++i] - '0');
      plain += static_cast<char>(code);
    } else {
      const char letter = text[++i];
      plain += letter == 'n' ? '\n' : letter == 't' ? '\t' : letter == 'r' ? '\r' : letter;
    }
  }
  return plain;
}

}  // namespace smemkit::ptx
