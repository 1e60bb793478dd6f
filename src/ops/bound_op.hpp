#pragma once

// The ops as streaming, the command line and Python see them. The library exports these functions,
// but they are not public.

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "ops/split.hpp"
#include "smemkit/smemkit.hpp"

namespace smemkit::ops {

/// An op with its options. Its inputs are the arrays of its function, in order.
struct BoundOp {
  std::string_view name;
  /// The output may be exactly an input.
  bool works_in_place = false;
  /// Throws for a wrong call.
  std::function<ArraySpec(Specs in)> result;
  std::function<void(Views in, const View& out, Stream stream)> apply;
  /// For a valid call whose boxes are computed on `device`.
  std::function<Split(Specs in, Device device)> split;
};

struct AddOptions {};

/// The inputs are `a`, `b` and `initial`, but for those that are numbers here.
struct RecurrenceArguments {
  std::optional<double> a;
  std::optional<double> initial;
  int64_t axis = -1;
  bool reverse = false;
};

/// The inputs are `in`, the source if there is one, and the weights.
struct StencilArguments {
  StencilOptions options;
  bool has_source = false;
};

SMEMKIT_API BoundOp bind_op(const AddOptions& options);
SMEMKIT_API BoundOp bind_op(const EwmaOptions& options);
SMEMKIT_API BoundOp bind_op(const GaussianFilterOptions& options);
SMEMKIT_API BoundOp bind_op(const MatmulOptions& options);
SMEMKIT_API BoundOp bind_op(const MovingAverageOptions& options);
SMEMKIT_API BoundOp bind_op(const RankFilterOptions& options);
SMEMKIT_API BoundOp bind_op(const RecurrenceArguments& arguments);
SMEMKIT_API BoundOp bind_op(const ReduceOptions& options);
SMEMKIT_API BoundOp bind_op(const RollingOptions& options);
SMEMKIT_API BoundOp bind_op(const ScanOptions& options);
SMEMKIT_API BoundOp bind_op(const SeparableFilterOptions& options);
SMEMKIT_API BoundOp bind_op(const StencilArguments& arguments);
SMEMKIT_API BoundOp bind_op(const TransposeOptions& options);

/// Binds an op of one input, from its two public functions and
/// `Split split(const ArraySpec& in, const Options&, Device)`.
template <auto kResult, auto kApply, auto kSplit, class Options>
BoundOp bind_unary(std::string_view name, const Options& options, bool works_in_place = false) {
  return {name, works_in_place, [=](Specs in) { return kResult(in[0], options); },
          [=](Views in, const View& out, Stream stream) { kApply(in[0], out, options, stream); },
          [=](Specs in, Device device) { return kSplit(in[0], options, device); }};
}

inline std::vector<ArraySpec> specs_of(Views views) {
  std::vector<ArraySpec> specs;
  specs.reserve(views.size());
  for (const View& view : views) specs.push_back(view.spec());
  return specs;
}

}  // namespace smemkit::ops
