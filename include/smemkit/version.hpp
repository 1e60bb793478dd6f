#pragma once

#include <string_view>

#include "smemkit/api.hpp"

namespace smemkit {

/// The version of the library in use, as "major.minor.patch".
SMEMKIT_API std::string_view version();

}  // namespace smemkit
