#include "backend/cpu_simd.hpp"
#include "backend/dtype_traits.hpp"
#include "backend/scratch.hpp"
#include "backend/visit_dtype.hpp"
#include "ops/common/cpu_lines.hpp"
#include "ops/common/cpu_operators.hpp"
#include "ops/scan/cpu_tile.hpp"
#include "ops/scan/problem.hpp"

// Lines are cut into segments by their shape alone, and a result is the carry from the earlier
// segments combined with a running value within its own. One thread can go through the segments in
// order; several first find the segments' totals. Both ways give the same bits.
namespace smemkit {
namespace cpu {
namespace {

constexpr int64_t kTileElements = 2048;
constexpr int64_t kMostLines = 512;
constexpr int64_t kSegmentElements = 16 * 1024;
// One 8-byte carry per line and segment stays under 1% of the input.
constexpr int64_t kLeastSegmentRows = 1024;
// A line of this many elements pays for a tile of its own.
constexpr int64_t kLongLine = 64;

/// A scan in `T`, which is double or a 64-bit integer.
template <class T>
class Scan {
 public:
  template <class Op>
  Scan(const ScanProblem& problem, Op /*op*/, T identity)
      : scan_tile_(vectorised<scan_tile<Op, T, /*kStores=*/true>>()),
        total_tile_(vectorised<scan_tile<Op, T, /*kStores=*/false>>()),
        combine_rows_(combine_rows<Op, T>),
        identity_(identity),
        lines_(problem.in, problem.out, problem.axis, kLongLine, kMostLines),
        in_(readable(problem.in)),
        out_(writable(problem.out)),
        load_(is_usable_in_place(problem.in, 0) ? nullptr
                                                : converter(problem.in.dtype(), dtype_of<T>())),
        store_(is_usable_in_place(problem.out, 1) ? nullptr
                                                  : converter(dtype_of<T>(), problem.out.dtype())),
        segment_rows_(std::max(kSegmentElements / lines_.width(), kLeastSegmentRows)),
        segments_(ceil_div(lines_.along().extent, segment_rows_)),
        elements_(problem.in.size()),
        exclusive_(problem.exclusive) {}

  void run(Stream stream) const {
    const int64_t groups = lines_.groups().count();
    const int threads = threads_for(groups * segments_, elements_);
    // Finding the totals first nearly doubles the work, so it must at least double the threads.
    if (segments_ > 1 && threads >= 2 * groups) return run_in_two_passes(threads, stream);
    parallel_for(groups, threads_for(groups, elements_), [&](int64_t begin, int64_t end, int) {
      Row carries;
      Row totals;
      lines_.groups().for_each(begin, end, [&](const Tile& group) {
        std::fill_n(carries.data(), group.cols, identity_);
        for (int64_t segment = 0; segment < segments_; ++segment) {
          if (segment > 0) combine_rows_(carries.data(), totals.data(), group.cols);
          scan_segment(group, segment, carries.data(), totals.data(), /*stores=*/true);
        }
      });
    });
  }

 private:
  using Row = std::array<T, kMostLines>;

  [[nodiscard]] bool is_usable_in_place(const View& view, int array) const {
    return size_of(view.dtype()) == sizeof(T) &&
           (lines_.width() < kLeastVectorLines || lines_.groups().cols().strides[array] == 1);
  }

  void run_in_two_passes(int threads, Stream stream) const {
    const int64_t tasks = lines_.groups().count() * segments_;
    const int64_t width = lines_.width();
    const Scratch scratch(tasks * width * sizeof(T), Device::cpu(), stream);
    T* const carries = scratch.data<T>();
    std::fill_n(carries, tasks * width, identity_);
    const auto pass = [&](bool stores) {
      parallel_for(tasks, threads, [&](int64_t begin, int64_t end, int) {
        Row totals;
        for (int64_t task = begin; task < end; ++task) {
          const Tile group = lines_.groups().tile(task / segments_);
          scan_segment(group, task % segments_, carries + task * width, totals.data(), stores);
          if (!stores) std::copy_n(totals.data(), group.cols, carries + task * width);
        }
      });
    };
    pass(/*stores=*/false);
    Row carry;
    Row totals;
    for (int64_t task = 0; task < tasks; ++task) {
      if (task % segments_ == 0) carry.fill(identity_);
      std::copy_n(carries + task * width, width, totals.data());
      std::copy_n(carry.data(), width, carries + task * width);
      combine_rows_(carry.data(), totals.data(), width);
    }
    pass(/*stores=*/true);
  }

