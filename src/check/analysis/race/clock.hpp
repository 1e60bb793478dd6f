// A vector clock that can cover a whole grid. It is an immutable trie whose versions share their
// nodes, so a chain of N blocks that each pass on what they know takes N log N work, not N squared.
#pragma once

#include <cstdint>
#include <memory>

namespace smemkit::analysis {

// What a synchronisation has ordered, of all that came before it. Each includes those below it.
enum class Reach : uint8_t {
  kBothProxies,  // a proxy fence has passed on global writes to bulk copies
  kAllMemory,
  kSharedMemory,
  kHandBack,  // shared memory is no longer in use, so a bulk copy may refill it
  kProgress,  // the thread has come that far, but none of its accesses is ordered
};

class Clock {
 public:
  bool empty() const { return root_ == nullptr; }
  // A quick test of equality, which may give a false no.
  bool is_copy_of(const Clock& other) const { return root_ == other.root_; }
  // The latest time that is known with at least this reach; 0 if there is none.
  uint32_t time(uint64_t key, Reach reach = Reach::kAllMemory) const;

  // With a reach of kAllMemory.
  void raise(uint64_t key, uint32_t time);
  void join(const Clock& other);

  // The same times, with at most this reach.
  Clock limited_to(Reach reach) const;
  // The times that reach all memory, now with a reach of kBothProxies.
  Clock through_proxy_fence() const;

  // How many nodes the calling thread's clocks have made or compared: their cost, without a timer.
  static uint64_t steps();

 private:
  struct Node;
  using Pointer = std::shared_ptr<const Node>;
  static Pointer raised(const Pointer& node, uint64_t key, uint32_t time);
  static Pointer joined(const Pointer& a, const Pointer& b);

  Pointer root_;  // its children are the tries, by reach
};

}  // namespace smemkit::analysis
