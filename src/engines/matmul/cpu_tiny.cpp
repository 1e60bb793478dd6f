#include "engines/matmul/cpu_tiny.hpp"

#include "backend/cpu_simd.hpp"
#include "engines/common/cpu_tiling.hpp"

namespace smemkit::cpu {
namespace {

// Multiply-adds, of a vector or a scalar, that take about as long as a call of OpenBLAS (Zen 3).
constexpr double kMostSteps = 512;
constexpr int64_t kWide = 16;
constexpr int64_t kNarrow = 4;

/// `kColumns` neighbouring columns of the product; more than one only if they are contiguous in b.
template <class T, int kColumns>
void multiply_columns(Source a, Source b, Target out, int64_t m, int64_t k, int64_t first) {
  using Sum = Arithmetic<T>;
  for (int64_t row = 0; row < m; ++row) {
    std::array<Sum, kColumns> sums{};
    for (int64_t inner = 0; inner < k; ++inner) {
      const Sum left =
          cast<Sum>(static_cast<const T*>(a.data)[row * a.row_stride + inner * a.col_stride]);
      const T* right = static_cast<const T*>(b.data) + inner * b.row_stride + first * b.col_stride;
#pragma omp simd
      for (int col = 0; col < kColumns; ++col) sums[col] += left * cast<Sum>(right[col]);
    }
    for (int col = 0; col < kColumns; ++col) {
      static_cast<T*>(out.data)[row * out.row_stride + (first + col) * out.col_stride] =
          cast<T>(sums[col]);
    }
  }
}

template <class T>
void multiply(Source a, Source b, Target out, int64_t m, int64_t n, int64_t k) {
  int64_t col = 0;
  if (b.col_stride == 1) {
    for (; col + kWide <= n; col += kWide) multiply_columns<T, kWide>(a, b, out, m, k, col);
    for (; col + kNarrow <= n; col += kNarrow) multiply_columns<T, kNarrow>(a, b, out, m, k, col);
  }
  for (; col < n; ++col) multiply_columns<T, 1>(a, b, out, m, k, col);
}

auto multiplier(DType dtype) {
  if (dtype == DType::kFloat16) return vectorised<multiply<Float16>>();
  if (dtype == DType::kBFloat16) return vectorised<multiply<BFloat16>>();
  return dtype == DType::kFloat32 ? vectorised<multiply<float>>() : vectorised<multiply<double>>();
}

}  // namespace

bool is_tiny(const ProductAxes& axes) {
  const int64_t n = axes.n.extent;
  const int64_t passes = axes.n.strides[1] == 1 ? n / kWide + n % kWide / kNarrow + n % kNarrow : n;
  return static_cast<double>(axes.m.extent * axes.k.extent) * static_cast<double>(passes) <=
         kMostSteps;
}

void multiply_tiny(const MatmulProblem& problem, const ProductAxes& axes) {
  const auto multiply_one = multiplier(problem.out.dtype());
  const auto a = readable(problem.a);
  const auto b = readable(problem.b);
  const auto out = writable(problem.out);
  const Tiling batch(axes.batch, {}, {});
  const int threads = threads_for(batch.count(), batch.count() * (axes.multiply_adds() + 1));
  parallel_for(batch.count(), threads, [&](int64_t begin, int64_t end, int /*thread*/) {
    batch.for_each(begin, end, [&](const Tile& product) {
      multiply_one({a.at(product.offsets[0]), axes.m.strides[0], axes.k.strides[0]},
                   {b.at(product.offsets[1]), axes.k.strides[1], axes.n.strides[1]},
                   {out.at(product.offsets[2]), axes.m.strides[2], axes.n.strides[2]},
                   axes.m.extent, axes.n.extent, axes.k.extent);
    });
  });
}

}  // namespace smemkit::cpu
