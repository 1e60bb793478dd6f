// uninitialized, and the invalid-warp-mask of a value fetched from an absent lane. Each read is
// reported once, with the first use that was made of it. A store to global memory is no use yet:
// its finding is kept with the memory, for what later launches or the host do with the value.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "check/analysis/cub_collectives.hpp"
#include "check/analysis/skipped_work.hpp"

namespace smemkit::analysis {
namespace {

using Cause = sim::Origin::Cause;
using Use = sim::UndefinedUse::Use;

std::string_view destination(Use use) {
  constexpr std::string_view kPhrases[] = {"is stored to global memory",
                                           "is stored to global memory",
                                           "decides a branch",
                                           "is used in an address",
                                           "is printed",
                                           "is used as an mbarrier"};
  return kPhrases[static_cast<size_t>(use)];
}

class UndefinedUses final : public FaultAnalysis {
 public:
  explicit UndefinedUses(const Narrator& narrator)
      : narrator_(narrator),
        stores_(narrator.launch().memory->undefined_stores()),
        collectives_(*narrator.launch().program) {}

  bool has_faults() const override { return FaultAnalysis::has_faults() || !new_stores_.empty(); }

  void on_undefined_use(const sim::UndefinedUse& use) override {
    const sim::Origin& origin = use.origin;
    if (comes_from_stale_memory(origin, *narrator_.launch().memory)) return;
    // CUB applies an operator to items that it never set, such as those of the tiles before the
    // first, and drops the results. The operator may branch on them.
    if (use.use == Use::kBranch && origin.is_per_thread() && collectives_.are_running(use.who))
      return;
    if (origin.cause == Cause::kStore && finding_of(origin.address) == nullptr) return;
    const Key read = key_of(origin);
    if (use.store == sim::kNoStore) {
      if (origin.cause == Cause::kStore) used_stores_.insert(stores_[origin.address].first);
      return note(read, sim::count_lanes(use.who.lanes), 0, [&] { return describe(use); });
    }
    if (const auto known = new_stores_.find(use.store); known != new_stores_.end()) {
      ++known->second.finding.count;
    } else if (!stores_[use.store].finding) {
      new_stores_.emplace(use.store, NewStore{describe(use), read, is_suspect(use)});
    }
  }

  void report(Report& report) const override {
    for (const auto& [read, finding] : faults())
      if (!is_explained(read, report)) report.findings.add(finding);
    for (const auto& [id, store] : new_stores_) {
      if (is_explained(store.read, report) || faults().contains(store.read)) continue;
      stores_[id].finding = store.finding;
      stores_[id].is_suspect = store.is_suspect;
    }
    for (const sim::StoreId id : used_stores_) stores_[id].is_suspect = false;
  }

 private:
  struct NewStore {
    diag::Finding finding;
    Key read;
    bool is_suspect;
  };

  // A value that this launch has stored and loaded again is still known by its first read.
  Key key_of(const sim::Origin& origin) const {
    if (origin.cause != Cause::kStore) return {origin.site, static_cast<uint64_t>(origin.cause), 0};
    if (const auto own = new_stores_.find(origin.address); own != new_stores_.end())
      return own->second.read;
    return {origin.site, static_cast<uint64_t>(origin.cause), stores_[origin.address].first};
  }

  // Null if the store is not to be reported.
  const diag::Finding* finding_of(sim::StoreId id) const {
    if (const auto own = new_stores_.find(id); own != new_stores_.end())
      return &own->second.finding;
    const std::optional<diag::Finding>& finding = stores_[id].finding;
    return finding ? &*finding : nullptr;
  }

  // Setting some bits of a fresh word is an idiom, and so is what CUB leaves in its scratch memory.
  bool is_suspect(const sim::UndefinedUse& use) const {
    const bool is_toolkit_code = !narrator_.launch().program->code[use.who.site].in_user_code &&
                                 narrator_.line(use.who.site).known();
    return use.use == Use::kGlobalStore && use.origin.cause != Cause::kStore && !is_toolkit_code;
  }

  // A read that came too early is told as the race that it is.
  bool is_explained(const Key& key, const Report& report) const {
    const std::vector<sim::Instruction>& code = narrator_.launch().program->code;
    return std::ranges::any_of(report.explained_sites, [&, read = key[0]](sim::Site site) {
      return site == read || (code[site].memory.role == sim::LoadRole::kEcho &&
                              code[site].location == code[read].location);
    });
  }

  diag::Finding describe(const sim::UndefinedUse& use) const {
    diag::Finding finding = describe_origin(use);
    const bool is_again = use.origin.cause == Cause::kStore && use.store != sim::kNoStore;
    narrator_.add_location(
        finding, use.who.site,
        fmt::format("the value {} here, in {}", is_again ? "is stored again" : destination(use.use),
                    narrator_.thread(use.who.first_thread())));
    return finding;
  }

  diag::Finding describe_origin(const sim::UndefinedUse& use) const {
    if (use.origin.cause == Cause::kAbsentLane) return describe_shuffle(use);
    if (use.origin.cause == Cause::kStore) return describe_reload(use);
    if (use.origin.cause == Cause::kSharedMemory || use.origin.cause == Cause::kGlobalMemory)
      return describe_read(use);
    return describe_variable(use);
  }

  diag::Finding describe_reload(const sim::UndefinedUse& use) const {
    const diag::Finding* const first = finding_of(stores_[use.origin.address].first);
    diag::Finding finding = first != nullptr ? *first : *finding_of(use.origin.address);
    finding.count = 1;
    if (use.store == sim::kNoStore)
      finding.message += fmt::format(", and then {} in kernel `{}`", destination(use.use),
                                     narrator_.launch().program->short_name);
    return finding;
  }

  diag::Finding describe_variable(const sim::UndefinedUse& use) const {
    const sim::Origin& origin = use.origin;
    const bool is_guess = origin.cause == Cause::kFoldedRegister;
    diag::Finding finding = narrator_.finding(
        diag::Kind::kUninitialized, is_guess ? diag::Severity::kWarning : diag::Severity::kError,
        fmt::format("a never-written value from a local {} {}",
                    origin.cause == Cause::kLocalMemory ? "array or struct" : "variable",
                    destination(use.use)));
    narrator_.add_location(finding, origin.site,
                           "read by " + narrator_.thread_and_warp(origin.thread));
    finding.notes.push_back(
        is_guess ? "an operand is the literal NaN, which nvcc puts for arithmetic on a variable "
                   "that is never set"
                 : fmt::format("that thread of {} had not written it when it read it",
                               narrator_.block(use.who.warp.block().index())));
    finding.help.emplace_back(
        "a thread's own variables start as garbage: give each a first value where it is declared, "
        "as in `float sum = 0` or `int counts[8] = {}`");
    return finding;
  }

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
        use.use == Use::kMbarrier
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
  sim::UndefinedStores& stores_;
  CubCollectives collectives_;
  std::map<sim::StoreId, NewStore> new_stores_;
  std::set<sim::StoreId> used_stores_;
};

}  // namespace

std::unique_ptr<Analysis> make_undefined_uses(const Context& context) {
  return std::make_unique<UndefinedUses>(context.narrator);
}

}  // namespace smemkit::analysis
