#include "engines/slide/cpu_pass.hpp"

#include "engines/common/cpu_lines.hpp"
#include "engines/slide/cpu_sums.hpp"

// The extended line is cut into blocks as long as the window, so that each window is a suffix of
// one block plus a prefix of the next: constant work per element, and no subtraction.
namespace smemkit::cpu {
namespace {

constexpr int64_t kTileElements = 4096;
constexpr int64_t kLeastLines = 16;
// Shorter lines are faster side by side, even though they must be gathered for it.
constexpr int64_t kLongLine = 256;

using Row = std::array<double, kMostLines>;

/// `count` positions of the extended line from `first` on, which every window holds `times` times.
struct Repeat {
  int64_t first;
  int64_t count;
  int64_t times;
};

/// A window as a part that slides, at most twice as long as the line, and parts that do not.
struct SplitWindow {
  int64_t length;
  int64_t before;
  std::array<Repeat, 2> repeats{};
};

SplitWindow split_window(int64_t window, int64_t before, int64_t size, Mode mode) {
  if (mode == Mode::kConstant || mode == Mode::kNearest || size == 1) {
    const int64_t far_before = std::max<int64_t>(before - (size - 1), 0);
    const int64_t far_after = std::max<int64_t>(window - before - size, 0);
    return {window - far_before - far_after,
            before - far_before,
            {{{-1, 1, far_before}, {size, 1, far_after}}}};
  }
  const int64_t period = mode == Mode::kWrap ? size : 2 * size - (mode == Mode::kMirror ? 2 : 0);
  const int64_t periods = (window - 1) / period;
  return {window - periods * period, before % period, {{{0, period, periods}}}};
}

/// As many lines as leave room in a tile for a few blocks, or for the whole of a short line.
int64_t lines_per_group(int64_t length, int64_t size) {
  return std::clamp(kTileElements / std::min(4 * length, size + 2 * length), kLeastLines,
                    kMostLines);
}

class Averager {
 public:
  explicit Averager(const AveragePass& pass)
      : size_(pass.in.shape()[pass.axis]),
        window_(split_window(pass.window, pass.before, size_, pass.mode)),
        divisor_(static_cast<double>(pass.window)),
        lines_(pass.in, pass.out, pass.axis, kLongLine, lines_per_group(window_.length, size_)),
        reader_(pass.in, size_, lines_.along().strides[0], lines_.groups().cols().strides[0],
                pass.mode, pass.cval),
        out_(writable(pass.out)),
        store_(converter(DType::kFloat64, pass.out.dtype())),
        tile_rows_(kTileElements / lines_.width()),
        fits_tile_(2 * window_.length <= tile_rows_),
        span_(fits_tile_ ? (tile_rows_ / window_.length - 1) * window_.length : window_.length),
        spans_(ceil_div(size_, span_)) {}

  [[nodiscard]] int64_t tasks() const { return lines_.groups().count() * spans_; }

  /// A row for each tile of a block that has outputs, but the last.
  [[nodiscard]] int64_t scratch_per_thread() const {
    return fits_tile_ ? 0 : (ceil_div(std::min(span_, size_), tile_rows_) - 1) * lines_.width();
  }

  void run(int64_t begin, int64_t end, double* scratch) const {
    Workspace work;
    int64_t task = begin;
    lines_.groups().for_each(begin / spans_, ceil_div(end, spans_), [&](const Tile& group) {
      sum_repeats(group, work);
      for (int64_t span = task % spans_; span < spans_ && task < end; ++span, ++task) {
        if (fits_tile_) {
          average_blocks(group, span * span_, work);
        } else {
          average_long_block(group, span * span_, work, scratch);
        }
      }
    });
  }

 private:
  struct alignas(64) Workspace {
    std::array<double, kTileElements> left;
    std::array<double, kTileElements> right;  // Then the prefix sums.
    std::array<double, kTileElements> sums;
    Row repeated;  // What the repeats add to each window of a line.
  };

  void read(const Tile& group, int64_t first, int64_t rows, double* values) const {
    reader_.read(group.offsets[0], first, rows, group.cols, values);
  }

  void write(const Tile& group, int64_t first, int64_t rows, Workspace& work) const {
    rows = std::min(rows, size_ - first);
    join_and_divide(work.sums.data(), work.right.data(), rows * group.cols, divisor_);
    store_({work.sums.data(), group.cols, 1}, lines_.rows(out_, 1, group, first), rows, group.cols);
  }

