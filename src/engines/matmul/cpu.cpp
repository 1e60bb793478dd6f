#include <cmath>

#include "backend/scratch.hpp"
#include "engines/common/cpu_tiling.hpp"
#include "engines/matmul/cpu_blas.hpp"
#include "engines/matmul/cpu_tiny.hpp"

namespace smemkit {
namespace cpu {
namespace {

// Multiply-adds per product between which we spread a batch over threads. Above, the BLAS has
// threads of its own; below, callers spend more time queueing for OpenBLAS's lock than they gain.
constexpr double kLeastSpreadProduct = 14 * 14 * 14;
constexpr double kMostSpreadProduct = 64 * 64 * 64;
// OpenBLAS has work buffers for only so many callers at once.
constexpr int kMostBlasCallers = 32;
constexpr int64_t kLeastBlockSide = 256;
constexpr int64_t kMostBlockSide = 2048;

ProductAxes product_axes(const MatmulProblem& problem) {
  Axes all = axes_of({&problem.a, &problem.b, &problem.out});
  const Offsets rows = all.end()[-2].strides;
  const Offsets cols = all.back().strides;
  ProductAxes axes{.m = {all.end()[-2].extent, {rows[0], 0, rows[2]}},
                   .n = {problem.out.shape().end()[-1], {0, cols[1], cols[2]}},
                   .k = {all.back().extent, {cols[0], rows[1], 0}}};
  for (Axis* axis : {&axes.m, &axes.n, &axes.k}) {
    if (axis->extent <= 1) axis->strides = {};
  }
  all.resize(all.size() - 2);
  axes.batch = simplified(all, 2);
  // A stack of matrices times one matrix is one taller product, if the rows are evenly spaced.
  if (!axes.batch.empty() && axes.batch.back().strides[1] == 0 && !is_tiny(axes)) {
    if (const Axes stack = merged({axes.batch.back(), axes.m}); stack.size() == 1) {
      axes.m = stack[0];
      axes.batch.pop_back();
    }
  }
  return axes;
}

/// Multiplies through the BLAS, in `T`. A matrix that it cannot take, for its type or its strides,
/// goes through scratch memory a block at a time.
template <class T>
class BlasProducts {
 public:
  BlasProducts(const MatmulProblem& problem, const ProductAxes& axes)
      : axes_(axes),
        a_(readable(problem.a)),
        b_(readable(problem.b)),
        out_(writable(problem.out)),
        load_(converter(problem.a.dtype(), dtype_of<T>())),
        store_(converter(dtype_of<T>(), problem.out.dtype())) {
    const auto needs_packing = [&](const Axis& rows, const Axis& cols, int array) {
      return problem.out.dtype() != dtype_of<T>() ||
             !blas_takes(rows.extent, cols.extent, rows.strides[array], cols.strides[array]);
    };
    const bool packs_a = needs_packing(axes.m, axes.k, 0);
    const bool packs_b = needs_packing(axes.k, axes.n, 1);
    const bool packs_out = needs_packing(axes.m, axes.n, 2);
    choose_blocks(packs_a || packs_b || packs_out);
    a_room_ = packs_a ? block_m_ * block_k_ : 0;
    b_room_ = packs_b ? block_k_ * block_n_ : 0;
    out_room_ = packs_out ? block_m_ * block_n_ : 0;
  }

  void run(Stream stream) const {
    const Tiling batch(axes_.batch, {}, {});
    const double work = axes_.multiply_adds();
    const int threads =
        work < kLeastSpreadProduct || work > kMostSpreadProduct
            ? 1
            : std::min(threads_for(batch.count(), batch.count() * work / 8), kMostBlasCallers);
    const int64_t room = a_room_ + b_room_ + out_room_;
    const Scratch scratch(threads * room * sizeof(T), Device::cpu(), stream);
    parallel_for(batch.count(), threads, [&](int64_t begin, int64_t end, int thread) {
      batch.for_each(begin, end, [&](const Tile& product) {
        for (int64_t row = 0; row < axes_.m.extent; row += block_m_) {
          for (int64_t col = 0; col < axes_.n.extent; col += block_n_) {
            multiply_block(product.offsets, row, col, scratch.data<T>() + thread * room);
          }
        }
      });
    });
  }

