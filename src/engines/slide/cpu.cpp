#include <algorithm>
#include <array>
#include <vector>

#include "backend/cpu_simd.hpp"
#include "engines/common/cpu_lines.hpp"
#include "engines/slide/cpu_blocks.hpp"
#include "engines/slide/laps.hpp"
#include "engines/slide/problem.hpp"

// The line is cut into blocks as long as the window, so that each window is a suffix of one block
// and a prefix of the next.
namespace smemkit::cpu {
namespace {

template <class Op>
class Slider {
 public:
  Slider(const Op& op, SlideProblem problem)
      : op_(op),
        laps_(take_laps(problem, 1)),
        size_(problem.out_length()),
        window_(problem.window),
        start_(problem.start),
        lines_(problem.in, problem.out, problem.axis, kLongLine, lines_per_group()),
        reader_(problem.in, problem.in_length(), lines_.along().strides[0],
                lines_.groups().cols().strides[0], problem.mode, problem.cval),
        out_(writable(problem.out)),
        store_(converter(DType::kFloat64, problem.out.dtype())),
        tile_rows_(kTileElements / lines_.width()),
        fits_tile_(2 * window_ <= tile_rows_),
        span_(fits_tile_ ? (tile_rows_ / window_ - 1) * window_ : window_),
        spans_(ceil_div(size_, span_)),
        threads_(threads_for(tasks(), 2.0 * static_cast<double>(problem.out.size()))) {}

  [[nodiscard]] std::size_t scratch_bytes() const {
    return threads_ * states_per_thread() * sizeof(State);
  }

  void run(void* scratch) const {
    parallel_for(tasks(), threads_, [&](int64_t begin, int64_t end, int thread) {
      run_tasks(begin, end, static_cast<State*>(scratch) + thread * states_per_thread());
    });
  }

 private:
  using State = typename Op::State;
  using Loops = BlockLoops<Op>;
  using Row = typename Loops::Row;
  static constexpr int64_t kTileElements = Loops::kTileElements;
  static constexpr int64_t kLeastLines = 16;
  // Shorter lines are faster side by side, even though they must be gathered for it.
  static constexpr int64_t kLongLine = 256;

  struct alignas(64) Workspace {
    std::array<double, kTileElements> left;  // Then the results.
    std::array<double, kTileElements> right;
    typename Loops::Parts parts;
    Row laps;
  };

  /// As many lines as leave room in a tile for a few blocks, or for the whole of a short line.
  [[nodiscard]] int64_t lines_per_group() const {
    return std::clamp(kTileElements / std::min(4 * window_, size_ + 2 * window_), kLeastLines,
                      kMostSlidingLines);
  }

  [[nodiscard]] int64_t tasks() const { return lines_.groups().count() * spans_; }

  /// A row for each tile of a block that has results, but the last.
  [[nodiscard]] int64_t states_per_thread() const {
    return fits_tile_ ? 0 : (ceil_div(std::min(span_, size_), tile_rows_) - 1) * lines_.width();
  }

  void run_tasks(int64_t begin, int64_t end, State* scratch) const {
    Workspace work;
    int64_t task = begin;
    lines_.groups().for_each(begin / spans_, ceil_div(end, spans_), [&](const Tile& group) {
      total_laps(group, work);
      for (int64_t span = task % spans_; span < spans_ && task < end; ++span, ++task) {
        if (fits_tile_) {
          slide_blocks(group, span * span_, work);
        } else {
          slide_long_block(group, span * span_, work, scratch);
        }
      }
    });
  }

  void clear(Row& states, const Tile& group) const {
    for (int64_t col = 0; col < group.cols; ++col) states.set(col, op_.identity());
  }

  void read(const Tile& group, int64_t first, int64_t rows, double* values) const {
    reader_.read(group.offsets[0], first, rows, group.cols, values);
  }

  /// Writes the results of `blocks`, which are those from `first` on.
  void write(const Tile& group, int64_t first, const BlockPairs& blocks, const Row& middles,
             Workspace& work) const {
    vectorised<Loops::slide>()(op_, blocks, &middles, &work.parts, work.left.data());
    store_({work.left.data(), group.cols, 1}, lines_.rows(out_, 1, group, first),
           std::min(blocks.count * blocks.rows, size_ - first), group.cols);
  }

