// Heat spreads from a hot spot through an insulated plate: 400 time steps in one library call, on
// the GPU if there is one. There, each trip through memory applies eight steps.
//
//   c++ -std=c++20 heat_diffusion.cpp -lsmemkit

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <numeric>
#include <vector>

#include <smemkit/smemkit.hpp>

namespace {

constexpr int kSide = 129;
constexpr int kSteps = 400;
constexpr float kRate = 0.2F;  // Diffusivity x time step / cell size^2; stable up to 0.25.

void diffuse(std::vector<float>& plate, smemkit::Device device) {
  const float weights[3][3] = {{0, kRate, 0}, {kRate, 1 - 4 * kRate, kRate}, {0, kRate, 0}};
  const smemkit::View on_host{plate.data(), {kSide, kSide}};
  const smemkit::Array before(on_host.spec(), device);
  const smemkit::Array after(on_host.spec(), device);
  smemkit::copy(on_host, before);
  // Reflecting at the edges lets no heat out.
  smemkit::stencil(before, {&weights[0][0], {3, 3}}, after,
                   {.steps = kSteps, .mode = smemkit::Mode::kReflect});
  smemkit::copy(after, on_host);
  smemkit::synchronize(device);
}

void draw(const std::vector<float>& plate, float peak) {
  for (int row = 32; row <= 96; row += 4) {
    for (int col = 16; col <= 112; col += 2) {
      std::putchar(" .:-=+*#%@"[std::lround(9 * plate[row * kSide + col] / peak)]);
    }
    std::putchar('\n');
  }
}

}  // namespace

int main() try {
  std::vector<float> plate(kSide * kSide);
  plate[plate.size() / 2] = 1;
  const smemkit::Device device = smemkit::default_device();
  diffuse(plate, device);

  const float peak = std::ranges::max(plate);
  const double heat = std::accumulate(plate.begin(), plate.end(), 0.0);
  const double exact_peak = 1 / (4 * std::numbers::pi * kRate * kSteps);
  draw(plate, peak);
  std::printf("after %d steps on %s: heat %.4f of 1, peak %.6f (the heat equation gives %.6f)\n",
              kSteps, to_string(device).c_str(), heat, peak, exact_peak);
  return std::abs(heat - 1) < 1e-3 && std::abs(peak / exact_peak - 1) < 0.01 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
