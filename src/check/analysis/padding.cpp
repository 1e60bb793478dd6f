#include "check/analysis/padding.hpp"

#include <algorithm>
#include <vector>

namespace smemkit::analysis {
namespace {

constexpr uint64_t kLargestAlignment = 16;

// A gap follows a member, and is shorter than the alignment that it leads up to. One that takes
// half of the struct is more likely a wrong stride.
bool could_be_gaps(const std::vector<bool>& is_undefined) {
  for (auto gap = is_undefined.begin();;) {
    gap = std::find(gap, is_undefined.end(), true);
    if (gap == is_undefined.end()) return true;
    const auto end = std::find(gap, is_undefined.end(), false);
    const uint64_t length = end - gap, reached = end - is_undefined.begin();
    if (length >= std::min(reached & -reached, kLargestAlignment) ||
        2 * length >= is_undefined.size())
      return false;
    gap = end;
  }
}

// Such a pattern is that of a smaller struct, and is judged as that.
bool repeats(const std::vector<bool>& pattern) {
  for (size_t period = 1; period < pattern.size(); ++period)
    if (pattern.size() % period == 0 && std::equal(pattern.begin() + static_cast<ptrdiff_t>(period),
                                                   pattern.end(), pattern.begin()))
      return true;
  return false;
}

// Some structs may have been written whole, but most gaps must recur in a neighbour.
bool fits_structs(const sim::Definedness& definedness, uint64_t offset, uint64_t bytes,
                  uint64_t struct_bytes) {
  std::vector<bool> is_undefined(struct_bytes);
  uint64_t count = 0, recurring = 0;
  const uint64_t end = offset + bytes;
  for (uint64_t at = definedness.next_undefined(offset, end); at != end;
       at = definedness.next_undefined(at + 1, end), ++count) {
    if ((at - offset) % struct_bytes == 0) return false;
    is_undefined[(at - offset) % struct_bytes] = true;
    for (const uint64_t neighbour : {at - struct_bytes, at + struct_bytes}) {
      if (neighbour - offset >= bytes || definedness.undefined_bytes(neighbour, 1) == 0) continue;
      ++recurring;
      break;
    }
  }
  return (struct_bytes == bytes || 2 * recurring > count) && !repeats(is_undefined) &&
         could_be_gaps(is_undefined);
}

}  // namespace

bool looks_like_padding(const sim::Definedness& definedness, uint64_t offset, uint64_t bytes,
                        uint64_t most_struct_bytes) {
  for (uint64_t size = 4; size <= std::min(bytes, most_struct_bytes); size += 2)
    if (bytes % size == 0 && fits_structs(definedness, offset, bytes, size)) return true;
  return false;
}

}  // namespace smemkit::analysis
