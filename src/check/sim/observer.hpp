// What the simulator tells those who watch it. An event's references last only for the call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "check/sim/global_memory.hpp"
#include "check/sim/instruction.hpp"
#include "check/sim/row_file.hpp"
#include "check/sim/shape.hpp"

namespace smemkit::sim {

class Block;
struct Breach;

// The valid, aligned lanes of one access that go to shared memory or to one allocation. A load or
// store is announced before it happens, an atomic afterwards.
struct WarpAccess {
  Row offsets;  // from `memory`; an inactive lane repeats an active one
  const Shape* shape;
  Warp* warp;
  Block* owner;  // of the shared memory
  const Instruction* instruction;
  Site site;
  Space space;  // kShared or kGlobal
  AccessKind kind;
  bool is_contiguous;  // all lanes are active, each just after the one before
  bool continues;      // other lanes of the same request were announced already
  LaneMask lanes;
  uint32_t width;
  uint32_t used_bytes;  // a bit for each byte of `width` that counts
  uint32_t lowest;      // of the offsets
  uint32_t highest;
  std::byte* memory;
  Allocation* allocation;            // for global memory
  uint64_t window;                   // where `memory` lies in the allocation
  std::array<const Row*, 8> stored;  // a row for each word that a store writes

  uint64_t base_address() const { return allocation != nullptr ? allocation->address + window : 0; }
  std::byte stored_byte(uint32_t lane, uint32_t index) const {
    return static_cast<std::byte>((*stored[index / 4])[lane] >> index % 4 * 8);
  }
};

// Some lanes of a warp at one site. The lowest is the witness.
struct Culprits {
  const Warp& warp;
  Site site;
  LaneMask lanes;

  uint32_t first_thread() const;
};

struct BadAccess {
  enum class Problem : uint8_t { kOutOfBounds, kMisaligned, kReadOnly };
  Culprits who;
  Problem problem;
  Space space;
  AccessKind kind;
  uint32_t width;
  uint64_t address;
};

// A recursive call that takes the stack past the launch's limit.
struct StackOverflow {
  Culprits who;
  uint32_t depth;  // of calls
  uint32_t least_bytes;
};

struct UndefinedUse {
  enum class Use : uint8_t {
    kGlobalStore,
    kBitUpdate,  // an atomic `and` or `or` leaves some bits in global memory undefined
    kBranch,
    kAddress,
    kOutput,
    kMbarrier,
  };
  Culprits who;
  Use use;
  Origin origin;
  StoreId store = kNoStore;  // under which the value is followed on through global memory
};

struct BadMask {
  Culprits who;
  LaneMask mask;
  LaneMask missing;  // the live lanes that never came; none if the mask omits the callers
  Site elsewhere;    // where the first of them went
};

// Threads of a block that are in the same plight.
struct ThreadGroup {
  enum class State : uint8_t {
    kAtBarrier,
    kAtWarpSync,
    kLooping,
    kSkippedBarrier,
    kAtMbarrier,  // `barrier` is its offset
    kAtClusterBarrier,
    kAtWarpgroupWait,
    kAtRegisterPool,  // `expected` is how many more each thread needs, `arrived` how many are spare
  };
  State state;
  Site site;
  uint32_t first_thread;
  uint32_t threads;
  uint32_t barrier = 0;
  uint32_t arrived = 0;  // threads, at that barrier
  uint32_t expected = 0;
  uint32_t rounds_ahead = 0;  // of others that wait at the same barrier of a loop
};

struct BarrierRelease {
  const Block& block;
  Site site;
  uint32_t barrier;
  uint32_t waiting_warps;  // a bit for each warp that resumes
  bool is_whole_block;
};

// What happens at a barrier whose arrivals and waits are separate instructions.
enum class PhaseStep : uint8_t {
  kInitialize,
  kArrive,
  kTrackCopies,  // the phase also waits for the lanes' earlier `cp.async` copies
  kTouch,        // any other use that orders nothing
  kComplete,
  kPass,  // a wait succeeds
};

struct MbarrierEvent {
  Culprits who;
  const Block& owner;
  uint32_t offset;
  PhaseStep step;
  MemoryMode mode;  // of an arrival or a wait
};

// The units that work on shared memory in the background. All but that of `st.async` and
// `red.async` go through the async proxy.
enum class Engine : uint8_t { kBulkCopy, kWgmma, kRemoteStore };
inline constexpr uint32_t kChunkBytes = 16;

// A write ends with its mbarrier's phase. So does a read that has one; other reads end with their
// group.
struct EngineAccess {
  Culprits who;
  Engine engine;
  AccessKind kind;
  const Block& owner;
  std::span<const uint32_t> chunks;  // their offsets
  const Block* mbarrier_owner = nullptr;
  uint32_t mbarrier = 0;
  uint32_t chunk_bytes = kChunkBytes;

