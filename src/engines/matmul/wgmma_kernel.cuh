#pragma once

#include "engines/common/early_launch.cuh"
#include "engines/matmul/wgmma_exchange.cuh"

// The Hopper kernel whose tile, cluster and ring are chosen at run time. One or two warpgroups
// consume a ring of stages, which two more warps fill: one with `a`, and one with `b`.
namespace smemkit::gemm::wgmma {

inline constexpr int kProducerWarps = 2;

/// A block's shared memory. After those of the stages come the barriers of the exchange.
struct Ring {
  Kibibyte* room;
  StageBarriers* barriers;
};

/// A stage of the ring, and the parity of the lap that it is in.
struct Position {
  int stage = 0;
  int parity = 0;

  __device__ void advance(const Job& job) {
    if (++stage < job.stages) return;
    stage = 0;
    parity ^= 1;
  }
};

/// Every thread calls, once the barriers are initialised. In a cluster, it then has to call
/// `wait_for_cluster` before it touches another block.
__device__ __forceinline__ void start_together(const Job& job) {
  meet(1, blockDim.x);
  if (job.cluster.blocks() > 1) asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}

__device__ __forceinline__ void wait_for_cluster() {
  asm volatile("barrier.cluster.wait;" ::: "memory");
}

/// One thread's loads of one operand, for all the block's items from `item` on.
template <class T, Side kSide>
__device__ __forceinline__ void load_items(const Job& job, Ring ring, Item item) {
  constexpr int kDepth = kLineBytes / sizeof(T);
  const device::TensorMap& map = kSide == Side::kA ? job.a : job.b;
  const Loads& loads = kSide == Side::kA ? job.a_loads : job.b_loads;
  const int place = job.rank_in_layer() >> loads.sharer_shift & (loads.sharers - 1);
  const int first_sharer = job.rank() - (place << loads.sharer_shift);
  const auto sharers = static_cast<uint16_t>(loads.sharer_mask << first_sharer);
  const int first_line = place * loads.box_lines;
  unsigned char* first_box = ring.room->bytes + loads.offset_bytes + first_line * kLineBytes;
  const bool is_k_major = sizeof(T) == 4 || loads.major == Major::kK;

  wait_for_earlier_kernel();
  Position next;
  bool is_first_lap = true;
  for (uint32_t index = blockIdx.x;; item = job.item(index)) {
    const int row = kSide == Side::kA ? item.row : item.col;
    const int k = item.first_step * kDepth;
    device::BoxCorner corner{(is_k_major ? row : k) + first_line, is_k_major ? k : row,
                             kSide == Side::kA ? item.a_matrix : item.b_matrix};
#pragma unroll 1
    for (int step = 0; step < item.steps; ++step) {
      StageBarriers& stage = ring.barriers[next.stage];
      if (!is_first_lap) stage.emptied.wait(next.parity ^ 1);
      stage.filled.arrive_expecting(loads.bytes);
      int box = 0;
#pragma unroll 1
      do {
        void* to = first_box + next.stage * job.stage_bytes + box * sizeof(Box);
        const device::BoxCorner from{corner.row, corner.col + box * kDepth, corner.matrix};
        if (loads.sharers > 1) {
          map.multicast(to, from, stage.filled, sharers);
        } else if (loads.is_read_once) {
          map.load(to, from, stage.filled, device::CachePolicy(true));
        } else {
          map.load(to, from, stage.filled);
        }
      } while (++box < loads.boxes);
      corner.row += is_k_major ? 0 : kDepth;
      corner.col += is_k_major ? kDepth : 0;
      next.advance(job);
      is_first_lap &= next.stage > 0;
    }
    index += gridDim.x;
    if (index >= job.items) break;
  }
  allow_next_kernel();
  if (kSide == Side::kA && job.layer_blocks() > 1) {
    // The block must outlive the other blocks' releases of its stages.
#pragma unroll 1
    for (int left = job.stages; left > 0; --left, next.advance(job)) {
      ring.barriers[next.stage].emptied.wait(next.parity ^ 1);
    }
  }
}

template <class T, Side kSide>
__device__ __forceinline__ void produce(const Job& job, Ring ring) {
  if (device::elect_one_lane()) (kSide == Side::kA ? job.a : job.b).prefetch();
  const Item first = job.item(blockIdx.x);
  start_together(job);
  if (job.layer_blocks() > 1) wait_for_cluster();
  if (device::elect_one_lane()) load_items<T, kSide>(job, ring, first);
  __syncwarp();
  if (job.layer_blocks() == 1 && job.cluster.deep > 1) wait_for_cluster();
}

/// A consumer warp's end of the ring.
template <class T>
class Multiplier {
 public:
  __device__ Multiplier(const Job& job, Ring ring, int group)
      : job_(job),
        barriers_(ring.barriers),
        a_units_(units_of(ring.room, group * kGroupRows)),
        b_units_(units_of(ring.room, job.tile.m)),
        stage_units_(job.stage_bytes / 16U),
        told_rank_(static_cast<int>(threadIdx.x % 32)) {
    told_rank_ =
        told_rank_ < job.layer_blocks() ? job.rank() - job.rank_in_layer() + told_rank_ : -1;
  }