  void append_range(const Tile& group, int64_t first, int64_t end, Workspace& work,
                    Row& totals) const {
    for (; first < end; first += tile_rows_) {
      const int64_t rows = std::min(tile_rows_, end - first);
      read(group, first, rows, work.left.data());
      vectorised<Loops::append_rows>()(op_, work.left.data(), rows, group.cols, &totals);
    }
  }

  void total_laps(const Tile& group, Workspace& work) const {
    clear(work.laps, group);
    if constexpr (operators::Repeats<Op>) {
      for (const Lap& lap : laps_) {
        Row once;
        clear(once, group);
        append_range(group, lap.first, lap.first + lap.count, work, once);
        const auto times = static_cast<double>(lap.times);
        for (int64_t col = 0; col < group.cols; ++col)
          work.laps.set(col, op_.combine(work.laps[col], op_.repeated(once[col], times)));
      }
    }
  }

  void slide_blocks(const Tile& group, int64_t first, Workspace& work) const {
    const int64_t blocks = ceil_div(std::min(span_, size_ - first), window_);
    double* values = work.left.data();
    read(group, first + start_, (blocks + 1) * window_, values);
    write(group, first, {values, values + window_ * group.cols, blocks, window_, group.cols},
          work.laps, work);
  }

  /// Goes through the block a tile at a time. A tile's middle is the later tiles of this block and
  /// the earlier ones of the next.
  void slide_long_block(const Tile& group, int64_t first, Workspace& work, State* later) const {
    const int64_t cols = group.cols;
    const int64_t results = std::min(window_, size_ - first);
    const int64_t tiles = ceil_div(results, tile_rows_);
    const int64_t start = first + start_;
    Row middles;
    for (int64_t tile = tiles - 1; tile > 0; --tile) {
      clear(middles, group);
      append_range(group, start + tile * tile_rows_,
                   start + std::min((tile + 1) * tile_rows_, results), work, middles);
      for (int64_t col = 0; col < cols; ++col) {
        later[(tile - 1) * cols + col] =
            tile + 1 < tiles ? op_.combine(middles[col], later[tile * cols + col]) : middles[col];
      }
    }

    Row earlier;
    for (int64_t col = 0; col < cols; ++col) earlier.set(col, work.laps[col]);
    append_range(group, start + results, start + window_, work, earlier);
    for (int64_t tile = 0; tile < tiles; ++tile) {
      const int64_t done = tile * tile_rows_;
      const int64_t rows = std::min(tile_rows_, results - done);
      read(group, start + done, rows, work.left.data());
      read(group, start + done + window_, rows, work.right.data());
      for (int64_t col = 0; col < cols; ++col) {
        middles.set(col, tile + 1 < tiles ? op_.combine(later[tile * cols + col], earlier[col])
                                          : earlier[col]);
      }
      write(group, first + done, {work.left.data(), work.right.data(), 1, rows, cols}, middles,
            work);
      for (int64_t col = 0; col < cols; ++col) {
        const int64_t last = (rows - 1) * cols + col;
        const State total = operators::append(op_, work.parts.prefixes[last], work.right[last]);
        earlier.set(col, op_.combine(earlier[col], total));
      }
    }
  }

  Op op_;
  std::vector<Lap> laps_;
  int64_t size_;
  int64_t window_;
  int64_t start_;
  Lines lines_;
  ExtendedReader reader_;
  Elements<void> out_;
  Convert store_;
  int64_t tile_rows_;
  bool fits_tile_;
  int64_t span_;  // Results per line and task: whole blocks.
  int64_t spans_;
  int threads_;
};

std::size_t slide_scratch_bytes(const SlideProblem& problem) {
  std::size_t bytes = 0;
  operators::visit_window_operator<double>(
      problem.choice, [&](const auto& op) { bytes = Slider(op, problem).scratch_bytes(); });
  return bytes;
}

void run_slide(const SlideProblem& problem, void* scratch, Stream /*stream*/) {
  operators::visit_window_operator<double>(
      problem.choice, [&](const auto& op) { Slider(op, problem).run(scratch); });
}

}  // namespace
}  // namespace smemkit::cpu

const smemkit::SlideBackend smemkit::kSlideCpu{cpu::slide_scratch_bytes, cpu::run_slide};
