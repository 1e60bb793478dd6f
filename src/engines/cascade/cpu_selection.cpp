// Ranks and medians on the CPU: a sorting network for small windows, and for large ones a set of
// bits that slides over the sorted tile.

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "backend/cpu_simd.hpp"
#include "engines/cascade/cpu_pass.hpp"

namespace smemkit::cascade {
namespace {

using operators::kMissing;
using operators::Selection;

constexpr int kMostWires = 32;
// Windows that are sorted side by side.
constexpr int kLanes = 128;

struct Exchange {
  int low;
  int high;
};

/// Batcher's merge exchange, which sorts any number of wires.
std::vector<Exchange> sorting_network(int wires) {
  std::vector<Exchange> network;
  const int top = static_cast<int>(std::bit_ceil(static_cast<unsigned>(wires)) / 2);
  for (int part = top; part > 0; part /= 2) {
    for (int span = top, distance = part, side = 0;;
         distance = span - part, span /= 2, side = part) {
      for (int wire = 0; wire + distance < wires; ++wire) {
        if ((wire & part) == side) network.push_back({wire, wire + distance});
      }
      if (span == part) break;
    }
  }
  return network;
}

/// Only the exchanges that one wire's result depends on.
std::vector<Exchange> pruned(const std::vector<Exchange>& network, int wire) {
  std::array<bool, kMostWires> matters{};
  matters[wire] = true;
  std::vector<Exchange> kept;
  for (auto exchange = network.rbegin(); exchange != network.rend(); ++exchange) {
    if (!matters[exchange->low] && !matters[exchange->high]) continue;
    matters[exchange->low] = matters[exchange->high] = true;
    kept.insert(kept.begin(), *exchange);
  }
  return kept;
}

struct Network {
  Selection selection;
  std::vector<int64_t> offsets;
  std::vector<Exchange> exchanges;
};

/// Written with no choice between two stores, which the compiler would leave as a branch.
template <class Key>
void exchange_lanes(Key* __restrict lows, Key* __restrict highs) {
  for (int lane = 0; lane < kLanes; ++lane) {
    const Key least = std::min(lows[lane], highs[lane]);
    highs[lane] ^= lows[lane] ^ least;
    lows[lane] = least;
  }
}

template <class Key>
void select_by_network(const Network& network, const Key* source, Key* target, int64_t count) {
  alignas(64) Key wires[kMostWires][kLanes] = {};
  const Selection selection = network.selection;
  const auto wire_count = static_cast<int>(network.offsets.size());
  for (int64_t first = 0; first < count; first += kLanes) {
    const int64_t lanes = std::min<int64_t>(kLanes, count - first);
    alignas(64) Key missing[kLanes] = {};
    for (int wire = 0; wire < wire_count; ++wire) {
      std::copy_n(source + first + network.offsets[wire], lanes, wires[wire]);
      if (!selection.has_missing) continue;
      for (int lane = 0; lane < kLanes; ++lane)
        missing[lane] += Key{wires[wire][lane] == kMissing<Key>};
    }
    for (const auto [low, high] : network.exchanges) exchange_lanes(wires[low], wires[high]);
    if (!selection.averages) {
      const Key* ranked = wires[selection.rank];
      for (int lane = 0; lane < lanes; ++lane)
        target[first + lane] = missing[lane] == 0 ? ranked[lane] : kMissing<Key>;
      continue;
    }
    for (int lane = 0; lane < lanes; ++lane) {
      target[first + lane] = selection.result<Key>(wire_count - static_cast<int>(missing[lane]),
                                                   [&](int rank) { return wires[rank][lane]; });
    }
  }
}

template <class Key>
struct Entry {
  Key key;
  uint32_t cell;
};

/// Sorts by one byte after another. Returns whichever array then holds the entries.
template <class Key>
Entry<Key>* sort_entries(Entry<Key>* entries, Entry<Key>* spare, int64_t count) {
  Key differing = 0;
  for (int64_t k = 0; k < count; ++k) differing |= entries[k].key ^ entries[0].key;
  for (unsigned shift = 0; shift < 8 * sizeof(Key); shift += 8) {
    if ((differing >> shift & 255) == 0) continue;
    std::array<uint32_t, 256> starts{};
    for (int64_t k = 0; k < count; ++k) ++starts[entries[k].key >> shift & 255];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
    for (int64_t k = 0; k < count; ++k) spare[starts[entries[k].key >> shift & 255]++] = entries[k];
    std::swap(entries, spare);
  }
  return entries;
}

/// The places, in a sorted tile, of the cells that a window holds. A search starts where the last
/// one ended, which is near if the window has moved by one.
class PlaceSet {
 public:
  /// Places from `first_missing` on are those of missing keys.
  PlaceSet(uint64_t* words, uint32_t first_missing)
      : words_(words), first_missing_(first_missing) {}

  /// `change` is 1 to add a place, and -1 to take it out.
  void update(uint32_t place, int change) {
    words_[place / 64] ^= uint64_t{1} << place % 64;
    below_ += place < pivot_ ? change : 0;
    present_ += place < first_missing_ ? change : 0;
  }