  bool writes() const { return kind != AccessKind::kLoad; }
};

// The part of a bulk copy that lies in global memory, or a piece of it; or the copy's tensor map.
struct BulkRange {
  Culprits who;
  AccessKind kind;
  Allocation& allocation;
  uint64_t offset;
  uint64_t bytes;
  const std::byte* stored = nullptr;  // what a store is about to put there
  bool is_tensor_map = false;

  bool writes() const { return kind != AccessKind::kLoad; }
};

struct EngineWait {
  Culprits who;
  Engine engine;
  uint32_t groups_left_pending;
  bool only_for_reads = false;  // a bulk copy's source is then free, but its write may be under way
};

class Observer {
 public:
  virtual ~Observer() = default;

  // Asked once each for kShared and kGlobal.
  virtual bool watches(Space) const { return false; }
  virtual void on_access(const WarpAccess&) {}
  // Asked once. Loads of `__constant__` variables then come to on_access too.
  virtual bool watches_constants() const { return false; }
  // Asked once. Lanes have come to an instruction, and have yet to look at its guard.
  virtual bool watches_steps() const { return false; }
  virtual void on_step(const Warp&, const Instruction&, LaneMask) {}

  virtual void on_block_start(const Block&) {}
  virtual void on_block_end(const Block&) {}

  // Only for a barrier with a thread count.
  virtual void on_barrier_arrival(const Warp&, uint32_t /*barrier*/) {}
  virtual void on_barrier_release(const BarrierRelease&) {}
  virtual void on_warp_sync(const Culprits&) {}
  virtual void on_fence(const Culprits&, const MemoryMode&) {}
  virtual void on_async_commit(const Culprits&) {}
  virtual void on_async_wait(const Culprits&, uint32_t /*groups_left_pending*/) {}

  virtual void on_mbarrier(const MbarrierEvent&) {}
  virtual void on_cluster_barrier(const Culprits&, PhaseStep, const MemoryMode&) {}
  // For the async proxy. kGeneric stands for all spaces.
  virtual void on_proxy_fence(const Culprits&, Space) {}
  // It either releases, or acquires the map at the address.
  virtual void on_tensor_map_fence(const Culprits&, const MemoryMode&, uint64_t /*address*/) {}
  virtual void on_engine_access(const EngineAccess&) {}
  virtual void on_bulk_range(const BulkRange&) {}
  virtual void on_engine_commit(const Culprits&, Engine) {}
  virtual void on_engine_wait(const EngineWait&) {}

  // `griddepcontrol`. Launches run one after another, so the wait returns at once.
  virtual void on_wait_for_prerequisites(const Culprits&) {}
  virtual void on_launch_dependents(const Culprits&) {}

  // The run goes on after these.
  virtual void on_bad_access(const BadAccess&) {}
  virtual void on_stack_overflow(const StackOverflow&) {}
  virtual void on_undefined_use(const UndefinedUse&) {}
  virtual void on_bad_mask(const BadMask&) {}

  virtual void on_breach(const Breach&, bool /*ends_launch*/) {}
  virtual void on_barrier_divergence(const Block&, std::span<const ThreadGroup>,
                                     bool /*ends_launch*/) {}

  // These end the launch.
  virtual void on_deadlock(const Block&, std::span<const ThreadGroup>) {}
  // `assertion` is empty for a plain trap.
  virtual void on_trap(const Culprits&, std::string_view /*assertion*/) {}
};

}  // namespace smemkit::sim
