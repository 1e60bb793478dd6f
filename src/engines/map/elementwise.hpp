#pragma once

#include "engines/common/axes.hpp"
#include "smemkit/stream.hpp"

// Work that needs no tiles. Fast wherever the arrays run along the same axis or are
// broadcast, and right for any strides.
namespace smemkit {

/// `axes` hold the strides of `out` and `in`, in that order.
void copy_elements(void* out, const void* in, int element_bytes, const Axes& axes, Stream stream);

/// `axes` hold the strides of `out`, `a` and `b`, in that order.
void add_elements(void* out, const void* a, const void* b, DType dtype, const Axes& axes,
                  Stream stream);

}  // namespace smemkit
