#pragma once

#include <cstdint>

#include "ops/split.hpp"
#include "smemkit/stream.hpp"
#include "smemkit/view.hpp"

namespace smemkit::streaming {

using ops::Box;
using ops::Range;

Box whole(const Dims& shape);
Dims shape_of(const Box& box);
int64_t volume_of(const Box& box);
bool is_inside(const Box& box, const Dims& shape);

/// The box of an array of this shape and placement that a `tile` of the space covers.
Box box_under(const Box& tile, const ops::Placement& placement, const Dims& shape);

/// The part of `view` that a box inside it covers.
View slice(const View& view, const Box& box);

/// The same, along one axis.
View slice(const View& view, int axis, Range range);

/// Copies between arrays of one shape on one device, whatever their strides. On the CPU their
/// types may differ, if both are real and the values fit.
void copy_elements(const View& from, const View& to, Stream stream = {});

/// Copies a box of a host array. Where the box leaves the array, the array repeats.
void gather(const View& array, const Box& box, const View& to);

}  // namespace smemkit::streaming
