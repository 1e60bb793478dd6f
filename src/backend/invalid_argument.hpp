#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

#include "smemkit/error.hpp"

namespace smemkit {

/// Throws "<function>: <message>" for a wrong call.
template <class... Args>
[[noreturn]] void throw_invalid(std::string_view function, fmt::format_string<Args...> message,
                                Args&&... args) {
  throw Error(Error::Kind::kInvalidArgument,
              fmt::format("{}: {}", function, fmt::format(message, std::forward<Args>(args)...)));
}

}  // namespace smemkit
