#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

#include "smemkit/error.hpp"

namespace smemkit {

/// A wrong call whose fault is an element type. Programs see an `Error` of kind `kInvalidArgument`,
/// and Python a `TypeError`.
class SMEMKIT_API InvalidType : public Error {
 public:
  explicit InvalidType(const std::string& message) : Error(Kind::kInvalidArgument, message) {}
};

/// Throws "<function>: <message>".
template <class... Args>
[[noreturn]] void throw_invalid_type(std::string_view function, fmt::format_string<Args...> message,
                                     Args&&... args) {
  throw InvalidType(
      fmt::format("{}: {}", function, fmt::format(message, std::forward<Args>(args)...)));
}

}  // namespace smemkit
