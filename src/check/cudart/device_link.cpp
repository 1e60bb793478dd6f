#include "check/cudart/device_link.hpp"

#include <fatbinary_section.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <set>

#include "check/cudart/fatbin.hpp"
#include "check/ptx/parser.hpp"

namespace smemkit::cudart {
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

size_t token_length(std::string_view text) {
  if (text.front() == '"') return std::min(text.find_first_of("\"\n", 1), text.size() - 1) + 1;
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '$'; };
  if (!is_word(text.front()) && text.front() != '.') return 1;
  return std::find_if_not(text.begin() + 1, text.end(), is_word) - text.begin();
}

void append_unit(std::string_view text, size_t number, const Names& renamed, std::string& linked) {
  for (std::string_view previous; !text.empty();) {
    const std::string_view token = text.substr(0, token_length(text));
    text.remove_prefix(token.size());
    uint64_t file = 0;
    if (token == ".version" && number != 0) {
      linked += "//";
    } else if ((previous == ".file" || previous == ".loc" || previous == "inlined_at") &&
               std::from_chars(token.data(), token.data() + token.size(), file).ec == std::errc{}) {
      linked += std::to_string(number * kFilesPerUnit + file);
    } else {
      linked += token;
      if (renamed.contains(token)) linked.append("$").append(std::to_string(number));
    }
    if (std::isspace(static_cast<unsigned char>(token.front())) == 0) previous = token;
  }
  linked += '\n';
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

}  // namespace smemkit::cudart