 private:
  /// Packed blocks are as large as the BLAS likes, while the three together stay smaller than the
  /// largest matrix. What a short axis leaves unused goes to the others.
  void choose_blocks(bool packs) {
    const int64_t m = axes_.m.extent;
    const int64_t n = axes_.n.extent;
    const int64_t k = axes_.k.extent;
    const auto largest = static_cast<double>(std::max({m * n, m * k, k * n}));
    const int64_t side = packs ? std::clamp(static_cast<int64_t>(std::sqrt(largest / 6)),
                                            kLeastBlockSide, kMostBlockSide)
                               : kBlasLimit;
    const auto block = [&](int64_t extent, int64_t widest_other) {
      const int64_t most = std::max(side, kLeastBlockSide * kLeastBlockSide / widest_other);
      return ceil_div(extent, ceil_div(extent, most));
    };
    block_m_ = block(m, std::max(n, k));
    block_n_ = block(n, std::max(m, k));
    block_k_ = block(k, std::max(m, n));
  }

  /// Keeps the matrix's own orientation, which makes the copy a plain one.
  [[nodiscard]] Source packed(Source matrix, int64_t rows, int64_t cols, T* room) const {
    const bool by_rows = std::abs(matrix.col_stride) <= std::abs(matrix.row_stride);
    const Target dense{room, by_rows ? cols : 1, by_rows ? 1 : rows};
    load_(matrix, dense, rows, cols);
    return {room, dense.row_stride, dense.col_stride};
  }

  void multiply_block(const Offsets& offsets, int64_t row, int64_t col, T* room) const {
    const auto& [batch, m, n, k] = axes_;
    const int64_t rows = std::min(block_m_, m.extent - row);
    const int64_t cols = std::min(block_n_, n.extent - col);
    const Target out{out_.at(offsets[2] + row * m.strides[2] + col * n.strides[2]), m.strides[2],
                     n.strides[2]};
    const Target sums = out_room_ > 0 ? Target{room + a_room_ + b_room_, cols, 1} : out;
    for (int64_t inner = 0; inner < k.extent; inner += block_k_) {
      const int64_t depth = std::min(block_k_, k.extent - inner);
      Source a{a_.at(offsets[0] + row * m.strides[0] + inner * k.strides[0]), m.strides[0],
               k.strides[0]};
      Source b{b_.at(offsets[1] + inner * k.strides[1] + col * n.strides[1]), k.strides[1],
               n.strides[1]};
      if (a_room_ > 0) a = packed(a, rows, depth, room);
      if (b_room_ > 0) b = packed(b, depth, cols, room + a_room_);
      blas_multiply<T>(a, b, sums, rows, cols, depth, /*adds=*/inner > 0);
    }
    if (out_room_ > 0) store_({sums.data, cols, 1}, out, rows, cols);
  }

  ProductAxes axes_;
  Elements<const void> a_;
  Elements<const void> b_;
  Elements<void> out_;
  Convert load_;
  Convert store_;
  int64_t block_m_ = 0;
  int64_t block_n_ = 0;
  int64_t block_k_ = 0;
  // Elements of scratch per thread; 0 for a matrix that is used where it lies.
  int64_t a_room_ = 0;
  int64_t b_room_ = 0;
  int64_t out_room_ = 0;
};

}  // namespace
}  // namespace cpu

void matmul_cpu(const MatmulProblem& problem, Stream stream) {
  const cpu::ProductAxes axes = cpu::product_axes(problem);
  if (cpu::is_tiny(axes)) {
    cpu::multiply_tiny(problem, axes);
  } else if (problem.out.dtype() == DType::kFloat64) {
    cpu::BlasProducts<double>(problem, axes).run(stream);
  } else {
    cpu::BlasProducts<float>(problem, axes).run(stream);
  }
}

}  // namespace smemkit
