// In each step of a dilation, an element becomes true if its footprint holds a true one. An erosion
// is the same on the inverted bits.

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <limits>
#include <span>
#include <utility>

#include "backend/cpu_simd.hpp"
#include "backend/cpu_threads.hpp"
#include "backend/scratch.hpp"
#include "backend/shape.hpp"
#include "engines/spread/cpu_bits.hpp"
#include "engines/spread/cpu_taps.hpp"
#include "engines/spread/problem.hpp"

namespace smemkit::spread {
namespace {

// Following a changed word costs about as much as sweeping this many.
constexpr int64_t kWordsPerChange = 8;
// A front is left only when it is so much too long, since turning to sweeps and back takes time.
constexpr int64_t kFrontSlack = 4;
// Threads meet after each sweep, so only a long one gets several.
constexpr double kReadsPerElement = 64;
constexpr std::size_t kTapsBetweenLooks = 16;

/// Bits are packed a row at a time, so very short rows change places with the next axis, unless
/// they have no padding and join it.
void lengthen_rows(Filter& filter, AxisNumbers& call_axes) {
  constexpr int64_t kShortRow = 8;
  const PerAxis& extents = filter.out.extents;
  if (extents.size() < 2 || filter.window[0] == 1 || extents[0] > std::min(kShortRow, extents[1]))
    return;
  const auto swap_axes = [](auto& values) { std::swap(values[0], values[1]); };
  for (FilterArray* array : {&filter.in, &filter.out, filter.source ? &*filter.source : nullptr}) {
    if (array == nullptr) continue;
    swap_axes(array->extents);
    swap_axes(array->strides);
  }
  swap_axes(filter.window);
  swap_axes(filter.before);
  swap_axes(call_axes);
}

/// What an erosion reads.
struct Neighbours {
  /// From an element, sorted and distinct.
  std::vector<int64_t> distances;
  /// Whether it also reads one that is outside the array for every element.
  bool has_outsider = false;
};

Neighbours neighbours_of(const Problem& problem, const Filter& filter, const AxisNumbers& call_axes,
                         const BitLayout& layout) {
  const Dims strides = row_major_strides(problem.window.extents);
  const AxisNumbers windowed = filter.windowed_axes();
  Neighbours neighbours;
  for (int64_t tap = 0; tap < std::ssize(problem.footprint); ++tap) {
    if (problem.footprint[tap] == 0) continue;
    int64_t distance = 0;
    const bool is_near = std::ranges::all_of(windowed, [&](int axis) {
      const int64_t shift =
          tap / strides[call_axes[axis]] % filter.window[axis] - filter.before[axis];
      distance += shift * layout.pitch(axis);
      return std::abs(shift) < filter.out.extents[axis];
    });
    if (is_near) neighbours.distances.push_back(distance);
    neighbours.has_outsider |= !is_near;
  }
  std::vector<int64_t>& distances = neighbours.distances;
  std::ranges::sort(distances);
  distances.erase(std::ranges::unique(distances).begin(), distances.end());
  return neighbours;
}

struct Sweep {
  const Taps* taps;
  /// Whether the footprint holds its centre, so that what is true stays so.
  bool grows;
  const Word* open;
  const Word* before;
  const Word* widened;
  Word* after;
};

/// Clears the bits of a block for which a tap meets a true one.
[[gnu::always_inline]] inline void meet(std::span<const Shift> taps, const Word* block,
                                        Word (&unmet)[kBlockWords]) {
  for (std::size_t tap = 0; tap < taps.size(); ++tap) {
    if (tap % kTapsBetweenLooks == 0) {
      Word any = 0;
      for (const Word word : unmet) any |= word;
      if (any == 0) return;
    }
    const Shift shift = taps[tap];
#pragma omp simd
    for (int k = 0; k < kBlockWords; ++k) unmet[k] &= ~shift.read(block + k);
  }
}

/// One step for the words from `begin` to `end`. Adds to `changes` how many of them it alters.
void sweep_words(Sweep sweep, int64_t begin, int64_t end, int64_t* changes) {
  for (int64_t first = begin; first < end; first += kBlockWords) {
    const Word* before = sweep.before + first;
    const Word* open = sweep.open + first;
    // The open bits for which no tap has met a true one.
    Word unmet[kBlockWords];
    for (int k = 0; k < kBlockWords; ++k) unmet[k] = open[k] & (sweep.grows ? ~before[k] : open[k]);
    meet(sweep.taps->wide, sweep.widened + first, unmet);
    meet(sweep.taps->plain, before, unmet);
    Word* __restrict after = sweep.after + first;
    int64_t changed = 0;
    for (int k = 0; k < kBlockWords; ++k) {
      after[k] = (before[k] | open[k]) & ~unmet[k];
      changed += after[k] != before[k];
    }
    *changes += changed;
  }
}

class Spreader {
 public:
  Spreader(const Problem& problem, const Filter& filter, const BitLayout& layout, Stream stream)
      : layout_(layout),
        words_(layout.words()),
        lines_(problem.steps == 1 ? 4 : 6),
        border_(problem.border),
        scratch_(lines_ * words_ * sizeof(Word), Device::cpu(), stream),
        bits_(line(0)),
        spare_(line(1)),
        open_(line(2)) {
    layout.pack(filter.in, problem.border, bits_);
    FilterArray everywhere = filter.out;
    everywhere.data = nullptr;
    layout.pack(filter.source.value_or(everywhere), false, open_);
  }

