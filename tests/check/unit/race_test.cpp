// Random kernels, judged by a plain vector clock for each thread and a list of every access.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "check/analysis/race/clock.hpp"
#include "run_ptx.hpp"

namespace smemkit::test {
namespace {

constexpr uint32_t kThreads = 96;
constexpr uint32_t kFirstFlagByte = 2048, kCopySourceByte = 3072;
constexpr uint32_t kSteps = 14, kMbarriers = 16;

class RandomKernel {
 public:
  // With `is_hopper` it also has mbarriers and bulk copies. A copy is a thread of its own, which
  // starts after its issuer and which a wait joins.
  RandomKernel(uint32_t seed, bool is_hopper)
      : blocks(1 + seed / 2 % 2), random_(seed), is_hopper_(is_hopper) {
    const uint32_t actors = threads() + kMbarriers;
    clocks_.assign(actors, std::vector<uint32_t>(actors));
    fenced_.fill(clocks_);
    observed_.fill(clocks_);
    for (uint32_t thread = 0; thread < clocks_.size(); ++thread) clocks_[thread][thread] = 1;
    for (uint32_t step = 0; step < kSteps; ++step) below(3) == 0 ? synchronise() : try_use(false);
    for (int tries = 0; tries < 20 && seed % 2 == 0 && !has_race; ++tries) try_use(true);
    if (is_hopper)
      code = fmt::format(
          ".shared .align 8 .b64 bars[{}]; setp.eq.u32 p0, t, 0; {} fence.proxy.async; bar.sync 0;"
          "\n{}",
          kMbarriers, initializations_, code);
  }

  const uint32_t blocks;
  std::string code;
  bool has_race = false;

 private:
  enum Kind : uint8_t { kLoad, kStore, kAtomic };
  struct Access {
    uint32_t thread, time;
    Kind kind;
  };

  using Clocks = std::vector<std::vector<uint32_t>>;  // by thread
  struct Copy {
    uint32_t block, mbarrier;
  };
  using History = std::map<std::pair<uint32_t, uint32_t>, std::vector<Access>>;  // by memory, byte

  uint32_t below(uint32_t limit) { return random_() % limit; }
  uint32_t threads() const { return blocks * kThreads; }

  static void raise(std::vector<uint32_t>& clock, const std::vector<uint32_t>& other) {
    std::ranges::transform(clock, other, clock.begin(), std::ranges::max);
  }

  static void pass(Clocks& clocks, const std::vector<uint32_t>& from,
                   const std::vector<uint32_t>& to) {
    std::vector<uint32_t> all(clocks.size());
    for (const uint32_t thread : from) raise(all, clocks[thread]);
    for (const uint32_t thread : to) raise(clocks[thread], all);
  }

  void join(const std::vector<uint32_t>& from, const std::vector<uint32_t>& to) {
    pass(clocks_, from, to);
    for (const uint32_t thread : from) ++clocks_[thread][thread];
  }

  void meet(const std::vector<uint32_t>& from, const std::vector<uint32_t>& to) {
    join(from, to);
    for (Clocks& fenced : fenced_) pass(fenced, from, to);
  }

  // A fence of any direction and scope, by the thread in which p0 is set.
  std::string fence(uint32_t thread) {
    const uint32_t direction = below(4), scope = below(4) == 0 ? 0 : 1;
    for (uint32_t level = 0; level <= scope && direction != 1; ++level)
      raise(clocks_[thread], observed_[level][thread]);
    for (uint32_t level = 0; level <= scope && direction != 0; ++level)
      fenced_[level][thread] = clocks_[thread];
    ++clocks_[thread][thread];
    return fmt::format("@p0 fence.{}.{};",
                       std::array{"acquire", "release", "acq_rel", "sc"}[direction],
                       scope == 0 ? "cta" : "gpu");
  }

  static std::vector<uint32_t> range(uint32_t first, uint32_t count) {
    std::vector<uint32_t> threads;
    while (threads.size() < count) threads.push_back(first + threads.size());
    return threads;
  }

  // Sets p0 in some threads of one block, and returns them.
  std::vector<uint32_t> choose(uint32_t block) {
    const uint32_t first = below(2) * 32 * below(3);
    const uint32_t count = std::min(std::array{1U, 2U, 32U, kThreads}[below(4)], kThreads - first);
    code += fmt::format("sub.u32 r0, t, {}; setp.lt.u32 p0, r0, {}; setp.eq.and.u32 p0, b, {}, p0;",
                        first, count, block);
    return range(block * kThreads + first, count);
  }

