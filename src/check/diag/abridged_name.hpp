// Names of templates, cut down to what a reader can take in.
#pragma once

#include <string>
#include <string_view>

namespace smemkit::diag {

// A name of over 80 characters loses the namespaces in its template arguments, then their own
// arguments, from the innermost on, and then its last arguments. Its brackets stay balanced.
std::string abridged_name(std::string_view name);

// Version 0.1.0 showed such a symbol as the kernel's name, so users' patterns may be written for
// it.
inline bool was_left_mangled(std::string_view symbol) {
  return symbol.size() > 1024 || symbol.starts_with("__nv_static_");
}

}  // namespace smemkit::diag