  /// Gives false if it would never end.
  bool run_phase(bool dilates, const Neighbours& neighbours, int64_t steps) {
    distances_ = neighbours.distances;
    if (dilates) {
      std::ranges::reverse(distances_);
      std::ranges::transform(distances_, distances_.begin(), std::negate{});
    }
    grows_ = std::ranges::binary_search(distances_, 0);
    taps_ = Taps(distances_);
    if (!dilates) invert();
    const int64_t most_steps = steps < 1 ? std::numeric_limits<int64_t>::max() : steps;
    if (neighbours.has_outsider && border_ == dilates) {
      std::transform(bits_, bits_ + words_, open_, bits_, std::bit_or{});
    } else if (grows_) {
      grow(most_steps);
    } else if (const auto [left, period] = sweep_until_cycle(most_steps); period > 1) {
      if (steps < 1) return false;
      for (int64_t step = 0; step < left % period; ++step) sweep();
    }
    if (!dilates) invert();
    return true;
  }

  [[nodiscard]] const Word* bits() const { return bits_; }

 private:
  [[nodiscard]] Word* line(int number) const { return scratch_.data<Word>() + number * words_; }

  void invert() { std::transform(bits_, bits_ + words_, bits_, std::bit_not{}); }

  /// Takes a step over all words, and counts those that change. `spare_` gets the earlier bits.
  int64_t sweep() {
    std::atomic<int64_t> changes = 0;
    Word* const widened = line(lines_ - 1);
    taps_.widen(bits_, words_, widened);
    const double reads = static_cast<double>(words_) * static_cast<double>(taps_.cost());
    const int threads = cpu::threads_for(layout_.blocks(), reads / kReadsPerElement);
    cpu::parallel_for(layout_.blocks(), threads, [&](int64_t begin, int64_t end, int /*thread*/) {
      int64_t found = 0;
      cpu::vectorised<sweep_words>()({&taps_, grows_, open_, bits_, widened, spare_},
                                     layout_.first_word() + begin * kBlockWords,
                                     layout_.first_word() + end * kBlockWords, &found);
      changes += found;
    });
    std::swap(bits_, spare_);
    return changes;
  }

  void grow(int64_t steps) {
    // So many changed words take as long to follow as a sweep takes.
    const int64_t long_front =
        words_ * (taps_.cost() + 1) / std::ssize(distances_) / kWordsPerChange;
    while (steps > 0) {
      std::copy_n(bits_, words_, spare_);  // For its margins.
      int64_t changes = 0;
      do {
        changes = sweep();
      } while (--steps > 0 && changes > long_front);
      if (steps > 0) steps = follow_front(steps, kFrontSlack * long_front);
    }
  }

  /// Goes on from a sweep, but looks only around the bits that the last step has set. Gives the
  /// steps that are left once those fill over `most_words`, or else 0.
  int64_t follow_front(int64_t steps, int64_t most_words) {
    Word* const fresh = spare_;
    Word* const front = line(3);
    Word* places = line(4);
    Word* next_places = line(5);
    int64_t count = 0;
    for (int64_t word = 0; word < words_; ++word) {
      fresh[word] ^= bits_[word];
      if (fresh[word] != 0) places[count++] = word;
    }
    std::vector<Shift> shifts;
    shifts.reserve(distances_.size());
    for (const int64_t distance : distances_) {
      if (distance != 0) shifts.emplace_back(distance);
    }
    const auto reach = [&, bits = bits_, open = open_](Word word, Word met) {
      const Word gained = met & open[word] & ~bits[word];
      if (gained == 0) return;
      if (fresh[word] == 0) next_places[count++] = word;
      fresh[word] |= gained;
      bits[word] |= gained;
    };
    for (; steps > 0 && count > 0; --steps, std::swap(places, next_places)) {
      if (count > most_words) return steps;
      const int64_t length = std::exchange(count, 0);
      for (int64_t k = 0; k < length; ++k) front[k] = std::exchange(fresh[places[k]], 0);
      for (int64_t k = 0; k < length; ++k) {
        const Word changed = front[k];
        const Word place = places[k];
        for (const Shift tap : shifts) {
          reach(place - tap.words, changed >> tap.bits);
          reach(place - tap.words - 1, changed << 1 << (kWordBits - 1 - tap.bits));
        }
      }
    }
    return 0;
  }

  /// Gives the steps that are left, and the period of the states from then on, or 1. A state is
  /// kept at each power of two of steps, so any cycle comes back to one.
  std::pair<int64_t, int64_t> sweep_until_cycle(int64_t steps) {
    std::copy_n(bits_, words_, spare_);  // For its margins.
    for (int64_t done = 1; sweep() > 0 && done < steps; ++done) {
      const auto kept_at = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(done - 1)));
      if (done > 1 && std::equal(bits_, bits_ + words_, line(3)))
        return {steps - done, done - kept_at};
      if (std::has_single_bit(static_cast<uint64_t>(done))) std::copy_n(bits_, words_, line(3));
    }
    return {0, 1};
  }

  const BitLayout& layout_;
  int64_t words_;
  int lines_;
  bool border_;
  Scratch scratch_;
  Word* bits_;
  Word* spare_;
  Word* open_;  // The bits that may change.
  std::vector<int64_t> distances_;
  Taps taps_{distances_};
  bool grows_ = false;
};

}  // namespace

bool run_on_cpu(const Problem& problem, Stream stream) {
  AxisNumbers call_axes;
  Filter filter = make_filter(problem.in, problem.out, problem.window, &call_axes, problem.mask);
  lengthen_rows(filter, call_axes);
  const BitLayout layout(filter);
  const Neighbours neighbours = neighbours_of(problem, filter, call_axes, layout);
  Spreader spreader(problem, filter, layout, stream);
  for (const bool dilates : problem.dilations) {
    if (!spreader.run_phase(dilates, neighbours, problem.steps)) return false;
  }
  layout.unpack(spreader.bits(), filter.out);
  return true;
}

}  // namespace smemkit::spread
