#include <cmath>

#include "backend/scratch.hpp"
#include "ops/common/cpu_tiling.hpp"
#include "ops/matmul/cpu_blas.hpp"
#include "ops/matmul/problem.hpp"

namespace smemkit {
namespace cpu {
namespace {

// Multiply-adds per product: up to the first, a call of the BLAS costs more than plain loops; up to
// the second, the BLAS uses one thread, so we spread the batch.
constexpr double kTinyProduct = 128;
constexpr double kSmallProduct = 64 * 64 * 64;
// OpenBLAS has work buffers for only so many callers at once.
constexpr int kMostBlasCallers = 32;
constexpr int64_t kLeastBlockSide = 256;
constexpr int64_t kMostBlockSide = 2048;

/// The axes of a, b and out, which are arrays 0, 1 and 2.
struct Shape {
  Axes batch;
  Axis m;
  Axis n;
  Axis k;

  [[nodiscard]] double multiply_adds() const {
    return static_cast<double>(m.extent * n.extent) * static_cast<double>(k.extent);
  }
};

Shape shape_of(const MatmulProblem& problem) {
  Axes axes = axes_of({&problem.a, &problem.b, &problem.out});
  const Offsets rows = axes.end()[-2].strides;
  const Offsets cols = axes.back().strides;
  Shape shape{.m = {axes.end()[-2].extent, {rows[0], 0, rows[2]}},
              .n = {problem.out.shape().end()[-1], {0, cols[1], cols[2]}},
              .k = {axes.back().extent, {cols[0], rows[1], 0}}};
  for (Axis* axis : {&shape.m, &shape.n, &shape.k}) {
    if (axis->extent <= 1) axis->strides = {};
  }
  axes.resize(axes.size() - 2);
  shape.batch = simplified(axes, 2);
  // A stack of matrices times one matrix is one taller product, if the rows are evenly spaced.
  if (!shape.batch.empty() && shape.batch.back().strides[1] == 0 &&
      shape.multiply_adds() > kTinyProduct) {
    if (const Axes stack = merged({shape.batch.back(), shape.m}); stack.size() == 1) {
      shape.m = stack[0];
      shape.batch.pop_back();
    }
  }
  return shape;
}

template <class T>
void multiply_with_loops(const MatmulProblem& problem, const Shape& shape) {
  const auto* a = static_cast<const T*>(problem.a.data());
  const auto* b = static_cast<const T*>(problem.b.data());
  auto* out = static_cast<T*>(problem.out.mutable_data());
  const Tiling batch(shape.batch, {}, {});
  const int threads = threads_for(batch.count(), batch.count() * (shape.multiply_adds() + 1));
  parallel_for(batch.count(), threads, [&](int64_t begin, int64_t end, int /*thread*/) {
    batch.for_each(begin, end, [&, m = shape.m, n = shape.n, k = shape.k](const Tile& product) {
      for (int64_t row = 0; row < m.extent; ++row) {
        for (int64_t col = 0; col < n.extent; ++col) {
          const int64_t a_first = product.offsets[0] + row * m.strides[0];
          const int64_t b_first = product.offsets[1] + col * n.strides[1];
          Arithmetic<T> sum = 0;
          for (int64_t inner = 0; inner < k.extent; ++inner) {
            sum += cast<Arithmetic<T>>(a[a_first + inner * k.strides[0]]) *
                   cast<Arithmetic<T>>(b[b_first + inner * k.strides[1]]);
          }
          out[product.offsets[2] + row * m.strides[2] + col * n.strides[2]] = cast<T>(sum);
        }
      }
    });
  });
}

/// Multiplies through the BLAS, in `T`. A matrix that it cannot take, for its type or its strides,
/// goes through scratch memory a block at a time.
template <class T>
class BlasProducts {
 public:
  BlasProducts(const MatmulProblem& problem, const Shape& shape)
      : shape_(shape),
        a_(readable(problem.a)),
        b_(readable(problem.b)),
        out_(writable(problem.out)),
        load_(converter(problem.a.dtype(), dtype_of<T>())),
        store_(converter(dtype_of<T>(), problem.out.dtype())) {
    const auto needs_packing = [&](const Axis& rows, const Axis& cols, int array) {
      return problem.out.dtype() != dtype_of<T>() ||
             !blas_takes(rows.extent, cols.extent, rows.strides[array], cols.strides[array]);
    };
    const bool packs_a = needs_packing(shape.m, shape.k, 0);
    const bool packs_b = needs_packing(shape.k, shape.n, 1);
    const bool packs_out = needs_packing(shape.m, shape.n, 2);
    choose_blocks(packs_a || packs_b || packs_out);
    a_room_ = packs_a ? block_m_ * block_k_ : 0;
    b_room_ = packs_b ? block_k_ * block_n_ : 0;
    out_room_ = packs_out ? block_m_ * block_n_ : 0;
  }

  void run(Stream stream) const {
    const Tiling batch(shape_.batch, {}, {});
    const double work = shape_.multiply_adds();
    const int threads =
        work > kSmallProduct
            ? 1
            : std::min(threads_for(batch.count(), batch.count() * work / 8), kMostBlasCallers);
    const int64_t room = a_room_ + b_room_ + out_room_;
    const Scratch scratch(threads * room * sizeof(T), Device::cpu(), stream);
    parallel_for(batch.count(), threads, [&](int64_t begin, int64_t end, int thread) {
      batch.for_each(begin, end, [&](const Tile& product) {
        for (int64_t row = 0; row < shape_.m.extent; row += block_m_) {
          for (int64_t col = 0; col < shape_.n.extent; col += block_n_) {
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
    const int64_t m = shape_.m.extent;
    const int64_t n = shape_.n.extent;
    const int64_t k = shape_.k.extent;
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
    const auto& [batch, m, n, k] = shape_;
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

  Shape shape_;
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

template <class T>
void multiply(const MatmulProblem& problem, Stream stream) {
  const Shape shape = shape_of(problem);
  if (shape.multiply_adds() <= kTinyProduct) return multiply_with_loops<T>(problem, shape);
  BlasProducts<Arithmetic<T>>(problem, shape).run(stream);
}

}  // namespace
}  // namespace cpu

void matmul_cpu(const MatmulProblem& problem, Stream stream) {
  switch (problem.out.dtype()) {
    case DType::kFloat16:
      return cpu::multiply<Float16>(problem, stream);
    case DType::kBFloat16:
      return cpu::multiply<BFloat16>(problem, stream);
    case DType::kFloat32:
      return cpu::multiply<float>(problem, stream);
    default:
      return cpu::multiply<double>(problem, stream);
  }
}

}  // namespace smemkit
