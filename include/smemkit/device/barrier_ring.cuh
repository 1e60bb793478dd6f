#pragma once

#include <cuda_runtime.h>

#include <cstdint>

// A ring of shared-memory stages that one thread fills by tensor-map copies while other warps
// consume them, with no block-wide barrier. Needs sm_90.
//
// While developing a pipeline, define SMEMKIT_RING_TIMEOUT_CYCLES: a longer wait then ends the
// kernel with an illegal address, instead of hanging the GPU.
namespace smemkit::device {

/// A barrier in shared memory that counts arrivals and the bytes of copies, phase after phase.
class StageBarrier {
 public:
  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(arrivals)
                 : "memory");
  }

  /// Arrives, and keeps the phase open until copies have delivered `bytes`.
  __device__ void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()),
                 "r"(bytes)
                 : "memory");
  }

  /// Arrives at this barrier's twin in a block of the cluster: block 0, without clusters.
  __device__ void arrive_in(int block_rank) {
    asm volatile(
        "{ .reg .b32 twin; mapa.shared::cluster.u32 twin, %0, %1;"
        "  mbarrier.arrive.shared::cluster.b64 _, [twin]; }" ::"r"(address()),
        "r"(block_rank)
        : "memory");
  }

  /// Waits for the end of the phase with this parity. A new barrier has just ended an odd one.
  __device__ void wait(int parity) {
#ifdef SMEMKIT_RING_TIMEOUT_CYCLES
    const auto start = static_cast<uint32_t>(clock());
    while (!has_ended(parity)) {
      // Not a trap, which makes the assembler disregard `setmaxnreg`.
      if (static_cast<uint32_t>(clock()) - start > SMEMKIT_RING_TIMEOUT_CYCLES) {
        asm volatile("st.global.u32 [%0], 0;" ::"l"(uint64_t{0}));
      }
    }
#else
    while (!has_ended(parity)) {
    }
#endif
  }

  [[nodiscard]] __device__ uint32_t address() const {
    return static_cast<uint32_t>(__cvta_generic_to_shared(&state_));
  }

 private:
  __device__ bool has_ended(int parity) {
    uint32_t ended;
    asm volatile(
        "{ .reg .pred ended; mbarrier.try_wait.parity.shared::cta.b64 ended, [%1], %2;"
        "  selp.u32 %0, 1, 0, ended; }"
        : "=r"(ended)
        : "r"(address()), "r"(parity)
        : "memory");
    return ended != 0;
  }

  uint64_t state_;
};

/// Orders this thread's shared-memory accesses before later ones by the copy engine or `wgmma`.
__device__ __forceinline__ void fence_copy_engine() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// True in one lane of the calling warp. Copies that start under this test take fewer instructions
/// than under a test of `threadIdx`.
__device__ __forceinline__ bool elect_one_lane() {
  uint32_t elected;
  asm volatile(
      "{ .reg .pred elected; elect.sync _|elected, 0xffffffff; selp.u32 %0, 1, 0, elected; }"
      : "=r"(elected));
  return elected != 0;
}

/// The barriers of a ring, in shared memory; the stages themselves are the caller's. The blocks of
/// a cluster go round together, so that a producer may fill the stages of all of them.
template <int kStages>
class BarrierRing {
  struct Position {
    int stage = 0;
    int parity = 0;

    __device__ void advance() {
      if (++stage < kStages) return;
      stage = 0;
      parity ^= 1;
    }
  };

 public:
  /// Every thread of every block of the cluster calls, and waits for the others. Blocks are
  /// one-dimensional.
  __device__ void init(int consumer_warps_per_block, int cluster_blocks = 1) {
    if (threadIdx.x < kStages) {
      filled_[threadIdx.x].init(1);
      emptied_[threadIdx.x].init(consumer_warps_per_block * cluster_blocks);
      asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    __syncthreads();
    if (cluster_blocks == 1) return;
    asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
  }

  /// Held by the one thread of each block that starts the copies.
  class Producer {
   public:
    struct Slot {
      int stage;
      StageBarrier& filled;  ///< For the copies to report to.
    };

    __device__ explicit Producer(BarrierRing& ring) : ring_(ring) {}

    /// Waits until the next stage is free. Copies of exactly `bytes` must then fill it.
    __device__ Slot acquire(int bytes) {
      const Slot slot{next_.stage, ring_.filled_[next_.stage]};
      wait_until_free();
      slot.filled.arrive_expecting(bytes);
      return slot;
    }

    /// Waits until every stage is released. In a cluster, call it last: the block must outlive
    /// the other blocks' arrivals.
    __device__ void drain() {
      for (int stage = 0; stage < kStages; ++stage) wait_until_free();
    }

   private:
    __device__ void wait_until_free() {
      ring_.emptied_[next_.stage].wait(next_.parity ^ 1);
      next_.advance();
    }

    BarrierRing& ring_;
    Position next_;
  };

  /// Held by every thread of the consumer warps. Whole warps call.
  class Consumer {
   public:
    __device__ explicit Consumer(BarrierRing& ring, int cluster_blocks = 1)
        : ring_(ring), cluster_blocks_(cluster_blocks) {}

    /// Waits until the next stage is full, and returns its number.
    __device__ int acquire() {
      const int stage = next_.stage;
      ring_.filled_[stage].wait(next_.parity);
      next_.advance();
      return stage;
    }

    /// Gives up the oldest stage that this warp holds, after reading it with ordinary loads.
    __device__ void release() {
      fence_copy_engine();  // Or the next copy could overtake a load that is still queued.
      release_after_wgmma();
    }

    /// The same, if only finished `wgmma` operations have read the stage.
    __device__ void release_after_wgmma() {
      __syncwarp();
      const int lane = static_cast<int>(threadIdx.x % 32);
      if (lane < cluster_blocks_) ring_.emptied_[oldest_.stage].arrive_in(lane);
      oldest_.advance();
    }

   private:
    BarrierRing& ring_;
    int cluster_blocks_;
    Position next_;
    Position oldest_;
  };

 private:
  StageBarrier filled_[kStages];
  StageBarrier emptied_[kStages];
};

}  // namespace smemkit::device
