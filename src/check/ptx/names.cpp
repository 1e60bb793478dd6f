#include "check/ptx/names.hpp"

#define HAVE_DECL_BASENAME 1  // or libiberty declares one that clashes with the C library's
#include <libiberty/demangle.h>

namespace smemkit::ptx {
namespace {

// The C++ library's demangler stops at 1024 characters, and CUTLASS's kernels have longer names.
// This one takes stack space in proportion to the length.
constexpr size_t kMaxSymbolBytes = size_t{16} * 1024;

std::string demangle(std::string_view symbol) {
  std::string mangled(symbol), name;
  const auto append = [](const char* piece, size_t size, void* text) {
    static_cast<std::string*>(text)->append(piece, size);
  };
  if (!symbol.starts_with("_Z") || symbol.size() > kMaxSymbolBytes ||
      cplus_demangle_v3_callback(mangled.c_str(), DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT, append,
                                 &name) == 0)
    return mangled;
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
