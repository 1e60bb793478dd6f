#include "engines/cascade/strip_passes.cuh"
#include "engines/common/grid.hpp"
#include "smemkit/device/arena.cuh"
#include "smemkit/device/launch.cuh"

namespace smemkit::cascade {
namespace {

template <class Cell, StripKernel kKernel>
__global__ void __launch_bounds__(kStripCells, strip_blocks_per_sm(kKernel))
    strip_kernel(const __grid_constant__ StripProgram program, device::Arena<Cell> arena) {
  constexpr int kRun = StripShape<Cell>::kRun;
  // The passes' results, and then the kept rows with the batch below them.
  Cell* const results = arena.template get<0>();
  const Leg leg(program.arrays);
  const StripLoader<Cell> loader(program, leg, results + StripShape<Cell>::kResultCells);
  const PassDown<Cell, kKernel> down(program, leg, results);
  const PassAcross<Cell, kKernel> across(program, leg, results);
  const StripStorer<Cell> storer(program, leg, results);

  const int end = pinned(min(leg.rows.end, leg.rows.begin + program.part_rows));
  loader.start_leg();
  if constexpr (kKernel == StripKernel::kKeySums) {
    if (program.arrays.channels.value() > 1 || leg.cols.size() % kRun != 0) fill_unevenly(results);
  }
#pragma unroll 1
  for (int row = leg.rows.begin; row < end; row += kRun) {
    loader.finish_batch(row);
    __syncthreads();
    if (kKernel != StripKernel::kKeySums && program.prefetches && row + kRun < end)
      loader.prefetch(row + kRun);
    down.run(results);
    __syncthreads();
    if (row + kRun < end) loader.move_on(row + kRun);
    if (!kHasOnlyMedians<kKernel> && program.has_across) {
      across.run();
      __syncthreads();
    }
    storer.store(row);
  }
}

template <class Cell, StripKernel kKernel = StripKernel::kGeneral>
void launch_strips_as(const StripProgram& program, Stream stream) {
  const device::Arena<Cell> arena{strip_cells(program, sizeof(Cell))};
  device::launch(strip_kernel<Cell, kKernel>,
                 {grid_of(program.arrays.blocks), kStripCells, arena.bytes(), stream.handle},
                 program, arena);
}

template <class Key>
void launch_strips_of_keys(const StripProgram& program, Stream stream) {
  using enum StripKernel;
  if (program.kernel == kSmallMedians) return launch_strips_as<Key, kSmallMedians>(program, stream);
  if constexpr (sizeof(Key) == 4) {
    if (program.kernel == kMedians) return launch_strips_as<Key, kMedians>(program, stream);
    if (program.kernel == kLargeMedians)
      return launch_strips_as<Key, kLargeMedians>(program, stream);
  }
  if constexpr (kIsPair<Key>) {
    if (program.kernel == kKeySums) return launch_strips_as<Key, kKeySums>(program, stream);
  }
  launch_strips_as<Key>(program, stream);
}

}  // namespace

void launch_strips(const StripProgram& program, Stream stream) {
  switch (program.arrays.cell_type) {
    case CellType::kFloat:
      return launch_strips_as<float>(program, stream);
    case CellType::kDouble:
      return launch_strips_as<double>(program, stream);
    case CellType::kKey:
      return launch_strips_of_keys<uint32_t>(program, stream);
    case CellType::kLongKey:
      return launch_strips_of_keys<uint64_t>(program, stream);
    case CellType::kKeyPair:
      return launch_strips_of_keys<KeyPair>(program, stream);
    case CellType::kSumPair:
      return launch_strips_as<SumPair>(program, stream);
  }
}

}  // namespace smemkit::cascade
