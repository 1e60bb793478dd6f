#pragma once

#include "engines/cascade/strip_lines.cuh"
#include "engines/cascade/strip_rows.cuh"

// Mirrored weighted means of 8- and 16-bit integers, truncated as SciPy's are. Fused
// multiplications estimate each sum. That gives the right whole part unless the sum is very near a
// whole number, as in a flat region. Only then is it summed again in SciPy's order.
namespace smemkit::cascade {

/// One part of a line of pairs, as doubles whose low words are its keys.
template <class Step>
struct KeyLine {
  const uint16_t* first;
  Step step;
  /// With a high word of 0 they are subnormal, and so are their sums. Those are then fixed-point
  /// numbers, with the whole part in the high word, and nothing needs converting.
  int high_word = 0;

  __device__ __forceinline__ double operator[](int k) const {
    return __hiloint2double(high_word, first[2 * k * step]);
  }
  [[nodiscard]] __device__ __forceinline__ KeyLine from(int k) const {
    return {first + 2 * k * step, step, high_word};
  }
};

/// The integers that a line's keys stand for, over `KeySums::kScale`.
template <class Step>
struct IntegerLine {
  /// Of 2^20, whose last bit is worth 2^-32.
  static constexpr int kHighWord = 0x41300000;

  KeyLine<Step> keys;
  int zero_key;

  __device__ __forceinline__ double operator[](int k) const {
    return keys[k] - __hiloint2double(kHighWord, zero_key);
  }
  [[nodiscard]] __device__ __forceinline__ IntegerLine from(int k) const {
    return {keys.from(k), zero_key};
  }
};

/// Calls `take(k, estimate)` for each window. Their radius is from 1 to `kRadius`, and their
/// weights start at the centre.
template <int kRadius, int kRun, class Step, class Take>
__device__ __forceinline__ void estimate_few_taps(KeyLine<Step> line, int length,
                                                  const double* weights, double start, Take take) {
  if constexpr (kRadius > 0) {
    if (length < 2 * kRadius)
      return estimate_few_taps<kRadius - 1, kRun>(line, length, weights, start, take);
    double keys[kRun + 2 * kRadius];
#pragma unroll
    for (int k = 0; k < kRun + 2 * kRadius; ++k) keys[k] = line[k];
#pragma unroll
    for (int k = 0; k < kRun; ++k) {
      double sum = start;
#pragma unroll
      for (int tap = -kRadius; tap <= kRadius; ++tap)
        sum = fma(keys[k + kRadius + tap], weights[tap < 0 ? -tap : tap], sum);
      take(k, sum);
    }
  }
}

/// For any odd length.
template <int kRun, class Step>
__device__ __forceinline__ void estimate_taps(double (&sums)[kRun], KeyLine<Step> line, int length,
                                              const double* weights, double start) {
  double keys[kRun];
#pragma unroll
  for (int k = 0; k < kRun; ++k) {
    keys[k] = line[k];
    sums[k] = fma(keys[k], weights[0], start);
  }
#pragma unroll 1
  for (;; length -= kRun, weights += kRun, line = line.from(kRun)) {
#pragma unroll
    for (int tap = 1; tap <= kRun; ++tap) {
      if (tap % 2 == 1 && tap == length) return;
      keys[tap - 1] = line[kRun - 1 + tap];
#pragma unroll
      for (int k = 0; k < kRun; ++k) sums[k] = fma(keys[(k + tap) % kRun], weights[tap], sums[k]);
    }
  }
}

/// A run of results of a pass of mirrored weights.
template <int kRun, class Step>
class KeySummer {
 public:
  __device__ KeySummer(Line<KeyPair, Step> line, const StripProgram& program, const StripPass& pass)
      : line_(line),
        weights_(reinterpret_cast<const double*>(program.weights) + pass.first_chord.first_weight),
        length_(pass.first_chord.length),
        facts_(pass.key_sums) {}

