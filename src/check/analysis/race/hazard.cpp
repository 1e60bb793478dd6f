#include "check/analysis/race/hazard.hpp"

#include <fmt/core.h>

#include "check/analysis/race/race_finding.hpp"

namespace smemkit::analysis {
namespace {

using Role = Party::Role;

struct Words {
  std::string_view noun;
  std::string_view verb;
  std::string_view cure;  // for an access that comes too soon after this one
};

const Words& words_for(const Party& party) {
  constexpr std::string_view kRelease =
      "make the thread that starts the later operation wait, at a barrier or an mbarrier, for "
      "every thread that uses these bytes";
  constexpr std::string_view kWaitForPhase =
      "wait for the phase of its mbarrier first; check the wait's parity, and that the expected "
      "bytes cover every write";
  static constexpr Words kWords[] = {
      {"read", "read", kRelease},
      {"write", "written", kRelease},
      {"atomic update", "updated", kRelease},
      {"asynchronous copy", "copied", "wait for the copy, through its group or its mbarrier"},
      {"bulk copy", "copied",
       "wait for the phase of the copy's mbarrier first; check the wait's parity, and that the "
       "expected bytes cover every copy"},
      {"asynchronous store", "written", kWaitForPhase},
      {"asynchronous reduction", "updated", kWaitForPhase},
      {"bulk copy's read", "copied out",
       "let the copy's thread wait for it, as with `cp.async.bulk.wait_group.read`, and then meet "
       "the writers at a barrier"},
      {"`wgmma` read", "multiplied",
       "free these bytes only after the `wgmma.wait_group` that covers the product, and wait for "
       "that before refilling them"},
      {"mbarrier initialisation", "initialised",
       "after `mbarrier.init`, synchronise the block, or the cluster if other blocks use it; a "
       "relaxed arrival needs `fence.mbarrier_init` before it"},
      {"use", "used", kRelease},
  };
  return kWords[static_cast<size_t>(party.role)];
}

void add_party(const Party& party, const Hazard& hazard, const Narrator& narrator,
               diag::Finding& finding) {
  const uint32_t thread = index_of(party.warp) * sim::kWarpSize + party.lane;
  const bool is_local = block_of(party.warp) == block_of(warp_id(hazard.owner, 0));
  narrator.add_location(finding, party.site,
                        fmt::format("{} by {}", words_for(party).verb,
                                    is_local ? narrator.thread_and_warp(thread)
                                             : narrator.thread(thread) + ", " +
                                                   narrator.block(block_of(party.warp))));
}

}  // namespace

Party Party::of(Role role, const sim::Culprits& who) {
  return {role, who.site, warp_id(who.warp.block().index(), who.warp.index()),
          sim::first_lane(who.lanes)};
}

Party Party::of(const Stamp& stamp, uint32_t lane) {
  const Role role = stamp.is_async()                        ? Role::kAsyncCopy
                    : stamp.kind == sim::AccessKind::kLoad  ? Role::kRead
                    : stamp.kind == sim::AccessKind::kStore ? Role::kWrite
                                                            : Role::kUpdate;
  return {role, stamp.site, stamp.warp, lane, stamp.manner == Manner::kDropped};
}

diag::Finding describe_hazard(const Hazard& hazard, const Narrator& narrator) {
  const Object object = narrator.object_at(sim::Space::kShared, hazard.offset);
  const Words &earlier = words_for(hazard.earlier), &later = words_for(hazard.later);
  const std::string place =
      fmt::format("byte {} of {} ({}) in {}", hazard.offset - object.start, object.phrase,
                  counted(object.size, "byte"), narrator.block(hazard.owner));
  const auto begin = [&](const std::string& what) {
    diag::Finding finding =
        narrator.finding(diag::Kind::kRace, diag::Severity::kError, what, object.name);
    finding.aspect = std::to_string(static_cast<int>(hazard.kind));
    add_party(hazard.later, hazard, narrator, finding);
    add_party(hazard.earlier, hazard, narrator, finding);
    return finding;
  };

  if (hazard.kind == Hazard::Kind::kOutlivesOwner) {
    diag::Finding finding =
        begin(fmt::format("{} of {} in a block that may have exited", later.noun, object.phrase));
    finding.notes.push_back(fmt::format("it touches {}, which does not wait for it", place));
    finding.help.emplace_back("end the kernel with `cluster.sync()`");
    return finding;
  }
  if (hazard.kind == Hazard::Kind::kNeverAwaited) {
    diag::Finding finding =
        begin(fmt::format("block exits before its bulk store has read {}", object.phrase));
    finding.severity = diag::Severity::kWarning;
    finding.notes.push_back(fmt::format(
        "it reads from {}, which the next block may then overwrite; shipped kernels get away with "
        "this, so it is only a warning",
        place));
    finding.help.emplace_back(
        "end the copy's thread with `cp.async.bulk.commit_group` and "
        "`cp.async.bulk.wait_group.read 0`");
    return finding;
  }
  if (hazard.kind == Hazard::Kind::kUnordered) {
    diag::Finding finding =
        begin(fmt::format("unordered {} and {} of {}", earlier.noun, later.noun, object.phrase));
    finding.notes.push_back(fmt::format("both touch {}, with no wait between", place));
    if (hazard.later.is_dropped || hazard.earlier.is_dropped) {
      finding.severity = diag::Severity::kWarning;
      finding.notes.emplace_back(kDroppedReadNote);
    }
    finding.help.emplace_back(earlier.cure);
    if (hazard.later.role == Role::kBulkWrite &&
        (hazard.earlier.role == Role::kRead || hazard.earlier.role == Role::kWgmmaRead))
      finding.help.emplace_back(
          "if the read is meant to see this copy, wait for the copy's mbarrier before it");
    return finding;
  }
  diag::Finding finding = begin(fmt::format("no proxy fence between {} and {} of {}", earlier.noun,
                                            later.noun, object.phrase));
  finding.notes.push_back(fmt::format(
      "both touch {}; a barrier alone does not order ordinary accesses before the async proxy's",
      place));
  if (hazard.later.role == Role::kBulkWrite || hazard.earlier.role == Role::kAsyncCopy ||
      (hazard.later.role == Role::kRemoteUpdate && hazard.earlier.role == Role::kRead)) {
    finding.severity = diag::Severity::kWarning;
    finding.notes.emplace_back(
        "widely used pipelines leave this fence out, so it is only a warning");
  }
  finding.help.emplace_back(
      "put `fence.proxy.async` after the ordinary access, before the barrier");
  return finding;
}

}  // namespace smemkit::analysis
