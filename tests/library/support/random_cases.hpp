#pragma once

#include <span>
#include <string_view>

#include "support/op_case.hpp"
#include "support/random.hpp"

namespace smemkit::test {

/// Draws calls of one op, over all its shapes, types, options and layouts.
struct CaseSource {
  std::string_view op;
  Case (*draw)(Random& random);

  /// The same for the same number, seed and scale.
  [[nodiscard]] Case numbered(uint64_t number) const;
};

/// One for each op.
std::span<const CaseSource> case_sources();

}  // namespace smemkit::test
