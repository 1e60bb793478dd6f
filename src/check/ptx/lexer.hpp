// Splits PTX text into tokens, with one token of look-ahead.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace smemkit::ptx {

struct SyntaxError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class TokenKind : uint8_t {
  kEnd,
  kWord,       // an opcode, register, label or symbol
  kDirective,  // a dotted word, without its dot: `ld.shared.f32` is a word and two of these
  kNumber,
  kString,  // without its quotes, still escaped
  kPunctuation,
};

struct Token {
  TokenKind kind = TokenKind::kEnd;
  std::string_view text;
};

class Lexer {
 public:
  // Reads `text` from `offset` on. The text must outlive every token.
  explicit Lexer(std::string_view text, size_t offset = 0);

  const Token& peek() const { return next_; }
  bool at(TokenKind kind) const { return next_.kind == kind; }
  bool at(char mark) const { return at(TokenKind::kPunctuation) && next_.text[0] == mark; }
  size_t offset() const { return next_offset_; }

  Token take();
  bool accept(char mark);
  bool accept_directive(std::string_view name);
  void expect(char mark);
  std::string_view expect(TokenKind kind, std::string_view what);
  uint64_t expect_integer();

  // The next token is `{`: moves past its `}`.
  void skip_braces();
  // Moves past the next `;`.
  void skip_statement();

  // Throws a SyntaxError that gives the line and the next token.
  [[noreturn]] void fail(std::string_view expected) const;

 private:
  void skip_blanks();
  void scan();
  void scan_word();

  std::string_view text_;
  size_t position_;
  size_t next_offset_ = 0;
  Token next_;
};

// Replaces the backslash escapes of a string token.
std::string unescape(std::string_view text);

}  // namespace smemkit::ptx
