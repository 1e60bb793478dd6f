#pragma once

#include "engines/common/element_batch.cuh"
#include "engines/neighbourhood/run_places.cuh"
#include "engines/neighbourhood/values.cuh"

// A ribbon's thread keeps the sums of three rows of results in registers. Each row of inputs that
// it loads adds to them all.
namespace smemkit {

inline constexpr int kConstantLine = INT32_MIN;

/// Written as predicated instructions, because the compiler's own version copies each sum first.
template <int kCount, class T>
__device__ __forceinline__ void add_weighted_if(uint32_t adds, T (&sums)[kCount], T weight,
                                                const T* values) {
#pragma unroll
  for (int k = 0; k < kCount; ++k) {
    if constexpr (std::is_same_v<T, float>) {
      asm("{ .reg .pred p; setp.ne.s32 p, %3, 0; @p fma.rn.f32 %0, %1, %2, %0; }"
          : "+f"(sums[k])
          : "f"(weight), "f"(values[k]), "r"(adds));
    } else {
      asm("{ .reg .pred p; setp.ne.s32 p, %3, 0; @p fma.rn.f64 %0, %1, %2, %0; }"
          : "+d"(sums[k])
          : "d"(weight), "d"(values[k]), "r"(adds));
    }
  }
}

/// A line is one tap along each of the windowed axes that a ribbon does not span.
__device__ __forceinline__ void list_lines(const RunsJob& job, const RunPlace& place,
                                           int (&offsets)[kMostRibbonLines][kRunThreads]) {
  const RunsJob::TapAxis &first = job.cross[0], &second = job.cross[1];
  int line = 0;
#pragma unroll 1
  for (int y = 0; y < second.window; ++y) {
    const int outer = source_along(second, place.cross[1] + y - second.before);
#pragma unroll 1
    for (int x = 0; x < first.window; ++x) {
      const int inner = source_along(first, place.cross[0] + x - first.before);
      offsets[line++][threadIdx.x] = (outer | inner) < 0
                                         ? kConstantLine
                                         : outer * second.stride_bytes + inner * first.stride_bytes;
    }
  }
}

/// The inputs that a row of a ribbon reads along the run's axis.
template <class In>
class RibbonRow {
 public:
  static constexpr int kCount = kRibbonWidth + kRibbonTaps - 1;

  __device__ __forceinline__ RibbonRow(const RunsJob& job, int first) {
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      const int source = source_along(job.along, first - job.along.before + k);
      constants_ |= source < 0 ? 1U << k : 0;
      sources_[k] = max(source, 0);
    }
  }

  template <class Acc>
  __device__ __forceinline__ void load(const RunsJob& job, const char* start, bool is_constant,
                                       Acc (&values)[kCount]) const {
    // A stride that varies keeps the compiler from holding every product in registers.
    const int stride_bytes = is_constant ? 0 : job.along.stride_bytes;
    In raw[kCount];
#pragma unroll
    for (int k = 0; k < kCount; ++k) raw[k] = *element_at<In>(start, sources_[k], stride_bytes);
#pragma unroll
    for (int k = 0; k < kCount; ++k) values[k] = converted<Acc>(raw[k]);
    if (const uint32_t constants = is_constant ? ~0U : constants_; constants != 0) {
#pragma unroll
      for (int k = 0; k < kCount; ++k) {
        if (constants >> k & 1) values[k] = static_cast<Acc>(job.cval);
      }
    }
  }

 private:
  int sources_[kCount];
  uint32_t constants_ = 0;  // A bit for each input that is the constant.
};

template <class In>
__global__ void __launch_bounds__(kRunThreads) ribbon_kernel(const __grid_constant__ RunsJob job) {
  using Acc = Working<In>;
  using Out = std::conditional_t<std::is_integral_v<In>, Acc, In>;
  __shared__ int line_offsets[kMostRibbonLines][kRunThreads];
  const uint32_t thread = blockIdx.x * kRunThreads + threadIdx.x;
  if (thread >= job.threads) return;
  const RunPlace place = place_of(job, thread);
  list_lines(job, place, line_offsets);
  const RibbonRow<In> row(job, place.first);
  const RunsJob::TapAxis& march = job.cross[RunsJob::kMarch];
  const int start = place.cross[RunsJob::kMarch];
  const int leg = min(job.ribbon.leg, march.extent - start);
  const int results_in_run = job.along.extent - place.first;
  char* out = element_at<char>(place.out, place.first, job.out_stride_bytes);

  Pack<Acc, kRibbonWidth> sums[kRibbonTaps] = {};  // Of the rows from `done` on.
#pragma unroll 1
  for (int done = 1 - march.window; done < leg; ++done) {
    const int source = source_along(march, start + done + march.window - 1 - march.before);
    const char* plane = element_at<char>(place.in, max(source, 0), march.stride_bytes);
    const uint32_t in_leg = afresh((1U << min(leg - done, kRibbonTaps) * kRibbonTaps) -
                                   (1U << max(-done, 0) * kRibbonTaps));
#pragma unroll 1
    for (int line = 0; line < job.ribbon.lines; ++line) {
      const int offset = line_offsets[line][threadIdx.x];
      const bool is_constant = (source < 0) | (offset == kConstantLine);
      Acc values[RibbonRow<In>::kCount];
      row.load(job, plane + (is_constant ? 0 : offset), is_constant, values);
      const uint32_t used = job.ribbon.nonzero[line] & in_leg;
#pragma unroll
      for (int tap = 0; tap < kRibbonTaps * kRibbonTaps; tap += kRibbonTaps) {
        if ((used & ((1U << kRibbonTaps) - 1) << tap) == 0) continue;
#pragma unroll
        for (int k = 0; k < kRibbonTaps; ++k) {
          add_weighted_if(used & 1U << (tap + k), sums[tap / kRibbonTaps].at,
                          weight_at<Acc>(job, line * kRibbonTaps * kRibbonTaps + tap + k),
                          values + k);
        }
      }
    }

    if (done >= 0) {
      const auto results =
          to_results<Out>(sums[0], static_cast<Acc>(job.divisor), static_cast<Acc>(job.inverse));
      char* to = element_at<char>(out, start + done, job.ribbon.out_stride_bytes);
#pragma unroll
      for (int k = 0; k < kRibbonWidth; ++k) {
        if (k < results_in_run) *element_at<Out>(to, k, job.out_stride_bytes) = results.at[k];
      }
    }
#pragma unroll
    for (int k = 1; k < kRibbonTaps; ++k) sums[k - 1] = sums[k];
    sums[kRibbonTaps - 1] = {};
  }
}

}  // namespace smemkit
