// Tries paddings and swizzles on every recorded request to an array.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "check/advice/layout.hpp"

namespace smemkit::advice {

struct Proposal {
  Layout layout;
  IssuedWidths widths;
  Counts counts;
  uint32_t extra_bytes = 0;
};

struct Advice {
  std::string kernel;
  std::string variable;
  uint32_t start = 0;  // in the block's shared memory
  uint32_t size_bytes = 0;
  uint32_t row_bytes = 0;
  uint32_t element_bytes = 0;
  uint64_t launch_count = 0;
  Counts counts;  // as it is
  // The best swizzle and the best padding, if they save wavefronts; the one with the fewest
  // wavefronts, then the fewest bytes, comes first.
  std::vector<Proposal> proposals;
};

// Nothing if the array is incomplete, or has no row length.
std::optional<Advice> search(const Array& array);

}  // namespace smemkit::advice
