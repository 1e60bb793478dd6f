#include "engines/cascade/cpu.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include "backend/cpu_simd.hpp"
#include "backend/cpu_threads.hpp"
#include "backend/scratch.hpp"
#include "engines/cascade/cpu_long_means.hpp"
#include "engines/cascade/cpu_pass.hpp"
#include "engines/cascade/cpu_tiles.hpp"
#include "engines/cascade/schedule.hpp"
#include "engines/common/arithmetic.hpp"

namespace smemkit::cascade {
namespace {

using operators::OrderKeys;

// Two tiles of so many cells stay in a core's second cache.
constexpr int64_t kTileCells = 1 << 15;
// In a smaller tile, a window's cells lie closer together once they are sorted.
constexpr int64_t kSortedTileCells = 1 << 12;
// A stencil takes no scratch for its tiles.
constexpr int64_t kStackTileCells = 1 << 13;
constexpr double kLargestSharedWindow = 1 << 16;
// Of loading and storing a tile, in passes.
constexpr double kTripCost = 3;

template <class Bits, class Key>
void to_keys(OrderKeys keys, const void* elements, Key* __restrict cells, int64_t count) {
  const auto* bits = static_cast<const Bits*>(elements);
  for (int64_t k = 0; k < count; ++k) cells[k] = keys.of<Key>(bits[k]);
}

template <class Bits, class Key>
void from_keys(OrderKeys keys, const Key* __restrict cells, void* elements, int64_t count) {
  auto* bits = static_cast<Bits*>(elements);
  for (int64_t k = 0; k < count; ++k) bits[k] = static_cast<Bits>(keys.bits(cells[k]));
}

/// Calls `visit` with the unsigned type of `dtype`'s size. Keys of 8 bytes serve no narrow type.
template <class Key, class Visit>
void visit_bits(DType dtype, Visit visit) {
  if (size_of(dtype) == sizeof(Key)) return visit(Key{});
  if constexpr (sizeof(Key) == 8) {
    visit(uint32_t{});
  } else {
    size_of(dtype) == 1 ? visit(uint8_t{}) : visit(uint16_t{});
  }
}

/// A group of stages on tiles whose cells are float64 or keys.
template <class Cell>
class CpuTrip {
 public:
  CpuTrip(const Cascade& cascade, const Group& group, const CpuTiles& tiles, bool is_stencil,
          Stream stream)
      : rule_(cascade.rule), is_stencil_(is_stencil), tiles_(tiles), stages_(group) {
    const Filter& filter = cascade.filter;
    PassShape shape{tiles_.pitches(), tiles_.extents(), tiles_.cell_count()};
    std::size_t workspace_bytes = 0;
    double taps = 0;
    for (const Stage* stage : group) {
      for (int axis = 0; axis < filter.out.rank(); ++axis)
        shape.results[axis] -= stage->window[axis] - 1;
      passes_.push_back(pass_for(filter, *stage, shape));
      workspace_bytes = std::max(workspace_bytes, passes_.back().workspace_bytes);
      const auto volume = static_cast<double>(stage->volume());
      taps += stage->weights.empty() && !selects(rule_.statistic) ? std::log2(volume) : volume;
    }
    threads_ =
        cpu::threads_for(tiles_.count(), static_cast<double>(filter.out.size()) * (1 + taps / 4));
    thread_bytes_ = 2 * buffer_bytes() + round_up(workspace_bytes, kCacheLineBytes);
    scratch_.emplace(is_stencil ? 0 : threads_ * thread_bytes_, Device::cpu(), stream);
  }

  void run(const Filter& filter) const {
    cpu::parallel_for(tiles_.count(), threads_, [&](int64_t begin, int64_t end, int thread) {
      if (is_stencil_) return run_tiles_on_stack(filter, begin, end);
      run_tiles(filter, begin, end, scratch_->data<std::byte>() + thread * thread_bytes_);
    });
  }

 private:
  static constexpr bool kHasKeys = std::is_integral_v<Cell>;
  static constexpr std::size_t kCacheLineBytes = 64;

  [[nodiscard]] std::size_t buffer_bytes() const {
    return round_up(tiles_.cell_count() * sizeof(Cell), kCacheLineBytes);
  }

  [[nodiscard]] CpuPass pass_for(const Filter& filter, const Stage& stage,
                                 const PassShape& shape) const {
    if constexpr (kHasKeys) {
      return selects(rule_.statistic)
                 ? selection_pass<Cell>(selection_of(rule_, filter), stage, shape)
                 : least_pass<Cell>(stage, shape);
    } else {
      return is_stencil_ ? stencil_pass(stage, shape)
                         : number_pass(rule_, stage, shape, filter.out.dtype);
    }
  }