  uint32_t new_mbarrier(size_t arrivals) {
    initializations_ +=
        fmt::format("@p0 mbarrier.init.shared.b64 [bars+{}], {};", 8 * mbarriers_, arrivals);
    return mbarriers_++;
  }

  void wait_at(uint32_t block, uint32_t mbarrier, const std::vector<uint32_t>& arrivers) {
    join(arrivers, choose(block));
    code += fmt::format(
        "@!p0 bra passed{0}; poll{0}: mbarrier.try_wait.parity.shared.b64 p1, [bars+{1}], 0;"
        "@!p1 bra poll{0}; passed{0}:\n",
        code.size(), 8 * mbarrier);
  }

  void synchronise_at_mbarrier() {
    if (!copies_.empty() && below(3) != 0) {
      const Copy copy = copies_[below(copies_.size())];
      return wait_at(copy.block, copy.mbarrier, {threads() + copy.mbarrier});
    }
    const uint32_t block = below(blocks);
    const std::vector<uint32_t> arrivers = choose(block);
    const uint32_t mbarrier = new_mbarrier(arrivers.size());
    code += fmt::format("@p0 mbarrier.arrive.shared.b64 _, [bars+{}];", 8 * mbarrier);
    wait_at(block, mbarrier, arrivers);
  }

  // Adds the access to a history, and says whether it races.
  bool record(History& history, uint32_t memory, uint32_t start, uint32_t bytes, uint32_t thread,
              Kind kind) const {
    bool races = false;
    for (uint32_t byte = start; byte < start + bytes; ++byte) {
      std::vector<Access>& earlier = history[{memory, byte}];
      for (const Access& other : earlier)
        races |=
            (kind == kStore || kind != other.kind) && clocks_[thread][other.thread] < other.time;
      earlier.push_back({thread, clocks_[thread][thread], kind});
    }
    return races;
  }

  void try_copy(bool wants_race) {
    const uint32_t issuer = below(blocks) * kThreads + 32 * below(3),
                   copier = threads() + mbarriers_;
    const uint32_t start = 16 * below(24), bytes = 16 << below(4);
    const std::vector<uint32_t> unstarted = std::exchange(clocks_[copier], clocks_[issuer]);
    clocks_[copier][copier] = 1;
    History history = history_;
    if (record(history, issuer / kThreads, start, bytes, copier, kStore) != wants_race) {
      clocks_[copier] = unstarted;
      return;
    }
    has_race = wants_race;
    history_ = std::move(history);
    ++clocks_[issuer][issuer];
    copies_.push_back({issuer / kThreads, new_mbarrier(1)});
    code += fmt::format(
        "mad.lo.u32 r0, b, {0}, t; setp.eq.u32 p0, r0, {1};"
        "@p0 mbarrier.arrive.expect_tx.shared.b64 _, [bars+{2}], {3};"
        "@p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile+{4}], "
        "[out+{5}], {3}, [bars+{2}];\n",
        kThreads, issuer, 8 * copies_.back().mbarrier, bytes, start, kCopySourceByte);
  }

  void try_use(bool wants_race) {
    is_hopper_&& below(3) == 0 ? try_copy(wants_race) : try_access(wants_race);
  }

  void synchronise() {
    if (is_hopper_ && below(3) != 0) return synchronise_at_mbarrier();
    const uint32_t choice = below(8);
    if (choice < 4) {
      const uint32_t size = std::array{kThreads, 32U, 16U, 2U}[choice];
      code += choice == 0
                  ? "bar.sync 0;\n"
                  : fmt::format("and.b32 r0, t, {}; shl.b32 r0, {}, r0; bar.warp.sync r0;\n",
                                31 & -size, sim::low_bits(size));
      for (uint32_t first = 0; first < threads(); first += size)
        meet(range(first, size), range(first, size));
    } else if (choice == 4 && barriers_ < 15) {
      const uint32_t from = below(3), to = (from + 1 + below(2)) % 3;
      code += fmt::format(
          "shr.u32 r0, t, 5; setp.eq.u32 p0, r0, {0}; @p0 bar.arrive {2}, 64; setp.eq.u32 p0, r0, "
          "{1}; @p0 bar.sync {2}, 64;\n",
          from, to, ++barriers_);
      for (uint32_t first = 0; first < threads(); first += kThreads) {
        meet(range(first + 32 * to, 32), range(first + 32 * to, 32));
        meet(range(first + 32 * from, 32), range(first + 32 * to, 32));
      }
    } else {
      pass_message(below(blocks) * kThreads + below(2), below(blocks) * kThreads + 32 * below(3));
    }
  }

