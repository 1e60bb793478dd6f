#pragma once

#include "backend/cpu_convert.hpp"
#include "smemkit/reduce.hpp"

namespace smemkit::cpu {

/// Combines each column of `in` into its element of `totals`, in an order fixed by the arguments.
using Fold = void (*)(Source in, int64_t rows, int64_t cols, void* totals);

/// The loops of one reduction on one input type.
struct Folder {
  /// Float sums and products are kept in float64, integer ones in uint64.
  DType total_dtype;
  /// Sets `count` totals to the op's identity.
  void (*reset)(void* totals, int64_t count);
  Fold fold_input;
  Fold fold_totals;
};

/// For a mean, the totals are sums.
Folder folder_for(ReduceOp op, DType dtype);

}  // namespace smemkit::cpu
