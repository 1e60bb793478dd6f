// Cuts preprocessed C++ into tokens, and those into the stretches between `;`, `{` and `}`.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace smemkit::driver {

struct Token {
  std::string_view text;  // a word, a number, a literal, `::`, or any other one character
  bool follows_space = false;
  std::string_view file;  // escaped, as in a line marker
  uint32_t line = 0;

  bool is_word() const;
};

using Tokens = std::span<const Token>;

// `end` is the `;`, `{` or `}` after the statement. Within parentheses, those end nothing.
void for_each_statement(std::string_view source,
                        const std::function<void(Tokens statement, char end)>& visit);

// On one line.
std::string joined(Tokens tokens);

}  // namespace smemkit::driver