  void add_range(const Tile& group, int64_t first, int64_t end, Workspace& work,
                 double* totals) const {
    for (; first < end; first += tile_rows_) {
      const int64_t rows = std::min(tile_rows_, end - first);
      read(group, first, rows, work.left.data());
      add_rows(work.left.data(), rows, group.cols, totals);
    }
  }

  void sum_repeats(const Tile& group, Workspace& work) const {
    std::fill_n(work.repeated.data(), group.cols, kNothing);
    for (const Repeat& repeat : window_.repeats) {
      if (repeat.times == 0) continue;
      std::fill_n(work.sums.data(), group.cols, kNothing);
      add_range(group, repeat.first, repeat.first + repeat.count, work, work.sums.data());
      for (int64_t col = 0; col < group.cols; ++col) {
        work.repeated[col] += static_cast<double>(repeat.times) * work.sums[col];
      }
    }
  }

  void average_blocks(const Tile& group, int64_t first, Workspace& work) const {
    const int64_t length = window_.length;
    const int64_t blocks = ceil_div(std::min(span_, size_ - first), length);
    read(group, first - window_.before, (blocks + 1) * length, work.left.data());
    sum_blocks(
        {work.left.data(), work.left.data() + length * group.cols, blocks, length, group.cols},
        work.repeated.data(), work.sums.data(), work.right.data());
    write(group, first, blocks * length, work);
  }

  /// Goes through the block a tile at a time. The windows of one tile all hold the later tiles of
  /// this block and the earlier ones of the next, so the totals of those seed them.
  void average_long_block(const Tile& group, int64_t first, Workspace& work, double* later) const {
    const int64_t cols = group.cols;
    const int64_t outputs = std::min(window_.length, size_ - first);
    const int64_t tiles = ceil_div(outputs, tile_rows_);
    const int64_t start = first - window_.before;
    Row shared;  // In every window from the current tile on.
    std::copy_n(work.repeated.data(), cols, shared.data());
    add_range(group, start + outputs, start + window_.length, work, shared.data());

    Row seeds;
    std::fill_n(seeds.data(), cols, kNothing);
    for (int64_t tile = tiles - 1; tile > 0; --tile) {
      add_range(group, start + tile * tile_rows_,
                start + std::min((tile + 1) * tile_rows_, outputs), work, seeds.data());
      std::copy_n(seeds.data(), cols, later + (tile - 1) * cols);
    }
    for (int64_t tile = 0; tile < tiles; ++tile) {
      const int64_t done = tile * tile_rows_;
      const int64_t rows = std::min(tile_rows_, outputs - done);
      for (int64_t col = 0; col < cols; ++col) {
        seeds[col] = shared[col] + (tile + 1 < tiles ? later[tile * cols + col] : kNothing);
      }
      read(group, start + done, rows, work.left.data());
      read(group, start + done + window_.length, rows, work.right.data());
      if (tile + 1 < tiles) add_rows(work.right.data(), rows, cols, shared.data());
      sum_blocks({work.left.data(), work.right.data(), 1, rows, cols}, seeds.data(),
                 work.sums.data(), work.right.data());
      write(group, first + done, rows, work);
    }
  }

  int64_t size_;
  SplitWindow window_;
  double divisor_;
  Lines lines_;
  ExtendedReader reader_;
  Elements<void> out_;
  Convert store_;
  int64_t tile_rows_;
  bool fits_tile_;
  int64_t span_;  // Outputs per line and task: whole blocks.
  int64_t spans_;
};

}  // namespace

std::size_t scratch_bytes(const AveragePass& pass, int threads) {
  const Averager averager(pass);
  return std::min<int64_t>(threads, averager.tasks()) * averager.scratch_per_thread() *
         sizeof(double);
}

void run_pass(const AveragePass& pass, int threads, void* scratch) {
  const Averager averager(pass);
  parallel_for(averager.tasks(), static_cast<int>(std::min<int64_t>(threads, averager.tasks())),
               [&](int64_t begin, int64_t end, int thread) {
                 averager.run(
                     begin, end,
                     static_cast<double*>(scratch) + thread * averager.scratch_per_thread());
               });
}

}  // namespace smemkit::cpu
