#include "check/device/device_link.hpp"

#include <fatbinary_section.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "check/device/fatbin.hpp"
#include "check/ptx/lexer.hpp"
#include "check/ptx/parser.hpp"

namespace smemkit::device {
namespace {

// Each unit's source files are numbered from a multiple of this.
constexpr uint64_t kFilesPerUnit = 1 << 16;

using Names = std::set<std::string_view>;

// `name` lies in `text`, on the line that declares it.
bool is_private(std::string_view text, std::string_view name) {
  const std::string_view line = text.substr(text.rfind('\n', name.data() - text.data()) + 1);
  return std::ranges::none_of(std::array{".visible", ".weak", ".extern", ".common"},
                              [&](const char* linkage) { return line.starts_with(linkage); });
}

std::vector<std::string_view> declared_names(const std::string& unit) {
  const ptx::Module module = ptx::parse_module(unit);
  std::vector<std::string_view> names;
  names.reserve(module.variables.size() + module.functions.size());
  for (const ptx::Variable& variable : module.variables) names.push_back(variable.name);
  for (const ptx::Function& function : module.functions) names.push_back(function.name);
  return names;
}

void append_unit(std::string_view text, size_t number, const Names& renamed, std::string& linked) {
  size_t copied = 0;
  ptx::Token previous;
  for (ptx::Lexer lexer(text); !lexer.at(ptx::TokenKind::kEnd);) {
    const size_t begin = lexer.offset();
    const ptx::Token token = lexer.take();
    const auto replace = [&](size_t length, std::string_view replacement) {
      linked.append(text, copied, begin - copied).append(replacement);
      copied = begin + length;
    };
    const bool follows_directive = previous.kind == ptx::TokenKind::kDirective;
    const bool is_file_number =
        token.kind == ptx::TokenKind::kNumber &&
        (follows_directive ? previous.text == "file" || previous.text == "loc"
                           : previous.text == "inlined_at");
    if (token.kind == ptx::TokenKind::kDirective && token.text == "version" && number != 0) {
      replace(0, "//");
    } else if (is_file_number) {
      const uint64_t file = ptx::Lexer(token.text).expect_integer();
      replace(token.text.size(), std::to_string(number * kFilesPerUnit + file));
    } else if (token.kind == ptx::TokenKind::kWord && renamed.contains(token.text)) {
      replace(token.text.size(), fmt::format("{}${}", token.text, number));
    }
    previous = token;
  }
  linked.append(text, copied).append("\n");
}

}  // namespace

std::string link_ptx(const std::vector<std::string>& units) {
  std::vector<std::vector<std::string_view>> names;
  std::map<std::string_view, size_t> declarations;
  for (const std::string& unit : units)
    for (const std::string_view name : names.emplace_back(declared_names(unit)))
      ++declarations[name];
  std::string linked;
  for (size_t number = 0; number < units.size(); ++number) {
    Names renamed;
    for (const std::string_view name : names[number])
      if (declarations[name] > 1 && is_private(units[number], name)) renamed.insert(name);
    append_unit(units[number], number, renamed, linked);
  }
  return linked;
}

std::string ptx_of_image(const void* image, const diag::Architecture& architecture) {
  const auto* const wrapper = static_cast<const __fatBinC_Wrapper_t*>(image);
  if (wrapper == nullptr || wrapper->magic != FATBINC_MAGIC ||
      wrapper->version != FATBINC_LINK_VERSION)
    return extract_ptx(find_container(image), architecture);
  std::vector<std::string> units;
  std::string failure = "it links no device code";
  for (const auto* unit = static_cast<const void* const*>(wrapper->filename_or_fatbins);
       unit != nullptr && *unit != nullptr; ++unit) {
    try {
      units.push_back(extract_ptx(find_container(*unit), architecture));
    } catch (const UnreadableImage& error) {
      failure = error.what();  // it only matters if the unit's code is reached
    }
  }
  if (units.empty()) throw UnreadableImage(failure);
  return link_ptx(units);
}

}  // namespace smemkit::device
