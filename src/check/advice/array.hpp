// A shared array, with its accesses in all the launches of its kernel.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "check/diag/array_use.hpp"

namespace smemkit::advice {

// An array with more distinct requests is incomplete.
inline constexpr size_t kMaxRequests = 100'000;

struct Request {
  uint32_t site = 0;          // an index into the array's
  uint32_t lanes = 0;         // a bit for each active one
  diag::LaneOffsets offsets;  // from the array's start; an idle lane repeats an active one
  uint64_t count = 0;
};

struct Array {
  std::string kernel;
  std::string name;
  uint32_t start = 0;  // in the block's shared memory
  uint32_t size_bytes = 0;
  uint32_t spare_bytes = 0;  // how much it can grow
  bool is_complete = true;   // if not, the requests are only examples
  uint64_t launch_count = 0;
  std::vector<diag::AccessSite> sites;  // sorted
  std::vector<Request> requests;        // distinct, and sorted
  std::optional<uint32_t> row_bytes;    // if it can be inferred

  std::span<const Request> requests_of(uint32_t site) const;
  // The width of the narrowest access, which is the best guess.
  uint32_t element_bytes() const;
};

// The arrays of one kernel. A dynamic array counts as another for each size that it had.
std::vector<Array> gather(std::span<const diag::ArrayUse> uses, std::string_view kernel);

}  // namespace smemkit::advice
