#pragma once

#include "engines/common/sector.hpp"
#include "engines/common/stretch.hpp"
#include "engines/slide/strand.cuh"

namespace smemkit {

/// A block's lines in shared memory, as the working type `T`, whatever the arrays' types, strides
/// and boundary mode. All threads call `load` and `store`, neither of which holds a barrier.
template <class T>
class SlideTile {
 public:
  __device__ SlideTile(const SlideJob& job, T* cells) : job_(job), results_(cells), inputs_(cells) {
    const auto corner = job.corner(blockIdx.x);
    first_line_ = corner.of[0];
    block_ = corner.of[1];
    // Inputs lie within their sectors as they do in an aligned array.
    if (job.in.lanes_go_along)
      inputs_ += static_cast<int>(job.start) & (kSectorBytes / sizeof(T) - 1);
  }

  /// The last strip of lines may have blocks to spare.
  [[nodiscard]] __device__ bool is_empty() const { return first_line_ >= job_.lines; }
  [[nodiscard]] __device__ bool has_line(int line) const { return first_line_ + line < job_.lines; }

  [[nodiscard]] __device__ int64_t first_line() const { return first_line_; }
  /// The block's number along its lines.
  [[nodiscard]] __device__ int64_t block() const { return block_; }
  [[nodiscard]] __device__ bool has_results() const { return block_ >= job_.lead_blocks; }

  /// How many cells at the start of each line are known to add nothing.
  [[nodiscard]] __device__ int skipped_cells() const {
    if (job_.gap > 0) return 0;
    return static_cast<int>(max(job_.skipped_before - first_result(), int64_t{0}));
  }

  /// The line's place in an array that has a row of lines for each lap.
  [[nodiscard]] __device__ int64_t index(int line, int64_t lap) const {
    return lap * job_.lines + min(first_line_ + line, job_.lines - 1);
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
        const Strand<T> strand{in,
                               global + stretch.source * in.stride_bytes,
                               stretch.step * in.stride_bytes,
                               inputs(line).from(cell),
                               static_cast<int>(min(stretch.length, int64_t{left})),
                               share.first,
                               share.step};
        if (stretch.source < 0) {
          strand.fill(static_cast<T>(job_.cval));
        } else {
          strand.load();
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
      Strand<T>{out,
                global + first_result() * out.stride_bytes,
                out.stride_bytes,
                results(line),
                count,
                share.first,
                share.step}
          .store();
    }
  }

 private:
  /// The lines that a thread moves, and its positions in each.
  struct Share {
    int first_line, line_step;
    int first, step;
  };

  [[nodiscard]] __device__ int64_t first_result() const {
    return (block_ - job_.lead_blocks) * job_.tile_length;
  }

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

  const SlideJob& job_;
  T* results_;
  T* inputs_;
  int64_t first_line_;
  int64_t block_;
};

}  // namespace smemkit
