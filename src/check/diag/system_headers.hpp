// The headers that come with the compilers.
#pragma once

#include <string_view>

namespace smemkit::diag {

// Whether `path` is a header of the CUDA toolkit or of the host compiler.
bool is_system_header(std::string_view path);

}  // namespace smemkit::diag