  void pass_message(uint32_t from, uint32_t to) {
    const bool releases = below(2) == 0, acquires = below(2) == 0;
    const std::string before = releases ? "" : fence(from);
    for (uint32_t level = from / kThreads == to / kThreads ? 0 : 1; level < 2; ++level)
      raise(acquires ? clocks_[to] : observed_[level][to],
            releases ? clocks_[from] : fenced_[level][from]);
    ++clocks_[from][from];
    code += fmt::format(
        "mad.lo.u32 r0, b, {0}, t; setp.eq.u32 p0, r0, {1}; {4} @p0 st.{5}.gpu.global.u32 "
        "[out+{3}], 1;"
        "setp.eq.u32 p0, r0, {2}; wait{3}: mov.u32 r1, 1; @p0 ld.{6}.gpu.global.u32 r1, [out+{3}];"
        "setp.eq.u32 p1, r1, 0; @p1 bra wait{3}; {7}\n",
        kThreads, from, to, kFirstFlagByte + 4 * flags_++, before, releases ? "release" : "relaxed",
        acquires ? "acquire" : "relaxed", acquires ? "" : fence(to));
  }

  // Threads [first, first + count) of one block, or of all, access element (t * stride + shift) %
  // span.
  void try_access(bool wants_race) {
    const Kind kind{static_cast<uint8_t>(below(3))};
    const bool is_global = below(3) == 0;
    const uint32_t width = kind == kAtomic ? 4 : std::array{1U, 4U, 4U, 4U, 8U}[below(5)];
    const uint32_t stride = std::array{0U, 1U, 1U, 1U, 3U}[below(5)], shift = below(2) * below(40);
    const uint32_t first = below(2) * 32 * below(3),
                   count = std::array{1U, 2U, 32U, kThreads}[below(4)];
    const uint32_t block = below(blocks + 1), span = 128;
    auto history = history_;
    bool races = false;
    for (uint32_t thread = 0; thread < threads(); ++thread) {
      if (thread % kThreads - first >= count || (block < blocks && thread / kThreads != block))
        continue;
      const uint32_t start = (thread % kThreads * stride + shift) % span * width;
      races |= record(history, is_global ? blocks : thread / kThreads, start, width, thread, kind);
    }
    if (races != wants_race) return;
    has_race = races;
    history_ = std::move(history);
    code += fmt::format("sub.u32 r0, t, {}; setp.lt.u32 p0, r0, {};", first, count);
    if (block < blocks) code += fmt::format("setp.eq.and.u32 p0, b, {}, p0;", block);
    code += fmt::format(
        "mad.lo.u32 r0, t, {}, {}; rem.u32 r0, r0, {}; mov.u64 w0, {}; mad.wide.u32 w0, r0, {}, "
        "w0; @p0 ",
        stride, shift, span, is_global ? "out" : "tile", width);
    const char* const space = is_global ? "global" : "shared";
    code += kind == kLoad    ? fmt::format("ld.{}.u{} w1, [w0];\n", space, 8 * width)
            : kind == kStore ? fmt::format("st.{}.u{} [w0], own;\n", space, 8 * width)
                             : fmt::format("red.{}.add.u32 [w0], 1;\n", space);
    if (is_hopper_) code += "fence.proxy.async;";
  }

