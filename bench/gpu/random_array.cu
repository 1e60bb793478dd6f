#include "any_element.cuh"
#include "harness.hpp"
#include "smemkit/device/launch.cuh"

namespace smemkit::bench {
namespace {

__global__ void fill_kernel(void* data, DType dtype, int64_t size, uint64_t stream, Fill fill) {
  for (int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; index < size;
       index += int64_t{gridDim.x} * blockDim.x) {
    const uint64_t bits = scramble(stream + index);
    const double radius = sqrt(-2 * log((static_cast<double>(bits >> 32) + 0.5) * 0x1p-32));
    const double normal = radius * cospi(static_cast<double>(bits & UINT32_MAX) * 0x1p-31);
    visit_real<__half, __nv_bfloat16>(dtype, [&]<class T>(std::type_identity<T>) {
      T& to = static_cast<T*>(data)[index];
      if constexpr (std::is_integral_v<T>) {
        const double value =
            dtype == DType::kBool ? normal > 0 : 20 * (std::is_signed_v<T> ? normal : fabs(normal));
        to = static_cast<T>(llrint(value));
      } else {
        const double uniform = static_cast<double>(scramble(bits) >> 11) * 0x1p-53;
        const double value = fill == Fill::kFactors ? 1 - uniform / 10 : normal;
        to = static_cast<Arithmetic<T>>(fill == Fill::kGaps && uniform < 0.01 ? NAN : value);
      }
    });
  }
}

__global__ void spread_kernel(float* data, int64_t size, int64_t cols, Spread spread) {
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index >= size) return;
  const auto factor = [](uint64_t key, double decades) {
    return exp10(decades * (static_cast<double>(scramble(key) >> 11) * 0x1p-52 - 1));
  };
  float& value = data[index];
  if (spread == Spread::kPositive) value = fabsf(value);
  if (spread == Spread::kScaledRows) value *= factor(index / cols, 15);
  if (spread == Spread::kScaledColumns) value *= factor(size + index % cols, 15);
  if (spread == Spread::kScaledEntries) value *= factor(index ^ __float_as_uint(value), 6);
}

}  // namespace

void spread_values(const View& matrix, Spread spread) {
  if (spread == Spread::kNormal) return;
  device::launch(spread_kernel, {static_cast<unsigned>((matrix.size() + 255) / 256), 256},
                 static_cast<float*>(matrix.mutable_data()), matrix.size(),
                 matrix.shape()[matrix.shape().size() - 1], spread);
}

Array random_array(const ArraySpec& spec, uint64_t seed, Fill fill) {
  Array array(spec, Device::cuda());
  device::launch(fill_kernel, {4096, 256}, array.view().mutable_data(), spec.dtype,
                 array.view().size(), scramble(seed), fill);
  return array;
}

}  // namespace smemkit::bench
