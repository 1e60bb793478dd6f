#include "check/analysis/race/race_finding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "check/analysis/triton_kernels.hpp"
#include "check/diag/libraries.hpp"

namespace smemkit::analysis {
namespace {

using Cause = Conflict::Cause;
using Distance = Race::Distance;
using sim::AccessKind;

std::string_view noun(const Stamp& stamp) {
  if (stamp.is_async()) return "asynchronous copy";
  if (stamp.manner == Manner::kBulk && stamp.is_atomic()) return "bulk reduction";
  if (stamp.manner == Manner::kBulk) return stamp.writes() ? "bulk store" : "bulk load";
  return stamp.kind == AccessKind::kLoad    ? "read"
         : stamp.kind == AccessKind::kStore ? "write"
                                            : "atomic update";
}

std::string label(const Race& race, const Stamp& stamp, uint32_t lane, const Narrator& narrator) {
  const std::string_view verb = stamp.is_async()                   ? "copied"
                                : stamp.kind == AccessKind::kLoad  ? "read"
                                : stamp.kind == AccessKind::kStore ? "written"
                                                                   : "updated";
  const uint32_t thread = index_of(stamp.warp) * sim::kWarpSize + lane;
  if (race.distance() != Distance::kOtherBlock)
    return fmt::format("{} by {}", verb, narrator.thread_and_warp(thread));
  return fmt::format("{} by {}, {}", verb, narrator.thread(thread),
                     narrator.block(block_of(stamp.warp)));
}

// If the code already has a barrier between the two sites, the missing one is on the way back.
std::optional<std::string> place_for_barrier(const Race& race, const Narrator& narrator) {
  sim::Site first = std::min<sim::Site>(race.later.site, race.conflict.earlier.site);
  sim::Site second = std::max<sim::Site>(race.later.site, race.conflict.earlier.site);
  const sim::Program& program = *narrator.launch().program;
  const bool has_barrier = std::any_of(
      &program.code[first], &program.code[second],
      [](const sim::Instruction& instruction) { return instruction.flow == sim::Flow::kBarrier; });
  if (has_barrier && program.reaches(second, first)) std::swap(first, second);
  // Of inlined functions, the innermost lines that differ.
  const std::vector<diag::SourceLocation> before = program.source_lines(first),
                                          after = program.source_lines(second);
  const auto [from, to] = std::mismatch(
      before.rbegin(), before.rend(), after.rbegin(), after.rend(),
      [](const auto& a, const auto& b) { return a.line == b.line && a.file == b.file; });
  if (from == before.rend() || to == after.rend() || from->file != to->file) return std::nullopt;
  // The finding may show the lines of another file.
  const bool is_plain = from->file == before.front().file && from->file == before.back().file;
  const std::string file = is_plain ? "" : " of " + from->file.substr(from->file.rfind('/') + 1);
  if (from->line < to->line)
    return fmt::format("between lines {} and {}{}", from->line, to->line, file);
  return fmt::format("after line {}{}, before line {} runs again", from->line, file, to->line);
}

// Whether one access loads a value and the other stores to the same address, as `x += y` does.
bool is_update(const Race& race, const sim::Program& program) {
  const sim::Instruction &a = program.code[race.later.site],
                         &b = program.code[race.conflict.earlier.site];
  return a.memory.kind != AccessKind::kNone && b.memory.kind != AccessKind::kNone &&
         a.input(0).bank == b.input(0).bank && a.input(0).row == b.input(0).row &&
         a.memory.offset == b.memory.offset;
}

std::string advice(const Race& race, const Narrator& narrator) {
  const Stamp &later = race.later, &earlier = race.conflict.earlier;
  const bool is_one_line = narrator.line(later.site).line == narrator.line(earlier.site).line;
  if (earlier.is_async())
    return "wait for the copy's group (`__pipeline_wait_prior`, `cp.async.wait_group`), and then "
           "call `__syncthreads()` if other threads use the data";
  if (earlier.manner == Manner::kUnlock)
    return "two threads can both find this lock free: take it with `atomicCAS`";
  if (race.is_weakly_ordered)
    return "the barrier between them orders no memory, as its arrival or wait is `.relaxed` or of "
           "too narrow a scope: arrive with `.release` and wait with `.acquire`, both `.cluster` "
           "if "
           "the threads are in different blocks";
  const sim::Program& program = *narrator.launch().program;
  if (later.is_atomic() && earlier.is_atomic() &&
      (program.code[later.site].memory.is_volatile ||
       program.code[earlier.site].memory.is_volatile))
    return "update a shared value with an atomic such as `atomicAdd`; hand data over with "
           "`__threadfence()` and then a flag, and fence on both sides of a lock";
  if (later.is_atomic() && earlier.is_atomic())
    return "atomics only exclude each other if they have one size and a scope that covers both "
           "threads";
  const bool is_near = std::max(later.site, earlier.site) - std::min(later.site, earlier.site) < 16;
  if (is_one_line &&
      ((later.writes() && later.kind == earlier.kind) || (is_near && is_update(race, program))))
    return "let one thread write each element, or combine the values with an atomic such as "
           "`atomicAdd`";
  if (race.distance() == Distance::kOtherBlock && race.space == sim::Space::kShared)
    return "put `cluster.sync()` between the two accesses: `__syncthreads()` orders only one block";
  if (race.distance() == Distance::kOtherBlock)
    return "no `__syncthreads()` can order two blocks: write to a separate buffer, split the work "
           "into two launches, or hand the data over with `__threadfence()` and an atomic";
  const bool is_one_warp = race.distance() == Distance::kSameWarp;
  const std::string_view barrier = is_one_warp ? "`__syncwarp()`" : "`__syncthreads()`";
  const std::string_view caveat = is_one_warp ? ": the lanes of a warp do not run in lockstep"
                                              : ", where every thread reaches it";
  if (const std::optional<std::string> place = place_for_barrier(race, narrator))
    return fmt::format("put {} {}{}", barrier, *place, caveat);
  return fmt::format(
      "put {0} between the two accesses (if need be, read into a register first), and end each "
      "round of a loop with {0} too{1}",
      barrier, caveat);
}

// For two accesses whose threads are ordered. `{}` stands for the object.
struct Incoherence {
  std::string_view what;
  std::string_view why;
  std::string_view cure;
};

Incoherence words_for(Cause cause) {
  constexpr std::string_view kWait =
      "let the store's thread run `cp.async.bulk.commit_group` and `cp.async.bulk.wait_group 0`, "
      "without `.read`, before it tells others";
  switch (cause) {
    case Cause::kReadOnlyLoad:
      return {"read-only load of {} after a write",
              "the read-only cache may hold the old value, whatever orders the two threads",
              "use an ordinary load: drop `__ldg`, or the `const __restrict__` that lets the "
              "compiler choose `ld.global.nc`"};
    case Cause::kStoreInFlight:
      return {"access to {} while a bulk store is in flight",
              "no barrier or fence waits for a bulk store", kWait};
    case Cause::kStoreNotWritten:
      return {
          "access to {} that a bulk store may not have written yet",
          "`wait_group.read` frees only the store's source; shipped kernels get away with this, "
          "so it is only a warning",
          kWait};
    default:
      return {"no proxy fence between write and bulk copy of {}",
              "a barrier alone does not order ordinary writes before the async proxy's accesses; "
              "shipped kernels leave this fence out, so it is only a warning",
              "put `fence.proxy.async` or `fence.proxy.async.global` between the two"};
  }
}

}  // namespace

diag::Finding describe_race(const Race& race, const Narrator& narrator) {
  const Stamp &later = race.later, &earlier = race.conflict.earlier;
  const Object object = narrator.object_at(race.space, race.address);
  const Stamp &writer = earlier.writes() ? earlier : later,
              &other = earlier.writes() ? later : earlier;
  const std::string pair = noun(writer) == noun(other) && !writer.is_async()
                               ? fmt::format("{}s", noun(writer))
                               : fmt::format("{} and {}", noun(writer), noun(other));
  const Cause cause = race.conflict.cause;
  diag::Finding finding = narrator.finding(
      diag::Kind::kRace, race.is_error() ? diag::Severity::kError : diag::Severity::kWarning,
      cause == Cause::kUnordered ? fmt::format("unordered {} of {}", pair, object.phrase)
                                 : fmt::format(fmt::runtime(words_for(cause).what), object.phrase),
      object.name);
  finding.pattern = fmt::format("{} {} {}", static_cast<int>(cause), earlier.is_async(),
                                race.distance() == Distance::kOtherBlock);
  if (race.excuse != Race::Excuse::kNone && race.distance() != Distance::kOtherBlock &&
      is_triton_kernel(*narrator.launch().program))
    finding.pattern = diag::kTritonLayout;
  narrator.add_location(finding, later.site, label(race, later, race.conflict.lane, narrator));
  finding.overlap = {.is_shared = race.space == sim::Space::kShared,
                     .object_start = object.start,
                     .object_bytes = object.size,
                     .offset_bytes = race.address - object.start,
                     .size_bytes = race.conflict.bytes,
                     .locations = {0, static_cast<uint32_t>(finding.locations.size())},
                     .lanes = {race.conflict.lane, race.conflict.earlier_lane},
                     .writes = {later.writes(), earlier.writes()}};
  narrator.add_location(finding, earlier.site,
                        label(race, earlier, race.conflict.earlier_lane, narrator));

  const std::string bytes = fmt::format(
      "both touch {} of {} ({})",
      byte_range(static_cast<int64_t>(race.address - object.start), race.conflict.bytes),
      object.phrase, counted(object.size, "byte"));
  const auto note_excuse = [&] {
    if (race.excuse == Race::Excuse::kValuesAgree)
      finding.notes.emplace_back("the two values were equal every time, so this is only a warning");
    if (race.excuse == Race::Excuse::kReadIsDropped) finding.notes.emplace_back(kDroppedReadNote);
    if (race.excuse == Race::Excuse::kReplicas)
      finding.notes.emplace_back(
          "both store Triton's copies of one element, so this is only a warning");
  };
  if (cause != Cause::kUnordered) {
    finding.notes.push_back(fmt::format("{}; {}", bytes, words_for(cause).why));
    note_excuse();
    finding.help.emplace_back(words_for(cause).cure);
    return finding;
  }
  finding.notes.push_back(race.distance() == Distance::kOtherBlock
                              ? bytes + ", and blocks run in any order"
                              : fmt::format("{} in {}, with no {} between", bytes,
                                            narrator.block(block_of(later.warp)),
                                            earlier.is_async() ? "wait and barrier" : "barrier"));
  const std::vector<sim::Instruction>& code = narrator.launch().program->code;
  if (code[later.site].memory.is_volatile || code[earlier.site].memory.is_volatile)
    finding.notes.emplace_back(
        "`volatile` keeps the compiler from caching a value, but orders no threads");
  if (race.excuse == Race::Excuse::kSeedsSwap) {
    finding.notes.emplace_back(
        "the read only starts a compare-and-swap, which fails on a stale value, so this is only a "
        "warning");
    finding.help.emplace_back("read it through a volatile pointer or a `cuda::atomic_ref`");
    return finding;
  }
  note_excuse();
  const sim::Program& program = *narrator.launch().program;
  if (race.space == sim::Space::kShared && race.address >= program.dynamic_shared_offset &&
      program.dynamic_shared_names > 1)
    finding.help.emplace_back(
        "all `extern __shared__` arrays start at the same address: declare one, and carve the "
        "others out of it");
  finding.help.push_back(advice(race, narrator));
  return finding;
}

}  // namespace smemkit::analysis
