#include <gtest/gtest.h>

#include <random>

#include "check/ptx/names.hpp"
#include "check/ptx/parser.hpp"
#include "check/sim/module.hpp"

namespace smemkit::ptx {
namespace {

constexpr std::string_view kModule = R"(
.version 9.0
.target sm_90a, debug
.address_size 64
.global .align 4 .b8 text[8] = {104, 105};
.global .u64 pointers[2] = {generic(text)+1, 0x10};
.extern .shared .align 16 .b8 pool[];
.func (.param .b32 result) twice(.param .b32 x);
.visible .entry kernel(.param .u64 .ptr .global .align 4 p, .param .align 8 .b8 s[24]) .maxntid 64, 2, 1 {
  .reg .b32 %r<4>; /* a { in a comment */
  .loc 1 7 3
  .loc 1 2 5, function_name $L__info_string0, inlined_at 1 7 3
  .loc 2 99 1, function_name $L__info_string0+4, inlined_at 1 2 5
  .pragma "used_bytes_mask 15";
  ld.shared::cta.v2.u32 {%r0, _}, [pool+-128];
  { .reg .pred p; again: shfl.sync.up.b32 %r1|p, %r0, 1, 0, -1; @!p bra again; }
  add.f32 %r2, %r1, -0f3F800000;
}
.file 1 "/home/Zo\303\253/a \"b\".cu"
.file 2 "/usr/local/cuda/bin/../targets/x86_64-linux/include/sm_30_intrinsics.hpp"
.section .debug_str { $L__info_string0: .b8 95,0 }
)";

TEST(Parser, ReadsDeclarations) {
  const Module module = parse_module(kModule);
  EXPECT_EQ(module.target, 90);
  EXPECT_TRUE(module.is_debug);
  EXPECT_EQ(module.variables.at(0).size_bytes, 8U);
  EXPECT_EQ(module.variables.at(0).initial_bytes, (std::vector<uint8_t>{104, 105}));
  EXPECT_EQ(module.variables.at(1).relocations.at(0).symbol, "text");
  EXPECT_EQ(module.variables.at(1).initial_bytes.at(8), 0x10);
  EXPECT_TRUE(module.variables.at(2).is_extern);
  EXPECT_FALSE(module.functions.at(0).body_offset);
  EXPECT_EQ(module.functions.at(1).max_threads, 128U);
  EXPECT_EQ(module.functions.at(1).parameters.at(0).alignment, 8U);
}

TEST(Parser, ReadsOperandsScopesAndLines) {
  Module module = parse_module(kModule);
  const Body body = parse_body(module, module.functions.at(1));
  const Instruction& load = body.instructions.at(0);
  EXPECT_EQ(load.modifiers, (std::vector<std::string_view>{"shared::cta", "v2", "u32"}));
  EXPECT_EQ(static_cast<int64_t>(load.operands.at(1).value), -128);
  EXPECT_EQ(load.used_bytes, 15U);
  EXPECT_EQ(body.instructions.at(1).operands.at(0).kind, Operand::Kind::kPair);
  EXPECT_EQ(body.scopes.at(1).labels.at(0).instruction, 1U);
  EXPECT_EQ(body.instructions.at(3).operands.at(2).value, 0xBF80'0000U);
  const std::string path = "/home/Zoë/a \"b\".cu";
  EXPECT_EQ(module.lines.user_lines(load.location),
            (std::vector<diag::SourceLocation>{{path, 2, 5}, {path, 7, 3}}));
}

TEST(Parser, TakesCallersFromTritonsComments) {
  Module module = parse_module(R"(.version 8.7
.entry k() {
  .loc 2 293 36  // standard.py:293:36 @[ norm.py:6:21 @[ unlisted.py:3:1 @[ norm.py:10:15 ] ] ]
  ret;
}
.file 1 "/mine/norm.py"
.file 2 "/triton/standard.py")");
  const Body body = parse_body(module, module.functions.at(0));
  EXPECT_EQ(
      module.lines.user_lines(body.instructions.at(0).location),
      (std::vector<diag::SourceLocation>{
          {"/triton/standard.py", 293, 36}, {"/mine/norm.py", 6, 21}, {"/mine/norm.py", 10, 15}}));
}

TEST(Parser, NamesTheLineOfAnError) {
  try {
    parse_module(".version 9.0\n\n.global .b32 x = ;");
    FAIL();
  } catch (const SyntaxError& error) {
    EXPECT_STREQ(error.what(), "line 3 of the PTX: expected an integer, found `;`");
  }
}

TEST(Parser, RefusesWhatIsTooDeepOrTooLarge) {
  EXPECT_THROW(parse_module(".version 9.0 .global .b8 x[] = " + std::string(100'000, '{')),
               SyntaxError);
  EXPECT_THROW(parse_module(".version 9.0 .global .b8 x[4294967296][4294967296];"), SyntaxError);
}

TEST(Parser, DamagedTextIsDecodedOrRefused) {
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string text(kModule);
    text.replace(random() % text.size(), random() % 6,
                 kModule.substr(random() % kModule.size(), random() % 6));
    try {
      sim::GlobalMemory memory;
      sim::Module(text, memory, 0).program("kernel");
    } catch (const SyntaxError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 200);
  EXPECT_LT(refused, 1800);
}

TEST(Names, AreThoseOfTheSource) {
  EXPECT_EQ(function_name("_Z12matmul_tiledILi16EEvPKfS1_Pfi"), "matmul_tiled<16>");
  EXPECT_EQ(function_name("_ZN2ns12_GLOBAL__N_14scanIjEEvPT_"), "ns::scan<unsigned int>");
  EXPECT_EQ(function_name("plain_c"), "plain_c");
  EXPECT_EQ(function_name("__nv_static_25__4bb58315_4_b_cu_8e450714__Z1bPi"), "b");
  EXPECT_EQ(variable_name("_ZZ13staticReversePiiE1s"), "s");
  EXPECT_EQ(variable_name("_ZZ1kPiE5total_$_0"), "total");
}

TEST(Names, HaveNoLimitOfLength) {
  const std::string word(50'000, 'w');
  EXPECT_EQ(function_name("_Z1kI50000" + word + "Evv"), "k<" + word + ">");
  const std::string wide = "N3lib4gemmI" + std::string(5000, 'i') + "EEvv";
  EXPECT_EQ(function_name("_Z" + wide), "lib::gemm<...>");
  EXPECT_EQ(variable_name("_ZZ" + wide + "E4tile"), "tile");
  EXPECT_EQ(function_name("_Z1kI" + std::string(100'000, 'P') + "iEvv"), "k<...>");
  // Each argument holds the one before it twice.
  std::string doubling = "_Z1kI1pIiiE";
  for (const char previous : std::string_view("123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    doubling += std::string("S0_IS") + previous + "_S" + previous + "_E";
  EXPECT_EQ(function_name(doubling + "Evv"), "k<...>");
}

}  // namespace
}  // namespace smemkit::ptx
