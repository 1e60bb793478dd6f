// In Triton, the compiler chooses which threads handle each element, and may give one to several.
#pragma once

#include "check/sim/program.hpp"

namespace smemkit::analysis {

// Of the compilers of Python, only Triton fixes the size of a block.
inline bool is_triton_kernel(const sim::Program& program) {
  return program.kernel->required_block &&
         program.lines->line(program.location).file.ends_with(".py");
}

}  // namespace smemkit::analysis
