#pragma once

// How each op is cut into pieces. The calls are valid, and no array is empty.

#include <string_view>

#include "backend/dtype_traits.hpp"
#include "streaming/gpu_lanes.hpp"
#include "streaming/piece.hpp"
#include "streaming/streaming.hpp"

namespace smemkit::streaming {

Plan plan_add(const View& a, const View& b, const View& out);
Plan plan_transpose(const View& in, const View& out, const TransposeOptions& options);
Plan plan_scan(const View& in, const View& out, const ScanOptions& options, Device device);
Plan plan_reduce(const View& in, const View& out, const ReduceOptions& options, Device device);
Plan plan_matmul(const View& a, const View& b, const View& out, const MatmulOptions& options);

/// For a moving average, which ignores `weights`, or a stencil.
Plan plan_windows(const Op& op, const View& in, const View& weights, const View& out);

/// Takes several passes over the array if the halo of all the steps would be too wide.
void run_stencil(const View& in, const View& weights, const View& out,
                 const StencilOptions& options, const Settings& settings);

/// Throws in the name of `function` if the limit is too small for the plan.
void require_room(std::string_view function, const Plan& plan, const Settings& settings);

/// Begins with the same check.
void run_plan(std::string_view function, const Plan& plan, const Settings& settings);

inline int lanes_of(Device device) { return device.is_cuda() ? kGpuLanes : 1; }

/// The box of `array` that broadcasts to `tile`.
Box broadcast_source(const View& array, const Box& tile);

/// Halves are staged as float32 where a sum passes from one piece to the next.
constexpr DType widened(DType dtype) {
  return dtype == DType::kFloat16 || dtype == DType::kBFloat16 ? DType::kFloat32 : dtype;
}

/// The type in which `device` itself accumulates a scan or a reduction. Pieces are staged in it, so
/// that what they pass on is rounded no more than in a single call.
inline DType accumulated(DType dtype, ScanOp op, Device device) {
  const bool rounds = is_floating(dtype) && (op == ScanOp::kSum || op == ScanOp::kProd);
  return rounds && !device.is_cuda() ? DType::kFloat64 : widened(dtype);
}

}  // namespace smemkit::streaming
