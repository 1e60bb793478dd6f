#pragma once

#include "support/op_case.hpp"
#include "support/random.hpp"

// Separable, Gaussian and rank filters.
namespace smemkit::test {

Case separable_case(Operand in, const SeparableFilterOptions& options);
Case gaussian_case(Operand in, const GaussianFilterOptions& options);
Case rank_case(Operand in, const RankFilterOptions& options);

/// One call in four is a Gaussian.
Case draw_separable(Random& random);
Case draw_rank(Random& random);
/// Integer blurs, small medians and a volume's extremes, which have GPU passes of their own.
Case draw_image_filter(Random& random);

/// The most that the CPU's threads take for their tiles, for a window of these lengths.
int64_t tile_scratch_bytes(const Dims& window);

}  // namespace smemkit::test
