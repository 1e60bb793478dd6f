// A vector clock that can cover a whole grid. It is an immutable trie whose versions share their
// nodes, so a chain of N blocks that each pass on what they know takes N log N work, not N squared.
#pragma once

#include <cstdint>
#include <memory>

namespace smemkit::analysis {

class Clock {
 public:
  bool empty() const { return root_ == nullptr; }
  // A quick test of equality, which may give a false no.
  bool is_copy_of(const Clock& other) const { return root_ == other.root_; }
  // 0 for a key that was never raised.
  uint32_t time(uint64_t key) const;

  void raise(uint64_t key, uint32_t time);
  void join(const Clock& other);

 private:
  struct Node;
  using Pointer = std::shared_ptr<const Node>;
  static Pointer raised(const Pointer& node, uint64_t key, uint32_t time);
  static Pointer joined(const Pointer& a, const Pointer& b);

  Pointer root_;
};

}  // namespace smemkit::analysis
