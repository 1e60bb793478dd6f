#pragma once

#include "smemkit/api.hpp"
#include "smemkit/stream.hpp"
#include "smemkit/view.hpp"

namespace smemkit {

/// How float32 operands may be multiplied. Other types ignore it. `kFull` is used instead on the
/// CPU, on GPUs before sm_80, and for shapes on which it is the faster.
enum class Precision {
  kFull,   ///< float32 fused multiply-adds only.
  kSplit,  ///< float32 accuracy on tensor cores, from narrow parts of each value.
  kTf32,   ///< Operands rounded to 10 bits of mantissa, on tensor cores.
};

struct MatmulOptions {
  Precision precision = Precision::kFull;
  /// Uses only the kernels that other GPUs get, also on one that has faster kernels of its own.
  bool portable = false;
};

SMEMKIT_API ArraySpec matmul_result(const ArraySpec& a, const ArraySpec& b,
                                    const MatmulOptions& options = {});

/// `numpy.matmul` of two arrays of one floating-point type: leading axes are a batch and
/// broadcast, and an operand of rank 1 is a vector. Halves accumulate in float32.
SMEMKIT_API void matmul(const View& a, const View& b, const View& out,
                        const MatmulOptions& options = {}, Stream stream = {});

}  // namespace smemkit
