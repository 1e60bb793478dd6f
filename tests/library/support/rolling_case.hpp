#pragma once

#include "support/op_case.hpp"
#include "support/random.hpp"

namespace smemkit::test {

Expected expected_rolling(const Dense& in, const RollingOptions& options);

Case rolling_case(Operand in, const RollingOptions& options);

Case draw_rolling(Random& random);
Case draw_rolling_median(Random& random);

}  // namespace smemkit::test
