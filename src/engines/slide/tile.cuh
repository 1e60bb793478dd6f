#pragma once

#include "engines/common/element_batch.cuh"
#include "engines/common/row_pieces.cuh"
#include "engines/common/shared_line.cuh"
#include "engines/common/stretch.hpp"
#include "engines/slide/job.hpp"

namespace smemkit {

/// A block's lines in shared memory, as the working type `T`, whatever the arrays' types, strides
/// and boundary mode. All threads call `load` and `store`, neither of which holds a barrier.
template <class T>
class SlideTile {
 public:
  __device__ SlideTile(const SlideJob& job, T* cells) : job_(job), results_(cells), inputs_(cells) {
    const auto corner = job.corner(blockIdx.x);
    first_line_ = corner.of[0];
    number_ = corner.of[1];
    // Inputs lie within their chunks as they do in an aligned array.
    if (job.in.lanes_go_along) inputs_ += static_cast<int>(job.start) & (kChunk - 1);
  }

  /// The last strip of lines may have blocks to spare.
  [[nodiscard]] __device__ bool is_empty() const { return first_line_ >= job_.lines; }
  [[nodiscard]] __device__ bool has_line(int line) const { return first_line_ + line < job_.lines; }

  /// The line's place in an array that has a row of lines for each tile, or for each lap.
  [[nodiscard]] __device__ int64_t index(int line) const { return index(line, number_); }
  [[nodiscard]] __device__ int64_t index(int line, int64_t row) const {
    return row * job_.lines + min(first_line_ + line, job_.lines - 1);
  }

  [[nodiscard]] __device__ SharedLine<T> inputs(int line) const { return line_of(inputs_, line); }
  /// A result takes the place of its window's first input, or of one just before that.
  [[nodiscard]] __device__ SharedLine<T> results(int line) const { return line_of(results_, line); }

  /// Lines past the array's last repeat it.
  __device__ __forceinline__ void load() const {
    const SlideArray& in = job_.in;
    const Share share = share_of(in);
#pragma unroll 1
    for (int line = share.first_line; line < job_.tile_lines; line += share.line_step) {
      const int64_t source_line = min(first_line_ + line, job_.lines - in.lines_per_lane);
      char* global = in.data + job_.line_offsets(source_line).of[0];
#pragma unroll 1
      for (int cell = 0; cell < job_.cells.per_line;) {
        const bool before_gap = job_.gap > 0 && cell < job_.tile_length;
        const int left = (before_gap ? job_.tile_length : job_.cells.per_line) - cell;
        const int64_t position = first_result() + job_.start + cell + (before_gap ? 0 : job_.gap);
        const Stretch stretch = stretch_at(position, in.length, job_.mode);
        const Strand strand{global + stretch.source * in.stride_bytes,
                            stretch.step * in.stride_bytes, inputs(line).from(cell),
                            static_cast<int>(min(stretch.length, int64_t{left}))};
        if (stretch.source < 0) {
          fill(strand, share);
        } else {
          read(strand, share);
        }
        cell += strand.count;
      }
    }
    device::wait_copies();
  }

  __device__ __forceinline__ void store() const {
    const SlideArray& out = job_.out;
    const Share share = share_of(out);
    const auto count =
        static_cast<int>(min(out.length - first_result(), int64_t{job_.tile_length}));
#pragma unroll 1
    for (int line = share.first_line; line < job_.tile_lines && has_line(line);
         line += share.line_step) {
      char* global = out.data + job_.line_offsets(first_line_ + line).of[1];
      write({global + first_result() * out.stride_bytes, out.stride_bytes, results(line), count},
            share);
    }
  }

 private:
  static constexpr int kChunk = 16 / sizeof(T);
  static constexpr int kBatch = 8;  // Of elements that are converted on their way.
  static constexpr DType kDType = sizeof(T) == 8 ? DType::kFloat64 : DType::kFloat32;

  /// The lines that a thread moves, and its positions in each.
  struct Share {
    int first_line, line_step;
    int first, step;
  };

  /// Evenly spaced elements of an array, and their cells.
  struct Strand {
    char* global;
    int64_t step_bytes;
    SharedLine<T> cells;
    int count;
  };

  [[nodiscard]] __device__ int64_t first_result() const { return number_ * job_.tile_length; }

  [[nodiscard]] __device__ SharedLine<T> line_of(T* cells, int line) const {
    return {cells, line * job_.cells.line_pitch, job_.cells.position_pitch};
  }

  [[nodiscard]] __device__ Share share_of(const SlideArray& array) const {
    int team = threadIdx.x;
    const int lane = array.lanes.split(team);
    const int lanes = array.lanes.value();
    const int teams = array.lanes.divide(blockDim.x);
    if (team >= teams) return {job_.tile_lines};
    if (array.lanes_go_along) return {team, teams, lane, lanes};
    return {lane * array.lines_per_lane, lanes * array.lines_per_lane, team, teams};
  }

