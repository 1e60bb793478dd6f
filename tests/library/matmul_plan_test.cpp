#include <fmt/core.h>
#include <gtest/gtest.h>

#include <map>

#include "engines/matmul/plan.hpp"
#include "support/random.hpp"

// The GPU planner's choices, which need no GPU.
namespace smemkit::test {
namespace {

using enum DType;
using gemm::Plan;
using gemm::Target;

constexpr Target kHopper{90, true, 132};
constexpr Target kAmpere{80, false, 108};
constexpr Target kTuring{75, false, 40};

struct Call {
  DType dtype;
  int64_t batch, m, n, k;
  MatmulOptions options{};
  bool a_is_transposed = false;
  bool b_is_transposed = false;

  [[nodiscard]] gemm::Product product() const {
    alignas(16) static char unread[16];
    const auto view = [&](int64_t rows, int64_t cols, bool is_transposed) {
      return View(static_cast<void*>(unread), dtype, {batch, rows, cols}, Device::cuda(),
                  {rows * cols, is_transposed ? 1 : cols, is_transposed ? rows : 1});
    };
    return gemm::product_of(
        {view(m, k, a_is_transposed), view(k, n, b_is_transposed), view(m, n, false), options});
  }
};

std::string choice(const Call& call, const Target& target = kHopper) {
  constexpr const char* kKernels[] = {"dot", "fma", "mma", "hopper", "wgmma"};
  constexpr const char* kPrecisions[] = {"", " split", " tf32"};
  const Plan plan = gemm::plan_product(call.product(), call.options, target);
  return fmt::format("{} {}x{}{}{}{}{}{}{}", kKernels[static_cast<int>(plan.kernel)], plan.tile.m,
                     plan.tile.n, kPrecisions[static_cast<int>(plan.precision)],
                     plan.is_transposed ? " transposed" : "",
                     plan.cluster.deep > 1 ? " layered" : "", plan.slices > 1 ? " sliced" : "",
                     plan.repack_a || plan.repack_b ? " repacked" : "",
                     plan.peeled_rows + plan.peeled_cols > 0 ? " peeled" : "");
}

Call large(DType dtype, const MatmulOptions& options = {}) {
  return {dtype, 1, 4096, 4096, 4096, options};
}

TEST(MatmulPlan, TakesTheBestKernelThatTheGpuHas) {
  EXPECT_EQ(choice(large(kBFloat16)), "wgmma 128x256");
  EXPECT_EQ(choice(large(kBFloat16), kAmpere), "mma 128x128");
  EXPECT_EQ(choice(large(kBFloat16), kTuring), "fma 64x64");
  EXPECT_EQ(choice(large(kFloat16), kTuring), "mma 128x128");
  EXPECT_EQ(choice(large(kFloat64)), "hopper 128x128");
  EXPECT_EQ(choice(large(kFloat64), kTuring), "fma 64x64");
}

TEST(MatmulPlan, KeepsToPortableKernelsIfAskedOrIfTheOthersAreNotLoaded) {
  EXPECT_EQ(choice(large(kFloat16, {.portable = true})), "mma 128x128");
  EXPECT_EQ(choice(large(kFloat16), {90, false, 132}), "mma 128x128");
}

TEST(MatmulPlan, ReducesPrecisionOnlyIfAskedAndAble) {
  EXPECT_EQ(choice(large(kFloat32)), "hopper 128x256 repacked");
  EXPECT_EQ(choice(large(kFloat32), kAmpere), "fma 128x256");
  EXPECT_EQ(choice(large(kFloat32, {Precision::kSplit})), "hopper 128x128 split");
  EXPECT_EQ(choice(large(kFloat32, {Precision::kSplit}), kAmpere), "mma 128x128 split");
  EXPECT_EQ(choice(large(kFloat32, {Precision::kSplit}), kTuring), "fma 128x256");
  EXPECT_EQ(choice(large(kFloat32, {Precision::kTf32})), "hopper 256x128 tf32");
  EXPECT_EQ(choice(large(kFloat32, {Precision::kTf32}), kAmpere), "mma 128x128 tf32 repacked");
  EXPECT_EQ(choice(large(kFloat64, {Precision::kTf32})), "hopper 128x128");
}

TEST(MatmulPlan, FitsTheShape) {
  EXPECT_EQ(choice({kBFloat16, 1, 4095, 4097, 4093}), "wgmma 128x256 transposed repacked");
  EXPECT_EQ(choice({kFloat32, 1, 4095, 4097, 4093}), "hopper 128x256 repacked peeled");
  EXPECT_EQ(choice({kBFloat16, 1, 1024, 1024, 1024}), "wgmma 128x64");
  EXPECT_EQ(choice({kBFloat16, 1, 128, 128, 262144}), "wgmma 128x64 sliced");
  EXPECT_EQ(choice({kFloat32, 65536, 16, 16, 16}), "fma 16x16");
  EXPECT_EQ(choice({kBFloat16, 65536, 16, 16, 16}), "mma 16x16");
  EXPECT_EQ(choice({kBFloat16, 65536, 15, 15, 15}), "fma 16x16");
  EXPECT_EQ(choice({kFloat32, 65536, 3, 3, 3}), "dot 1x1");
  EXPECT_EQ(choice({kFloat32, 1, 8192, 1, 8192}), "dot 1x1");
  EXPECT_EQ(choice({kFloat32, 1, 1, 1, int64_t{1} << 33}), "dot 1x1 sliced");
  EXPECT_EQ(choice({kFloat32, 3, 500, 500, 0}), "dot 1x1");
}

Call layer(int64_t m, int64_t n, int64_t k) {
  return {.dtype = kBFloat16, .batch = 1, .m = m, .n = n, .k = k, .b_is_transposed = true};
}

TEST(MatmulPlan, FitsTheTileToTheLayerOfATransformer) {
  EXPECT_EQ(choice(layer(1, 14336, 4096)), "wgmma 128x16 transposed");
  EXPECT_EQ(choice(layer(16, 14336, 4096)), "wgmma 128x16 transposed");
  EXPECT_EQ(choice(layer(8, 1024, 4096)), "wgmma 64x16 transposed layered");
  EXPECT_EQ(choice(layer(8192, 768, 3072)), "wgmma 128x192 transposed");
  EXPECT_EQ(choice(layer(1, 256, 256)), "dot 1x1");
}

// On an H100, the `mma.sync` kernels take two to three times as long over these.
TEST(MatmulPlan, KeepsShallowProductsOfHalvesOnTheWgmmaKernel) {
  for (const Call& call : {Call{kBFloat16, 1, 152, 80, 40}, Call{kBFloat16, 10, 8, 16000, 104},
                           Call{kBFloat16, 1, 16800, 1200, 16}}) {
    EXPECT_TRUE(choice(call).starts_with("wgmma")) << choice(call);
  }
}

TEST(MatmulPlan, IsTheSameWhateverWasPlannedBefore) {
  const auto choices = [](int64_t first_m, int64_t step) {
    std::map<int64_t, std::string> found;
    for (int64_t m = first_m; found.size() < 100; m += step)
      found[m] = choice(layer(m, 4096, 1024));
    return found;
  };
  EXPECT_EQ(choices(8, 8), choices(800, -8));
}

TEST(MatmulPlan, JoinsProductsThatShareAnOperand) {
  alignas(16) static float unread[4];
  const Device gpu = Device::cuda();
  const gemm::Product product = gemm::product_of({View(unread, {5, 7, 3, 8}, gpu),
                                                  View(unread, {5, 7, 8, 4}, gpu, {0, 0, 4, 1}),
                                                  View(unread, {5, 7, 3, 4}, gpu)});
  EXPECT_EQ(product.batch, 1);
  EXPECT_EQ(product.m, 5 * 7 * 3);
}

TEST(MatmulPlan, NeedsAtMostTwiceTheOperands) {
  Random random(0);
  int with_scratch = 0;
  for (int number = 0; number < 3000; ++number) {
    const Call call{random.float_dtype(),  random.chance(0.5) ? 1 : random.up_to(1000),
                    random.up_to(20000),   random.up_to(20000),
                    random.up_to(1 << 20), {static_cast<Precision>(number % 3), random.chance(0.3)},
                    random.chance(0.5),    random.chance(0.5)};
    const Plan plan = gemm::plan_product(call.product(), call.options,
                                         random.one_of({kHopper, kAmpere, kTuring}));
    const int64_t elements = call.batch * (call.m + call.n) * call.k;
    ASSERT_LE(plan.scratch_bytes, 2 * elements * static_cast<int64_t>(size_of(call.dtype)))
        << number;
    with_scratch += plan.scratch_bytes > 0;
  }
  EXPECT_GT(with_scratch, 500);
}

}  // namespace
}  // namespace smemkit::test
