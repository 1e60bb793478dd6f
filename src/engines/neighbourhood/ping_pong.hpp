#pragma once

#include "backend/scratch.hpp"
#include "engines/neighbourhood/layout.hpp"

namespace smemkit {

/// Routes several passes through the output and one spare array, so that the last ends in the
/// output.
class PingPong {
 public:
  PingPong(const Filter& whole, int64_t passes, const Queue& queue)
      : scratch_(passes > 1 ? whole.out.size() * size_of(whole.out.dtype) : 0, queue.device,
                 queue.stream),
        spare_(dense_array(whole.out.dtype, whole.out.extents)),
        out_(whole.out),
        latest_(whole.in),
        passes_left_(passes) {
    spare_.data = scratch_.data();
  }

  /// Sets the arrays of the next pass.
  void route(Filter& pass) {
    pass.in = latest_;
    pass.out = latest_ = --passes_left_ % 2 == 0 ? out_ : spare_;
  }

 private:
  Scratch scratch_;
  FilterArray spare_;
  FilterArray out_;
  FilterArray latest_;
  int64_t passes_left_;
};

}  // namespace smemkit
