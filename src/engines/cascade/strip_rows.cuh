#pragma once

#include "engines/cascade/marching.cuh"
#include "engines/cascade/strip.hpp"

// Between the arrays and a strip's buffers. A thread has one chunk of every few rows.
namespace smemkit::cascade {

template <class Cell>
struct StripShape {
  static constexpr int kRun = strip_run(sizeof(Cell));
  static constexpr int kPitch = strip_pitch(sizeof(Cell));
  static constexpr int kRowsAtOnce = strip_rows_at_once(sizeof(Cell));
  static constexpr int kResultCells = strip_result_cells(sizeof(Cell));
  static constexpr int kOwnRows = kRun / kRowsAtOnce;

  /// Of the thread's first chunk.
  __device__ static int own_row() { return threadIdx.x / (kStripCells / kChunk<Cell>); }
  __device__ static int own_cell() {
    return threadIdx.x % (kStripCells / kChunk<Cell>)*kChunk<Cell>;
  }
};

/// No other thread loads or moves a thread's chunks, so nothing here needs a barrier.
template <class Cell>
class StripLoader {
 public:
  /// The whole warp calls.
  __device__ StripLoader(const StripProgram& program, const Leg& leg, Cell* rows)
      : program_(program),
        leg_(leg),
        loads_(program.arrays, leg, col()),
        batch_(rows + program.first_cell + (program.kept_rows + Shape::own_row()) * kStripCells +
                   Shape::own_cell(),
               col() < leg.cols.end + program.arrays.cols.after),
        ahead_(Shape::own_row() + program.arrays.rows.after) {}

  /// Loads the kept rows, and starts the leg's first batch.
  __device__ __forceinline__ void start_leg() const {
    if (!batch_.is_used()) return;
    const int top = leg_.rows.begin + ahead_ - program_.kept_rows;
    const int first_needed = leg_.rows.begin - program_.arrays.rows.before;
#pragma unroll 1
    for (int row = 0; row < program_.kept_rows; row += Shape::kRowsAtOnce) {
#pragma unroll 1
      for (int part = 0; part < kParts<Cell>; ++part) {
        const int position = max(top + row, first_needed) + part * program_.part_rows;
        loads_.start(own(row), {loaded_position(program_.arrays.rows, position)}, 0, part);
      }
    }
    start_batch(leg_.rows.begin);
    device::wait_copies();
#pragma unroll 1
    for (int row = 0; row < program_.kept_rows; row += Shape::kRowsAtOnce)
      finish<1>(own(row), top + row);
  }

  /// Waits for the rows that the results from `row` on are the first to need.
  __device__ __forceinline__ void finish_batch(int row) const {
    if (!batch_.is_used()) return;
    device::wait_copies();
    finish<Shape::kOwnRows>(batch_.get(), row + ahead_);
  }

  /// Asks the L2 cache for the batch for `row`. The last warp, which has the least to do, takes a
  /// row in each lane.
  __device__ __forceinline__ void prefetch(int row) const {
    const int lane = kStripCells - 1 - threadIdx.x;
    if (lane >= kParts<Cell> * Shape::kRun) return;
    const MarchedArrays& arrays = program_.arrays;
    row += arrays.rows.after + lane % Shape::kRun + lane / Shape::kRun * program_.part_rows;
    const int bytes = arrays.in.coding.element_bytes;
    const char* first = leg_.in + uint64_t{arrays.in.row_bytes} * row + leg_.cols.begin * bytes;
    const int skipped = -reinterpret_cast<uintptr_t>(first) % kChunkBytes;
    const int size = (leg_.cols.size() * bytes - skipped) & -kChunkBytes;
    if (row < arrays.rows.extent && size > 0) device::prefetch_to_l2(first + skipped, size);
  }

  /// Moves up the rows that later windows need, and starts to load the batch for `row`.
  __device__ __forceinline__ void move_on(int row) const {
    if (!batch_.is_used()) return;
    int moved = 0;
#pragma unroll 1
    for (; moved + Shape::kRun <= program_.kept_rows; moved += Shape::kRun)
      move_up<Shape::kOwnRows>(moved);
#pragma unroll 1
    for (; moved < program_.kept_rows; moved += Shape::kRowsAtOnce) move_up<1>(moved);
    start_batch(row);
  }

 private:
  using Shape = StripShape<Cell>;
  static constexpr int kStep = Shape::kRowsAtOnce * kStripCells;

  [[nodiscard]] __device__ int col() const {
    return leg_.cols.begin - program_.margin + Shape::own_cell();
  }
  [[nodiscard]] __device__ Cell* own(int row) const {
    return batch_.get() + (row - program_.kept_rows) * kStripCells;
  }

  template <int kRows>
  __device__ __forceinline__ void move_up(int row) const {
    Cell cells[kRows][kChunk<Cell>];
#pragma unroll
    for (int k = 0; k < kRows; ++k) read_chunk(cells[k], own(row + Shape::kRun) + k * kStep);
#pragma unroll
    for (int k = 0; k < kRows; ++k) write_chunk(own(row) + k * kStep, cells[k]);
  }

