// A racing read does no harm if its value is thrown away, as when an index is clamped instead of
// guarded. A launch with racing reads is therefore replayed under a tracer, which follows their
// values through the registers; if any is dropped, it is analysed once more with that knowledge.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <unordered_set>
#include <vector>

#include "check/analysis/analysis.hpp"
#include "check/analysis/race/clock_keys.hpp"

namespace smemkit::analysis {

// All the reads of one sector that a thread makes at one site.
struct ReadKey {
  WarpId warp;
  uint32_t lane;
  sim::Site site;
  uint64_t sector;  // of a shared offset or a global address

  ReadKey(WarpId of_warp, uint32_t of_lane, sim::Site at, uint64_t address)
      : warp(of_warp), lane(of_lane), site(at), sector(address / sim::kSectorBytes) {}
  auto operator<=>(const ReadKey&) const = default;
};

// What the runs of one launch pass on to each other.
struct RacingReads {
  std::mutex mutex;  // blocks may race on several threads, before they are run again on one
  std::unordered_set<uint64_t> sectors;  // in which some read races
  std::set<ReadKey> witnesses;           // the reads that findings name
  std::set<ReadKey> dropped;             // the tracer's result

  void add(const ReadKey& read, bool is_witness) {
    const std::lock_guard lock(mutex);
    sectors.insert(read.sector);
    if (is_witness) witnesses.insert(read);
  }
};

// Unless it finds a witness dropped, it leaves `dropped` empty: every finding then stands.
class ReadTracer final : public Analysis {
 public:
  explicit ReadTracer(RacingReads& reads)
      : reads_(reads), open_witnesses_(reads.witnesses.size()) {}

  bool watches(sim::Space) const override { return true; }
  bool watches_steps() const override { return true; }
  void on_block_start(const sim::Block& block) override;
  void on_block_end(const sim::Block& block) override;
  void on_step(const sim::Warp& warp, const sim::Instruction& instruction,
               sim::LaneMask lanes) override;
  void on_access(const sim::WarpAccess& access) override;
  void report(Report&) const override {}

 private:
  // An index into a block's `values`; 0 for what comes from no traced read.
  using ValueId = uint32_t;
  // A read, or a result of two values.
  struct Value {
    std::array<ValueId, 2> sources{};
    bool is_used = false;
  };
  struct BlockTrace {
    std::vector<Value> values = {{.is_used = true}};
    std::map<ReadKey, ValueId> reads;
    std::array<std::vector<sim::Row>, sim::kMaxWarps> registers;  // of ValueIds

    sim::Row& row(const sim::Warp& warp, const sim::Operand& operand, uint32_t word);
    ValueId value_of(const sim::Warp& warp, const sim::Operand& operand, uint32_t lane);
    ValueId result_of(const sim::Warp& warp, const sim::Instruction& instruction, uint32_t lane);
    void set_outputs(const sim::Warp& warp, const sim::Instruction& instruction, uint32_t lane,
                     ValueId value);
    ValueId combine(ValueId a, ValueId b);
    void use(ValueId value);
  };

  void give_up();

  RacingReads& reads_;
  size_t open_witnesses_;
  bool has_dropped_witness_ = false;
  bool is_tracing_ = true;
  std::vector<BlockTrace> blocks_;  // by slot
};

}  // namespace smemkit::analysis
