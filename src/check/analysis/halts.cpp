// Threads that cannot go on, or not together: barrier-divergence, deadlock and trap.
#include <fmt/core.h>

#include <algorithm>

#include "check/analysis/analysis.hpp"

namespace smemkit::analysis {
namespace {

using State = sim::ThreadGroup::State;

constexpr size_t kMaxGroupsShown = 8;

class Halts final : public FaultAnalysis {
 public:
  explicit Halts(const Narrator& narrator) : narrator_(narrator) {}

  void on_barrier_divergence(const sim::Block& block, std::span<const sim::ThreadGroup> groups,
                             bool ends_launch) override {
    note({groups.front().site, groups.back().site, ends_launch ? 1U : 2U}, 1, ends_launch ? 1 : 0,
         [&] { return describe_divergence(block, groups, ends_launch); });
  }

  void on_deadlock(const sim::Block& block, std::span<const sim::ThreadGroup> groups) override {
    const auto starved =
        std::ranges::find(groups, State::kAtRegisterPool, &sim::ThreadGroup::state);
    if (starved != groups.end()) return keep(describe_starvation(block, *starved));
    diag::Finding finding =
        describe(diag::Kind::kDeadlock, "no thread of a block can go on", block, groups);
    if (std::ranges::count(groups, State::kLooping, &sim::ThreadGroup::state) != 0) {
      finding.notes.emplace_back(
          "the loop has come back to an earlier state, and no running thread changes what it "
          "reads");
      if (block.polls_global_memory())
        finding.notes.emplace_back(
            "launches run one at a time here, so neither the host nor another stream can end it");
      const sim::Launch& launch = narrator_.launch();
      const bool is_crowded =
          launch.program->blocks_communicate && launch.blocks() > launch.resident_blocks();
      if (is_crowded) {
        finding.notes.push_back(
            fmt::format("the device holds at most {} of the grid's {} blocks at once",
                        launch.resident_blocks(), launch.blocks()));
        finding.help.emplace_back(
            "blocks that wait for each other must all be resident: launch fewer, with "
            "cudaLaunchCooperativeKernel, or split the work into two launches");
      }
      finding.help.emplace_back(
          "check who should end the loop, and that the flag is read through an atomic or a "
          "volatile pointer");
    } else if (std::ranges::count(groups, State::kAtMbarrier, &sim::ThreadGroup::state) != 0) {
      finding.help.emplace_back(
          "check the mbarrier's arrival count, that the expected bytes equal those copied, and "
          "that each wait's parity flips once per round");
    } else if (std::ranges::count(groups, State::kAtClusterBarrier, &sim::ThreadGroup::state) !=
               0) {
      finding.help.emplace_back("every thread of every block of the cluster must arrive");
    } else if (std::ranges::count(groups, State::kAtWarpgroupWait, &sim::ThreadGroup::state) != 0) {
      finding.help.emplace_back(
          "all four warps of a warpgroup must run the same `wgmma` instructions");
    } else {
      finding.help.emplace_back(
          "check each barrier's number and thread count, and that some warp arrives before the "
          "first wait");
    }
    keep(std::move(finding));
  }

  void on_trap(const sim::Culprits& who, std::string_view assertion) override {
    diag::Finding finding = narrator_.finding(
        diag::Kind::kTrap, diag::Severity::kError,
        assertion.empty() ? "trap" : fmt::format("assertion `{}` failed", assertion));
    narrator_.add_location(finding, who.site,
                           fmt::format("{} {}, {}", assertion.empty() ? "reached by" : "fails in",
                                       narrator_.thread(who.first_thread()),
                                       narrator_.block(who.warp.block().index())));
    finding.notes.emplace_back(
        "the launch ends here and, as on a GPU, every later CUDA call fails");
    keep(std::move(finding));
  }

 private:
  void keep(diag::Finding finding) {
    finding.stopped_launch = true;
    note({}, 1, 0, [&] { return std::move(finding); });
  }

