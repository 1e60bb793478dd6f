#include "check/sim/block.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "check/sim/address_space.hpp"
#include "check/sim/executor.hpp"
#include "check/sim/isa/register_limit.hpp"

namespace smemkit::sim {
namespace {

// Polling warps go round this often before the block concludes that it waits for another block.
constexpr uint32_t kIdleRoundsPerTurn = 4;
// A wait that backs off by the clock never repeats its state, so it is given this many turns.
constexpr uint32_t kStalledTurns = 256;

template <class T>
size_t mix(size_t hash, const std::vector<T>& values) {
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()),
                               values.size() * sizeof(T));
  return hash * 0x9E37'79B9'7F4A'7C15 + std::hash<std::string_view>()(bytes);
}

}  // namespace

Block::Block(Executor& executor, uint32_t slot)
    : executor_(executor), instructions_(&executor.instructions()), slot_(slot) {
  const uint32_t count = executor.launch().warps();
  warps_.reserve(count);
  for (uint32_t index = 0; index < count; ++index) warps_.emplace_back(*this, executor, index);
}

Block& Block::resolve(uint32_t& address) {
  const uint32_t rank = shared_rank(address) < cluster_.size() ? shared_rank(address) : rank_;
  address -= rank << kRankShift;
  return *cluster_[rank];
}

void Block::start(uint64_t index, std::span<Block* const> cluster, uint32_t rank) {
  index_ = index;
  cluster_.assign(cluster.begin(), cluster.end());
  rank_ = rank;
  polled_ = {};
  warpgroup_members_.clear();
  coordinates_ = coordinates_in(executor_.launch().grid, index);
  shared_.reset(executor_.shared_layout());
  barriers_ = {};
  previous_barrier_ = {};
  cycles_ = signals_ = quiet_turns_ = stalled_turns_ = signals_seen_ = 0;
  is_repeating_ = false;
  live_warps_ = low_bits(warps_.size());
  for (Warp& warp : warps_) warp.start();
}

Block::Turn Block::run() {
  had_long_turn_ = false;
  for (uint32_t idle_rounds = 0; live_warps_ != 0;) {
    const uint64_t signals_before = signals_;
    bool any_ran = false, any_yielded = false;
    // Warps that a barrier frees wait for the next round, so each phase runs them in order.
    std::array<uint8_t, kMaxWarps> indices;
    size_t count = 0;
    for (const uint32_t index : Each(live_warps_))
      if (warps_[index].can_run()) indices[count++] = index;
    const std::span runnable(indices.data(), count);
    executor_.schedule().shuffle(runnable, index_ << 32 ^ cycles_);
    for (const uint32_t index : runnable) {
      Warp& warp = warps_[index];
      warp.run();
      any_ran = true;
      any_yielded |= warp.can_run();
      if (warp.live_lanes() != 0) {
        arrive_if_complete(warp);
        continue;
      }
      live_warps_ &= ~(1U << index);
      for (uint32_t id = 0; id < kBarrierCount; ++id) release_if_complete(id);
    }
    if (!any_ran) handle_standstill();
    idle_rounds = signals_ != signals_before ? 0 : idle_rounds + any_yielded;
    if (had_long_turn_ || idle_rounds == kIdleRoundsPerTurn) {
      look_for_repetition();
      return had_long_turn_ ? Turn::kRanLong : Turn::kWaited;
    }
  }
  if (executor_.program().largest_register_limit != 0) isa::check_register_limits(*this);
  return Turn::kFinished;
}

void Block::handle_standstill() {
  bool any_freed = false;
  for (Warp& warp : warps_) any_freed |= warp.abandon_warp_sync();
  if (any_freed) return;
  check_convergence(live_warps_, true);
  report_deadlock();
}

bool Block::only_waits_at_barriers() const {
  return std::ranges::all_of(warps_, [](const Warp& warp) {
    return std::ranges::all_of(warp.paths(), [&](const Path& path) {
      return path.state == Path::State::kYielded ? warp.awaited().is_barrier()
                                                 : path.state != Path::State::kReady;
    });
  });
}

bool Block::polls_global_memory() const {
  return std::ranges::any_of(warps_, [](const Warp& warp) {
    return warp.can_run() && warp.awaited().kind == Awaited::Kind::kGlobal;
  });
}

// Brent's cycle detection over a hash of the block's whole state.
void Block::look_for_repetition() {
  const bool was_signalled = std::exchange(signals_seen_, signals_) != signals_;
  const bool only_waits = !had_long_turn_ && only_waits_at_barriers();
  stalled_turns_ = only_waits && !was_signalled ? stalled_turns_ + 1 : 0;
  if (std::exchange(global_writes_seen_, executor_.global_writes()) != executor_.global_writes() ||
      only_waits) {
    quiet_turns_ = 0;
    is_repeating_ = false;
  }
  if (++quiet_turns_ < 4 || is_repeating_) return;
  size_t state = mix(0, shared_.data);
  for (Warp& warp : warps_) {
    state = mix(mix(state, warp.registers().rows()), warp.locals().rows());
    for (const Path& path : warp.paths()) state += (size_t{path.at.pc} + 1) * path.lanes;
  }
  is_repeating_ = quiet_turns_ > 4 && state == earlier_state_;
  if (std::has_single_bit(quiet_turns_)) earlier_state_ = state;
}

bool Block::is_repeating() const {
  return is_stalled() || (is_repeating_ && global_writes_seen_ == executor_.global_writes());
}

bool Block::is_stalled() const {
  return stalled_turns_ >= kStalledTurns && signals_seen_ == signals_;
}

void Block::report_deadlock() {
  for (const Warp& warp : warps_) {
    if (!warp.can_run() || warp.awaited().kind != Awaited::Kind::kGlobal) continue;
    const Allocation* flag = executor_.launch().memory->find(warp.awaited().address);
    if (flag != nullptr && flag->kind >= Allocation::Kind::kPinned)
      throw Stop{Stop::Reason::kLimit, executor_.latest_site(),
                 "it waits for host memory to change, and here the host waits for each launch"};
  }
  const std::vector<ThreadGroup> groups = thread_groups();
  executor_.notify(&Observer::on_deadlock, *this, std::span(groups));
  throw Stop{Stop::Reason::kHang};
}

}  // namespace smemkit::sim