  __device__ __forceinline__ void multiply(Sums& sums, const Item& item) {
    with_majors<T>(job_.a_loads.major, job_.b_loads.major, [&]<Major kA, Major kB> {
      search_widths<kA, kB, 1, kMostWidth / kWidthStep>(sums, item);
    });
    pin(sums);
    release();
  }

 private:
  /// Finds the loop of the tile's width, which is `kLeast` to `kMost` times `kWidthStep`.
  template <Major kA, Major kB, int kLeast, int kMost>
  __device__ __forceinline__ void search_widths(Sums& sums, const Item& item) {
    constexpr int kMiddle = (kLeast + kMost) / 2;
    if constexpr (kLeast < kMost) {
      if (job_.tile.n <= kMiddle * kWidthStep)
        return search_widths<kA, kB, kLeast, kMiddle>(sums, item);
      search_widths<kA, kB, kMiddle + 1, kMost>(sums, item);
    } else if constexpr (has_width(kLeast * kWidthStep, sizeof(T), kB == Major::kK)) {
      add_stages<kA, kB, kLeast * kWidthStep>(sums, item);
    } else {
      __builtin_unreachable();
    }
  }

  template <Major kA, Major kB, int kWidth>
  __device__ __forceinline__ void add_stages(Sums& sums, const Item& item) {
    int step = 0;
#pragma unroll 1
    do {
      const int stage = next_.stage;
      const uint64_t a = describe<kA>(a_units_ + stage * stage_units_);
      const uint64_t b = describe<kB>(b_units_ + stage * stage_units_);
      barriers_[stage].filled.wait(next_.parity);
      next_.advance(job_);
      begin_products();
      multiply_tiles_async<T, kA, kB, kWidth>(sums, a, b, step > 0);
      commit_products();
      wait_products<1>();
      if (step > 0) release();
      held_ = stage;
    } while (++step < item.steps);
    wait_products<0>();
  }

  __device__ __forceinline__ void release() const {
    __syncwarp();
    if (told_rank_ >= 0) barriers_[held_].emptied.arrive_in(told_rank_);
  }

  const Job& job_;
  StageBarriers* barriers_;
  uint32_t a_units_;
  uint32_t b_units_;
  uint32_t stage_units_;
  /// Any block of the layer may load into this one, so a lane tells each of a release. Or -1.
  int told_rank_;
  Position next_;
  int held_ = 0;
};

template <class T>
__device__ __forceinline__ void consume(const Job& job, Ring ring, int warp) {
  // Initialising is slow, and the lanes of a warp would take turns at it.
  if (device::elect_one_lane()) {
#pragma unroll 1
    for (int stage = warp; stage < job.stages; stage += job.consumer_warps()) {
      ring.barriers[stage].filled.init(kProducerWarps);
      ring.barriers[stage].emptied.init(job.consumer_warps() << job.layer_shift);
    }
    if (job.boxes == 0 && warp == 3) Exchange<T>::init(job, ring.barriers[job.stages]);
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }
  start_together(job);
  if (job.cluster.blocks() > 1) wait_for_cluster();
  if (threadIdx.x == 0 && job.boxes > 0 && job.out.is_aligned && job.tile.n >= kGroupRows)
    job.out_map.prefetch();

  Multiplier<T> multiplier(job, ring, warp / 4);
  BoxWriter<T> boxes(job, ring.room, warp / 4);
#pragma unroll 1
  for (uint32_t index = blockIdx.x; index < job.items; index += gridDim.x) {
    const Item item = job.item(index);
    Sums sums;  // The first product overwrites them.
    multiplier.multiply(sums, item);
    if (sizeof(T) == 4 || job.boxes == 0) {
      return Exchange<T>(job, item, ring.room, ring.barriers[job.stages], warp).add_and_store(sums);
    }
    if constexpr (sizeof(T) == 2) boxes.store(sums, item);
  }
  device::wait_box_stores<0>();
}

// The bounds leave registers for two blocks of one warpgroup each on an SM.
template <class T>
__global__ void __launch_bounds__(384, 1) wgmma_kernel(const __grid_constant__ Job job) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  const Ring ring{job.arena.get<0>(), job.arena.get<1>()};
  // The shuffle shows the compiler that the whole warp agrees.
  const int warp = __shfl_sync(device::kAllLanes, threadIdx.x / 32, 0);
  if (warp == job.consumer_warps()) return produce<T, Side::kA>(job, ring);
  if (warp > job.consumer_warps()) return produce<T, Side::kB>(job, ring);
  consume<T>(job, ring, warp);
#endif
}

}  // namespace smemkit::gemm::wgmma