  __device__ __forceinline__ void start_batch(int row) const {
    const MarchedAxis& axis = program_.arrays.rows;
#pragma unroll 1
    for (int part = 0; part < kParts<Cell>; ++part, row += program_.part_rows) {
      unsigned positions[Shape::kOwnRows];
#pragma unroll
      for (int k = 0; k < Shape::kOwnRows; ++k)
        positions[k] = row + ahead_ + k * Shape::kRowsAtOnce;
      if (positions[Shape::kOwnRows - 1] >= axis.extent) {
#pragma unroll
        for (unsigned& position : positions) position = loaded_position(axis, position);
      }
      loads_.start(batch_.get(), positions, 0, part);
    }
  }

  template <int kRows>
  __device__ __forceinline__ void finish(Cell* first, int position) const {
    loads_.template convert<kRows>(first);
#pragma unroll 1
    for (int part = 0; program_.has_constants && part < kParts<Cell>; ++part)
      fill_constants<kRows>(first, position + part * program_.part_rows, part);
  }

  template <int kRows>
  __device__ __forceinline__ void fill_constants(Cell* first, int position, int part) const {
    using Part = device::Word<sizeof(Cell) / kParts<Cell>>;
    const MarchedAxis& rows = program_.arrays.rows;
    const MarchedAxis& cols = program_.arrays.cols;
    const bool fills_cols =
        !program_.has_across &&
        (is_constant_at(cols, col()) || is_constant_at(cols, col() + kChunk<Cell> - 1));
    if (!fills_cols && !is_constant_at(rows, position) &&
        !is_constant_at(rows, position + (kRows - 1) * Shape::kRowsAtOnce))
      return;
#pragma unroll 1
    for (int k = 0; k < kRows * kChunk<Cell>; ++k) {
      const int row = k / kChunk<Cell> * Shape::kRowsAtOnce;
      const int cell = k % kChunk<Cell>;
      const bool past_rows = is_constant_at(rows, position + row);
      const bool past_cols = fills_cols && is_constant_at(cols, col() + cell);
      if (!past_rows && !past_cols) continue;
      reinterpret_cast<Part*>(first + row * kStripCells + cell)[part] = with_same_bits<Part>(
          past_cols && (program_.cols_take_corners || !past_rows) ? cols.constant_bits
                                                                  : rows.constant_bits);
    }
  }

  const StripProgram& program_;
  const Leg& leg_;
  ChunkLoads<Cell, kStep> loads_;
  PinnedPlace<Cell> batch_;  // Its first chunk there, unless no window reaches that.
  int ahead_;                // From a batch's first result to the first row that it loads.
};

/// Where the output's rows are not aligned, a thread stores one column instead.
template <class Cell>
class StripStorer {
 public:
  /// The whole warp calls.
  __device__ StripStorer(const StripProgram& program, const Leg& leg, Cell* results)
      : out_(program.arrays.out), part_rows_(program.part_rows) {
    const MarchedArray& out = out_;
    const int row = out.aligned ? Shape::own_row() : 0;
    const int cell = out.aligned ? Shape::own_cell() : static_cast<int>(threadIdx.x);
    first_ = {results + row * Shape::kPitch + cell, true};
    end_ = pinned(cell < leg.cols.size() ? leg.rows.end - row : 0);
    address_ = pinned(leg.out + uint64_t{out.row_bytes} * row +
                      (leg.cols.begin + cell) * out.coding.element_bytes);
  }

  __device__ __forceinline__ void store(unsigned row) const {
    const int rows = end_ - row;
    if (rows <= 0) return;
    char* address = device::as_global(address_) + uint64_t{out_.row_bytes} * row;
    const Cell* results = first_.get();
    if (out_.aligned) {
      Cell cells[Shape::kOwnRows * kChunk<Cell>];
#pragma unroll
      for (int k = 0; k < Shape::kOwnRows; ++k)
        read_chunk(cells + k * kChunk<Cell>, results + k * Shape::kRowsAtOnce * Shape::kPitch);
      return store_chunks<Cell, Shape::kOwnRows>(out_, address, Shape::kRowsAtOnce, cells, rows,
                                                 part_rows_);
    }
    const uint64_t part_bytes = uint64_t{out_.row_bytes} * static_cast<unsigned>(part_rows_);
    with_encoder<Cell>(out_.coding, [&](auto encode) {
#pragma unroll 4
      for (int k = 0; k < min(rows, Shape::kRun); ++k, address += out_.row_bytes) {
#pragma unroll
        for (int part = 0; part < kParts<Cell>; ++part) {
          if (part == 0 || k < rows - part_rows_)
            *reinterpret_cast<decltype(encode(Cell{}))*>(address + part * part_bytes) =
                encoded_part(encode, results[k * Shape::kPitch], part);
        }
      }
    });
  }

 private:
  using Shape = StripShape<Cell>;

  const MarchedArray& out_;
  const int& part_rows_;
  PinnedPlace<Cell> first_;
  int end_;  // The first row of a batch in which it has nothing to store.
  char* address_;
};

}  // namespace smemkit::cascade
