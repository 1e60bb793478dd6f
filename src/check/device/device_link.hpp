// Separate compilation. The device linker's output is machine code, so the checker joins the PTX
// of the translation units itself.
#pragma once

#include <string>
#include <vector>

#include "check/diag/architecture.hpp"

namespace smemkit::device {

// One module with the definitions of all. Throws ptx::SyntaxError.
std::string link_ptx(const std::vector<std::string>& units);

// The PTX of a registered image, whether it is one unit or the link of several. Throws
// UnreadableImage or ptx::SyntaxError.
std::string ptx_of_image(const void* image, const diag::Architecture& architecture);

}  // namespace smemkit::device