  /// Returns a bit for each part whose results are in doubt.
  __device__ __forceinline__ int estimate(KeyPair (&results)[kRun]) const {
    constexpr int kMostHeldRadius = std::is_same_v<Step, int> ? 0 : KeySums::kHeldRadius;
    const auto start = with_same_bits<double>(facts_.start);
    uint32_t least_fraction;
    int doubts = 0;
    const auto take = [&](int k, double sum) {
      least_fraction = min(least_fraction, static_cast<uint32_t>(__double2loint(sum)));
      // The second part pushes the first to its place.
      results[k].bits = __byte_perm(results[k].bits, __double2hiint(sum), 0x5432);
    };
    clear(results);
#pragma unroll 1
    for (int part = 0; part < 2; ++part) {
      least_fraction = ~0U;
      if (length_ > 1 && length_ <= 2 * kMostHeldRadius + 1) {
        estimate_few_taps<kMostHeldRadius, kRun>(keys(part), length_, facts_.held_weights, start,
                                                 take);
      } else {
#pragma unroll
        for (int first = 0; first < kRun; first += kHalf) {
          double sums[kHalf];
          estimate_taps(sums, keys(part).from(first), length_, weights_, start);
#pragma unroll
          for (int k = 0; k < kHalf; ++k) take(first + k, sums[k]);
        }
      }
      doubts |= int{least_fraction < 2 * KeySums::kError} << part;
    }
    if (facts_.zero_key != 0) {
      // Negative sums, whose keys lack that bit, are truncated upwards.
      const int bit = 31 - __clz(facts_.zero_key);
#pragma unroll
      for (KeyPair& pair : results) pair.bits += ~pair.bits >> bit & 0x10001;
    }
    return doubts;
  }

  /// Sums those parts again. Where all the windows hold one value, one sum serves them.
  __device__ __forceinline__ void settle(KeyPair (&results)[kRun], int doubts) const {
    const uint32_t first = line_[0].bits;
    uint32_t changes = 0;
#pragma unroll 4
    for (int k = 1; k < kRun - 1 + length_; ++k) changes |= line_[k].bits ^ first;
#pragma unroll 1
    for (int part = 0; part < 2; ++part) {
      if ((doubts >> part & 1) == 0) continue;
      const IntegerLine<Step> integers{keys(part, IntegerLine<Step>::kHighWord), facts_.zero_key};
      const auto with_sum = [&](KeyPair pair, double sum) {
        const int key = __double2int_rz(sum) + facts_.zero_key;
        return KeyPair{__byte_perm(pair.bits, key, part == 0 ? 0x3254 : 0x5410)};
      };
      if ((changes >> 16 * part & 0xffff) == 0) {
        const double sum = flat_sum(integers[0]);
#pragma unroll
        for (KeyPair& pair : results) pair = with_sum(pair, sum);
        continue;
      }
#pragma unroll 1
      for (int done = 0; done < kRun; done += kFew) {
        double sums[kFew];
        sum_pairs(sums, integers.from(done), length_, weights_, 1);
        KeyPair settled[kFew];
#pragma unroll
        for (int k = 0; k < kFew; ++k) settled[k] = with_sum(results[k], sums[k]);
#pragma unroll
        for (int k = 0; k < kRun; ++k)
          results[k] = k < kRun - kFew ? results[k + kFew] : settled[k % kFew];
      }
    }
  }

 private:
  /// Registers hold so many estimates, or so many sums in order, beside the results.
  static constexpr int kHalf = kRun / 2;
  static constexpr int kFew = 4;

  [[nodiscard]] __device__ __forceinline__ double flat_sum(double value) const {
    double sum = __dmul_rn(value, weights_[length_ / 2]);
#pragma unroll 1
    for (int tap = 0; tap < length_ / 2; ++tap) sum = add_pair(sum, value, value, 1, weights_[tap]);
    return sum;
  }
  [[nodiscard]] __device__ KeyLine<Step> keys(int part, int high_word = 0) const {
    return {reinterpret_cast<const uint16_t*>(line_.first) + part, line_.step, high_word};
  }

  Line<KeyPair, Step> line_;
  const double* weights_;
  int length_;
  const KeySums& facts_;
};

/// As `filter_line`. A pass of chords is a copy.
template <int kRun, class Step>
__device__ __forceinline__ void sum_keys(KeyPair (&results)[kRun], Line<KeyPair, Step> line,
                                         const StripProgram& program, const StripPass& pass) {
  line.first += pass.first_chord.offset;
  if (pass.kind == StripPass::Kind::kChords) {
#pragma unroll
    for (int k = 0; k < kRun; ++k) results[k] = line[k];
    return;
  }
  const KeySummer<kRun, Step> summer(line, program, pass);
  if (const int doubts = summer.estimate(results)) summer.settle(results, doubts);
}

/// The last runs of a pass across read cells that no pass writes, which must not look flat. The
/// whole block calls.
__device__ __forceinline__ void fill_unevenly(KeyPair* results) {
#pragma unroll 1
  for (uint32_t k = threadIdx.x; k < StripShape<KeyPair>::kResultCells; k += kStripCells)
    results[k] = {k * k % 256 * 0x10001};
}

}  // namespace smemkit::cascade