  [[nodiscard]] int present() const { return present_; }

  uint32_t place_of_rank(int rank) {
    uint32_t word = pivot_ / 64;
    below_ -= std::popcount(words_[word] & ((uint64_t{1} << pivot_ % 64) - 1));
    while (below_ > rank) below_ -= std::popcount(words_[--word]);
    while (below_ + std::popcount(words_[word]) <= rank) below_ += std::popcount(words_[word++]);
    uint64_t bits = words_[word];
    for (; below_ < rank; ++below_) bits &= bits - 1;
    return pivot_ = word * 64 + std::countr_zero(bits);
  }

 private:
  uint64_t* words_;
  uint32_t first_missing_;
  uint32_t pivot_ = 0;
  int below_ = 0;
  int present_ = 0;
};

struct Sliding {
  Selection selection;
  int64_t cells;
  int64_t step;
  int64_t line_results;
  std::vector<Chord> chords;
  std::vector<int64_t> line_starts;
};

template <class Key>
std::size_t sliding_bytes(int64_t cells) {
  return cells * 2 * sizeof(Entry<Key>) + (cells / 64 + 1) * sizeof(uint64_t);
}

template <class Key>
void select_by_sliding(const Sliding& sliding, const Key* source, Key* target,
                       std::byte* workspace) {
  const auto& [selection, cells, step, line_results, chords, line_starts] = sliding;
  auto* const first_array = reinterpret_cast<Entry<Key>*>(workspace);
  for (uint32_t cell = 0; cell < cells; ++cell) first_array[cell] = {source[cell], cell};
  const Entry<Key>* sorted = sort_entries(first_array, first_array + cells, cells);
  auto* const places =
      reinterpret_cast<uint32_t*>(sorted == first_array ? first_array + cells : first_array);
  for (uint32_t place = 0; place < cells; ++place) places[sorted[place].cell] = place;
  auto first_missing = static_cast<uint32_t>(cells);
  while (selection.has_missing && first_missing > 0 &&
         sorted[first_missing - 1].key == kMissing<Key>)
    --first_missing;

  auto* const words = reinterpret_cast<uint64_t*>(first_array + 2 * cells);
  std::fill_n(words, cells / 64 + 1, 0);
  PlaceSet window(words, first_missing);
  const auto update_all = [&](int64_t at, int change) {
    for (const Chord& chord : sliding.chords) {
      for (int64_t k = 0; k < chord.length; ++k)
        window.update(places[at + chord.offset + k * sliding.step], change);
    }
  };
  for (int64_t at : line_starts) {
    update_all(at, 1);
    for (int64_t left = line_results - 1;; --left, at += step) {
      target[at] = selection.template result<Key>(
          window.present(), [&](int rank) { return sorted[window.place_of_rank(rank)].key; });
      if (left == 0) break;
      for (const Chord& chord : chords) {
        window.update(places[at + chord.offset], -1);
        window.update(places[at + chord.offset + chord.length * step], 1);
      }
    }
    update_all(at, -1);
  }
}

/// It is local to this file, as are the types that its passes capture.
template <class Key>
CpuPass by_network_or_sliding(const Selection& selection, const Stage& stage,
                              const PassShape& shape) {
  const int axis = stage.longest_axis();
  Sliding sliding{selection, shape.tile_cells, shape.pitches[axis], shape.results[axis],
                  chords_of(Statistic::kRank, stage, axis, shape.pitches)};
  int64_t taps = 0;
  for (const Chord& chord : sliding.chords) taps += chord.length;

  if (taps > kMostWires) {
    for_each_index(shape.results, {axis}, [&](const PerAxis& index) {
      sliding.line_starts.push_back(offset_at(index, shape.pitches));
    });
    return {[sliding](void* source, void* target, std::byte* workspace) {
              cpu::vectorised<select_by_sliding<Key>>()(sliding, static_cast<Key*>(source),
                                                        static_cast<Key*>(target), workspace);
            },
            sliding_bytes<Key>(shape.tile_cells)};
  }
  Network network{selection, {}, sorting_network(static_cast<int>(taps))};
  if (!selection.averages) network.exchanges = pruned(network.exchanges, selection.rank);
  for (const Chord& chord : sliding.chords) {
    for (int64_t k = 0; k < chord.length; ++k)
      network.offsets.push_back(chord.offset + k * sliding.step);
  }
  return {[network, count = shape.count()](void* source, void* target, std::byte* /*workspace*/) {
    cpu::vectorised<select_by_network<Key>>()(network, static_cast<Key*>(source),
                                              static_cast<Key*>(target), count);
  }};
}

}  // namespace

template <class Key>
CpuPass selection_pass(const Selection& selection, const Stage& stage, const PassShape& shape) {
  return by_network_or_sliding<Key>(selection, stage, shape);
}

template CpuPass selection_pass<uint32_t>(const Selection&, const Stage&, const PassShape&);
template CpuPass selection_pass<uint64_t>(const Selection&, const Stage&, const PassShape&);

}  // namespace smemkit::cascade
