// Both functions throw SyntaxError for text that is not PTX or exceeds a limit below.
#pragma once

#include <string_view>

#include "check/ptx/lexer.hpp"
#include "check/ptx/module.hpp"

namespace smemkit::ptx {

inline constexpr uint32_t kMaxNesting = 256;  // of scopes, operands and initialisers
inline constexpr uint64_t kMaxVariableBytes = uint64_t{1} << 36;

// Reads everything but the bodies of functions, of which a run needs few. `text` must outlive the
// result.
Module parse_module(std::string_view text);

// `function` has a body. Its lines are added to the module's table.
Body parse_body(Module& module, const Function& function);

}  // namespace smemkit::ptx
