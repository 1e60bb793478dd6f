// Another way to lay an array out, and what its requests would then cost.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "check/advice/array.hpp"

namespace smemkit::advice {

// By default, the layout as it is.
struct Layout {
  enum class Kind : uint8_t { kUnchanged, kPadding, kSwizzle };

  Kind kind = Kind::kUnchanged;
  uint32_t row_bytes = 1;
  uint32_t padding_bytes = 0;  // after each row
  // A swizzle XORs the byte offset with `row / rows_per_step % steps * step_bytes`.
  uint32_t rows_per_step = 1;
  uint32_t steps = 1;
  uint32_t step_bytes = 0;

  uint32_t place(uint32_t offset) const {
    const uint32_t row = offset / row_bytes;
    return (offset ^ row / rows_per_step % steps * step_bytes) + row * padding_bytes;
  }
  uint32_t extra_bytes(const Array& array) const {
    return array.size_bytes / row_bytes * padding_bytes;
  }
};

// For each site, the width that the assembler gives it; 0 if it costs nothing of its own.
using IssuedWidths = std::vector<uint32_t>;

IssuedWidths present_widths(const Array& array);

// Nothing if it cannot be foreseen which neighbouring accesses the assembler would merge.
std::optional<IssuedWidths> issued_widths(const Array& array, const Layout& layout);

// `width` is not 0.
diag::SharedRequest issue(const Array& array, const Request& request, const Layout& layout,
                          uint32_t width);

struct Counts {
  uint64_t wavefronts = 0;
  uint64_t conflicts = 0;
};

// Of all the array's requests; but it stops counting once it has passed `enough` wavefronts.
Counts count(const Array& array, const Layout& layout, const IssuedWidths& widths,
             uint64_t enough = ~uint64_t{0});

}  // namespace smemkit::advice
