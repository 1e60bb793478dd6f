#include "engines/cascade/cpu_pass.hpp"

#include <algorithm>
#include <utility>

#include "backend/cpu_simd.hpp"
#include "backend/truncation.hpp"
#include "engines/common/cpu_lanes.hpp"
#include "operators/extreme.hpp"

namespace smemkit::cascade {
namespace {

using cpu::Four;
using cpu::Unaligned;

// Results that stay in the first cache while every tap adds to them.
constexpr int64_t kBlock = 512;

/// `target` may be `first`, with `second` further on in it.
template <class Key>
void least_of_lines(Key* target, const Key* first, const Key* second, int64_t count) {
#pragma GCC ivdep
  for (int64_t k = 0; k < count; ++k) target[k] = std::min(first[k], second[k]);
}

struct Term {
  int64_t offset;
  double weight;
  /// If not 0, the sign with which another cell is added before they are weighed.
  double mirror = 0;
  int64_t mirror_offset = 0;
};

/// `Lanes` is one number or a vector of them, of which `kCount` stay in registers.
template <class Lanes, int kCount>
void add_terms_at(std::span<const Term> terms, const double* source, double* target) {
  Lanes sums[kCount];
  for (Lanes& sum : sums) sum = -Lanes{};  // Adding to it keeps the sign of a zero.
  for (const auto [offset, weight, mirror, mirror_offset] : terms) {
    const auto* cells = reinterpret_cast<const Unaligned<Lanes>*>(source + offset);
    const auto* others = reinterpret_cast<const Unaligned<Lanes>*>(source + mirror_offset);
    if (mirror == 0) {
#pragma GCC unroll 8
      for (int k = 0; k < kCount; ++k) sums[k] += cells[k].lanes * weight;
    } else {
#pragma GCC unroll 8
      for (int k = 0; k < kCount; ++k)
        sums[k] += (cells[k].lanes + mirror * others[k].lanes) * weight;
    }
  }
#pragma GCC unroll 8
  for (int k = 0; k < kCount; ++k) reinterpret_cast<Unaligned<Lanes>*>(target)[k].lanes = sums[k];
}

void add_terms(std::span<const Term> terms, const double* source, double* target, int64_t count) {
  constexpr int64_t kBatch = 32;
  if (count < kBatch) {
    for (int64_t k = 0; k < count; ++k) add_terms_at<double, 1>(terms, source + k, target + k);
    return;
  }
  for (int64_t done = 0; done < count; done += kBatch) {
    const int64_t first = std::min(done, count - kBatch);
    add_terms_at<Four, kBatch / 4>(terms, source + first, target + first);
  }
}

CpuPass sum_pass(std::vector<Term> terms, int64_t count) {
  return {[terms = std::move(terms), count](void* source, void* target, std::byte* /*workspace*/) {
    cpu::vectorised<add_terms>()(terms, static_cast<double*>(source), static_cast<double*>(target),
                                 count);
  }};
}

/// In SciPy's order.
std::vector<Term> terms_along_line(std::span<const double> weights, int64_t step, DType result) {
  const int mirror = mirror_sign(weights, result);
  const int64_t last = std::ssize(weights) - 1;
  const int64_t first = mirror == 0 ? last : last / 2;
  std::vector<Term> terms{{first * step, weights[first]}};
  for (int64_t k = 0; k < first; ++k)
    terms.push_back({k * step, weights[k], static_cast<double>(mirror), (last - k) * step});
  std::erase_if(terms, [](const Term& term) { return term.weight == 0; });
  return terms;
}

/// `sign` is -1 for a maximum. All sums but the first wrap to `range`, if there is one.
void raise_cells(std::span<const Term> terms, double sign, const IntegerRange* range,
                 const double* source, double* target, int64_t count) {
  const IntegerRange integers = range == nullptr ? IntegerRange{} : *range;
  for (int64_t first = 0; first < count; first += kBlock) {
    const int64_t length = std::min(kBlock, count - first);
    double* __restrict least = target + first;
    std::fill_n(least, length, operators::kInfinity<double>);
    for (const Term& term : terms) {
      const double* cells = source + first + term.offset;
      const double height = term.weight;
      const bool wraps = range != nullptr && &term != terms.data();
      for (int64_t k = 0; k < length; ++k) {
        const double sum = cells[k] + height;
        least[k] = operators::least(least[k], sign * (wraps ? integers.wrapped(sum) : sum));
      }
    }
    for (int64_t k = 0; k < length; ++k) least[k] *= sign;
  }
}

CpuPass raised_pass(Statistic statistic, const Stage& stage, const PassShape& shape, DType result) {
  std::vector<Term> terms;
  const double* first_height = nullptr;
  for_each_tap(statistic, stage, [&](const PerAxis& position, const double& height) {
    terms.push_back({offset_at(position, shape.pitches), height});
    if (first_height != nullptr && first_height < &height) return;
    first_height = &height;
    std::swap(terms.front(), terms.back());
  });
  const bool wraps = !is_floating(result) && size_of(result) < 8;
  return {[=, count = shape.count()](void* source, void* target, std::byte* /*workspace*/) {
    const IntegerRange range(result);
    cpu::vectorised<raise_cells>()(terms, statistic == Statistic::kRaisedMax ? -1 : 1,
                                   wraps ? &range : nullptr, static_cast<double*>(source),
                                   static_cast<double*>(target), count);
  }};
}

}  // namespace

int64_t PassShape::count() const {
  int64_t last = 0;
  for (std::size_t axis = 0; axis < results.size(); ++axis)
    last += (results[axis] - 1) * pitches[axis];
  return last + 1;
}

CpuPass number_pass(const Rule& rule, const Stage& stage, const PassShape& shape, DType result) {
  if (is_raised(rule.statistic)) return raised_pass(rule.statistic, stage, shape, result);
  if (stage.weights.empty()) return mean_pass(stage, shape, result);
  const int64_t step = shape.pitches[stage.longest_axis()];
  return sum_pass(terms_along_line(stage.weights, step, result), shape.count());
}

CpuPass stencil_pass(const Stage& stage, const PassShape& shape) {
  std::vector<Term> terms;
  terms.reserve(stage.weights.size());
  for_each_tap(Statistic::kWeightedSum, stage, [&](const PerAxis& position, const double& weight) {
    terms.push_back({offset_at(position, shape.pitches), weight});
  });
  if (!terms.empty()) return sum_pass(std::move(terms), shape.count());
  return {[count = shape.count()](void* /*source*/, void* target, std::byte* /*workspace*/) {
    std::fill_n(static_cast<double*>(target), count, 0.0);
  }};
}

// A footprint is its chords along the longest axis. While the source holds the least of every 2^n
// cells, a chord of under twice that length is two of them.
template <class Key>
CpuPass least_pass(const Stage& stage, const PassShape& shape) {
  const int axis = stage.longest_axis();
  std::vector<Chord> chords = stage.weights.empty() && stage.is_line()
                                  ? std::vector<Chord>{{0, stage.volume()}}
                                  : chords_of(Statistic::kMin, stage, axis, shape.pitches);
  std::ranges::sort(chords, {}, &Chord::length);
  return {[chords, step = shape.pitches[axis], count = shape.count(), cells = shape.tile_cells](
              void* source, void* target, std::byte* /*workspace*/) {
    const auto combine = cpu::vectorised<least_of_lines<Key>>();
    auto* const runs = static_cast<Key*>(source);
    auto* const least = static_cast<Key*>(target);
    int64_t length = 1;
    for (const Chord& chord : chords) {
      for (; 2 * length < chord.length; length *= 2)
        combine(runs, runs, runs + length * step, cells - length * step);
      const Key* head = runs + chord.offset;
      const Key* tail = head + (chord.length - length) * step;
      if (&chord == chords.data()) {
        combine(least, head, tail, count);
        continue;
      }
      combine(least, least, head, count);
      if (tail != head) combine(least, least, tail, count);
    }
  }};
}

template CpuPass least_pass<uint32_t>(const Stage&, const PassShape&);
template CpuPass least_pass<uint64_t>(const Stage&, const PassShape&);

}  // namespace smemkit::cascade
