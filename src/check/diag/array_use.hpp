// Every access that a launch made to one shared array, so that other layouts can be tried on them.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "check/diag/bank_model.hpp"
#include "check/diag/finding.hpp"

namespace smemkit::diag {

// One instruction.
struct AccessSite {
  enum class Action : uint8_t { kLoad, kStore, kAtomic };

  SourceLocation where;
  uint32_t id = 0;  // within its kernel
  Action action = Action::kLoad;
  uint8_t width = 4;         // bytes per lane
  uint8_t issued_width = 4;  // larger if the assembler merges neighbours into it; 0 for those
  bool is_matrix = false;    // ldmatrix or stmatrix
  bool is_fragment = false;  // part of a `wmma` load or store

  auto operator<=>(const AccessSite&) const = default;
};

// How a request's offsets lie relative to one another.
struct LaneShape {
  uint32_t lanes = 0;    // a bit for each active one
  LaneOffsets deltas{};  // modulo 2^32; zero in idle lanes

  auto operator<=>(const LaneShape&) const = default;
};

// Equal requests. It has no padding, so equal uses are equal byte for byte.
struct AccessPattern {
  uint32_t site = 0;    // an index into `sites`
  uint32_t shape = 0;   // an index into `shapes`
  uint64_t origin = 0;  // the offset in the block's shared memory that the deltas count from
  uint64_t count = 0;
};

struct ArrayUse {
  std::string kernel;
  std::string name;
  uint32_t start = 0;  // in the block's shared memory
  uint32_t size_bytes = 0;
  uint32_t spare_bytes = 0;  // how much it could grow before the launch is refused
  bool is_complete = true;   // if not, the patterns are only examples
  std::vector<AccessSite> sites;
  std::vector<LaneShape> shapes;
  std::vector<AccessPattern> patterns;

  uint64_t launch_count = 1;  // that used it in just this way; set by the findings file's reader
};

}  // namespace smemkit::diag
