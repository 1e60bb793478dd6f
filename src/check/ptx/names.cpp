#include "check/ptx/names.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace smemkit::ptx {
namespace {

std::string demangle(std::string_view symbol) {
  std::string name(symbol);
  if (!symbol.starts_with("_Z")) return name;
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), &std::free);
  if (!plain) return name;
  name = plain.get();
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (size_t at = 0; (at = name.find(kAnonymous, at)) != std::string::npos;)
    name.erase(at, kAnonymous.size());
  return name;
}

// The last `wanted` that no brackets enclose.
size_t find_last_outside_brackets(std::string_view text, char wanted) {
  int depth = 0;
  for (size_t i = text.size(); i-- > 0;) {
    if (text[i] == ')' || text[i] == '>') ++depth;
    if (text[i] == '(' || text[i] == '<') --depth;
    if (depth == 0 && text[i] == wanted) return i;
  }
  return std::string_view::npos;
}

}  // namespace

std::string function_name(std::string_view symbol) {
  std::string name = demangle(symbol);
  name = name.substr(0, find_last_outside_brackets(name, '('));
  return name.substr(find_last_outside_brackets(name, ' ') + 1);
}

std::string abbreviate(const std::string& function) {
  constexpr size_t kMaxLength = 80;
  if (function.size() <= kMaxLength || !function.ends_with('>')) return function;
  return function.substr(0, find_last_outside_brackets(function, '<')) + "<...>";
}

std::string variable_name(std::string_view symbol) {
  // The compiler splits a small array or struct into scalars named `..._$_0`.
  const std::string name = demangle(symbol.substr(0, symbol.find("_$_")));
  return name.substr(find_last_outside_brackets(name, ':') + 1);
}

}  // namespace smemkit::ptx
