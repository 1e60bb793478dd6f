#include "support/in_parts.hpp"

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "ops/partial.hpp"
#include "support/random.hpp"
#include "support/reference.hpp"

namespace smemkit::test {
namespace {

/// Some positions in a row along one axis.
struct Stretch {
  int axis;
  int64_t first;
  int64_t length;

  /// That part of `view`, which broadcasts against an array of `rank` axes. An axis of one element
  /// stays whole.
  [[nodiscard]] View of(const View& view, int rank) const {
    const int own = axis - rank + view.rank();
    if (own < 0 || view.shape()[own] == 1) return view;
    Dims shape = view.shape();
    shape[own] = length;
    const auto* data = static_cast<const std::byte*>(view.data()) +
                       first * view.strides()[own] * static_cast<int64_t>(size_of(view.dtype()));
    return {const_cast<std::byte*>(data), view.dtype(), shape, view.device(), view.strides()};
  }
  [[nodiscard]] View of(const View& view) const { return of(view, view.rank()); }
};

/// Up to `most` stretches, long and short, that cover the axis in order.
std::vector<Stretch> stretches_of(const Dims& shape, int axis, int most) {
  Random random(count_of(shape) + axis);
  std::vector<Stretch> stretches;
  for (int64_t first = 0; first < shape[axis]; first += stretches.back().length) {
    const int64_t left = shape[axis] - first;
    const int64_t length = random.chance(0.5) ? random.up_to(left) : random.between(1, left);
    stretches.push_back({axis, first, std::ssize(stretches) + 1 == most ? left : length});
  }
  return stretches;
}

GuardedArray state_array(int64_t count, std::size_t state_bytes, Device device) {
  return {{DType::kUInt8, {count, state_bytes}}, device};
}

void require_no_stray_write(const GuardedArray& states) {
  const std::string fault = states.stray_write();
  if (!fault.empty()) throw std::runtime_error("among the states, " + fault);
}

/// Calls `call` on each stretch of the lines, with the states that the one before it left.
void carry_through(const View& out, int64_t axis, bool reverse, std::size_t state_bytes,
                   const std::function<void(const Stretch&, Carry)>& call) {
  const int along = from_front(axis, out.shape());
  std::vector<Stretch> stretches = stretches_of(out.shape(), along, 4);
  if (reverse) std::ranges::reverse(stretches);
  const int64_t lines = out.size() / out.shape()[along];
  const GuardedArray states[] = {state_array(lines, state_bytes, out.device()),
                                 state_array(lines, state_bytes, out.device())};
  for (std::size_t done = 0; done < stretches.size(); ++done) {
    const bool is_last = done + 1 == stretches.size();
    call(stretches[done], {done == 0 ? nullptr : states[done % 2].view().data(),
                           is_last ? nullptr : states[1 - done % 2].view().mutable_data()});
  }
  for (const GuardedArray& array : states) require_no_stray_write(array);
}

}  // namespace

void scan_in_parts(const View& in, const View& out, const ScanOptions& options) {
  carry_through(out, options.axis, options.reverse,
                partial::state_bytes(in.spec(), options, out.device()),
                [&](const Stretch& part, Carry carry) {
                  partial::scan(part.of(in), part.of(out), options, carry, {});
                });
}

void ewma_in_parts(const View& in, const View& out, const EwmaOptions& options) {
  carry_through(out, options.axis, false, partial::state_bytes(in.spec(), options, out.device()),
                [&](const Stretch& part, Carry carry) {
                  partial::ewma(part.of(in), part.of(out), options, carry, {});
                });
}

void recurrence_in_parts(const ArrayOrNumber& a, const View& b, const View& out,
                         const RecurrenceOptions& options) {
  const View* factors = a.array();
  const auto a_spec = factors != nullptr ? std::optional(factors->spec()) : std::nullopt;
  carry_through(out, options.axis, options.reverse,
                partial::state_bytes(a_spec, b.spec(), options, out.device()),
                [&](const Stretch& part, Carry carry) {
                  partial::recurrence(factors != nullptr ? part.of(*factors, out.rank()) : a,
                                      part.of(b, out.rank()), part.of(out), options, carry, {});
                });
}

void reduce_in_parts(const View& in, const View& out, const ReduceOptions& options) {
  struct Part {
    View view;
    Dims start;
  };
  // Cutting two reduced axes gives parts whose flat indices interleave.
  std::vector<Part> parts{{in, in.shape()}};
  std::ranges::fill(parts[0].start, 0);
  const int reduced = options.axes.empty() ? in.rank() : options.axes.size();
  for (int entry = 0; entry < std::min(reduced, 2); ++entry) {
    const int axis =
        from_front(options.axes.empty() ? -1 - entry : options.axes[entry], in.shape());
    std::vector<Part> smaller;
    for (const Part& part : parts) {
      for (const Stretch& stretch : stretches_of(in.shape(), axis, 3 - entry)) {
        smaller.push_back({stretch.of(part.view), part.start});
        smaller.back().start[axis] = stretch.first;
      }
    }
    parts = smaller;
  }

  const Device device = out.device();
  const int64_t rows = std::ssize(parts);
  const std::size_t state_bytes = partial::state_bytes(in.spec(), options, device);
  const GuardedArray one_row = state_array(out.size(), state_bytes, device);
  const GuardedArray all = state_array(rows * out.size(), state_bytes, device);
  const auto keep_as_row = [&](int64_t row) {
    copy(one_row, Stretch{0, row * out.size(), out.size()}.of(all));
  };
  for (int64_t row = 0; row < rows; ++row) {
    partial::reduce(parts[row].view, parts[row].start, in.shape(), one_row.view().mutable_data(),
                    options, {});
    keep_as_row(row);
  }
  // Merges the later half of the rows into the first of them.
  const int64_t middle = rows / 2;
  const Array later({DType::kUInt8, {(rows - middle) * out.size(), state_bytes}}, device);
  copy(Stretch{0, middle * out.size(), (rows - middle) * out.size()}.of(all), later);
  partial::merge({later.view().data(), rows - middle, out.size(), device},
                 one_row.view().mutable_data(), in.spec(), options, {});
  keep_as_row(middle);
  partial::finish({all.view().data(), middle + 1, out.size(), device}, out, in.spec(), options, {});
  require_no_stray_write(one_row);
}

}  // namespace smemkit::test
