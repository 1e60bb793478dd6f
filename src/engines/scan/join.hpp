#pragma once

#include <cstdint>

#include "operators/choice.hpp"
#include "smemkit/stream.hpp"

namespace smemkit {

/// Combines the carries of `lines` lines over two stretches in a row. `joined` may be either.
/// `second` is a stretch's own total: the `after` of a scan that had no `before`.
void join_carries(const operators::Choice& op, Device device, const void* first, const void* second,
                  void* joined, int64_t lines, Stream stream);

}  // namespace smemkit
