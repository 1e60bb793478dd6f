#include "check/device/leaks.hpp"

#include <fmt/core.h>

#include <map>

#include "check/analysis/narrator.hpp"

namespace smemkit::device {

diag::Findings find_leaks(const Memory& memory, std::optional<Handle> context) {
  using Kind = sim::Allocation::Kind;
  // The compiler may have copied a call, so sites are told apart by their lines and callers.
  std::map<std::tuple<diag::SourceLocation, Kind, std::string>, diag::Finding> leaks;
  for (const auto& [address, owner] : memory.owned()) {
    const Kind kind = owner.allocation->kind;
    if (kind == Kind::kRegistered || owner.released_at) continue;
    if (context && owner.context != *context) continue;
    diag::Finding leak{.kind = diag::Kind::kLeak, .severity = diag::Severity::kWarning, .count = 0};
    owner.site.add_location(leak, "allocated here");
    leak.help = {
        owner.context == 0
            ? "pass each handle to cuMemRelease, and unmap its memory"
            : fmt::format("pass each allocation to {} once the last work on it has been queued",
                          kind == Kind::kPinned ? "cudaFreeHost" : "cudaFree")};
    leak.aspect = describe(kind) + leak.locations[0].label;
    for (const std::string& callers : leak.notes) leak.aspect += callers;
    diag::Finding& total =
        leaks.try_emplace({leak.locations[0].where, kind, leak.aspect}, leak).first->second;
    ++total.count;
    total.weight += owner.allocation->size;
  }

  diag::Findings findings;
  for (auto& [place, leak] : leaks) {
    const Kind kind = std::get<Kind>(place);
    leak.message =
        fmt::format("{} of {} never freed", analysis::counted(leak.weight, "byte"), describe(kind));
    findings.add(std::move(leak));
  }
  return findings;
}

}  // namespace smemkit::device
