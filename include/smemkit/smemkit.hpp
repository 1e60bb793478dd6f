#pragma once

// The whole host API. The building blocks for kernels are in <smemkit/device/...>.

#include "smemkit/add.hpp"
#include "smemkit/array.hpp"
#include "smemkit/error.hpp"
#include "smemkit/ewma.hpp"
#include "smemkit/gaussian_filter.hpp"
#include "smemkit/matmul.hpp"
#include "smemkit/moving_average.hpp"
#include "smemkit/rank_filter.hpp"
#include "smemkit/recurrence.hpp"
#include "smemkit/reduce.hpp"
#include "smemkit/rolling.hpp"
#include "smemkit/scan.hpp"
#include "smemkit/separable_filter.hpp"
#include "smemkit/stencil.hpp"
#include "smemkit/transpose.hpp"
#include "smemkit/version.hpp"
