#include "check/analysis/streams/stream_finding.hpp"

#include <fmt/core.h>

#include "check/analysis/narrator.hpp"

namespace smemkit::analysis::streams {
namespace {

using StreamKind = StreamName::Kind;
using WorkKind = Work::Kind;

std::string memory_phrase(const sim::Allocation& allocation) {
  using enum sim::Allocation::Kind;
  if (!allocation.name.empty()) return fmt::format("`{}`", allocation.name);
  if (allocation.kind == kManaged) return "managed memory";
  return allocation.is_on_host() ? "pinned memory" : "device memory";
}

std::string stream_phrase(const StreamName& stream) {
  switch (stream.kind) {
    case StreamKind::kLegacy:
      return "the default stream";
    case StreamKind::kPerThread:
      return fmt::format("the default stream of host thread {}", stream.number);
    case StreamKind::kGraphBranch:
      return fmt::format("branch {} of a graph", stream.number);
    default:
      return fmt::format("stream {}", stream.number);
  }
}

std::string actor(const Work& work) {
  switch (work.kind) {
    case WorkKind::kKernel:
      return fmt::format("kernel `{}`", work.kernel->short_name);
    case WorkKind::kCopy:
    case WorkKind::kStagedUpload:
      return "a copy";
    case WorkKind::kFill:
      return "a memset";
    case WorkKind::kLibrary:
      return work.library_name;
    case WorkKind::kAllocate:
      return "`cudaMallocAsync`";
    case WorkKind::kFree:
      return work.position.tick.count != 0 ? "`cudaFreeAsync`" : "`cudaFree`";
    default:
      return "the host";
  }
}

struct Deed {
  std::string_view noun, participle;
};

Deed deed_of(const Access& access) {
  if (access.work->kind == WorkKind::kAllocate) return {"allocation", "allocated"};
  if (access.work->kind == WorkKind::kFree) return {"free", "freed"};
  return access.touch.manner.writes ? Deed{"write", "written"} : Deed{"read", "read"};
}

bool is_queued(const Work& work) { return work.position.tick.count != 0; }

void add_places(diag::Finding& finding, const Access& access) {
  const Work& work = *access.work;
  const std::string label = fmt::format("{} by {}", deed_of(access).participle, actor(work));
  const std::string stream = is_queued(work) ? " in " + stream_phrase(work.position.stream) : "";
  if (work.kind == WorkKind::kKernel) {
    const sim::Launch launch{.program = work.kernel};
    Narrator(launch).add_location(finding, access.touch.site, label);
    work.position.site.add_location(finding, "launched" + stream);
  } else {
    work.position.site.add_location(
        finding, label + (work.kind == WorkKind::kHostBeforeCall ? ", before this call" : stream));
  }
}

std::string overlap_note(const Race& race, const HostSite& allocated_at) {
  const sim::Allocation& allocation = *race.later.touch.allocation;
  const Range first = race.bytes.ranges(1).front();
  std::string note = first.size() == 1
                         ? fmt::format("both touch byte {}", first.begin)
                         : fmt::format("both touch bytes {}-{}", first.begin, first.end - 1);
  if (const uint64_t others = race.bytes.count() - first.size(); others != 0)
    note += fmt::format(" and {} more", others);
  if (!allocation.name.empty())
    return note + fmt::format(" of `{}` ({})", allocation.name, counted(allocation.size, "byte"));
  note += fmt::format(" of a buffer of {}", counted(allocation.size, "byte"));
  if (const diag::SourceLocation where = allocated_at.location({}).where; where.known())
    note += fmt::format(", from {}:{}", where.file.substr(where.file.rfind('/') + 1), where.line);
  return note;
}

void explain_early_launch(diag::Finding& finding, const Race& race) {
  finding.notes.push_back(
      fmt::format("{} has programmatic stream serialization, so it may start while {} still runs",
                  actor(*race.later.work), actor(*race.earlier.work)));
  if (race.cause == Race::Cause::kEarlyLaunch) {
    finding.help.emplace_back("call `cudaGridDependencySynchronize()` before this access");
    return;
  }
  finding.notes.emplace_back(
      "the read is `ld.global.nc`, which the assembler may move before the kernel's wait");
  finding.help.emplace_back("drop `__restrict__` or `__ldg` for what the earlier kernel writes");
}

void explain_missing_wait(diag::Finding& finding, const Work& later, const Work& earlier) {
  const StreamName &to = later.position.stream, &from = earlier.position.stream;
  const std::string source = stream_phrase(from), target = stream_phrase(to);
  if (!is_queued(later)) {
    finding.notes.push_back(fmt::format("the host has not waited for that work in {}", source));
    if (later.kind == WorkKind::kFree)
      finding.notes.emplace_back("`cudaFree` does not wait before it frees stream-ordered memory");
    finding.help.emplace_back(
        "first call `cudaStreamSynchronize` or `cudaDeviceSynchronize`, or wait for an event that "
        "is recorded after the work");
    return;
  }
  if (to.kind == StreamKind::kGraphBranch && from.kind == StreamKind::kGraphBranch) {
    finding.notes.emplace_back("no path of edges and waits leads from one node to the other");
    finding.help.emplace_back(
        "add the dependency, or in a capture `cudaStreamWaitEvent`; launch two graphs in one "
        "stream");
    return;
  }
  finding.notes.push_back(fmt::format("nothing makes {} wait for that work in {}", target, source));
  if (to.kind == StreamKind::kLegacy || from.kind == StreamKind::kLegacy)
    finding.notes.emplace_back(
        "the default stream is not ordered with one that was made with `cudaStreamNonBlocking`");
  finding.help.push_back(
      fmt::format("put both in one stream, or call `cudaEventRecord` in {} after the first, and "
                  "`cudaStreamWaitEvent` in {} before the second",
                  source, target));
}

// Empty if the race is an error.
std::string_view excuse_for(const Race& race) {
  if (race.cause == Race::Cause::kVolatileWrites)
    return "both writes are volatile, and may store the same value, so this is only a warning";
  if (race.earlier.work->kind == WorkKind::kStagedUpload)
    return "a `cudaMemcpy` from pageable memory may return before its last bytes arrive; the gap "
           "is short, so this is only a warning";
  return {};
}

}  // namespace

diag::Finding describe(const Race& race, const HostSite& allocated_at) {
  const Work &later = *race.later.work, &earlier = *race.earlier.work;
  const sim::Allocation& allocation = *race.later.touch.allocation;
  const sim::Program* const kernel = later.kernel != nullptr ? later.kernel : earlier.kernel;
  const std::string_view excuse = excuse_for(race);
  diag::Finding finding{
      .kind = diag::Kind::kRace,
      .severity = excuse.empty() ? diag::Severity::kError : diag::Severity::kWarning,
      .kernel = kernel != nullptr ? kernel->name : "",
      .variable = allocation.name,
      .message = fmt::format("unordered {} of {} by {} and {} by {}", deed_of(race.earlier).noun,
                             memory_phrase(allocation), actor(earlier), deed_of(race.later).noun,
                             actor(later)),
      .aspect = "streams"};
  add_places(finding, race.later);
  add_places(finding, race.earlier);
  finding.notes.push_back(overlap_note(race, allocated_at));
  if (race.cause == Race::Cause::kEarlyLaunch || race.cause == Race::Cause::kReadOnlyLoad) {
    explain_early_launch(finding, race);
  } else {
    explain_missing_wait(finding, later, earlier);
  }
  if (!excuse.empty()) finding.notes.emplace_back(excuse);
  return finding;
}

diag::Finding describe_use_after_free(const sim::Allocation& allocation, uint64_t offset,
                                      bool writes, const HostSite& freed_at) {
  diag::Finding finding{
      .kind = diag::Kind::kOutOfBounds,
      .message = fmt::format("the host {} {} that has been freed", writes ? "writes" : "reads",
                             memory_phrase(allocation)),
      .notes = {fmt::format("it is byte {} of a buffer of {}", offset,
                            counted(allocation.size, "byte"))},
      .help = {"free the buffer after its last use"}};
  HostSite::here().add_location(finding, writes ? "written here" : "read here");
  freed_at.add_location(finding, "freed here");
  return finding;
}

}  // namespace smemkit::analysis::streams
