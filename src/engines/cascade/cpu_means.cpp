// Means along one axis on the CPU: by a running sum where that is exact, and otherwise by doubling.

#include <algorithm>
#include <cmath>

#include "backend/cpu_simd.hpp"
#include "engines/cascade/cpu_pass.hpp"
#include "engines/common/cpu_lanes.hpp"

namespace smemkit::cascade {
namespace {

// Doubling is quicker for shorter windows.
constexpr int64_t kLeastRunningWindow = 7;
// With so many lines side by side, vectors take them together.
constexpr int64_t kLeastLinesInVectors = 8;

/// `count` windows, each of `window` cells that lie `step` apart.
struct Windows {
  int64_t count;
  int64_t window;
  int64_t step;
};

/// `target` may be `first`, with `second` further on in it.
void add_lines(double* target, const double* first, const double* second, int64_t count) {
#pragma GCC ivdep
  for (int64_t k = 0; k < count; ++k) target[k] = first[k] + second[k];
}

/// The source becomes the sums of 2, 4, 8 and so on, from which the target takes the binary digits
/// of the window.
void sum_by_doubling(Windows windows, double* source, double* target) {
  const auto [count, window, step] = windows;
  for (int64_t length = 1; length <= window; length *= 2) {
    const int64_t done = window & (length - 1);
    if ((window & length) != 0 && done == 0) std::copy_n(source, count, target);
    if ((window & length) != 0 && done != 0) add_lines(target, target, source + done * step, count);
    if (2 * length <= window)
      add_lines(source, source, source + length * step, count + (window - 2 * length) * step);
  }
}

/// Whether all are whole, and so small that no sum of 2^20 of them is rounded.
bool add_exactly(const double* cells, int64_t count) {
  constexpr double kDropsFractions = 0x1p52;
  int64_t misfits = 0;
#pragma omp simd reduction(+ : misfits)
  for (int64_t k = 0; k < count; ++k) {
    const double size = std::fabs(cells[k]);
    misfits += std::min(size + kDropsFractions - kDropsFractions, 0x1p32) == size ? 0 : 1;
  }
  return misfits == 0;
}

/// Given the first sum of a contiguous line, moves four windows on at a time.
void run_along_line(int64_t count, int64_t window, const double* source, double* target) {
  using Lanes = cpu::Unaligned<cpu::Four>;
  int64_t done = 1;
  const auto go_on_to = [&](int64_t end) {
    for (; done < end; ++done)
      target[done] = target[done - 1] + (source[done - 1 + window] - source[done - 1]);
  };
  go_on_to(std::min<int64_t>(count, 4));
  if (done < 4) return;
  for (cpu::Four sums = reinterpret_cast<Lanes*>(target)->lanes; done + 4 <= count; done += 4) {
    cpu::Four change = -cpu::Four{};
    for (int64_t first = done - 4; first < done; ++first) {
      change += reinterpret_cast<const Lanes*>(source + first + window)->lanes -
                reinterpret_cast<const Lanes*>(source + first)->lanes;
    }
    reinterpret_cast<Lanes*>(target + done)->lanes = sums += change;
  }
  go_on_to(count);
}

void sum_by_running(int64_t count, int64_t window, int64_t step, const double* source,
                    double* target) {
  const double* entering = source + window * step;
  const int64_t lines = std::min(step, count);
  if (step >= kLeastLinesInVectors) {
    std::copy_n(source, lines, target);
    for (int64_t k = 1; k < window; ++k) add_lines(target, target, source + k * step, lines);
    for (int64_t first = 0; first < count - step; first += step) {
      const int64_t end = std::min(first + step, count - step);
#pragma GCC ivdep
      for (int64_t k = first; k < end; ++k) target[k + step] = target[k] + entering[k] - source[k];
    }
    return;
  }
  for (int64_t line = 0; line < lines; ++line) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t k = 0; k < window; ++k) sum += source[line + k * step];
    target[line] = sum;
    if (step == 1) return run_along_line(count, window, source, target);
    for (int64_t k = line; k < count - step; k += step)
      target[k + step] = sum += entering[k] - source[k];
  }
}

/// Only an integer result may run, since a difference loses the sign of a zero.
void take_means(Windows windows, bool gives_integers, double* source, double* target) {
  const auto [count, window, step] = windows;
  if (gives_integers && window >= kLeastRunningWindow &&
      add_exactly(source, count + (window - 1) * step)) {
    sum_by_running(count, window, step, source, target);
  } else {
    sum_by_doubling(windows, source, target);
  }
  for (int64_t k = 0; k < count; ++k) target[k] /= static_cast<double>(window);
}

}  // namespace

CpuPass mean_pass(const Stage& stage, const PassShape& shape, DType result) {
  const Windows windows{shape.count(), stage.volume(), shape.pitches[stage.longest_axis()]};
  return {[windows, result](void* source, void* target, std::byte* /*workspace*/) {
    cpu::vectorised<take_means>()(windows, !is_floating(result), static_cast<double*>(source),
                                  static_cast<double*>(target));
  }};
}

}  // namespace smemkit::cascade
