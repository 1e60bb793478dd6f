// Runs ptxas, as a GPU's driver would, for a kernel that comes without machine code for the device.
#pragma once

#include <string>
#include <string_view>

#include "check/diag/settings.hpp"

namespace smemkit::device {

// A cubin with that one kernel. Empty if there is no ptxas, or if it fails.
std::string assemble(std::string_view ptx, const std::string& kernel,
                     const diag::Settings& settings);

}  // namespace smemkit::device
