#include <utility>

#include "backend/cpu_simd.hpp"
#include "backend/visit_dtype.hpp"
#include "engines/common/cpu_elementwise.hpp"
#include "engines/map/problem.hpp"

namespace smemkit {
namespace cpu {
namespace {

enum class Bool : uint8_t {};

template <class T>
T plus(T a, T b) {
  if constexpr (std::is_same_v<T, Bool>) {
    return static_cast<Bool>(static_cast<uint8_t>(a) | static_cast<uint8_t>(b));
  } else {
    return cast<T>(cast<Arithmetic<T>>(a) + cast<Arithmetic<T>>(b));
  }
}

// `sum` may be exactly `a` or `b`, which leaves the iterations independent.
template <class T>
void add_tile(Source a, Source b, Target sum, int64_t rows, int64_t cols) {
  if (a.col_stride == 0) std::swap(a, b);
  const bool contiguous = a.col_stride == 1 && sum.col_stride == 1;
  for (int64_t row = 0; row < rows; ++row) {
    const T* left = static_cast<const T*>(a.data) + row * a.row_stride;
    const T* right = static_cast<const T*>(b.data) + row * b.row_stride;
    T* out = static_cast<T*>(sum.data) + row * sum.row_stride;
    if (contiguous && b.col_stride == 1) {
#pragma omp simd
      for (int64_t col = 0; col < cols; ++col) out[col] = plus(left[col], right[col]);
    } else if (contiguous && b.col_stride == 0) {
      const T scalar = *right;
#pragma omp simd
      for (int64_t col = 0; col < cols; ++col) out[col] = plus(left[col], scalar);
    } else {
      for (int64_t col = 0; col < cols; ++col) {
        out[col * sum.col_stride] = plus(left[col * a.col_stride], right[col * b.col_stride]);
      }
    }
  }
}

auto tile_adder(DType dtype) {
  if (dtype == DType::kBool) return vectorised<add_tile<Bool>>();
  return visit_real<Float16, BFloat16>(dtype, []<class T>(std::type_identity<T>) {
    if constexpr (std::is_integral_v<T>) {
      return vectorised<add_tile<std::make_unsigned_t<T>>>();
    } else {
      return vectorised<add_tile<T>>();
    }
  });
}

}  // namespace
}  // namespace cpu

void add_cpu(const AddProblem& problem, Stream /*stream*/) {
  using namespace cpu;
  const Elementwise plan({&problem.out, &problem.a, &problem.b});
  const Tiling& tiling = plan.tiling();
  const auto add_planes = tile_adder(problem.out.dtype());
  const auto a = readable(problem.a);
  const auto b = readable(problem.b);
  const auto out = writable(problem.out);
  const int threads = threads_for(tiling.count(), problem.out.size());
  parallel_for(tiling.count(), threads, [&](int64_t begin, int64_t end, int /*thread*/) {
    Elementwise::Stage a_stage;
    Elementwise::Stage b_stage;
    tiling.for_each(begin, end, [&](const Tile& tile) {
      add_planes(plan.input(a, 1, tile, a_stage), plan.input(b, 2, tile, b_stage),
                 tiling.plane(out, 0, tile), tile.rows, tile.cols);
    });
  });
}

}  // namespace smemkit
