#include "check/sim/schedule.hpp"

#include <algorithm>
#include <numeric>

#include "check/sim/executor.hpp"

namespace smemkit::sim {
namespace {

// A chain of waiting blocks polls in vain a number of times that grows as the window's square.
constexpr uint64_t kWindowOfWaitingClusters = 64;

// SplitMix64's step.
uint64_t scramble(uint64_t bits) {
  bits += 0x9E37'79B9'7F4A'7C15;
  bits = (bits ^ bits >> 30) * 0xBF58'476D'1CE4'E5B9;
  bits = (bits ^ bits >> 27) * 0x94D0'49BB'1331'11EB;
  return bits ^ bits >> 31;
}

// Look-back scans wait for blocks of lower index, so the device must have room for a whole window.
uint64_t window_for(const Launch& launch) {
  if (!launch.schedule || !launch.program->blocks_communicate) return launch.clusters_to_run();
  return std::clamp<uint64_t>(launch.resident_blocks() / launch.cluster_blocks(), 1,
                              kWindowOfWaitingClusters);
}

}  // namespace

Schedule::Schedule(const Launch& launch)
    : is_seeded_(launch.schedule.has_value()),
      seed_(scramble(launch.schedule.value_or(0))),
      clusters_(launch.clusters_to_run()),
      window_(window_for(launch)) {}

uint64_t Schedule::draw(uint64_t occasion, uint64_t index) const {
  return scramble(scramble(seed_ ^ occasion) + index);
}

// A stride with no factor in common with the window's size visits all of it, and needs no table.
uint64_t Schedule::cluster_at(uint64_t position) const {
  if (!is_seeded_) return position;
  const uint64_t first = position - position % window_, size = std::min(window_, clusters_ - first);
  uint64_t stride = draw(first, 0) % size;
  while (std::gcd(stride, size) != 1) ++stride;
  __extension__ using Wide = unsigned __int128;
  return first + (Wide{position - first} * stride + draw(first, 1)) % size;
}

}  // namespace smemkit::sim
