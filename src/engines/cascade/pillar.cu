#include "engines/cascade/pillar_totals.cuh"
#include "engines/common/grid.hpp"
#include "smemkit/device/arena.cuh"
#include "smemkit/device/launch.cuh"

namespace smemkit::cascade {
namespace {

/// The one in use, and those on their way.
constexpr int kPlanesHeld = 4;

/// Where a thread's results lie. A warp's are half as wide as the pillar, so that half of the warps
/// rest where that is nearly empty.
template <class Cell>
class PatchPlace {
 public:
  /// The whole warp calls.
  __device__ PatchPlace(const MarchedArray& out, const Leg& leg) : out_(out) {
    constexpr int kAcross = PillarShape<Cell>::kCols / kChunk<Cell> / 2;
    constexpr int kDown = kPillarRows / kPatchRows;
    const int row = threadIdx.x / kAcross % kDown * kPatchRows;
    const int col =
        (threadIdx.x / (kAcross * kDown) * kAcross + threadIdx.x % kAcross) * kChunk<Cell>;
    first_ = pinned((row + kPillarRadius) * PillarShape<Cell>::kPitch + col + kPillarRadius);
    cols_ = leg.cols.size() - col;
    rows_ = pinned(cols_ > 0 ? leg.rows.size() - row : 0);
    address_ = pinned(leg.out + (leg.rows.begin + row) * int64_t{out.row_bytes} +
                      (leg.cols.begin + col) * out.coding.element_bytes);
  }

  [[nodiscard]] __device__ bool is_inside() const { return rows_ > 0; }
  /// In a tile.
  [[nodiscard]] __device__ int first_cell() const { return first_; }

  __device__ __forceinline__ void store(const Cell (&results)[kPatchRows * kChunk<Cell>],
                                        int plane) const {
    char* const address = device::as_global(address_ + plane * out_.plane_bytes);
    if (out_.aligned) return store_chunks<Cell, kPatchRows>(out_, address, 1, results, rows_);
    with_encoder<Cell>(out_.coding, [&](auto encode) {
#pragma unroll
      for (int row = 0; row < kPatchRows; ++row) {
        auto* elements =
            reinterpret_cast<decltype(encode(Cell{}))*>(address + uint64_t{out_.row_bytes} * row);
#pragma unroll
        for (int k = 0; k < kChunk<Cell>; ++k) {
          if (row < rows_ && k < cols_) elements[k] = encode(results[row * kChunk<Cell> + k]);
        }
      }
    });
  }

 private:
  const MarchedArray& out_;
  int first_;
  int rows_;  // From its first on, as are `cols_`.
  int cols_;
  char* address_;
};

template <class Cell, int kReach>
__global__ void __launch_bounds__(kPillarThreads, pillars_per_sm(kReach))
    pillar_kernel(const __grid_constant__ PillarProgram program, device::Arena<Cell> arena) {
  constexpr int kCells = PillarShape<Cell>::kCells;
  constexpr int kAhead = kPlanesHeld - 1;
  // A row starts before its results, which are then as far into a sector as in the array.
  Cell* const tiles = arena.template get<0>() + kPillarRadius;
  Cell* const filtered = tiles + kPlanesHeld * kCells;
  const auto tile_of = [&](unsigned plane) { return tiles + plane % kPlanesHeld * kCells; };
  const Leg leg(program.arrays);
  const PlaneLoader<Cell> loader(program, leg);
  const PatchPlace<Cell> patch(program.arrays.out, leg);
  PlaneTotals<Cell, kReach> totals(program);

  const int first = leg.planes.begin - program.arrays.planes.before;
  const int end = leg.planes.end + kReach;
  // A thread that waits for its elements comes late, when others have brought them into the cache.
  // It loads the first planes twice.
  const int ahead = pinned(loader.waits() ? 1 : kAhead);
#pragma unroll 1
  for (int plane = first; plane < first + kAhead; ++plane) {
    loader.start(tile_of(plane), plane);
    device::commit_copies();
  }
#pragma unroll 1
  for (int plane = first; plane < end; ++plane) {
    device::wait_copy_groups<kAhead - 1>();
    loader.finish(tile_of(plane), plane);
    __syncthreads();
    if (plane + ahead < end) loader.start(tile_of(plane + ahead), plane + ahead);
    device::commit_copies();

    const Cell* tile = tile_of(plane);
    const bool has_zeros = kIsKey<Cell> || program.has_zeros;
    if (program.is_separable) {
      if (has_zeros)
        loader.template filter_rows<kReach, true>(filtered, tile);
      else
        loader.template filter_rows<kReach, false>(filtered, tile);
      tile = filtered;
      __syncthreads();
    }
    if (!patch.is_inside()) continue;
    if (has_zeros)
      totals.template add_plane<true>(tile + patch.first_cell());
    else
      totals.template add_plane<false>(tile + patch.first_cell());
    if (plane - kReach >= leg.planes.begin) patch.store(totals.done(), plane - kReach);
  }
}

template <class Cell>
device::Arena<Cell> pillar_arena() {
  return device::Arena<Cell>{kPillarRadius + (kPlanesHeld + 1) * PillarShape<Cell>::kCells};
}

template <class Cell, int kReach>
void launch_pillars_as(const PillarProgram& program, Stream stream) {
  const device::Arena<Cell> arena = pillar_arena<Cell>();
  device::launch(pillar_kernel<Cell, kReach>,
                 {grid_of(program.arrays.blocks), kPillarThreads, arena.bytes(), stream.handle},
                 program, arena);
}

}  // namespace

int pillar_shared_bytes(CellType cell_type) {
  return static_cast<int>(cell_bytes(cell_type) == 4 ? pillar_arena<float>().bytes()
                                                     : pillar_arena<double>().bytes());
}

void launch_pillars(const PillarProgram& program, Stream stream) {
  const CellType type = program.arrays.cell_type;
  if (type == CellType::kKey) return launch_pillars_as<uint32_t, kShortReach>(program, stream);
  if (type == CellType::kDouble) return launch_pillars_as<double, kPillarRadius>(program, stream);
  if (program.reach == kShortReach) return launch_pillars_as<float, kShortReach>(program, stream);
  if (program.reach == 3) return launch_pillars_as<float, 3>(program, stream);
  launch_pillars_as<float, kPillarRadius>(program, stream);
}

}  // namespace smemkit::cascade