  diag::Finding describe_divergence(const sim::Block& block,
                                    std::span<const sim::ThreadGroup> groups,
                                    bool ends_launch) const {
    const bool is_by_round = groups.back().rounds_ahead != 0;
    diag::Finding finding = describe(
        diag::Kind::kBarrierDivergence,
        groups.back().state == State::kSkippedBarrier
            ? "some threads skip a barrier and go on using shared memory"
        : is_by_round ? "threads of one block meet at a barrier in different rounds of a loop"
                      : "threads of one block wait at different barriers",
        block, groups, ends_launch);
    finding.stopped_launch = ends_launch;
    finding.help.emplace_back(
        is_by_round ? "let every thread reach `__syncthreads()` in every round: guard the round's "
                      "work, and not the barrier"
                    : "move `__syncthreads()` out of the branch, or make the condition or the "
                      "loop's trip count the same for the whole block");
    return finding;
  }

  diag::Finding describe_starvation(const sim::Block& block, const sim::ThreadGroup& group) const {
    diag::Finding finding =
        describe(diag::Kind::kInvalidInstruction,
                 "`setmaxnreg` asks for registers that no warp gives up", block, {&group, 1});
    finding.help.emplace_back(
        "the warpgroups' counts may add up to no more than they started with: lower this one, or "
        "let another warpgroup run `setmaxnreg.dec` first");
    return finding;
  }

  diag::Finding describe(diag::Kind kind, std::string_view what, const sim::Block& block,
                         std::span<const sim::ThreadGroup> groups, bool ends_launch = true) const {
    diag::Finding finding = narrator_.finding(kind, diag::Severity::kError, what);
    for (const sim::ThreadGroup& group : groups.first(std::min(groups.size(), kMaxGroupsShown))) {
      narrator_.add_location(finding, group.site, label(group));
      if (group.state == State::kAtMbarrier) add_mbarrier_note(block, group.barrier, finding);
      if (group.state == State::kAtRegisterPool) {
        finding.notes.push_back(
            fmt::format("a warp needs {} more for each thread, and the block has {} to spare",
                        group.expected, group.arrived));
      } else if (group.expected != 0) {
        finding.notes.push_back(fmt::format("barrier {} has {} of the {} threads that it needs",
                                            group.barrier, group.arrived, group.expected));
      }
    }
    finding.notes.push_back(
        fmt::format("seen in {}, which has {}; {}", narrator_.block(block.index()),
                    counted(narrator_.launch().threads(), "thread"),
                    ends_launch ? "the launch ends here"
                                : "no warp is split, so the launch goes on as on a GPU"));
    return finding;
  }

  void add_mbarrier_note(const sim::Block& block, uint32_t offset, diag::Finding& finding) const {
    const auto found = block.polled().mbarriers.find(offset);
    if (found == block.polled().mbarriers.end()) return;
    const sim::Mbarrier& state = found->second;
    const Object object = narrator_.object_at(sim::Space::kShared, offset);
    std::string note =
        fmt::format("the mbarrier at byte {} of {} is in phase {}, which has {} of its {}",
                    offset - object.start, object.phrase, state.phase,
                    state.expected - state.pending, counted(state.expected, "arrival"));
    if (state.pending_bytes != 0)
      note +=
          fmt::format(" and {} {} than expected", counted(std::abs(state.pending_bytes), "byte"),
                      state.pending_bytes > 0 ? "fewer" : "more");
    if (std::ranges::count(finding.notes, note) == 0) finding.notes.push_back(std::move(note));
  }

  std::string label(const sim::ThreadGroup& group) const {
    constexpr std::string_view kDoings[] = {"waiting here",
                                            "waiting here for other lanes",
                                            "looping here",
                                            "went on to here",
                                            "waiting here for an mbarrier",
                                            "waiting here for the cluster",
                                            "waiting here for the warpgroup",
                                            "waiting here for registers"};
    const std::string who = narrator_.thread(group.first_thread);
    return fmt::format(
        "{}: {}{}",
        group.threads == 1 ? who : fmt::format("{} and {} more", who, group.threads - 1),
        kDoings[static_cast<size_t>(group.state)],
        group.rounds_ahead == 0 ? ""
                                : fmt::format(", {} ahead", counted(group.rounds_ahead, "round")));
  }

  const Narrator& narrator_;
};

}  // namespace

std::unique_ptr<Analysis> make_halts(const Context& context) {
  return std::make_unique<Halts>(context.narrator);
}

}  // namespace smemkit::analysis
