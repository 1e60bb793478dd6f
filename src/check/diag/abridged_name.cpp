#include "check/diag/abridged_name.hpp"

#include <algorithm>

namespace smemkit::diag {
namespace {

constexpr size_t kMaxAbridgedBytes = 80;
constexpr size_t kMaxPlainNameBytes = 200;
constexpr int kMaxShownDepth = 8;

std::string without_abi_tags(std::string name) {
  for (size_t at = 0; (at = name.find("[abi:", at)) != std::string::npos;)
    name.erase(at, std::min(name.find(']', at), name.size()) - at + 1);
  return name;
}

// `arguments` starts with '<'.
std::string without_namespaces(std::string_view arguments) {
  std::string brief;
  for (const char c : arguments) {
    if (c == '>' && brief.ends_with(' ')) brief.pop_back();
    brief += c;
    if (!brief.ends_with("::")) continue;
    const size_t before = brief.find_last_of("<>(), *&");
    if (brief[before] != '>' && brief[before] != ')') brief.resize(before + 1);
  }
  return brief;
}

std::string down_to_depth(std::string_view arguments, int shown_depth) {
  std::string brief;
  int depth = 0;
  for (const char c : arguments) {
    if (c == '>') --depth;
    if (depth <= shown_depth) brief += c;
    if (c == '<' && depth++ == shown_depth) brief += "...";
  }
  return brief;
}

std::string first_arguments(std::string_view arguments, size_t room) {
  constexpr std::string_view kRest = " ...>";
  std::string brief = "<...>";
  int depth = 0;
  for (size_t at = 0; at < arguments.size() && at + kRest.size() < room; ++at) {
    if (arguments[at] == '<' || arguments[at] == '(') ++depth;
    if (arguments[at] == '>' || arguments[at] == ')') --depth;
    if (depth == 1 && arguments[at] == ',') brief.assign(arguments, 0, at + 1).append(kRest);
  }
  return brief;
}

}  // namespace

std::string abridged_name(std::string_view name) {
  if (name.size() <= kMaxAbridgedBytes) return std::string(name);
  std::string whole = without_abi_tags(std::string(name));
  const size_t open = whole.find('<');
  if (open > kMaxPlainNameBytes)
    return whole.size() <= kMaxPlainNameBytes ? whole : whole.substr(0, kMaxAbridgedBytes) + "...";
  const std::string arguments = without_namespaces(std::string_view(whole).substr(open));
  whole.resize(open);
  const size_t room = kMaxAbridgedBytes - std::min(open, kMaxAbridgedBytes / 2);
  for (int depth = kMaxShownDepth; depth > 0; --depth)
    if (const std::string brief = down_to_depth(arguments, depth); brief.size() <= room)
      return whole + brief;
  return whole + first_arguments(down_to_depth(arguments, 1), room);
}

}  // namespace smemkit::diag
