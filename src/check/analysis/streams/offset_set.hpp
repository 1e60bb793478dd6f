// A set of bytes, or of pages. It is kept as runs of equal 64-bit words, so that a range costs next
// to nothing, and so does one field of an array of small structs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace smemkit::analysis::streams {

struct Range {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

class OffsetSet {
 public:
  static constexpr uint64_t kWordBits = 64;

  OffsetSet() = default;
  explicit OffsetSet(Range range);

  bool empty() const { return runs_.empty(); }
  bool contains(uint64_t offset) const;
  uint64_t count() const;
  // A measure of its memory.
  size_t runs() const { return runs_.size(); }
  // Its first `most` stretches without a gap.
  std::vector<Range> ranges(size_t most = SIZE_MAX) const;
  // The numbers of the blocks that its members lie in, once `shift` is added to them. A block has
  // at least kWordBits members.
  OffsetSet blocks(uint64_t block_size, uint64_t shift) const;

  // The words must lie after every member.
  void append_words(uint64_t first, uint64_t count, uint64_t bits);

  // These take time by the part of this set that lies within the other's span.
  OffsetSet& operator|=(const OffsetSet& other);
  OffsetSet& operator-=(const OffsetSet& other);
  OffsetSet operator&(const OffsetSet& other) const;

 private:
  struct Run {
    uint64_t first;  // word
    uint64_t end;
    uint64_t bits;  // never 0
  };
  struct Window {
    size_t begin, end;
  };

  // The runs that overlap or adjoin the span of `other`, which is not empty.
  Window window_for(const OffsetSet& other) const;
  template <class Combine>
  OffsetSet combined(Window window, const OffsetSet& other, Combine combine) const;
  void replace(Window window, const OffsetSet& part);

  std::vector<Run> runs_;
};

}  // namespace smemkit::analysis::streams
