#include "ops/split_stages.hpp"

#include <algorithm>
#include <utility>

#include "backend/cuda_device.hpp"
#include "backend/scratch.hpp"
#include "backend/shape.hpp"

namespace smemkit::ops {
namespace {

int64_t words_in(std::size_t state_bytes) { return static_cast<int64_t>(state_bytes / 4); }

/// The axes of the space that are not `combined`.
Placement other_axes(const Split& split, const std::vector<int>& combined) {
  Placement axes = split.out;
  std::erase_if(axes, [&](int axis) { return std::ranges::count(combined, axis) != 0; });
  return axes;
}

Placement with_words(Placement axes) {
  axes.push_back(kUncut);
  return axes;
}

Box box_of(const Split& split) {
  Box box;
  for (const int64_t extent : split.extents) box.push_back({0, extent});
  return box;
}

/// `inner`, which is counted from the corner of `outer`, counted as `outer` is.
Box placed_in(const Box& outer, Box inner) {
  for (std::size_t axis = 0; axis < inner.size(); ++axis) inner[axis].start += outer[axis].start;
  return inner;
}

void join_rows(const CarrySplit& carry, const partial::States& rows, void* merged, Stream stream) {
  const auto row_bytes = static_cast<int64_t>(rows.results * carry.state_bytes);
  const auto row = [&](int64_t index) -> const void* {
    const int64_t position = carry.reverse ? rows.rows - 1 - index : index;
    return static_cast<const std::byte*>(rows.data) + position * row_bytes;
  };
  copy(View(row(0), DType::kUInt8, {row_bytes}, rows.device),
       View(merged, DType::kUInt8, {row_bytes}, rows.device), stream);
  for (int64_t index = 1; index < rows.rows; ++index) {
    carry.join(merged, row(index), merged, rows.results, stream);
  }
}

/// A stretch's state is what is left when its results are dropped.
CombineSplit totals_of(const CarrySplit& carry, const ArraySpec& result, Device device) {
  const auto states_of = [=](Views parts, const Box& box, void* states, Stream stream) {
    ArraySpec dropped{result.dtype, {}};
    for (const Range& range : box) dropped.shape.push_back(range.size);
    const Device place = parts[0].device();
    std::optional<CurrentGpu> current;
    if (device.is_cuda()) current.emplace(place);
    const Scratch memory(checked_size("out", dropped) * size_of(dropped.dtype), place, stream);
    const auto [start, size] = box[carry.axis];
    const bool starts_lines = carry.reverse ? start + size == result.shape[carry.axis] : start == 0;
    carry.run(parts, View(memory.data(), dropped.dtype, dropped.shape, place), {.after = states},
              starts_lines, stream);
  };
  return {.axes = {carry.axis},
          .state_bytes = carry.state_bytes,
          .states_of = states_of,
          .merge = std::bind_front(join_rows, carry),
          .finish = {},
          .scratch_share = 0.25,
          .scratch_per_index = size_of(result.dtype)};
}

/// An op from states of shape (rows, results, words) to `results` things of type `each`.
BoundOp op_on_rows(std::string_view name, const ArraySpec& each,
                   const std::function<void(const partial::States&, const View&, Stream)>& apply) {
  const auto result = [each](Specs in) {
    ArraySpec spec{each.dtype, {in[0].shape[1]}};
    for (const int64_t extent : each.shape) spec.shape.push_back(extent);
    return spec;
  };
  const auto on_rows = [apply](Views in, const View& out, Stream stream) {
    apply({in[0].data(), in[0].shape()[0], in[0].shape()[1], in[0].device()}, out, stream);
  };
  const auto split = [each](Specs in, Device /*device*/) -> Split {
    const Placement out = each.shape.empty() ? Placement{0} : with_words({0});
    return {{in[0].shape[1]}, {{kUncut, 0, kUncut}}, out, MapSplit{}};
  };
  return {.name = name, .result = result, .apply = on_rows, .split = split};
}

auto merging_into_out(const CombineSplit& combine) {
  return [merge = combine.merge](const partial::States& rows, const View& out, Stream stream) {
    merge(rows, out.mutable_data(), stream);
  };
}

}  // namespace

Stages::Stages(BoundOp op, Specs whole, Device device)
    : op_(std::move(op)), result_(op_.result(whole)), device_(device) {
  const Split split = op_.split(whole, device);
  const auto* const carry = std::get_if<CarrySplit>(&split.kind);
  combine_ =
      carry != nullptr ? totals_of(*carry, result_, device) : std::get<CombineSplit>(split.kind);
}

BoundOp Stages::to_states(const Box& box) const {
  CombineSplit within = combine_;
  within.states_of = [box, whole = combine_](Views parts, const Box& inner, void* states,
                                             Stream stream) {
    whole.states_of(parts, placed_in(box, inner), states, stream);
  };
  within.finish = merging_into_out(combine_);
  const auto split = [within, op = op_](Specs in, Device device) {
    Split of_chunks = op.split(in, device);
    of_chunks.out = with_words(other_axes(of_chunks, within.axes));
    of_chunks.kind = within;
    return of_chunks;
  };
  const auto result = [split, device = device_, words = words_in(within.state_bytes)](Specs in) {
    const Split of_chunks = split(in, device);
    ArraySpec states{DType::kUInt32, {}};
    for (const int axis : of_chunks.out) {
      states.shape.push_back(axis == kUncut ? words : of_chunks.extents[axis]);
    }
    return states;
  };
  const auto apply = [split, within](Views in, const View& out, Stream stream) {
    within.states_of(in, box_of(split(specs_of(in), out.device())), out.mutable_data(), stream);
  };
  return {.name = op_.name, .result = result, .apply = apply, .split = split};
}

BoundOp Stages::merge() const {
  return op_on_rows(op_.name, {DType::kUInt32, {words_in(combine_.state_bytes)}},
                    merging_into_out(combine_));
}

BoundOp Stages::finish() const {
  return op_on_rows(op_.name, {result_.dtype, {}}, combine_.finish);
}

BoundOp Stages::resume() const {
  const auto but_last = [](auto inputs) { return inputs.first(inputs.size() - 1); };
  const auto split = [but_last, op = op_](Specs in, Device device) {
    Split of_chunks = op.split(but_last(in), device);
    auto& carry = std::get<CarrySplit>(of_chunks.kind);
    of_chunks.inputs.push_back(with_words(other_axes(of_chunks, {carry.axis})));
    carry.run = [but_last, run = carry.run](Views parts, const View& out, Carry states,
                                            bool starts_chunk, Stream stream) {
      if (starts_chunk) states.before = parts.back().data();
      run(but_last(parts), out, states, false, stream);
    };
    return of_chunks;
  };
  const auto result = [but_last, op = op_](Specs in) { return op.result(but_last(in)); };
  const auto apply = [split](Views in, const View& out, Stream stream) {
    std::get<CarrySplit>(split(specs_of(in), out.device()).kind).run(in, out, {}, true, stream);
  };
  return {.name = op_.name, .result = result, .apply = apply, .split = split};
}

}  // namespace smemkit::ops