  std::mt19937 random_;
  bool is_hopper_;
  Clocks clocks_;
  // For the block's scope and the device's: what a relaxed write would release, and a fence
  // acquire.
  std::array<Clocks, 2> fenced_, observed_;
  History history_;
  std::vector<Copy> copies_;
  std::string initializations_;
  uint32_t mbarriers_ = 0;
  uint32_t barriers_ = 0;
  uint32_t flags_ = 0;
};

void expect_exact_verdicts(bool is_hopper) {
  uint32_t racy = 0;
  for (uint32_t seed = 0; seed < 1000; ++seed) {
    const RandomKernel kernel(seed, is_hopper);
    const Ran ran =
        run_ptx(kernel.code, kThreads, kernel.blocks,
                {.schedule = seed % 3 == 0 ? std::optional<uint64_t>(seed) : std::nullopt});
    ASSERT_FALSE(ran.stop) << kernel.code;
    const bool found =
        ran.kinds().contains("race") || ran.kinds(diag::Severity::kWarning).contains("race");
    ASSERT_EQ(found, kernel.has_race) << "seed " << seed << ":\n" << kernel.code;
    racy += found ? 1 : 0;
  }
  EXPECT_GT(racy, 400U);
}

TEST(Races, AreFoundExactlyWhereThreadsAreUnordered) { expect_exact_verdicts(false); }
TEST(Races, AreFoundExactlyAmongMbarriersAndBulkCopies) { expect_exact_verdicts(true); }

TEST(Races, EqualValuesAreOnlyAWarning) {
  EXPECT_EQ(run_ptx("st.shared.u32 [tile], 5;", 64).kinds(diag::Severity::kWarning).count("race"),
            1U);
  EXPECT_EQ(run_ptx("shr.u32 r0, t, 5; st.shared.u32 [tile], r0;", 64).kinds().count("race"), 1U);
}

TEST(Races, AReadIsExcusedOnlyBeforeItsCompareAndSwap) {
  const std::string read = "ld.global.u32 r0, [out];",
                    swap = "atom.global.cas.b32 r1, [out], r0, t;";
  EXPECT_TRUE(run_ptx(read + swap, 64).kinds().empty());
  EXPECT_EQ(run_ptx(swap + read + "st.global.u32 [own+4], r0;", 64).kinds().count("race"), 1U);
}

TEST(Races, ALaneThatDiscardsASpeculatedLoadHasNotReadIt) {
  for (const std::string choice :
       {"selp.b32 r1, r0, 7, p1;",
        "setp.eq.u32 p2, r0, 0; and.pred p3, p1, p2; selp.b32 r1, 1, 2, p3;"}) {
    const std::string ending = choice + "st.global.u32 [own], r1;";
    const auto run = [&](const std::string& keepers) {
      return run_ptx(
          "setp.eq.u32 p0, t, 0; @p0 st.shared.u32 [tile], 1; ld.shared.u32 r0, [tile];"
          "setp.lt.u32 p1, t, " +
              std::string(keepers).append(";").append(ending),
          64);
    };
    EXPECT_TRUE(run("1").findings.empty()) << choice;
    EXPECT_EQ(run("2").kinds(), std::set<std::string>{"race"}) << choice;
    EXPECT_EQ(run("1").launch.counters.shared_load.requests, 2U);
  }
}

TEST(Races, AnUpdateThatIgnoresTheOldValueOrdersNothing) {
  const Ran ran = run_ptx(
      "setp.eq.u32 p0, t, 0; @p0 st.shared.u32 [tile], 1; fence.acq_rel.gpu;"
      "red.global.add.u32 [out], 1; fence.acq_rel.gpu; ld.shared.u32 r0, [tile];"
      "st.global.u32 [own+4], r0;",
      64);
  EXPECT_EQ(ran.kinds(), std::set<std::string>{"race"});
}

TEST(Races, ABlockScopeAtomicDoesNotCoverOtherBlocks) {
  EXPECT_TRUE(run_ptx("red.cta.global.add.u32 [out], 1;", 64, 1).kinds().empty());
  EXPECT_EQ(run_ptx("red.cta.global.add.u32 [out], 1;", 64, 2).kinds().count("race"), 1U);
}

TEST(Clock, BehavesAsAMapOfMaxima) {
  std::mt19937 random(1);
  std::array<analysis::Clock, 4> clocks;
  std::array<std::map<uint64_t, uint32_t>, 4> maps;
  for (int step = 0; step < 600; ++step) {
    const size_t a = random() % 4, b = random() % 4;
    const uint64_t key = random() % 20 << random() % 4 * 11;
    const uint32_t time = random() % 1000;
    clocks[a].raise(key, time);
    maps[a][key] = std::max(maps[a][key], time);
    if (step % 5 == 0) {
      clocks[b].join(clocks[a]);
      for (const auto& [other, latest] : maps[a]) maps[b][other] = std::max(maps[b][other], latest);
    }
    for (const auto& [other, latest] : maps[b]) ASSERT_EQ(clocks[b].time(other), latest);
  }
}

}  // namespace
}  // namespace smemkit::test