  [[gnu::noinline]] void run_tiles_on_stack(const Filter& filter, int64_t begin,
                                            int64_t end) const {
    alignas(kCacheLineBytes) std::byte memory[2 * kStackTileCells * sizeof(Cell)];
    run_tiles(filter, begin, end, memory);
  }

  void run_tiles(const Filter& filter, int64_t begin, int64_t end, std::byte* memory) const {
    std::fill_n(memory, 2 * buffer_bytes(), std::byte{0});
    for (int64_t tile = begin; tile < end; ++tile) run_tile(filter, tiles_.corner(tile), memory);
  }

  void run_tile(const Filter& filter, const PerAxis& corner, std::byte* memory) const {
    auto* cells = reinterpret_cast<Cell*>(memory);
    auto* spare = reinterpret_cast<Cell*>(memory + buffer_bytes());
    PerAxis first = corner;
    for (const Stage* stage : stages_)
      std::ranges::transform(first, stage->before, first.begin(), std::minus{});
    load(filter, first, cells, spare);
    for (std::size_t k = 0; k < passes_.size(); ++k) {
      if (k > 0) round_to_result(filter, cells, spare);
      fill_constants(filter, *stages_[k], first, cells);
      passes_[k].run(cells, spare, memory + 2 * buffer_bytes());
      std::swap(cells, spare);
      std::ranges::transform(first, stages_[k]->before, first.begin(), std::plus{});
    }
    store(filter, corner, cells, spare);
  }

  void load(const Filter& filter, const PerAxis& first, Cell* cells, Cell* spare) const {
    const DType dtype = filter.in.dtype;
    if constexpr (kHasKeys) {
      tiles_.load(filter, first, spare, dtype);
      visit_bits<Cell>(dtype, [&]<class Bits>(Bits) {
        cpu::vectorised<to_keys<Bits, Cell>>()(input_keys(rule_, dtype), spare, cells,
                                               tiles_.cell_count());
      });
    } else {
      tiles_.load(filter, first, cells, DType::kFloat64);
    }
  }

  void store(const Filter& filter, const PerAxis& corner, const Cell* cells, Cell* spare) const {
    const DType dtype = filter.out.dtype;
    if constexpr (kHasKeys) {
      visit_bits<Cell>(dtype, [&]<class Bits>(Bits) {
        cpu::vectorised<from_keys<Bits, Cell>>()(output_keys(rule_, dtype), cells, spare,
                                                 tiles_.cell_count());
      });
      tiles_.store(filter, corner, spare, dtype);
    } else {
      tiles_.store(filter, corner, cells, DType::kFloat64);
    }
  }

  /// As if the cells had been stored, so that a result does not depend on the grouping.
  void round_to_result(const Filter& filter, Cell* cells, Cell* spare) const {
    const DType dtype = filter.out.dtype;
    if (kHasKeys || dtype == DType::kFloat64) return;
    cpu::converter(DType::kFloat64, dtype)({cells, 0, 1}, {spare, 0, 1}, 1, tiles_.cell_count());
    cpu::converter(dtype, DType::kFloat64)({spare, 0, 1}, {cells, 0, 1}, 1, tiles_.cell_count());
  }

  void fill_constants(const Filter& filter, const Stage& stage, const PerAxis& first,
                      Cell* cells) const {
    for (const int axis : filter.axes_by_precedence()) {
      const AxisBoundary& boundary = filter.boundaries[axis];
      if (stage.window[axis] == 1 || boundary.mode != Mode::kConstant) continue;
      const Cell constant =
          kHasKeys ? static_cast<Cell>(constant_key(rule_, filter.in.dtype, boundary.cval))
                   : static_cast<Cell>(boundary.cval);
      const int64_t extent = tiles_.extents()[axis];
      const int64_t pitch = tiles_.pitches()[axis];
      const int64_t begin = std::clamp<int64_t>(-first[axis], 0, extent);
      const int64_t end = std::clamp<int64_t>(filter.in.extents[axis] - first[axis], 0, extent);
      if (begin == 0 && end == extent) continue;
      for (Cell* slab = cells; slab < cells + tiles_.cell_count(); slab += extent * pitch) {
        std::fill(slab, slab + begin * pitch, constant);
        std::fill(slab + end * pitch, slab + extent * pitch, constant);
      }
    }
  }

