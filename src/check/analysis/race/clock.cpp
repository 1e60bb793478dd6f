#include "check/analysis/race/clock.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace smemkit::analysis {
namespace {

constexpr uint64_t kFanOut = 8;

constexpr size_t layer_of(Reach reach) { return static_cast<size_t>(reach); }

// A clock stays on the thread that made it.
thread_local uint64_t steps_taken = 0;

}  // namespace

// A key's digits, lowest first, lead from the root of a trie to its node.
struct Clock::Node {
  using Children = std::array<Pointer, kFanOut>;

  Node(uint32_t own_time, Children below) : time(own_time), children(std::move(below)) {}

  uint32_t time;
  Children children;
  uint64_t serial = ++steps_taken;  // unlike its address, never used again
  // A node that was found to have no earlier time anywhere. When each block of a grid joins nearly
  // the same two clocks, as at a grid-wide barrier, only the first has to compare them throughout.
  mutable uint64_t covered_by = 0;
};

uint64_t Clock::steps() { return steps_taken; }

uint32_t Clock::time(uint64_t key, Reach reach) const {
  if (empty()) return 0;
  uint32_t latest = 0;
  for (size_t layer = layer_of(std::min(reach, Reach::kAllMemory)); layer <= layer_of(reach);
       ++layer) {
    const Node* node = root_->children[layer].get();
    for (uint64_t rest = key; node != nullptr && rest != 0; rest /= kFanOut)
      node = node->children[rest % kFanOut].get();
    if (node != nullptr) latest = std::max(latest, node->time);
  }
  return latest;
}

void Clock::raise(uint64_t key, uint32_t time) {
  if (time <= this->time(key)) return;
  Node::Children layers = empty() ? Node::Children{} : root_->children;
  Pointer& trie = layers[layer_of(Reach::kAllMemory)];
  trie = raised(trie, key, time);
  root_ = std::make_shared<const Node>(0, std::move(layers));
}

void Clock::join(const Clock& other) {
  if (!other.empty() && other.root_ != root_) root_ = joined(root_, other.root_);
}

Clock Clock::limited_to(Reach reach) const {
  if (empty() || reach <= Reach::kAllMemory) return *this;
  Node::Children layers = root_->children;
  layers[layer_of(Reach::kBothProxies)] = nullptr;
  Pointer& limited = layers[layer_of(reach)];
  for (size_t layer = layer_of(Reach::kAllMemory); layer < layer_of(reach); ++layer)
    limited = joined(limited, std::exchange(layers[layer], nullptr));
  Clock result;
  result.root_ = std::make_shared<const Node>(0, std::move(layers));
  return result;
}

Clock Clock::through_proxy_fence() const {
  if (empty()) return *this;
  Node::Children layers;
  layers[layer_of(Reach::kBothProxies)] = root_->children[layer_of(Reach::kAllMemory)];
  Clock result;
  result.root_ = std::make_shared<const Node>(0, std::move(layers));
  return result;
}

Clock::Pointer Clock::raised(const Pointer& node, uint64_t key, uint32_t time) {
  Node::Children children = node ? node->children : Node::Children{};
  if (key != 0) {
    Pointer& child = children[key % kFanOut];
    child = raised(child, key / kFanOut, time);
    time = node ? node->time : 0;
  }
  Pointer copy = std::make_shared<const Node>(time, std::move(children));
  if (node) node->covered_by = copy->serial;
  return copy;
}

// Returns an argument itself where it can, so that later joins find shared nodes.
Clock::Pointer Clock::joined(const Pointer& a, const Pointer& b) {
  if (a == b || !b) return a;
  if (!a || a->covered_by == b->serial) return b;
  if (b->covered_by == a->serial) return a;
  ++steps_taken;
  Node::Children children;
  for (size_t i = 0; i < kFanOut; ++i) children[i] = joined(a->children[i], b->children[i]);
  const uint32_t time = std::max(a->time, b->time);
  const auto is_all = [&](const Node& node) {
    return node.time == time && node.children == children;
  };
  Pointer both = is_all(*b)   ? b
                 : is_all(*a) ? a
                              : std::make_shared<const Node>(time, std::move(children));
  for (const Node* const part : {a.get(), b.get()})
    if (part != both.get()) part->covered_by = both->serial;
  return both;
}

}  // namespace smemkit::analysis
