// out-of-bounds and misaligned.
#include <fmt/core.h>

#include "check/analysis/analysis.hpp"
#include "check/sim/address_space.hpp"

namespace smemkit::analysis {
namespace {

using Problem = sim::BadAccess::Problem;

constexpr uint64_t kNullPageBytes = 1 << 20;

std::string_view noun(sim::AccessKind kind) {
  return kind == sim::AccessKind::kLoad    ? "read"
         : kind == sim::AccessKind::kStore ? "write"
                                           : "atomic update";
}

class BadAccesses final : public FaultAnalysis {
 public:
  explicit BadAccesses(const Narrator& narrator) : narrator_(narrator) {}

  void on_bad_access(const sim::BadAccess& access) override {
    const uint64_t tag = access.space == sim::Space::kShared ? sim::shared_tag(access.address) : 0;
    note({access.who.site, static_cast<uint64_t>(access.problem), tag},
         sim::count_lanes(access.who.lanes), 0, [&] { return describe(access); });
  }

  void on_stack_overflow(const sim::StackOverflow& overflow) override {
    note({overflow.who.site, kStackOverflowKey, 0}, sim::count_lanes(overflow.who.lanes), 0,
         [&] { return describe(overflow); });
  }

 private:
  static constexpr uint64_t kStackOverflowKey = ~uint64_t{0};  // no Problem has it

  diag::Finding describe(const sim::StackOverflow& overflow) const {
    diag::Finding finding = narrator_.finding(diag::Kind::kOutOfBounds, diag::Severity::kError,
                                              "recursion overflows the stack");
    narrator_.add_location(
        finding, overflow.who.site,
        fmt::format("called by {}, {}", narrator_.thread(overflow.who.first_thread()),
                    narrator_.block(overflow.who.warp.block().index())));
    finding.notes.push_back(
        fmt::format("{} deep, the thread needs at least {} of stack, and the limit is {}",
                    counted(overflow.depth, "call"), counted(overflow.least_bytes, "byte"),
                    narrator_.launch().stack_limit_bytes));
    finding.help.emplace_back(
        "raise the limit with cudaDeviceSetLimit(cudaLimitStackSize, bytes), or use a loop");
    return finding;
  }

  static Object local_object(const sim::BadAccess& access) {
    const uint32_t tag = sim::local_tag(access.address);
    const sim::Slot array = access.who.warp.local_array(tag, sim::first_lane(access.who.lanes));
    return {.phrase = tag != 0 ? "a local array" : "local memory",
            .start = array.offset,
            .size = array.size};
  }

  Object object_of(const sim::BadAccess& access) const {
    if (access.space == sim::Space::kLocal) return local_object(access);
    if (access.space == sim::Space::kGlobal)
      return narrator_.object_at(access.space, access.address);
    return narrator_.shared_object(
        narrator_.shared_layout().tagged(sim::shared_tag(access.address)));
  }

  static int64_t offset_in(const Object& object, const sim::BadAccess& access) {
    if (access.space == sim::Space::kLocal)
      return sim::local_offset(access.address) - static_cast<int64_t>(object.start);
    if (access.space == sim::Space::kGlobal)
      return static_cast<int64_t>(access.address - object.start);
    return static_cast<int32_t>(access.address) - static_cast<int64_t>(object.start);
  }

  diag::Finding describe(const sim::BadAccess& access) const {
    const Object object = object_of(access);
    const bool is_misaligned = access.problem == Problem::kMisaligned;
    diag::Finding finding = narrator_.finding(
        is_misaligned ? diag::Kind::kMisaligned : diag::Kind::kOutOfBounds, diag::Severity::kError,
        is_misaligned ? fmt::format("misaligned {}-byte {} of {}", access.width, noun(access.kind),
                                    object.phrase)
                      : fmt::format("out-of-bounds {} of {}", noun(access.kind), object.phrase),
        object.name);
    finding.aspect = noun(access.kind);
    finding.depends_on_sizes = access.space == sim::Space::kGlobal;
    narrator_.add_location(
        finding, access.who.site,
        fmt::format("{} by {}, {}", noun(access.kind), narrator_.thread(access.who.first_thread()),
                    narrator_.block(access.who.warp.block().index())));
    if (is_misaligned) {
      finding.notes.push_back(fmt::format(
          "it starts at byte {} of {}, {} past a multiple of {}", offset_in(object, access),
          object.phrase, counted(access.address % access.width, "byte"), access.width));
      finding.help.push_back(
          fmt::format("round the offset up to a multiple of {0}, declare the array `alignas({0})`, "
                      "or use a narrower type",
                      access.width));
    } else if (access.space == sim::Space::kGlobal) {
      explain_global(access, object, finding);
    } else if (access.space == sim::Space::kLocal && object.size == 0) {
      finding.notes.emplace_back(
          "no running function has that array: its function has returned, or the index is wild");
      finding.help.emplace_back("do not keep a pointer to a local variable beyond its function");
    } else {
      explain_overrun(access, object, finding);
    }
    return finding;
  }