  void scan_segment(const Tile& group, int64_t segment, const T* carries, T* totals,
                    bool stores) const {
    alignas(64) std::array<T, kTileElements> tile;
    const int64_t tile_rows = kTileElements / group.cols;
    const int64_t end = std::min((segment + 1) * segment_rows_, lines_.along().extent);
    std::fill_n(totals, group.cols, identity_);
    for (int64_t first = segment * segment_rows_; first < end; first += tile_rows) {
      const int64_t rows = std::min(tile_rows, end - first);
      const Target staged{tile.data(), group.cols, 1};
      Source in = lines_.rows(in_, 0, group, first);
      const Target out = lines_.rows(out_, 1, group, first);
      if (load_ != nullptr) {
        load_(in, staged, rows, group.cols);
        in = {tile.data(), group.cols, 1};
      }
      (stores ? scan_tile_ : total_tile_)(in, store_ != nullptr ? staged : out, rows, group.cols,
                                          carries, totals, exclusive_);
      if (stores && store_ != nullptr) store_({tile.data(), group.cols, 1}, out, rows, group.cols);
    }
  }

  using TileKernel = void (*)(Source, Target, int64_t, int64_t, const T*, T*, bool);

  TileKernel scan_tile_;
  TileKernel total_tile_;
  void (*combine_rows_)(T*, const T*, int64_t);
  T identity_;
  Lines lines_;
  Elements<const void> in_;
  Elements<void> out_;
  // Null for an array that the kernels use where it lies.
  Convert load_;
  Convert store_;
  int64_t segment_rows_;
  int64_t segments_;
  int64_t elements_;
  bool exclusive_;
};

template <class Op>
void accumulate(const ScanProblem& problem, Stream stream) {
  if (is_floating(problem.in.dtype())) {
    Scan<double>(problem, Op{}, Op::template kIdentity<double>).run(stream);
  } else {
    Scan<uint64_t>(problem, Op{}, Op::template kIdentity<uint64_t>).run(stream);
  }
}

/// The identity is the extreme of the array's own type, since an exclusive scan shows it.
template <class Op>
void select(const ScanProblem& problem, Stream stream) {
  const DType dtype = problem.in.dtype();
  if (is_floating(dtype)) return accumulate<Op>(problem, stream);
  const uint64_t identity =
      visit_real<float, float>(dtype, [&]<class T>(std::type_identity<T>) -> uint64_t {
        if constexpr (std::is_integral_v<T>) {
          constexpr T kExtreme = Op::template kIdentity<T>;
          return dtype == DType::kBool ? kExtreme & 1 : kExtreme;
        }
        return 0;
      });
  if (dtype == DType::kUInt64) {
    Scan<uint64_t>(problem, Op{}, identity).run(stream);
  } else {
    Scan<int64_t>(problem, Op{}, static_cast<int64_t>(identity)).run(stream);
  }
}

}  // namespace
}  // namespace cpu

void scan_cpu(const ScanProblem& problem, Stream stream) {
  switch (problem.op) {
    case ScanOp::kSum:
      return cpu::accumulate<cpu::Sum>(problem, stream);
    case ScanOp::kProd:
      return cpu::accumulate<cpu::Product>(problem, stream);
    case ScanOp::kMin:
      return cpu::select<cpu::Min>(problem, stream);
    case ScanOp::kMax:
      return cpu::select<cpu::Max>(problem, stream);
  }
}

}  // namespace smemkit
