#pragma once

#include <cstddef>

namespace smemkit::streaming {

/// A `memcpy` on all threads, for data that the CPU will not read soon. Its stores pass the cache
/// by, which saves reading the destination first.
void bulk_copy(void* to, const void* from, std::size_t bytes);

}  // namespace smemkit::streaming
