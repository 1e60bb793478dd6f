#include "check/analysis/undefined_results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "check/analysis/narrator.hpp"
#include "check/analysis/padding.hpp"

namespace smemkit::analysis {
namespace {

using Bytes = UndefinedResults::Bytes;

// The largest structs whose padding is recognised: in an array, alone, and in an array that a
// kernel has copied word by word. Beyond these, a missing row end or last element looks the same.
constexpr uint64_t kMostArrayStructBytes = 120;
constexpr uint64_t kMostLoneStructBytes = 48;
constexpr uint64_t kMostCopiedStructBytes = 24;

struct Share {
  uint64_t first = 0;  // an offset in the allocation
  uint64_t count = 0;
};

// The undefined bytes, by what left them so.
std::map<sim::StoreId, Share> survey(const Bytes& bytes) {
  const sim::Definedness& definedness = bytes.allocation.definedness;
  std::map<sim::StoreId, Share> shares;
  if (definedness.is_all_defined()) return shares;
  const auto add = [&](uint64_t first, uint32_t count) {
    shares.try_emplace(definedness.store_at(first), first).first->second.count += count;
  };
  sim::for_each_sector(bytes.offset, bytes.count, [&](uint64_t at, uint32_t length) {
    const uint32_t undefined = definedness.undefined_bytes(at, length);
    if (definedness.has_stores()) {
      for (const uint32_t byte : sim::Each(undefined)) add(at + byte, 1);
    } else if (undefined != 0) {
      add(at + std::countr_zero(undefined), std::popcount(undefined));
    }
  });
  return shares;
}

bool is_padding(const Bytes& bytes, uint64_t most_struct_bytes) {
  return looks_like_padding(bytes.allocation.definedness, bytes.offset, bytes.count,
                            most_struct_bytes);
}

std::string place_of(const Share& share, const sim::Allocation& allocation) {
  return fmt::format("{}, from byte {} of {} ({})", counted(share.count, "byte"), share.first,
                     allocation.name.empty() ? "the allocation" : "`" + allocation.name + "`",
                     counted(allocation.size, "byte"));
}

diag::Finding host_warning(std::string message, const Bytes& bytes, const Share& share,
                           HostSite site, std::string label) {
  diag::Finding finding{.kind = diag::Kind::kUninitialized,
                        .severity = diag::Severity::kWarning,
                        .variable = bytes.allocation.name,
                        .message = std::move(message),
                        .notes = {"that holds for " + place_of(share, bytes.allocation)}};
  site.add_location(finding, std::move(label));
  return finding;
}

}  // namespace

void UndefinedResults::report_stores(const Bytes& bytes, HostSite site, std::string_view label,
                                     diag::Findings& findings) {
  if (!bytes.allocation.definedness.has_stores()) return;
  sim::UndefinedStores& stores = memory_.undefined_stores();
  for (const auto& [id, share] : survey(bytes)) {
    if (id <= sim::kPaddingStore) continue;
    sim::UndefinedStore& store = stores[id];
    if (!store.finding || std::exchange(store.has_reached_host, true)) continue;
    stores[store.first].is_suspect = false;
    diag::Finding finding = *store.finding;
    finding.message += ", and reaches the host";
    finding.notes.push_back("it is in " + place_of(share, bytes.allocation));
    if (!store.is_computed &&
        is_padding(bytes, std::min(kMostCopiedStructBytes, bytes.count / 2))) {
      finding.severity = diag::Severity::kWarning;
      finding.notes.emplace_back("it was only copied, and lies where structs would have padding");
    }
    site.add_location(finding, std::string(label));
    findings.add(std::move(finding));
  }
}

diag::Findings UndefinedResults::on_copy_to_host(const Bytes& bytes, HostSite site) {
  diag::Findings findings;
  report_stores(bytes, site, "the host gets it here", findings);
  if (warned_.contains(site)) return findings;
  const std::map<sim::StoreId, Share> shares = survey(bytes);
  const auto unwritten = shares.find(sim::kNoStore);
  const uint64_t most_struct_bytes = bytes.count <= kMostLoneStructBytes
                                         ? bytes.count
                                         : std::min(kMostArrayStructBytes, bytes.count / 2);
  if (unwritten == shares.end() || is_padding(bytes, most_struct_bytes)) return findings;
  warned_.insert(site);
  diag::Finding finding = host_warning("the host copies back bytes that nothing wrote", bytes,
                                       unwritten->second, site, "copied here");
  finding.help.emplace_back(
      "if the host uses them, let the grid cover every element, or cudaMemset the buffer first");
  findings.add(std::move(finding));
  return findings;
}

diag::Findings UndefinedResults::on_library_read(const Bytes& bytes, HostSite site) {
  diag::Findings findings;
  const std::map<sim::StoreId, Share> shares = survey(bytes);
  if (shares.empty() || !warned_.insert(site).second) return findings;
  diag::Finding finding = host_warning("a library call reads values that were never written", bytes,
                                       shares.begin()->second, site, "read here");
  finding.notes.emplace_back("the checker does not follow them into the call's results");
  finding.help.emplace_back("fill its inputs first, and its output too unless beta is 0");
  findings.add(std::move(finding));
  return findings;
}

diag::Findings UndefinedResults::on_host_wait() {
  diag::Findings findings;
  if (!memory_.undefined_stores().take_news_for_host()) return findings;
  for (sim::Allocation* const allocation : memory_.live_allocations()) {
    if (!allocation->is_on_host() || allocation->definedness.is_all_defined()) continue;
    report_stores({*allocation, 0, allocation->size}, HostSite::here(),
                  "the host can read it after this wait", findings);
    allocation->definedness.reset(allocation->size, true);
  }
  return findings;
}

diag::Findings UndefinedResults::on_program_end() {
  diag::Findings findings;
  for (sim::UndefinedStore& store : memory_.undefined_stores().all()) {
    if (!std::exchange(store.is_suspect, false)) continue;
    auto kept = store.finding;
    if (!kept) continue;
    diag::Finding finding = std::move(*kept);
    finding.severity = diag::Severity::kWarning;
    finding.notes.emplace_back("in this run, it reached neither the host, a branch nor an address");
    findings.add(std::move(finding));
  }
  return findings;
}

}  // namespace smemkit::analysis
