#include "check/analysis/race/clock.hpp"

#include <algorithm>
#include <array>

namespace smemkit::analysis {
namespace {

constexpr uint64_t kFanOut = 8;

}  // namespace

// A key's digits, lowest first, lead from the root to its node.
struct Clock::Node {
  uint32_t time = 0;
  std::array<Pointer, kFanOut> children;

  bool operator==(const Node&) const = default;
};

uint32_t Clock::time(uint64_t key) const {
  const Node* node = root_.get();
  for (; node != nullptr && key != 0; key /= kFanOut) node = node->children[key % kFanOut].get();
  return node == nullptr ? 0 : node->time;
}

void Clock::raise(uint64_t key, uint32_t time) {
  if (time > this->time(key)) root_ = raised(root_, key, time);
}

void Clock::join(const Clock& other) {
  if (!other.empty() && other.root_ != root_) root_ = joined(root_, other.root_);
}

Clock::Pointer Clock::raised(const Pointer& node, uint64_t key, uint32_t time) {
  auto copy = node ? std::make_shared<Node>(*node) : std::make_shared<Node>();
  if (key == 0) {
    copy->time = time;
  } else {
    Pointer& child = copy->children[key % kFanOut];
    child = raised(child, key / kFanOut, time);
  }
  return copy;
}

// Returns an argument itself where it can, so that later joins find shared nodes.
Clock::Pointer Clock::joined(const Pointer& a, const Pointer& b) {
  if (a == b || !b) return a;
  if (!a) return b;
  Node both{.time = std::max(a->time, b->time)};
  for (size_t i = 0; i < kFanOut; ++i) both.children[i] = joined(a->children[i], b->children[i]);
  if (both == *b) return b;
  return both == *a ? a : std::make_shared<const Node>(std::move(both));
}

}  // namespace smemkit::analysis
