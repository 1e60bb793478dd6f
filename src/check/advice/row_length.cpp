#include "check/advice/row_length.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <set>

#include "check/advice/layout.hpp"

namespace smemkit::advice {
namespace {

// Lanes that are closer walk the fields of structs, or a row itself.
constexpr uint32_t kShortestRowBytes = 32;

// How far apart most pairs of lanes are whose numbers differ by `bit`; 0 if they do not agree.
uint32_t usual_distance(const Request& request, uint32_t bit) {
  std::array<uint32_t, diag::kLanes / 2> distances{};
  uint32_t pairs = 0;
  for (uint32_t lane = 0; lane < diag::kLanes; ++lane) {
    const uint32_t pair = 1U << lane | 1U << (lane | bit);
    if ((lane & bit) == 0 && (request.lanes & pair) == pair)
      distances[pairs++] =
          std::abs(static_cast<int32_t>(request.offsets[lane | bit] - request.offsets[lane]));
  }
  const auto seen = std::span(distances).first(pairs);
  for (const uint32_t distance : seen)
    if (2 * std::ranges::count(seen, distance) > pairs) return distance;
  return 0;
}

// The bits of a lane's number form axes: along one, each bit moves twice as far as the last. This
// is the longest step of any axis on which two colliding lanes differ, or 0.
uint32_t colliding_stride(const Request& request, uint32_t colliding_lanes) {
  const uint32_t first = std::countr_zero(colliding_lanes);
  const uint32_t second = std::countr_zero(colliding_lanes & (colliding_lanes - 1));
  uint32_t longest = 0, step = 0, previous = 0;
  for (uint32_t bit = 1; bit < diag::kLanes; bit *= 2) {
    const uint32_t distance = usual_distance(request, bit);
    if (distance != 2 * previous) step = distance;
    previous = distance;
    if (((first ^ second) & bit) != 0) longest = std::max(longest, step);
  }
  return longest;
}

}  // namespace

std::optional<uint32_t> infer_row_bytes(const Array& array) {
  const IssuedWidths widths = present_widths(array);
  std::set<uint32_t> strides;
  for (const Request& request : array.requests) {
    if (widths[request.site] == 0) continue;
    const uint32_t queue = diag::worst_bank_lanes(issue(array, request, {}, widths[request.site]));
    if (std::popcount(queue) > 1) strides.insert(colliding_stride(request, queue));
  }
  strides.erase(0);
  // A stride that keeps doubling is a tree over a flat array.
  if (std::ranges::any_of(strides, [&](uint32_t stride) {
        return strides.contains(2 * stride) && strides.contains(4 * stride);
      }))
    return std::nullopt;
  std::erase_if(strides, [&](uint32_t stride) {
    return stride < kShortestRowBytes || array.size_bytes % stride != 0;
  });
  if (strides.empty()) return std::nullopt;
  const uint32_t row = *strides.begin();
  const bool is_steady = std::ranges::all_of(strides, [&](uint32_t s) { return s % row == 0; });
  return is_steady ? std::optional(row) : std::nullopt;
}

}  // namespace smemkit::advice
