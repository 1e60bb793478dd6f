#pragma once

#include "engines/slide/job.hpp"

// The slide engine's kernels, for an operator that is chosen at run time.
namespace smemkit {

struct SlideLauncher {
  operators::WindowChoice choice;
  DType working;
  Stream stream;

  void slide(const SlideJob& job) const;
  void widen(const TileWidening& level, bool is_first, const void* spans, void* wider,
             void* gaps) const;
};

}  // namespace smemkit
