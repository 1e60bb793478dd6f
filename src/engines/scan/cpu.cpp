#include "backend/cpu_simd.hpp"
#include "backend/dtype_traits.hpp"
#include "backend/visit_dtype.hpp"
#include "engines/common/cpu_lines.hpp"
#include "engines/common/cpu_operators.hpp"
#include "engines/scan/cpu_tile.hpp"
#include "engines/scan/problem.hpp"

// Lines are cut into segments by their shape alone, and a result is the carry from the earlier
// segments combined with a running value within its own. One thread can go through the segments in
// order; several first find the segments' totals. Both ways give the same bits.
namespace smemkit {
namespace cpu {
namespace {

constexpr int64_t kTileElements = 2048;
constexpr int64_t kMostLines = 512;
constexpr int64_t kSegmentElements = 32 * 1024;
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
        segment_rows_(kSegmentElements / lines_.width()),
        segments_(ceil_div(lines_.along().extent, segment_rows_)),
        elements_(problem.in.size()),
        exclusive_(problem.exclusive) {}

  void run() const {
    const int64_t groups = lines_.groups().count();
    const int threads = threads_for(groups * segments_, elements_);
    // Finding the totals first nearly doubles the work, so it must at least double the threads.
    if (segments_ > 1 && threads >= 2 * groups) return run_segments_side_by_side(threads);
    parallel_for(groups, threads_for(groups, elements_), [&](int64_t begin, int64_t end, int) {
      Row carries;
      Row totals;
      lines_.groups().for_each(begin, end, [&](const Tile& group) {
        std::fill_n(carries.data(), group.cols, identity_);
        for (int64_t segment = 0; segment < segments_; ++segment) {
          if (segment > 0) combine_rows_(carries.data(), totals.data(), group.cols);
          scan_segment(group, segment, carries.data(), totals.data());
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

  /// Each thread totals a segment, takes its turn with the carry, and scans the segment while it is
  /// still in the cache.
  void run_segments_side_by_side(int threads) const {
    Row passed_on;
    Progress turns;
    parallel_in_order(lines_.groups().count() * segments_, threads, [&](int64_t task) {
      const Tile group = lines_.groups().tile(task / segments_);
      const int64_t segment = task % segments_;
      Row carries;
      Row totals;
      scan_segment(group, segment, nullptr, totals.data());
      turns.wait_for(task);
      if (segment == 0) passed_on.fill(identity_);
      std::copy_n(passed_on.data(), group.cols, carries.data());
      combine_rows_(passed_on.data(), totals.data(), group.cols);
      turns.advance();
      scan_segment(group, segment, carries.data(), totals.data());
    });
  }

  /// Without `carries`, it only finds the totals.
  void scan_segment(const Tile& group, int64_t segment, const T* carries, T* totals) const {
    const bool stores = carries != nullptr;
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
void accumulate(const ScanProblem& problem) {
  if (is_floating(problem.in.dtype())) {
    Scan<double>(problem, Op{}, Op::template kIdentity<double>).run();
  } else {
    Scan<uint64_t>(problem, Op{}, Op::template kIdentity<uint64_t>).run();
  }
}

/// The identity is the extreme of the array's own type, since an exclusive scan shows it.
template <class Op>
void select(const ScanProblem& problem) {
  const DType dtype = problem.in.dtype();
  if (is_floating(dtype)) return accumulate<Op>(problem);
  const uint64_t identity =
      visit_real<float, float>(dtype, [&]<class T>(std::type_identity<T>) -> uint64_t {
        if constexpr (std::is_integral_v<T>) {
          constexpr T kExtreme = Op::template kIdentity<T>;
          return dtype == DType::kBool ? kExtreme & 1 : kExtreme;
        }
        return 0;
      });
  if (dtype == DType::kUInt64) {
    Scan<uint64_t>(problem, Op{}, identity).run();
  } else {
    Scan<int64_t>(problem, Op{}, static_cast<int64_t>(identity)).run();
  }
}

}  // namespace
}  // namespace cpu

void scan_cpu(const ScanProblem& problem, Stream /*stream*/) {
  switch (problem.op) {
    case ScanOp::kSum:
      return cpu::accumulate<cpu::Sum>(problem);
    case ScanOp::kProd:
      return cpu::accumulate<cpu::Product>(problem);
    case ScanOp::kMin:
      return cpu::select<cpu::Min>(problem);
    case ScanOp::kMax:
      return cpu::select<cpu::Max>(problem);
  }
}

}  // namespace smemkit