  __device__ __forceinline__ void fill(const Strand& strand, const Share& share) const {
    const auto constant = static_cast<T>(job_.cval);
#pragma unroll 1
    for (int index = share.first; index < strand.count; index += share.step) {
      T* cell = &strand.cells[index];
      if (job_.in.lines_per_lane == 1) {
        *cell = constant;
      } else if constexpr (kChunk == 4) {
        *reinterpret_cast<float4*>(cell) = {constant, constant, constant, constant};
      } else {
        *reinterpret_cast<double2*>(cell) = {constant, constant};
      }
    }
  }

  __device__ __forceinline__ void read(const Strand& strand, const Share& share) const {
    if (job_.in.dtype == kDType) {
      return for_each_piece(job_.in, strand, share, [](char* global, T* cell, auto bytes) {
        device::copy_async<decltype(bytes)::value>(cell, global);
      });
    }
    for_each_batch(strand, share, [&](auto address, auto cell) {
      T values[kBatch];
      read_elements(job_.in.dtype, address, values);
#pragma unroll
      for (int k = 0; k < kBatch; ++k) *cell(k) = values[k];
    });
  }

  __device__ __forceinline__ void write(const Strand& strand, const Share& share) const {
    if (job_.out.dtype == kDType) {
      return for_each_piece(job_.out, strand, share, [](char* global, T* cell, auto bytes) {
        using Piece = device::Word<decltype(bytes)::value>;
        __stwb(reinterpret_cast<Piece*>(global), *reinterpret_cast<const Piece*>(cell));
      });
    }
    for_each_batch(strand, share, [&](auto address, auto cell) {
      T values[kBatch];
#pragma unroll
      for (int k = 0; k < kBatch; ++k) values[k] = *cell(k);
      write_elements(job_.out.dtype, address, values);
    });
  }

  /// Calls `move(global, cell, Bytes<n>{})` for this thread's chunks of 16 bytes, and for its
  /// elements that are in none.
  template <class Move>
  __device__ __forceinline__ void for_each_piece(const SlideArray& array, const Strand& strand,
                                                 const Share& share, Move move) const {
    const auto walk = [&](int first, int end, int step, auto bytes) {
      char* global = strand.global + first * strand.step_bytes;
      const int64_t step_bytes = step * strand.step_bytes;
#pragma unroll 2
      for (int index = first; index < end; index += step, global += step_bytes)
        move(as_global(global), &strand.cells[index], bytes);
    };
    const auto shared = static_cast<uint32_t>(__cvta_generic_to_shared(&strand.cells[0]));
    const bool is_chunked = strand.step_bytes == sizeof(T) && job_.cells.position_pitch == 1 &&
                            (reinterpret_cast<uintptr_t>(strand.global) - shared) % 16 == 0;
    int head = strand.count;
    int tail = strand.count;
    int width = 1;
    if (array.lines_per_lane > 1) {
      head = 0;
    } else if (is_chunked) {
      head = min(head, static_cast<int>(-shared % 16 / sizeof(T)));
      tail -= (strand.count - head) & (kChunk - 1);
      width = kChunk;
    }
    walk(head + share.first * width, tail, share.step * width, Bytes<16>{});
    walk(share.first, head, share.step, Bytes<sizeof(T)>{});
#pragma unroll 1
    for (int index = tail + share.first; index < strand.count; index += share.step)
      move(as_global(strand.global) + index * sizeof(T), &strand.cells[index], Bytes<sizeof(T)>{});
  }

  /// Calls `move(address, cell)`, which are functions of 0 to `kBatch` - 1. A thread's last batch
  /// is filled up with its first element.
  template <class Move>
  __device__ __forceinline__ void for_each_batch(const Strand& strand, const Share& share,
                                                 Move move) const {
#pragma unroll 1
    for (int first = share.first; first < strand.count; first += kBatch * share.step) {
      int indices[kBatch] = {first};
      char* addresses[kBatch] = {as_global(strand.global) + first * strand.step_bytes};
#pragma unroll
      for (int k = 1; k < kBatch; ++k) {
        const bool exists = first + k * share.step < strand.count;
        indices[k] = exists ? first + k * share.step : first;
        addresses[k] = exists ? addresses[k - 1] + share.step * strand.step_bytes : addresses[0];
      }
      move([&](int k) { return addresses[k]; }, [&](int k) { return &strand.cells[indices[k]]; });
    }
  }

  const SlideJob& job_;
  T* results_;
  T* inputs_;
  int64_t first_line_;
  int64_t number_;
};

}  // namespace smemkit
