// Notes which bytes of global memory each line of a kernel touches, for the races between streams.
#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "check/analysis/analysis.hpp"
#include "check/analysis/streams/dependent_launch.hpp"
#include "check/analysis/streams/work.hpp"

namespace smemkit::analysis::streams {
namespace {

// A bit for each byte of an allocation, which takes them in any order.
class Bitmap {
 public:
  static constexpr uint64_t kPageWords = 512;

  // `pages_in_use` is shared by a recorder's bitmaps.
  Bitmap(uint64_t bytes, size_t& pages_in_use)
      : pages_(bytes / kBits / kPageWords + 1), pages_in_use_(pages_in_use) {}

  size_t capacity_pages() const { return pages_.size(); }

  void add(uint64_t offset, uint64_t bytes) {
    for (uint64_t index = offset / kBits, skipped = offset % kBits;; ++index, skipped = 0) {
      const uint64_t room = kBits - skipped;
      word(index) |= (bytes < kBits ? (uint64_t{1} << bytes) - 1 : ~uint64_t{0}) << skipped;
      if (bytes <= room) return;
      bytes -= room;
    }
  }

  // Adds its bytes to `set`, and is left empty.
  void move_to(OffsetSet& set) {
    std::ranges::sort(used_);
    OffsetSet added;
    for (const size_t number : used_) {
      const std::unique_ptr<Page> page = std::move(pages_[number]);
      for (auto word = page->begin(); word != page->end();) {
        const auto end = std::find_if(word, page->end(), [&](uint64_t w) { return w != *word; });
        added.append_words(number * kPageWords + (word - page->begin()), end - word, *word);
        word = end;
      }
    }
    pages_in_use_ -= used_.size();
    used_.clear();
    set |= added;
  }

 private:
  static constexpr uint64_t kBits = OffsetSet::kWordBits;
  using Page = std::array<uint64_t, kPageWords>;

  uint64_t& word(uint64_t index) {
    if (!pages_[index / kPageWords]) [[unlikely]]
      add_page(index / kPageWords);
    return (*pages_[index / kPageWords])[index % kPageWords];
  }

  [[gnu::noinline]] void add_page(size_t number) {
    pages_[number] = std::make_unique<Page>();
    used_.push_back(number);
    ++pages_in_use_;
  }

  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<size_t> used_;
  size_t& pages_in_use_;
};

// The bytes that accesses of one shape and width touch, counted from their lowest offset.
struct Pattern {
  uint64_t shape_serial = 0;
  uint32_t used_bytes = 0;
  std::vector<Range> ranges;

  bool fits(const sim::WarpAccess& access) const {
    return shape_serial == access.shape->serial && used_bytes == access.used_bytes;
  }

  void learn(const sim::WarpAccess& access) {
    shape_serial = access.shape->serial;
    used_bytes = access.used_bytes;
    ranges.clear();
    for (const uint32_t lane : sim::Each(access.lanes)) {
      for (uint32_t bits = used_bytes; bits != 0; bits &= bits + (bits & -bits)) {
        const int skipped = std::countr_zero(bits);
        const uint64_t begin = access.offsets[lane] - access.lowest + skipped;
        const uint64_t end = begin + std::countr_one(bits >> skipped);
        if (ranges.empty() || begin < ranges.back().begin || begin > ranges.back().end)
          ranges.push_back({begin, end});
        ranges.back().end = std::max(ranges.back().end, end);
      }
    }
  }
};

Manner manner_of(const sim::MemoryMode& mode) {
  using enum Manner::Strength;
  const Manner::Strength strength = mode.is_volatile                    ? kVolatile
                                    : mode.scope == sim::Scope::kSystem ? kSystem
                                    : mode.scope == sim::Scope::kDevice ? kDevice
                                                                        : kWeak;
  const bool is_load = mode.kind == sim::AccessKind::kLoad;
  return {.writes = !is_load,
          .strength = strength,
          .observes = strength != kWeak &&
                      (is_load || (mode.kind == sim::AccessKind::kAtomic && mode.observes)),
          .polls = is_load && mode.is_volatile && mode.polls,
          .is_read_only = mode.is_read_only};
}

class TouchRecorder final : public DependentLaunchWatch {
 public:
  explicit TouchRecorder(const sim::Program& program)
      : program_(program), latest_(program.code.size()) {}

