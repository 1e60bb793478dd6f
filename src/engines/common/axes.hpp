#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "smemkit/view.hpp"

// Planners see the axes of a call's arrays as one list, which they may reorder and merge.
namespace smemkit {

inline constexpr int kMostArrays = 5;

struct Axis {
  int64_t extent = 1;
  /// In elements, for each array in the order given to `axes_of`.
  std::array<int64_t, kMostArrays> strides{};
  /// The op's own mark, such as "reduced". Only axes with equal marks merge.
  int role = 0;
};

/// Slowest axis first.
using Axes = std::vector<Axis>;

/// The axes of up to kMostArrays views of one rank, with the extents of the first.
Axes axes_of(std::initializer_list<const View*> views);

/// Drops axes of extent 1, puts the rest in the memory order of array `leader`, and merges
/// neighbours that are one run in every array.
Axes simplified(Axes axes, int leader);

/// Merges as `simplified` does, but keeps the order.
Axes merged(const Axes& axes);

/// The product of the extents.
int64_t size_of(const Axes& axes);

}  // namespace smemkit
