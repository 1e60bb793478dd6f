// Reductions and matrix products, whose pieces may give partial results that the host combines.

#include <algorithm>
#include <memory>
#include <optional>

#include "backend/dtype_traits.hpp"
#include "backend/shape.hpp"
#include "streaming/plans.hpp"

namespace smemkit::streaming {
namespace {

/// The partial results for one box of the output, combined in float64 or in its integer type.
class Totals {
 public:
  Totals(ScanOp op, DType out_dtype, double divisor = 1)
      : op_(op), dtype_(is_floating(out_dtype) ? DType::kFloat64 : out_dtype), divisor_(divisor) {}

  [[nodiscard]] std::size_t bytes_for(const Box& box) const {
    return 2 * volume_of(box) * size_of(dtype_);
  }

  /// Writes the totals to `destination` with the last partial result.
  void take(const View& partial, const View& destination, bool is_first, bool is_last) {
    const int64_t size = partial.size();
    // No later box is larger than the first.
    if (!memory_) memory_.emplace(ArraySpec{dtype_, {2, size}});
    const View rows(memory_->view().mutable_data(), dtype_, {2, size});
    const auto row = [&](int index) {
      return View(slice(rows, 0, {index, 1}).mutable_data(), dtype_, partial.shape());
    };
    copy_elements(partial, row(is_first ? 0 : 1));
    if (!is_first) {
      scan(rows, rows, {.axis = 0, .op = op_});
      copy_elements(row(1), row(0));
    }
    if (!is_last) return;
    if (divisor_ != 1) {
      for (double& sum : std::span(static_cast<double*>(rows.mutable_data()), size))
        sum /= divisor_;
    }
    copy_elements(row(0), destination);
  }

 private:
  ScanOp op_;
  DType dtype_;
  double divisor_;
  std::optional<Array> memory_;
};

struct Place {
  bool is_first = true;
  bool is_last = true;

  void include(Range range, int64_t extent) {
    is_first = is_first && range.start == 0;
    is_last = is_last && range.start + range.size == extent;
  }
  [[nodiscard]] bool is_whole() const { return is_first && is_last; }
};

void deliver_to(const std::shared_ptr<Totals>& totals, Place place, Piece& piece) {
  piece.spare_bytes += totals->bytes_for(piece.out_box);
  piece.deliver = [totals, place](const View& kept, const View& destination) {
    totals->take(kept, destination, place.is_first, place.is_last);
  };
}

/// `view` with an axis of extent 1 before axis `position`.
View with_axis(const View& view, int position) {
  Dims shape;
  Dims strides;
  for (int axis = 0; axis <= view.rank(); ++axis) {
    const int own = axis - int{axis > position};
    shape.push_back(axis == position ? 1 : view.shape()[own]);
    strides.push_back(axis == position ? 0 : view.strides()[own]);
  }
  if (view.is_read_only()) return {view.data(), view.dtype(), shape, view.device(), strides};
  return {view.mutable_data(), view.dtype(), shape, view.device(), strides};
}

ScanOp combination_of(ReduceOp op) {
  if (op == ReduceOp::kProd) return ScanOp::kProd;
  if (op == ReduceOp::kMin) return ScanOp::kMin;
  return op == ReduceOp::kMax ? ScanOp::kMax : ScanOp::kSum;
}

}  // namespace

Plan plan_reduce(const View& in, const View& out, const ReduceOptions& options, Device device) {
  const Dims named = resolve_axes("reduce", options.axes, in.shape());
  std::vector<int> reduced;
  View kept_out = out;
  for (int axis = 0; axis < in.rank(); ++axis) {
    if (!named.empty() && std::ranges::count(named, axis) == 0) continue;
    reduced.insert(reduced.begin(), axis);
    if (!options.keepdims) kept_out = with_axis(kept_out, axis);
  }
  const bool is_mean = options.op == ReduceOp::kMean;
  const int64_t terms = in.size() / out.size();
  const auto totals = std::make_shared<Totals>(combination_of(options.op), out.dtype(),
                                               is_mean ? static_cast<double>(terms) : 1);
  // The sum behind a mean of 64-bit integers must not wrap.
  const DType partial_dtype = is_mean && size_of(in.dtype()) == 8
                                  ? DType::kFloat64
                                  : accumulated(in.dtype(), combination_of(options.op), device);

  const auto piece = [=](const Box& tile) {
    Box out_box = tile;
    Place place;
    for (const int axis : reduced) {
      out_box[axis] = {0, 1};
      place.include(tile[axis], in.shape()[axis]);
    }
    const Part part{in, tile, place.is_whole() ? in.dtype() : partial_dtype};
    const ReduceOptions partial{.axes = options.axes,
                                .op = is_mean && !place.is_whole() ? ReduceOp::kSum : options.op,
                                .keepdims = true};
    Piece made{.inputs = {part},
               .compute = [partial](std::span<const View> staged, const View& result,
                                    Stream stream) { reduce(staged[0], result, partial, stream); },
               .result = reduce_result(part.staged(), partial),
               .kept = whole(shape_of(out_box)),
               .out = kept_out,
               .out_box = out_box,
               .spare_bytes = bytes_of(part.staged()) / 4};
    if (!place.is_whole()) deliver_to(totals, place, made);
    return made;
  };
  return {
      .extents = {in.shape().begin(), in.shape().end()}, .piece = piece, .chained_axes = reduced};
}

// The space is the batch, the rows, the columns, and last the axis that is summed over.
Plan plan_matmul(const View& a, const View& b, const View& out, const MatmulOptions& options) {
  const View left = a.rank() > 1 ? a : with_axis(a, 0);
  const View right = b.rank() > 1 ? b : with_axis(b, 1);
  View products = b.rank() > 1 ? out : with_axis(out, out.rank());
  if (a.rank() == 1) products = with_axis(products, products.rank() - 1);
  const int rank = products.rank();
  const int64_t depth = left.shape()[left.rank() - 1];
  const auto totals = std::make_shared<Totals>(ScanOp::kSum, out.dtype());

  const auto piece = [=](const Box& tile) {
    const Box out_box(tile.begin(), tile.end() - 1);
    Box left_box = out_box;
    Box right_box = out_box;
    left_box[rank - 1] = right_box[rank - 2] = tile.back();
    Place place;
    place.include(tile.back(), depth);
    const DType dtype = place.is_whole() ? out.dtype() : widened(out.dtype());
    Piece made{
        .inputs = {{left, broadcast_source(left, left_box), dtype},
                   {right, broadcast_source(right, right_box), dtype}},
        .compute = [options](std::span<const View> in, const View& result,
                             Stream stream) { matmul(in[0], in[1], result, options, stream); },
        .result = {dtype, shape_of(out_box)},
        .kept = whole(shape_of(out_box)),
        .out = products,
        .out_box = out_box};
    made.spare_bytes = 2 * room_for(made);
    if (!place.is_whole()) deliver_to(totals, place, made);
    return made;
  };
  std::vector<int64_t> extents(products.shape().begin(), products.shape().end());
  extents.push_back(depth);
  return {.extents = extents, .piece = piece, .chained_axes = {rank}};
}

}  // namespace smemkit::streaming
