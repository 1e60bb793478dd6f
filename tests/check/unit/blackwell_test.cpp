// Instructions that an H100 lacks. Conversions are compared with the host code in CUDA's headers,
// and the others with results worked out from PTX's manual.
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <functional>

#include "run_ptx.hpp"

namespace smemkit::test {
namespace {

// Runs `code`, which makes r1 from the thread's number, in 1024 threads.
void expect_results(const std::string& code, const std::function<uint32_t(uint32_t)>& expected) {
  const Ran ran = run_ptx(".reg .b16 h; .reg .b8 byte;" + code + "st.global.u32 [own], r1;", 1024);
  ASSERT_FALSE(ran.stop) << code;
  for (uint32_t t = 0; t < 1024; ++t) ASSERT_EQ(ran.out[t], expected(t)) << code << " in " << t;
}

uint32_t bits_of(float value) { return std::bit_cast<uint32_t>(value); }

// The first takes every sign and exponent. The second takes eighths and ties of small numbers.
constexpr const char* kPair =
    "shl.b32 r2, t, 22; sub.s32 r3, t, 512; cvt.rn.f32.s32 r3, r3; mul.f32 r3, r3, 0.0625;";
float2 pair_of(uint32_t t) {
  return {(static_cast<float>(t) - 512) / 16, std::bit_cast<float>(t << 22)};
}

TEST(Blackwell, NarrowFloatsConvertAsCudasHeadersDo) {
  const auto narrow = [](const std::string& form) {
    return kPair + ("cvt." + form + ".f32 h, r2, r3; cvt.u32.u16 r1, h;");
  };
  const auto widen = [](const std::string& form) {
    return "mul.lo.u32 r0, t, 67; cvt.u16.u32 h, r0; cvt.rn." + form + " r1, h;";
  };
  for (const auto format : {__NV_E2M3, __NV_E3M2}) {
    const std::string type = format == __NV_E2M3 ? "e2m3x2" : "e3m2x2";
    expect_results(narrow("rn.satfinite." + type), [&](uint32_t t) {
      return __nv_cvt_float2_to_fp6x2(pair_of(t), format, cudaRoundNearest);
    });
    expect_results(widen("f16x2." + type), [&](uint32_t t) {
      const __half2_raw pair = __nv_cvt_fp6x2_to_halfraw2(t * 67 & 0x3F3F, format);
      return pair.y << 16 | pair.x;
    });
  }
  expect_results(
      kPair + std::string("cvt.rn.satfinite.e2m1x2.f32 byte, r2, r3; cvt.u32.u8 r1, byte;"),
      [](uint32_t t) { return __nv_cvt_float2_to_fp4x2(pair_of(t), __NV_E2M1, cudaRoundNearest); });
  expect_results("cvt.u8.u32 byte, t; cvt.rn.f16x2.e2m1x2 r1, byte;", [](uint32_t t) {
    const __half2_raw pair = __nv_cvt_fp4x2_to_halfraw2(t, __NV_E2M1);
    return pair.y << 16 | pair.x;
  });
  for (const bool goes_up : {false, true})
    for (const bool saturates : {false, true})
      expect_results(
          narrow(fmt::format("{}{}.ue8m0x2", goes_up ? "rp" : "rz", saturates ? ".satfinite" : "")),
          [&](uint32_t t) {
            return __nv_cvt_float2_to_e8m0x2(pair_of(t), saturates ? __NV_SATFINITE : __NV_NOSAT,
                                             goes_up ? cudaRoundPosInf : cudaRoundZero);
          });
  expect_results(widen("bf16x2.ue8m0x2"), [](uint32_t t) {
    const __nv_bfloat162_raw pair = __nv_cvt_e8m0x2_to_bf162raw(t * 67);
    return pair.y << 16 | pair.x;
  });
}

TEST(Blackwell, FloatsComeInPairsInThreesAndInMixedWidths) {
  const std::string number = "cvt.rn.f32.u32 r0, t;";
  expect_results(number +
                     "mov.b64 w0, {r0, 0f40000000}; fma.rn.f32x2 w0, w0, w0, w0;"
                     "mov.b64 {r2, r3}, w0; sub.f32 r1, r2, r3;",
                 [](float t) { return bits_of(t * t + t - 6); });
  expect_results(number + "max.f32 r1, 5.0, 7.0, r0;",
                 [](float t) { return bits_of(std::max(t, 7.0F)); });
  expect_results(number + "cvt.rn.f16.u32 h, t; fma.rn.f32.f16 r1, h, h, r0;",
                 [](float t) { return bits_of(t * t + t); });
}

// A and B are all ones, and r1 is the sum in row lane / 4 + 8, column 2 * (lane % 4) + 1.
std::string product_of_ones(const std::string& form, uint32_t ones, const std::string& rest) {
  const bool is_sparse = form.starts_with("sp");
  return fmt::format(
      "mov.b32 r0, {}; mov.b32 r2, 0; mma.{}.sync.aligned.row.col {{r3, r4, r5, r1}},"
      "{{r0, r0, r0, r0}}, {{r0, r0{}}}, {{r2, r2, r2, r2}}{};",
      ones, form, is_sparse ? ", r0, r0" : "", rest);
}

TEST(Blackwell, ProductsTakeNarrowFloatsInBytes) {
  for (const auto& [type, one] : {std::pair{"e2m1", 0x08U}, {"e2m3", 0x08U}, {"e3m2", 0x0CU}})
    expect_results(product_of_ones(fmt::format("m16n8k32.kind::f8f6f4.f32.{0}.{0}.f32", type),
                                   one * 0x0101'0101, ""),
                   [](uint32_t) { return bits_of(32); });
}

// Byte i of a lane's scales is 2^(lane + i - 16) as `ue8m0`.
TEST(Blackwell, ScalesComeFromTheSelectedLanesAndBytes) {
  const std::string scales = "and.b32 r6, t, 31; mad.lo.u32 r6, r6, 0x01010101, 0x7271706F;";
  const auto scale = [](uint32_t t, int byte) {
    const int for_row = t % 32 / 4 * 4 + 2 + 1, for_column = (t % 4 * 2 + 1) * 4 + 3;
    return std::ldexp(1.0F, for_row + for_column + 2 * byte - 32);
  };
  expect_results(
      scales + product_of_ones("m16n8k32.kind::mxf8f6f4.block_scale.f32.e4m3.e4m3.f32.ue8m0",
                               0x3838'3838, ", r6, {1, 1}, r6, {3, 3}"),
      [&](uint32_t t) { return bits_of(32 * scale(t, 2)); });
  for (const auto& [shape, metadata] :
       {std::pair{"m16n8k64", ""}, {"sp::ordered_metadata.m16n8k128", ", 0x44444444, 0"}})
    expect_results(
        scales +
            product_of_ones(fmt::format("{}.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0", shape),
                            0x2222'2222, std::string(metadata).append(", r6, {2, 1}, r6, {2, 3}")),
        [&](uint32_t t) { return bits_of(32 * (scale(t, 2) + scale(t, 3))); });
  expect_results(
      product_of_ones("m16n8k64.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3",
                      0x2222'2222, ", 0x44403C38, {0, 0}, 0x38383840, {0, 0}"),
      [](uint32_t) { return bits_of(16 * (2 + 1.5 + 2 + 3)); });
}

TEST(Blackwell, AWarpReducesFloats) {
  const std::string number = "and.b32 r0, t, 31; sub.s32 r0, r0, 20; cvt.rn.f32.s32 r0, r0;";
  const std::string nan = "setp.eq.f32 p0, r0, 0.0; @p0 mov.b32 r0, 0x7FC00000;";
  expect_results(number + nan + "redux.sync.max.f32 r1, r0, -1;", [](auto) { return bits_of(11); });
  expect_results(number + "redux.sync.max.abs.f32 r1, r0, -1;", [](auto) { return bits_of(20); });
  expect_results(number + nan + "redux.sync.min.NaN.f32 r1, r0, -1;",
                 [](auto) { return 0x7FFF'FFFF; });
}

// The first 256 bytes of the tile hold their offsets, and r2 is the address of a lane's row.
constexpr const char* kRows =
    "mad.lo.u32 r0, t, 0x04040404, 0x03020100; setp.lt.u32 p0, t, 64; @p0 st.shared.u32 [slot], r0;"
    "and.b32 r2, t, 15; mov.u32 r3, tile; mad.lo.u32 r2, r2, 16, r3; bar.sync 0;";

uint32_t join_bytes(const std::function<uint32_t(uint32_t)>& byte) {
  return byte(0) | byte(1) << 8 | byte(2) << 16 | byte(3) << 24;
}

TEST(Blackwell, MatricesOfBytesAreTransposedAndUnpacked) {
  const std::string load = kRows + std::string("ldmatrix.sync.aligned.shared.");
  expect_results(load + "m16n16.x1.trans.b8 {r0, r1}, [r2];", [](uint32_t t) {
    return join_bytes([&](uint32_t i) { return (t % 4 * 4 + i) * 16 + t % 32 / 4 + 8; });
  });
  for (const uint32_t bits : {4, 6})
    expect_results(
        load + fmt::format("m8n16.x1.b8x16.b{}x16_p{} {{r1}}, [r2];", bits, 128 - 16 * bits),
        [&](uint32_t t) {
          return join_bytes([&](uint32_t i) {
            const uint32_t bit = (t % 4 * 4 + i) * bits, at = t % 32 / 4 * 16 + bit / 8;
            return (at | (at + 1) << 8) >> bit % 8 & sim::low_bits(bits);
          });
        });
  expect_results(
      kRows +
          std::string("setp.lt.u32 p0, t, 32;"
                      "@p0 stmatrix.sync.aligned.m16n8.x1.trans.shared.b8 [r2], {r0}; bar.sync 0;"
                      "and.b32 r0, t, 127; add.u32 r0, r0, r3; ld.shared.u8 r1, [r0];"),
      [](uint32_t t) {
        const uint32_t row = t % 128 / 16, column = t % 16;
        return (column % 8 * 4 + row / 2) * 4 + column / 8 * 2 + row % 2;
      });
}

// Elements 128 to 255 of a tensor whose bytes hold their offsets go to the tile, and then to `out`.
TEST(Blackwell, TensorCopiesPackOrPadNarrowElements) {
  for (const auto& [type, bits, filled] :
       {std::array{13U, 4U, 16U}, {14U, 4U, 8U}, {15U, 6U, 12U}}) {
    const Ran ran = run_ptx(fmt::format(R"(
        mad.lo.u32 r0, t, 0x04040404, 0x03020100; st.global.u32 [own+512], r0;
        fence.proxy.async; bar.sync 0; setp.ne.u32 p0, t, 0; @p0 ret;
        add.u64 w0, out, 1024; add.u64 w1, out, 512;
        {0}global_address.b64 [w0], w1; {0}elemtype.b32 [w0], {1};
        {0}box_dim.b32 [w0], 0, 128; {0}global_dim.b32 [w0], 0, 256;
        fence.proxy.tensormap::generic.release.gpu; fence.proxy.tensormap::generic.acquire.gpu [w0], 128;
        mbarrier.init.shared.b64 [tile+512], 1; mbarrier.arrive.expect_tx.shared.b64 _, [tile+512], {2};
        cp.async.bulk.tensor.1d.shared::cta.global.mbarrier::complete_tx::bytes.cta_group::1
            [tile], [w0, {{128}}], [tile+512];
        again: mbarrier.try_wait.parity.shared.b64 p1, [tile+512], 0; @!p1 bra again;
        cp.async.bulk.global.shared::cta.bulk_group [out], [tile], 64;
        cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;)",
                                        "tensormap.replace.tile.b1024.", type, 16 * bits),
                            64);
    EXPECT_TRUE(!ran.stop && ran.findings.empty()) << type;
    for (uint32_t byte = 0; byte < 64; byte += 4) {
      if (byte % 16 >= filled) continue;
      const uint32_t source = 16 * bits + byte / 16 * filled + byte % 16;
      EXPECT_EQ(ran.out[byte / 4], source * 0x0101'0101 + 0x0302'0100) << type << " " << byte;
    }
  }
}

TEST(Blackwell, NoRequestToCancelAClusterSucceeds) {
  const Ran ran = run_ptx(R"(.reg .b128 answer;
      mbarrier.init.shared.b64 [tile], 1; mbarrier.arrive.expect_tx.shared.b64 _, [tile], 16;
      barrier.cluster.arrive; barrier.cluster.wait; setp.eq.u32 p0, b, 0;
      @p0 clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.multicast::cluster::all.b128
          [tile+16], [tile];
      again: mbarrier.try_wait.parity.shared.b64 p1, [tile], 0; @!p1 bra again;
      ld.shared.b128 answer, [tile+16];
      clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 p1, answer;
      @p1 clusterlaunchcontrol.query_cancel.get_first_ctaid.v4.b32.b128 {r0, r1, r2, _}, answer;
      selp.u32 r0, 1, 2, p1; mad.wide.u32 w0, b, 4, out; st.global.u32 [w0], r0;)",
                          1, 2, {.cluster_blocks = 2});
  EXPECT_TRUE(ran.findings.empty());
  EXPECT_EQ(std::pair(ran.out[0], ran.out[1]), std::pair(2U, 2U));
}

}  // namespace
}  // namespace smemkit::test
