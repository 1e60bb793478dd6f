#pragma once

#include "smemkit/view.hpp"

// What people use today, for contiguous float32 arrays on the default stream.
namespace smemkit::bench {

void cub_sum(const View& in, const View& out);
void cub_inclusive_sum(const View& in, const View& out);
void cublas_transpose(const View& in, const View& out);

/// A padded 16 x 16 tile, one element per thread.
void textbook_transpose(const View& in, const View& out);
/// Window 3 on a line, through a tile with a halo, one element per thread.
void textbook_moving_average(const View& in, const View& out);
/// One step of the 5- or 7-point stencil, one element per thread, straight from global memory.
void textbook_star_stencil(const View& in, const View& out, float centre, float side);

}  // namespace smemkit::bench
