#include "engines/spread/cpu_taps.hpp"

#include <algorithm>
#include <limits>

#include "backend/cpu_simd.hpp"
#include "engines/common/arithmetic.hpp"

namespace smemkit::spread {
namespace {

// A doubling goes through memory, where a tap adds to registers.
constexpr int64_t kTapsPerDoubling = 4;

/// `length` distances, each a fixed gap after the one before.
struct Row {
  int64_t first;
  int64_t length;
};

int64_t least_gap(std::span<const int64_t> distances) {
  int64_t gap = std::numeric_limits<int64_t>::max();
  for (std::size_t k = 1; k < distances.size(); ++k)
    gap = std::min(gap, distances[k] - distances[k - 1]);
  return gap;
}

std::vector<Row> rows_of(std::span<const int64_t> distances, int64_t gap) {
  std::vector<Row> rows;
  for (std::size_t k = 0; k < distances.size(); ++k) {
    if (k == 0 || distances[k] - distances[k - 1] != gap) rows.push_back({distances[k], 0});
    ++rows.back().length;
  }
  return rows;
}

/// A power of two.
int64_t cheapest_width(std::span<const Row> rows, int64_t taps) {
  int64_t best = 1;
  int64_t least_cost = taps;
  for (int64_t width = 2, widening = kTapsPerDoubling; width <= taps; width *= 2) {
    int64_t cost = widening;
    for (const Row row : rows)
      cost += row.length < width ? row.length : ceil_div(row.length, width);
    if (cost < least_cost) best = width;
    least_cost = std::min(least_cost, cost);
    widening += kTapsPerDoubling;
  }
  return best;
}

/// `target` may be `source`.
void double_rows(Shift shift, const Word* source, int64_t count, Word* target) {
#pragma GCC ivdep
  for (int64_t k = 0; k < count; ++k) target[k] = source[k] | shift.read(source + k);
}

}  // namespace

Taps::Taps(std::span<const int64_t> distances) {
  const int64_t gap = least_gap(distances);
  const std::vector<Row> rows = rows_of(distances, gap);
  const int64_t width = cheapest_width(rows, std::ssize(distances));
  for (int64_t half = 1; half < width; half *= 2) doublings.emplace_back(half * gap);
  for (const auto [first, length] : rows) {
    if (width > 1 && length >= width) {
      for (int64_t done = 0; done < length; done += width)
        wide.emplace_back(first + std::min(done, length - width) * gap);
      continue;
    }
    for (int64_t k = 0; k < length; ++k) {
      if (first + k * gap != 0) plain.emplace_back(first + k * gap);
    }
  }
}

int64_t Taps::cost() const {
  return kTapsPerDoubling * std::ssize(doublings) + std::ssize(wide) + std::ssize(plain);
}

// Rows that run off the end of the line are cut short, but its margin keeps every tap from them.
void Taps::widen(const Word* bits, int64_t words, Word* widened) const {
  for (const Shift shift : doublings) {
    const int64_t count = words - shift.words - 1;
    if (bits != widened) std::copy(bits + count, bits + words, widened + count);
    cpu::vectorised<double_rows>()(shift, bits, count, widened);
    bits = widened;
  }
}

}  // namespace smemkit::spread
