#pragma once

#include <utility>

#include "engines/scan/join.hpp"
#include "engines/scan/problem.hpp"
#include "ops/split.hpp"

namespace smemkit::ops {

/// The split of an op that scans with the operator `op`.
inline CarrySplit carry_of(const operators::Choice& op, int axis, bool reverse, Device device,
                           decltype(CarrySplit::run) run) {
  return {axis, reverse, scan_state_bytes(op, device), std::move(run),
          std::bind_front(join_carries, op, device)};
}

}  // namespace smemkit::ops
