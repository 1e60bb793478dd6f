// A shared address has the value that a GPU gives it, and yet its variable is known.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "run_ptx.hpp"

namespace smemkit::test {
namespace {

// `next` lies right after `tile`, and r8 and r9 hold their addresses.
Ran run_with_neighbour(const std::string& body, uint32_t cluster_blocks = 1) {
  return run_ptx(".shared .align 16 .b8 next[1024]; mov.u32 r8, tile; mov.u32 r9, next;" + body, 1,
                 cluster_blocks, {.cluster_blocks = cluster_blocks});
}

TEST(SharedAddresses, AreOffsets) {
  const Ran ran = run_with_neighbour(R"(
      cvta.shared.u64 w0, next; cvta.to.shared.u64 w1, w0; cvt.u32.u64 r0, w1; cvt.u32.u64 r1, w0;
      st.global.v4.u32 [out], {r8, r9, r0, r1}; st.shared.u32 [r9], t;)");
  EXPECT_EQ(std::vector(ran.out.begin(), ran.out.begin() + 4),
            (std::vector<uint32_t>{1024, 2048, 2048, 2048}));
  EXPECT_TRUE(ran.kinds().empty());
}

// As on an H100.
TEST(SharedAddresses, HaveTheirBlocksRankOnTop) {
  const Ran ran = run_with_neighbour(R"(
      mapa.shared::cluster.u32 r0, r9, 2; getctarank.shared::cluster.u32 r1, r0;
      setp.eq.u32 p0, b, 3; @p0 st.global.v4.u32 [out], {r9, r0, r1, r1};)",
                                     4);
  EXPECT_EQ(std::vector(ran.out.begin(), ran.out.begin() + 3),
            (std::vector<uint32_t>{3 << 24 | 2048, 2 << 24 | 2048, 2}));
}

TEST(SharedAddresses, PointersToOneByteAreEqualHoweverTheyWereMade) {
  const Ran ran = run_with_neighbour(R"(
      shfl.sync.idx.b32 r0, r9, 0, 31, 1; cvt.u64.u32 w0, r0; cvta.shared.u64 w0, w0;
      cvta.shared.u64 w1, next; setp.eq.u64 p0, w0, w1; @p0 st.global.u32 [out], 1;)");
  EXPECT_EQ(ran.out[0], 1U);
}

// Each leaves the address of `tile` in r0, and so its byte 1024 is a spill into `next`.
TEST(SharedAddresses, KeepTheirVariableThroughArithmetic) {
  for (const std::string derivation : {
           "mov.u32 r0, r8;",
           "add.u32 r0, r8, 127; and.b32 r0, r0, -128;",
           "add.u32 r1, t, -128; and.b32 r0, r8, r1;",
           "and.b32 r1, r9, 1023; add.u32 r0, r8, r1;",
           "sub.u32 r1, r8, r9; add.u32 r0, r9, r1;",
           "sub.u32 r1, r8, r9; add.u32 r2, t, 1; mad.lo.u32 r0, r1, r2, r9;",
           "setp.eq.u32 p0, t, 0; selp.u32 r0, r8, r9, p0;",
           "mov.u32 r0, r9; setp.eq.u32 p0, t, 0; @p0 mov.u32 r0, r8;",
           "mov.u32 r0, r8; setp.ne.u32 p0, t, 0; @p0 ld.global.u32 r0, [out];",
           ("xor.b32 r1, r8, r9; mov.u32 r0, r9; mov.u32 r2, 0;"
            "flip: xor.b32 r0, r0, r1; add.u32 r2, r2, 1; setp.lt.u32 p0, r2, 3; @p0 bra flip;"),
           ("cvta.shared.u64 w0, tile; st.global.u64 [out], w0; ld.global.u64 w1, [out];"
            "cvta.to.shared.u64 w1, w1; cvt.u32.u64 r0, w1;"),
           "mapa.shared::cluster.u32 r0, r8, b;",
       }) {
    for (const uint32_t blocks : {1, 2}) {
      const auto store_at = [&](const std::string& offset) {
        return run_with_neighbour(
                   fmt::format("setp.lt.u32 p3, b, {}; @p3 ret; {} st.shared.u32 [r0+{}], t;",
                               blocks - 1, derivation, offset),
                   blocks)
            .kinds();
      };
      EXPECT_TRUE(store_at("1020").empty()) << derivation;
      EXPECT_EQ(store_at("1024"), std::set<std::string>{"out-of-bounds"}) << derivation;
    }
  }
}

TEST(SharedAddresses, ThatHaveLostTheirVariableMayLieInAny) {
  const std::string lost = "shr.u32 r0, r8, 4; shl.b32 r0, r0, 4; st.shared.u32 [r0+";
  EXPECT_TRUE(run_with_neighbour(lost + "1024], t;").kinds().empty());
  EXPECT_EQ(run_with_neighbour(lost + "2048], t;").kinds(), std::set<std::string>{"out-of-bounds"});
}

TEST(SharedAddresses, AGlobalPointerMakesNone) {
  EXPECT_EQ(run_with_neighbour("cvta.to.shared.u64 w0, out; st.shared.u32 [w0], t;").kinds(),
            std::set<std::string>{"out-of-bounds"});
}

}  // namespace
}  // namespace smemkit::test
