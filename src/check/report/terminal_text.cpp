#include "check/report/terminal_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace smemkit::report {
namespace {

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

// The size of the character that starts `text`; 0 if it is malformed or a control character.
size_t printable_character_size(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return first >= ' ' && first != 0x7F ? 1 : 0;
  const size_t size = std::countl_one(first);
  if (size < 2 || size > 4 || size > text.size()) return 0;
  uint32_t code = first & (0x7F >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if (!is_continuation(byte)) return 0;
    code = code << 6 | (byte & 0x3F);
  }
  constexpr uint32_t kSmallest[] = {0xA0, 0x800, 0x10000};  // by size; controls end at 0x9F
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= kSmallest[size - 2] && code <= 0x10FFFF && !surrogate ? size : 0;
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
    const size_t size = printable_character_size(text);
    if (size > 0) {
      out += text.substr(0, size);
    } else {
      out += text[0] == '\t' ? "    " : "\xEF\xBF\xBD";
    }
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return out;
}

size_t width(std::string_view text) {
  return text.size() - std::ranges::count_if(text, is_continuation);
}

std::string shorten(std::string_view text, size_t max_width) {
  constexpr std::string_view kEllipsis = "...";
  if (width(text) <= max_width) return std::string(text);
  size_t end = 0;
  for (size_t kept = 0; kept + kEllipsis.size() < max_width; ++kept) {
    ++end;
    while (is_continuation(text[end])) ++end;
  }
  return std::string(text.substr(0, end)).append(kEllipsis);
}

std::string brief_kernel_name(std::string_view name) {
  constexpr size_t kMaxWidth = 120;
  std::string whole = printable(name);
  const size_t arguments = whole.find('<');
  if (width(whole) <= kMaxWidth || arguments == std::string::npos) return whole;
  std::string brief = whole.substr(0, arguments);
  for (const char c : std::string_view(whole).substr(arguments)) {
    brief += c;
    if (!brief.ends_with("::")) continue;
    const size_t before = brief.find_last_of("<>(), *&");
    if (brief[before] != '>' && brief[before] != ')') brief.resize(before + 1);
  }
  return shorten(brief, std::max(kMaxWidth, arguments + kMaxWidth / 4));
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
