#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "check/analysis/padding.hpp"
#include "run_ptx.hpp"

namespace smemkit::test {
namespace {

// Whether any of those bits of r1 is undefined after the code.
bool leaves_undefined(const std::string& code, uint32_t bits = ~0U) {
  const Ran ran = run_ptx(fmt::format(
      "{} and.b32 r1, r1, {}; popc.b32 r1, r1; setp.eq.u32 p3, r1, 33; @p3 trap;", code, bits));
  EXPECT_FALSE(ran.stop) << code;
  return ran.kinds().contains("uninitialized");
}

// Each snippet makes r1 from r0, whose low half was written and whose upper half was not.
TEST(Undefined, FollowsEachBit) {
  const std::pair<const char*, bool> snippets[] = {
      {"cvt.u32.u16 r1, r0;", false},
      {"prmt.b32 r1, r0, t, 0x5410;", false},
      {"prmt.b32 r1, r0, t, 0x5420;", true},
      {"mul.lo.u32 r1, r0, 0;", true},
      {"cvt.pack.sat.u8.s32.b32 r1, t, t, r0;", false},
      {"cvt.pack.sat.u8.s32.b32 r1, r0, t, t; shr.u32 r1, r1, 8;", true},
      {"cvt.pack.sat.u8.s32.b32 r1, r0, t, t; and.b32 r1, r1, 0xFFFF00FF;", false},
      {"cvt.rn.satfinite.e4m3x2.f32 r1, r0, t; and.b32 r1, r1, 0xFF;", false},
      {"cvt.rn.satfinite.e4m3x2.f32 r1, t, r0; and.b32 r1, r1, 0xFF;", true},
      {"alloca.u32 r2, 8; st.local.u32 [r2], t; ld.local.u32 r1, [r2];", false},
      {"alloca.u32 r2, 8; st.local.u32 [r2], t; ld.local.u32 r1, [r2+4];", true},
      {"setp.eq.u32 p0, t, 0; @p0 discard.global.L2 [out+128], 128; bar.sync 0; ld.global.u32 r1, "
       "[own+128];",
       true},
      {"mov.b64 w0, {r0, t}; .reg .b128 q; mov.b128 q, {w0, w0}; mad.wide.u32 w1, t, 16, out;"
       "atom.global.exch.b128 q, [w1], q; ld.global.u32 r1, [w1+8];",
       true},
      {"mov.b64 w0, {r0, t}; .reg .b128 q; mov.b128 q, {w0, w0}; mad.wide.u32 w1, t, 16, out;"
       "atom.global.exch.b128 q, [w1], q; ld.global.u32 r1, [w1+12];",
       false},
      {"mma.sync.aligned.m8n8k32.row.col.s32.s4.s4.s32 {r1, r2}, {r0}, {t}, {t, t};", true},
      {"mma.sp.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {r1, r2, r3, r4}, {t, t}, {t, r0},"
       "{t, t, t, t}, 0x44444444, 0;",
       false},
      {"mma.sp.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {r1, r2, r3, r4}, {t, t}, {t, r0},"
       "{t, t, t, t}, 0x88888888, 0;",
       true},
      {"mma.sp.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {r1, r2, r3, r4}, {t, t}, {t, t},"
       "{t, t, t, t}, r0, 0;",
       true},
      {"setp.lt.u32 p0, t, 99; selp.b32 r1, t, r0, p0;", false},
      {"setp.lt.u32 p0, t, 9; selp.b32 r1, t, r0, p0;", true},
      {"setp.eq.u32 p0, r0, 1; setp.gt.u32 p1, t, 99; and.pred p0, p0, p1; selp.b32 r1, 1, 0, p0;",
       false},
      {"shfl.sync.bfly.b32 r1, r0, 1, 31, -1;", true},
      {"st.shared.u32 [slot+512], r0; ld.shared.u16 r1, [slot+512];", false},
      {"st.global.u32 [own], r0; ld.global.u16 r1, [own];", false},
      {"st.global.u32 [own], r0; ld.global.u16 r1, [own+2];", true},
      {"xor.b32 r0, r0, t; st.global.u32 [own], r0; st.global.u16 [own+2], t;"
       "ld.global.u32 r1, [own];",
       false},
      {"st.shared.u32 [slot+512], 0; red.shared.add.u32 [slot+512], r0; ld.shared.u32 r1, "
       "[slot+512];",
       true},
      {"{ .local .b32 x; st.local.u32 [x], r0; ld.local.u16 r1, [x+2]; }", true},
      {"{ .local .b32 x; st.local.u16 [x], t; ld.local.u16 r1, [x]; }", false},
      {"{ .local .b32 x; st.local.u16 [x], t; ld.local.u16 r1, [x+2]; }", true},
      {"mov.b32 r1, r9;", true},
      {"setp.lt.u32 p0, t, 31; @p0 mov.b32 r1, t;", true},
      {"setp.lt.u32 p0, t, 32; @p0 mov.b32 r1, t;", false},
  };
  for (const auto& [snippet, is_undefined] : snippets)
    EXPECT_EQ(leaves_undefined(std::string("st.shared.u16 [slot], 1; ld.shared.u32 r0, [slot];") +
                               snippet),
              is_undefined)
        << snippet;
}

// Five bits of r2, r3 and r4 are taken from the thread's index, which gives every value that they
// could have, and then from a register that nothing wrote.
TEST(Undefined, AreTheBitsThatCouldDiffer) {
  struct Form {
    std::string code;
    bool is_exact = true;
  };
  std::vector<Form> forms = {
      {"and.b32 r1, r2, r3;"},
      {"or.b32 r1, r2, r3;"},
      {"xor.b32 r1, r2, r3;"},
      {"not.b32 r1, r2;"},
      {"lop3.b32 r1, r2, r3, r4, 0xCA;"},
      {"lop3.b32 r1, r2, r3, r4, 0x96;"},
      {"shl.b32 r1, r2, 7;"},
      {"shr.s32 r1, r2, 9;"},
      {"shf.l.wrap.b32 r1, r2, r3, 11;"},
      {"prmt.b32 r1, r2, r3, 0x5A17;"},
      {"bfe.s32 r1, r2, 5, 13;"},
      {"bfi.b32 r1, r2, r3, 5, 13;"},
      {"brev.b32 r1, r2;"},
      {"add.u32 r1, r2, r3;"},
      {"sub.u32 r1, r2, r3;"},
      {"mul.lo.u32 r1, r2, 256;"},
      {"mul.lo.u32 r1, r2, r3;", false},
      {"mad.lo.u32 r1, r2, 256, r3;", false},
      {"mul.wide.s32 w0, r2, 256; mov.b64 {r5, r1}, w0;", false},
      {"mov.b64 w0, {r2, r3}; mov.b64 w1, {r4, 5}; add.u64 w0, w0, w1; mov.b64 {r5, r1}, w0;"},
      {"shl.b32 r1, r2, r3;", false},
      {"min.s32 r1, r2, r3;", false}};
  for (const char* const test : {"eq.u32", "lt.u32", "ge.s32", "gt.s32"})
    forms.push_back({fmt::format("setp.{} p0, r2, r3; selp.b32 r1, 5, 6, p0;", test)});
  for (const auto& [space, place] : {std::pair("global", "own"), std::pair("shared", "slot")}) {
    for (const std::string update : {"and", "or", "xor", "exch", "cas"})
      forms.push_back({fmt::format("st.{0}.b32 [{1}], r2; atom.{0}.{2}.b32 r5, [{1}], r3{3};"
                                   "ld.{0}.b32 r1, [{1}];",
                                   space, place, update, update == "cas" ? ", r4" : ""),
                       update != "cas"});
  }

  std::mt19937 random(1);
  for (const Form& form : forms) {
    for (int round = 0; round < 6; ++round) {
      const uint32_t first = random(), second = round % 2 == 0 ? first : random();
      std::vector<uint32_t> places(96);
      std::iota(places.begin(), places.end(), 0);
      std::ranges::shuffle(places, random);
      const auto with_bits_from = [&, third = uint32_t(random())](const char* source) {
        std::string code =
            fmt::format("mov.b32 r2, {}; mov.b32 r3, {}; mov.b32 r4, {};", first, second, third);
        for (int bit = 0; bit < 5; ++bit)
          code += fmt::format("shr.u32 r5, {0}, {1}; bfi.b32 r{2}, r5, r{2}, {3}, 1;", source, bit,
                              2 + places[bit] / 32, places[bit] % 32);
        return code + form.code;
      };
      const Ran all = run_ptx(with_bits_from("t") + "st.global.u32 [own], r1;");
      uint32_t differing = 0;
      for (int lane = 0; lane < 32; ++lane) differing |= all.out[lane] ^ all.out[0];
      const std::string code = with_bits_from("r9");
      for (const uint32_t bit : sim::Each(differing))
        EXPECT_TRUE(leaves_undefined(code, 1U << bit)) << code << " bit " << bit;
      EXPECT_FALSE(form.is_exact && leaves_undefined(code, ~differing)) << code;
    }
  }
}

TEST(Definedness, AgreesWithAMaskForEachByte) {
  constexpr uint32_t kBytes = 200;
  struct Buffer {
    sim::Definedness definedness;
    std::vector<uint8_t> masks;
  };
  std::mt19937 random(2);
  for (int round = 0; round < 100; ++round) {
    std::array<Buffer, 2> buffers;
    for (Buffer& buffer : buffers) {
      const bool is_defined = random() % 2 == 0;
      buffer.definedness.reset(kBytes, is_defined);
      buffer.masks.assign(kBytes, is_defined ? 0 : 0xFF);
    }
    const auto expect_agreement = [&](const Buffer& buffer) {
      for (uint32_t at = 0; at < kBytes; ++at)
        ASSERT_EQ(buffer.definedness.undefined_bits(at, 1), buffer.masks[at]) << round << ' ' << at;
    };
    sim::Definedness::Snapshot snapshot;
    std::vector<uint8_t> saved;
    for (int step = 0; step < 12; ++step) {
      if (step == round % 12) {
        snapshot = buffers[0].definedness.save(0, kBytes);
        saved = buffers[0].masks;
      }
      const uint32_t which = random() % 2, bytes = 1 + random() % kBytes;
      Buffer &to = buffers[which], &from = buffers[1 - which];
      const uint32_t at = random() % (kBytes - bytes + 1), source = random() % (kBytes - bytes + 1);
      if (const uint32_t action = random() % 3; action == 0) {
        to.definedness.define(at, bytes);
        std::fill_n(&to.masks[at], bytes, 0);
      } else if (action == 1) {
        to.definedness.copy(at, from.definedness, source, bytes);
        std::copy_n(&from.masks[source], bytes, &to.masks[at]);
      } else {
        const uint32_t bits = random() & sim::bits_of_bytes(random());
        to.definedness.assign(at / 4 * 4, 4, bits, sim::kPaddingStore);
        std::memcpy(&to.masks[at / 4 * 4], &bits, sizeof bits);
      }
      expect_agreement(to);
    }
    buffers[0].definedness.restore(0, kBytes, snapshot);
    buffers[0].masks = saved;
    expect_agreement(buffers[0]);
  }
}

TEST(Padding, IsToldFromMissingData) {
  // A dot is a byte that nothing wrote.
  const auto is_padding = [](std::string_view element, int count, std::string_view tail = "") {
    std::string bytes;
    while (count-- > 0) bytes += element;
    bytes += tail;
    sim::Definedness definedness;
    definedness.reset(bytes.size(), false);
    for (size_t at = 0; at < bytes.size(); ++at)
      if (bytes[at] != '.') definedness.define(at, 1);
    return analysis::looks_like_padding(definedness, 0, bytes.size(), 32);
  };
  EXPECT_TRUE(is_padding("c...iiiiss..", 9));
  EXPECT_TRUE(is_padding("iiii....dddddddd", 9));
  EXPECT_TRUE(is_padding("ddddddddc.......", 9, "ddddddddcccccccc"));
  EXPECT_FALSE(is_padding("iiii....", 8));
  EXPECT_FALSE(is_padding("....iiiiiiiiiiii", 8));
  EXPECT_FALSE(is_padding("iiii", 31, "...."));
  EXPECT_FALSE(is_padding("c...iiii", 9, "........"));
}

}  // namespace
}  // namespace smemkit::test
