// A piece of a line is scanned behind the last result of the piece before it.

#include <memory>
#include <optional>

#include "backend/shape.hpp"
#include "streaming/plans.hpp"

namespace smemkit::streaming {
namespace {

/// The last results so far, on the device that computes.
class Carry {
 public:
  Carry(int axis, ScanOp op) : axis_(axis), op_(op) {}

  /// The first position of `in` along the axis is spare, and takes the carry.
  void scan_behind(const View& in, const View& result, bool starts_lines, Stream stream) {
    const View spare = slice(in, axis_, {0, 1});
    // No later piece is larger than the first.
    if (!memory_) memory_.emplace(spare.spec(), in.device());
    const View carry(memory_->view().mutable_data(), spare.dtype(), spare.shape(), in.device());
    if (starts_lines) {
      scan(spare, spare, {.axis = axis_, .op = op_, .exclusive = true}, stream);  // The identity.
    } else {
      copy_elements(carry, spare, stream);
    }
    scan(in, result, {.axis = axis_, .op = op_}, stream);
    copy_elements(slice(result, axis_, {result.shape()[axis_] - 1, 1}), carry, stream);
  }

 private:
  int axis_;
  ScanOp op_;
  std::optional<Array> memory_;
};

}  // namespace

Plan plan_scan(const View& in, const View& out, const ScanOptions& options, Device device) {
  const int axis = resolve_axis("scan", options.axis, in.shape());
  const auto carry = std::make_shared<Carry>(axis, options.op);
  const auto piece = [=](const Box& tile) {
    Piece made{.inputs = {{in, tile, in.dtype()}},
               .compute = [options](std::span<const View> staged, const View& result,
                                    Stream stream) { scan(staged[0], result, options, stream); },
               .result = {out.dtype(), shape_of(tile)},
               .kept = whole(shape_of(tile)),
               .out = out,
               .out_box = tile};
    const auto [start, size] = tile[axis];
    if (size < in.shape()[axis]) {
      Part& part = made.inputs[0];
      part.box[axis] = {start - 1, size + 1};
      part.dtype = accumulated(out.dtype(), options.op, device);
      made.compute = [carry, starts_lines = start == 0](std::span<const View> staged,
                                                        const View& result, Stream stream) {
        carry->scan_behind(staged[0], result, starts_lines, stream);
      };
      made.result = part.staged();
      made.kept[axis].start = options.exclusive ? 0 : 1;
      made.spare_bytes = bytes_of(made.result) / (size + 1);
    }
    made.spare_bytes += bytes_of(made.result) / 32;
    return made;
  };
  return {
      .extents = {in.shape().begin(), in.shape().end()}, .piece = piece, .chained_axes = {axis}};
}

}  // namespace smemkit::streaming
