// uninitialized, and the invalid-warp-mask of a value fetched from an absent lane. Each read is
// reported once, with the first use that was made of it.
#include <fmt/core.h>

#include <algorithm>

#include "check/analysis/skipped_work.hpp"

namespace smemkit::analysis {
namespace {

using Cause = sim::Origin::Cause;

std::string_view destination(sim::UndefinedUse::Use use) {
  constexpr std::string_view kPhrases[] = {"is stored to global memory", "decides a branch",
                                           "is used in an address", "is printed",
                                           "is used as an mbarrier"};
  return kPhrases[static_cast<size_t>(use)];
}

class UndefinedUses final : public FaultAnalysis {
 public:
  explicit UndefinedUses(const Narrator& narrator) : narrator_(narrator) {}

  void on_undefined_use(const sim::UndefinedUse& use) override {
    if (comes_from_stale_memory(use.origin, *narrator_.launch().memory)) return;
    note({use.origin.site, static_cast<uint64_t>(use.origin.cause), 0},
         sim::count_lanes(use.who.lanes), 0, [&] {
           diag::Finding finding =
               use.origin.cause == Cause::kAbsentLane ? describe_shuffle(use) : describe_read(use);
           narrator_.add_location(finding, use.who.site,
                                  fmt::format("the value {} here, in {}", destination(use.use),
                                              narrator_.thread(use.who.first_thread())));
           return finding;
         });
  }

  // A read that came too early is told as the race that it is.
  void report(Report& report) const override {
    const std::vector<sim::Instruction>& code = narrator_.launch().program->code;
    for (const auto& [key, finding] : faults()) {
      const auto explains = [&, read = key[0]](sim::Site site) {
        return site == read || (code[site].memory.role == sim::LoadRole::kEcho &&
                                code[site].location == code[read].location);
      };
      if (std::ranges::none_of(report.explained_sites, explains)) report.findings.add(finding);
    }
  }

 private:
  diag::Finding describe_read(const sim::UndefinedUse& use) const {
    const sim::Origin& origin = use.origin;
    const bool is_shared = origin.cause == Cause::kSharedMemory;
    const Object object =
        narrator_.object_at(is_shared ? sim::Space::kShared : sim::Space::kGlobal, origin.address);
    diag::Finding finding = narrator_.finding(
        diag::Kind::kUninitialized, diag::Severity::kError,
        fmt::format("a never-written value from {} {}", object.phrase, destination(use.use)),
        object.name);
    finding.depends_on_sizes = !is_shared;
    narrator_.add_location(finding, origin.site,
                           "read by " + narrator_.thread_and_warp(origin.thread));
    finding.notes.push_back(fmt::format("nothing had written byte {} of {} ({}) when {} read it",
                                        origin.address - object.start, object.phrase,
                                        counted(object.size, "byte"),
                                        narrator_.block(use.who.warp.block().index())));
    finding.help.emplace_back(
        use.use == sim::UndefinedUse::Use::kMbarrier
            ? "let one thread initialise the mbarrier, and synchronise before its first use"
        : is_shared
            ? "shared memory starts as garbage in every block: write each element that is read, "
              "with a neutral value where there is no data"
            : "cudaMalloc does not clear memory: fill it first, with cudaMemset, cudaMemcpy or a "
              "kernel");
    return finding;
  }

  diag::Finding describe_shuffle(const sim::UndefinedUse& use) const {
    const sim::Origin& origin = use.origin;
    diag::Finding finding = narrator_.finding(
        diag::Kind::kInvalidWarpMask, diag::Severity::kError,
        "a value shuffled from an absent lane " + std::string(destination(use.use)));
    narrator_.add_location(finding, origin.site,
                           fmt::format("{} fetches from lane {}",
                                       narrator_.thread_and_warp(origin.thread), origin.address));
    const uint32_t threads = narrator_.launch().threads();
    const bool exists = origin.thread / sim::kWarpSize * sim::kWarpSize + origin.address < threads;
    finding.notes.push_back(
        exists ? fmt::format("lane {} had exited or was not in the mask, so the value is undefined",
                             origin.address)
               : fmt::format("the block has {}, so its last warp has no lane {}",
                             counted(threads, "thread"), origin.address));
    finding.help.emplace_back(exists ? "keep every lane in the shuffle, with a neutral value if it "
                                       "has no data, or ignore what comes from absent lanes"
                                     : "round the block up to a multiple of 32 threads, and give "
                                       "the spare ones a neutral value");
    return finding;
  }

  const Narrator& narrator_;
};

}  // namespace

std::unique_ptr<Analysis> make_undefined_uses(const Context& context) {
  return std::make_unique<UndefinedUses>(context.narrator);
}

}  // namespace smemkit::analysis
