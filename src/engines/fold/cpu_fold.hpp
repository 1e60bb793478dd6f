#pragma once

#include <cstddef>
#include <memory>

#include "backend/cpu_convert.hpp"
#include "engines/fold/problem.hpp"

namespace smemkit::cpu {

/// This many bytes of states stay in the first cache.
inline constexpr int64_t kMostFoldedBytes = 16 * 1024;

/// Rows of a fold's input, whose columns belong to different results.
struct FoldPlane {
  Source in;
  int64_t rows;
  int64_t cols;
  // The index of the first element, and how it grows.
  int64_t first_index;
  int64_t index_step;
};

/// The loops of one fold, over an array of states with one for each column.
class Folder {
 public:
  virtual ~Folder() = default;

  [[nodiscard]] virtual int64_t state_bytes() const = 0;
  virtual void reset(void* states, int64_t count) const = 0;
  /// Adds each column's elements to its state, in an order fixed by the arguments.
  virtual void fold(const FoldPlane& plane, void* states) const = 0;
  /// The same for a plane of states.
  virtual void merge(const FoldPlane& plane, void* states) const = 0;
  /// Writes results, or with `writes_states` the states, to the first row of `out`.
  virtual void put(const void* states, int64_t count, Target out) const = 0;
};

std::unique_ptr<Folder> folder_for(const FoldProblem& problem);

}  // namespace smemkit::cpu
