// The order in which clusters start, and blocks and warps take their turns. Without a seed it is
// that of their indices. With one it depends on nothing else, such as the number of host threads.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

namespace smemkit::sim {

struct Launch;

class Schedule {
 public:
  explicit Schedule(const Launch& launch);

  // Which of the clusters to run starts at `position`.
  uint64_t cluster_at(uint64_t position) const;

  // Each `occasion` has an order of its own.
  template <class T>
  void shuffle(std::span<T> items, uint64_t occasion) const {
    for (size_t left = is_seeded_ ? items.size() : 0; left > 1; --left)
      std::swap(items[left - 1], items[draw(occasion, left) % left]);
  }

 private:
  uint64_t draw(uint64_t occasion, uint64_t index) const;

  bool is_seeded_;
  uint64_t seed_;
  uint64_t clusters_;
  uint64_t window_;  // clusters change places only within windows of this many
};

}  // namespace smemkit::sim
