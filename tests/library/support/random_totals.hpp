#pragma once

#include "support/op_case.hpp"
#include "support/random.hpp"

// Random calls of the ops that scan and fold.
namespace smemkit::test {

Case draw_scan(Random& random);
Case draw_reduce(Random& random);
/// Of floats whose rows are whole chunks of 16 bytes.
Case draw_reduce_of_chunks(Random& random);
Case draw_recurrence(Random& random);
Case draw_ewma(Random& random);

}  // namespace smemkit::test