  void explain_global(const sim::BadAccess& access, const Object& object,
                      diag::Finding& finding) const {
    const sim::Allocation* const allocation = narrator_.launch().memory->find(access.address);
    if (allocation == nullptr) {
      const bool is_null = access.address + kNullPageBytes < 2 * kNullPageBytes;
      finding.notes.emplace_back(is_null
                                     ? "the pointer is null"
                                     : "the address is in no allocation that the device can reach");
      finding.help.emplace_back(
          "pass a pointer from cudaMalloc, cudaMallocManaged or cudaMallocHost: a kernel cannot "
          "use ordinary host memory");
    } else if (allocation->is_reserved_range) {
      finding.notes.push_back(
          fmt::format("it touches {} of a reserved range, where no memory is accessible",
                      byte_range(offset_in(object, access), access.width)));
      finding.help.emplace_back(
          "check the index, or call cuMemMap and cuMemSetAccess for that part");
    } else if (allocation->is_freed) {
      finding.notes.push_back(
          fmt::format("that allocation of {} has been freed", counted(object.size, "byte")));
      finding.help.emplace_back("free it after the last launch that uses it");
    } else if (access.problem == Problem::kReadOnly) {
      finding.notes.emplace_back(
          "constant memory and kernel arguments are read-only on the device");
    } else {
      explain_overrun(access, object, finding);
    }
  }

  void explain_overrun(const sim::BadAccess& access, const Object& object,
                       diag::Finding& finding) const {
    const int64_t offset = offset_in(object, access);
    finding.notes.push_back(fmt::format("it touches {} of {}, which has {}",
                                        byte_range(offset, access.width), object.phrase,
                                        counted(object.size, "byte")));
    if (access.space == sim::Space::kLocal &&
        static_cast<uint32_t>(sim::local_offset(access.address)) <
            access.who.warp.frame().local_end())
      finding.notes.emplace_back(
          "on the GPU it may land in another of the thread's variables, without any error");
    if (access.space == sim::Space::kShared) {
      const sim::SharedLayout& layout = narrator_.shared_layout();
      const sim::SharedVariable* const own = layout.tagged(sim::shared_tag(access.address));
      const sim::SharedVariable* const hit = layout.at(static_cast<int32_t>(access.address));
      const sim::Block& block = access.who.warp.block();
      if (const uint32_t ranks_on = sim::shared_rank(access.address);
          ranks_on != 0 && own != nullptr && layout.at(sim::shared_offset(access.address)) == own) {
        finding.help.push_back(
            fmt::format("that is an address in the block of rank {}, but the "
                        "cluster has {}",
                        (block.rank() + ranks_on) % 256, counted(block.cluster().size(), "block")));
        return;
      }
      if (hit != nullptr && hit != own)
        finding.notes.push_back(
            fmt::format("on the GPU it lands in `{}`, without any error", hit->name));
      if (own != nullptr && own->is_dynamic && offset >= 0) {
        finding.help.emplace_back(
            "the launch gives this array its size, in bytes and not in elements");
        return;
      }
    }
    finding.help.emplace_back(
        offset < 0 ? "the index is negative: guard the access at the lower edge"
                   : "guard the access with the array's length, or make the array larger");
  }

  const Narrator& narrator_;
};

}  // namespace

std::unique_ptr<Analysis> make_bad_accesses(const Context& context) {
  return std::make_unique<BadAccesses>(context.narrator);
}

}  // namespace smemkit::analysis
