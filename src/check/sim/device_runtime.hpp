// The functions of CUDA's device runtime that the checker supplies as PTX.
#pragma once

#include <string>

namespace smemkit::sim {

// Adds to a module's text the definitions of those that it only declares.
std::string with_device_runtime(std::string text);

}  // namespace smemkit::sim