  Rule rule_;
  bool is_stencil_;
  CpuTiles tiles_;
  Group stages_;
  std::vector<CpuPass> passes_;
  int threads_;
  std::size_t thread_bytes_;
  std::optional<Scratch> scratch_;
};

template <class Cell>
std::function<void(const Filter&)> prepare_cpu_trip(const Cascade& cascade, const Group& group,
                                                    const CpuTiles& tiles, bool is_stencil,
                                                    Stream stream) {
  return [trip = std::make_shared<CpuTrip<Cell>>(cascade, group, tiles, is_stencil, stream)](
             const Filter& filter) { trip->run(filter); };
}

double window_cells_of(const Filter& filter) {
  double cells = 1;
  for (const int64_t length : filter.window) cells *= static_cast<double>(length);
  return cells;
}

int64_t wanted_tile_cells(const Filter& filter, Statistic statistic) {
  const auto window_cells = static_cast<int64_t>(window_cells_of(filter));
  // Small arrays have small tiles, so that there are some for each thread, and little scratch. But
  // a tile's rows must not be too short for vectors.
  const int64_t cells = selects(statistic)
                            ? kSortedTileCells
                            : std::clamp(std::max(filter.out.size() / 32, 16 * window_cells),
                                         kSortedTileCells, kTileCells);
  return std::max(cells, std::min(4 * window_cells, kTileCells * 8));
}

Trip plan_cpu_trip(const Cascade& cascade, const Group& group, bool is_stencil, Stream stream) {
  constexpr double kNoWay = std::numeric_limits<double>::infinity();
  const Filter filter = filter_of(cascade.filter, group);
  if (group.size() > 1 && window_cells_of(filter) > kLargestSharedWindow) return {kNoWay, {}};

  const Statistic statistic = cascade.rule.statistic;
  if (statistic == Statistic::kMean && group.size() == 1) {
    if (std::optional<Trip> trip = plan_long_means(filter, kTripCost + 2, stream)) return *trip;
  }
  const CpuTiles tiles(filter, is_stencil ? kStackTileCells : wanted_tile_cells(filter, statistic));
  if (is_stencil && tiles.cell_count() > kStackTileCells) return {kNoWay, {}};
  const auto prepare = !takes_keys(statistic)           ? prepare_cpu_trip<double>
                       : size_of(filter.out.dtype) == 8 ? prepare_cpu_trip<uint64_t>
                                                        : prepare_cpu_trip<uint32_t>;
  return {kTripCost + tiles.overhead() * static_cast<double>(1 + group.size()),
          [=, &cascade] { return prepare(cascade, group, tiles, is_stencil, stream); }};
}

/// Tiles read each element once, and have long loops whatever the shape. That pays for short rows,
/// and for one step of a narrow window that does not just run along very long rows.
bool suits_stack_tiles(const Filter& filter, int64_t steps) {
  constexpr int64_t kShortRow = 32;
  constexpr int64_t kVeryLongRow = 2048;
  constexpr int64_t kNarrowWindow = 5;
  const int64_t row = filter.out.extents[0];
  const bool gains = steps == 1 && filter.window[0] <= kNarrowWindow &&
                     (row < kVeryLongRow || filter.windowed_rank() > 1);
  return (row <= kShortRow || gains) &&
         CpuTiles(filter, kStackTileCells).cell_count() <= kStackTileCells;
}

void run_cpu_trips(const Cascade& cascade, bool is_stencil, Stream stream) {
  run_in_trips(cascade, {Device::cpu(), stream}, /*least_cost=*/0, [&](const Group& group) {
    return plan_cpu_trip(cascade, group, is_stencil, stream);
  });
}

}  // namespace

void run_on_cpu(const Problem& problem, Stream stream) {
  run_cpu_trips(cascade_of(problem), false, stream);
}

bool try_stencil_on_cpu(const StencilProblem& problem, Stream stream) {
  if (problem.source || problem.weights.size() > kStackTileCells) return false;
  const Problem sums{.in = problem.in,
                     .out = problem.out,
                     .window = problem.window,
                     .weights = {read_weights(problem.weights)},
                     .steps = problem.steps};
  const Cascade cascade = cascade_of(sums);
  if (!suits_stack_tiles(cascade.filter, problem.steps)) return false;
  run_cpu_trips(cascade, true, stream);
  return true;
}

}  // namespace smemkit::cascade
