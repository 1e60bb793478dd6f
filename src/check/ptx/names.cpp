#include "check/ptx/names.hpp"

#define HAVE_DECL_BASENAME 1  // or libiberty declares one that clashes with the C library's
#include <libiberty/demangle.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <stdexcept>

#include "check/diag/deep_stack.hpp"

namespace smemkit::ptx {
namespace {

// A short symbol can stand for a name of any length, since it may refer back to its own parts.
constexpr size_t kMaxNameBytes = size_t{256} * 1024;
constexpr size_t kMaxWordBytes = 256;

// The C++ library's demangler stops at 1024 characters, and CUTLASS's kernels have longer names.
std::optional<std::string> whole_name(const std::string& symbol) {
  if (symbol.size() > kMaxNameBytes) return std::nullopt;
  const auto append = [](const char* piece, size_t size, void* text) {
    if (static_cast<std::string*>(text)->append(piece, size).size() > kMaxNameBytes)
      throw std::length_error("name too long");
  };
  std::optional<std::string> name;
  try {
    diag::with_stack_for(symbol.size(), [&] {
      std::string text;
      if (cplus_demangle_v3_callback(symbol.c_str(), DMGL_NO_RECURSE_LIMIT, append, &text) != 0)
        name = std::move(text);
    });
  } catch (const std::length_error&) {
    return std::nullopt;
  }
  return name;
}

// A template's name needs no demangler: it is a row of words, each after its length.
std::optional<std::string> name_without_arguments(std::string_view symbol) {
  symbol.remove_prefix(symbol.starts_with("_ZN") ? 3 : 2);
  std::string name;
  while (!symbol.starts_with('I')) {
    if (symbol.starts_with('L')) symbol.remove_prefix(1);  // it is static
    size_t length = 0;
    symbol = {std::from_chars(symbol.begin(), symbol.end(), length).ptr, symbol.end()};
    if (length == 0 || length > symbol.size()) return std::nullopt;
    if (!symbol.starts_with("_GLOBAL__N"))
      name.append(name.empty() ? "" : "::").append(symbol.substr(0, length));
    symbol.remove_prefix(length);
  }
  return name + "<...>";
}

// With `-rdc`, a static symbol comes after "__nv_static_", a length, '_', its file's tag and '_'.
std::string_view without_file_tag(std::string_view symbol) {
  constexpr std::string_view kStatic = "__nv_static_";
  if (!symbol.starts_with(kStatic)) return symbol;
  uint16_t length = 0;
  const char* const tag =
      std::from_chars(symbol.begin() + kStatic.size(), symbol.end(), length).ptr;
  const size_t start = tag - symbol.begin() + length + 2;
  return length != 0 && start < symbol.size() ? symbol.substr(start) : symbol;
}

// The last colon that no brackets enclose.
size_t find_last_scope(std::string_view text) {
  int depth = 0;
  for (size_t i = text.size(); i-- > 0;) {
    if (text[i] == ')' || text[i] == '>') ++depth;
    if (text[i] == '(' || text[i] == '<') --depth;
    if (depth == 0 && text[i] == ':') return i;
  }
  return std::string_view::npos;
}

}  // namespace

std::string function_name(std::string_view symbol) {
  symbol = without_file_tag(symbol);
  std::string mangled(symbol);
  if (!symbol.starts_with("_Z")) return mangled;
  std::optional<std::string> name = whole_name(mangled);
  if (!name) return name_without_arguments(symbol).value_or(mangled);
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (size_t at = 0; (at = name->find(kAnonymous, at)) != std::string::npos;)
    name->erase(at, kAnonymous.size());
  return *name;
}

std::string variable_name(std::string_view symbol) {
  // The compiler splits a small array or struct into scalars named `..._$_0`.
  symbol = symbol.substr(0, symbol.find("_$_"));
  std::string name = function_name(symbol);
  if (name != symbol || !symbol.starts_with("_ZZ")) return name.substr(find_last_scope(name) + 1);
  // Its function is beyond the demangler, but its own name comes last: `E`, a length, the word.
  for (size_t length = 1; length < std::min(symbol.size(), kMaxWordBytes); ++length) {
    const size_t start = symbol.size() - length;
    if (symbol.substr(0, start).ends_with("E" + std::to_string(length))) return name.substr(start);
  }
  return name;
}

}  // namespace smemkit::ptx