  bool watches(sim::Space space) const override { return space == sim::Space::kGlobal; }
  bool watches_constants() const override { return true; }

  void on_access(const sim::WarpAccess& access) override {
    const sim::MemoryMode& mode = access.instruction->memory;
    if (mode.role == sim::LoadRole::kSpeculated) return;
    if (mode.releases) note_release(mode.scope);
    const Stage stage = stage_of(*access.warp);
    Latest& latest = latest_[access.instruction->site];
    if (latest.allocation != access.allocation || latest.stage != stage ||
        latest.site != access.site) [[unlikely]]
      latest = {access.allocation,
                &bitmap_for(*access.allocation, access.site, manner_of(mode), stage), access.site,
                stage};
    Pattern& pattern = patterns_[access.shape->serial % patterns_.size()];
    if (!pattern.fits(access)) pattern.learn(access);
    const uint64_t lowest = access.window + access.lowest;
    for (const Range range : pattern.ranges) latest.bitmap->add(lowest + range.begin, range.size());
    if (pages_in_use_ > page_allowance_) [[unlikely]]
      empty_bitmaps();
  }

  void on_bulk_range(const sim::BulkRange& range) override {
    if (range.bytes == 0) return;
    const bool reduces = range.kind == sim::AccessKind::kAtomic;
    const Manner manner{.writes = range.writes(),
                        .strength = reduces ? Manner::Strength::kDevice : Manner::Strength::kWeak};
    bitmap_for(range.allocation, range.who.site, manner, stage_of(range.who.warp))
        .add(range.offset, range.bytes);
  }

  void absorb(Analysis& analysis) override {
    auto& other = static_cast<TouchRecorder&>(analysis);
    absorb_signals(other);
    other.empty_bitmaps();
    for (const auto& [key, theirs] : other.lines_) {
      const Touch& touch = theirs.touch;
      line_for(*touch.allocation, touch.site, touch.manner).touch.bytes |= touch.bytes;
    }
  }

  void report(Report& report) const override {
    empty_bitmaps();
    report.effects.signals = signals();
    for (const auto& [key, line] : lines_) report.effects.touches.push_back(line.touch);
  }

 private:
  // What one place in the source has done to one allocation, in one manner.
  struct Line {
    Touch touch;
    Bitmap recent;  // not yet in the touch
  };
  struct Latest {
    const sim::Allocation* allocation = nullptr;
    Bitmap* bitmap = nullptr;
    sim::Site site = sim::kNoSite;
    Stage stage;
  };

  Line& line_for(const sim::Allocation& allocation, sim::Site site, const Manner& manner) {
    const std::tuple key(program_.code[site].location, manner, allocation.address);
    auto found = lines_.find(key);
    if (found == lines_.end()) {
      found = lines_
                  .emplace(key, Line{{&allocation, {}, manner, site},
                                     Bitmap(allocation.size, pages_in_use_)})
                  .first;
      page_allowance_ =
          std::max(page_allowance_, kLeastAllowance + 2 * found->second.recent.capacity_pages());
    }
    found->second.touch.site = std::min(found->second.touch.site, site);
    return found->second;
  }

  Bitmap& bitmap_for(const sim::Allocation& allocation, sim::Site site, Manner manner,
                     Stage stage) {
    manner.follows_wait = stage.has_waited;
    manner.follows_trigger = stage.has_triggered;
    return line_for(allocation, site, manner).recent;
  }

  void empty_bitmaps() const {
    for (auto& [key, line] : lines_) line.recent.move_to(line.touch.bytes);
  }

  static constexpr size_t kLeastAllowance = 1024;

  const sim::Program& program_;
  mutable std::map<std::tuple<ptx::LocationId, Manner, uint64_t>, Line> lines_;
  std::vector<Latest> latest_;  // by instruction
  std::array<Pattern, sim::Shapes::kCapacity> patterns_;
  size_t pages_in_use_ = 0;
  size_t page_allowance_ = kLeastAllowance;
};

}  // namespace
}  // namespace smemkit::analysis::streams

namespace smemkit::analysis {

std::unique_ptr<Analysis> make_touch_recorder(const Context& context) {
  return std::make_unique<streams::TouchRecorder>(*context.launch.program);
}

}  // namespace smemkit::analysis
