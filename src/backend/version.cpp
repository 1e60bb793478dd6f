#include "smemkit/version.hpp"

namespace smemkit {

std::string_view version() { return SMEMKIT_VERSION; }

}  // namespace smemkit
