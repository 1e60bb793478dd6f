#include "check/report/terminal_text.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>

namespace smemkit::report {
namespace {

struct Character {
  size_t bytes = 1;
  size_t columns = 1;
  bool is_printable = false;  // neither malformed nor a control character
};

Character first_character(std::string_view text) {
  utf8proc_int32_t code = 0;
  const utf8proc_ssize_t bytes =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                       static_cast<utf8proc_ssize_t>(text.size()), &code);
  if (bytes <= 0 || utf8proc_category(code) == UTF8PROC_CATEGORY_CC) return {};
  return {static_cast<size_t>(bytes), static_cast<size_t>(utf8proc_charwidth(code)), true};
}

}  // namespace

std::string Palette::paint(Tone tone, std::string_view text) const {
  constexpr std::string_view kCodes[] = {"1", "1;31", "1;33", "1;32", "1;34"};
  if (!colour) return std::string(text);
  return fmt::format("\033[{}m{}\033[0m", kCodes[static_cast<size_t>(tone)], text);
}

std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const Character character = first_character(text);
    if (character.is_printable) {
      out += text.substr(0, character.bytes);
    } else {
      out += text[0] == '\t' ? "    " : "\xEF\xBF\xBD";
    }
    text.remove_prefix(character.bytes);
  }
  return out;
}

size_t width(std::string_view text) {
  size_t columns = 0;
  while (!text.empty()) {
    const Character character = first_character(text);
    columns += character.columns;
    text.remove_prefix(character.bytes);
  }
  return columns;
}

std::string shorten(std::string_view text, size_t max_width) {
  constexpr std::string_view kEllipsis = "...";
  if (width(text) <= max_width) return std::string(text);
  size_t end = 0;
  for (size_t columns = kEllipsis.size();;) {
    const Character character = first_character(text.substr(end));
    columns += character.columns;
    if (columns > max_width) break;
    end += character.bytes;
  }
  return std::string(text.substr(0, end)).append(kEllipsis);
}

std::string counted(uint64_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", singular);
  return plural.empty() ? fmt::format("{} {}s", count, singular)
                        : fmt::format("{} {}", count, plural);
}

std::string coordinates(const diag::Dim3& index) {
  return fmt::format("({},{},{})", index[0], index[1], index[2]);
}

}  // namespace smemkit::report
