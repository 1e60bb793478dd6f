#pragma once

#include <cstddef>

namespace smemkit {

/// Memory aligned to a cache line, to be released with `std::free`. Throws if there is none.
void* allocate_host(std::size_t bytes);

}  // namespace smemkit
