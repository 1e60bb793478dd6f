// Turns mangled symbols back into the names that the source uses.
#pragma once

#include <string>
#include <string_view>

namespace smemkit::ptx {

// With its namespaces and template arguments, but no result or parameters: "matmul_tiled<16>".
// Arguments that are too many, too deep or too long to spell out become "<...>".
std::string function_name(std::string_view symbol);

// Without the function or namespace that holds it: "tile".
std::string variable_name(std::string_view symbol);

}  // namespace smemkit::ptx
