#include "any_element.cuh"
#include "harness.hpp"
#include "smemkit/device/launch.cuh"

namespace smemkit::bench {
namespace {

__global__ void fill_kernel(void* data, DType dtype, int64_t size, uint64_t stream) {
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
        to = static_cast<Arithmetic<T>>(normal);
      }
    });
  }
}

}  // namespace

Array random_array(const ArraySpec& spec, uint64_t seed) {
  Array array(spec, Device::cuda());
  device::launch(fill_kernel, {4096, 256}, array.view().mutable_data(), spec.dtype,
                 array.view().size(), scramble(seed));
  return array;
}

}  // namespace smemkit::bench
