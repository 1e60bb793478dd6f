#include <algorithm>
#include <cstring>

#include "backend/shape.hpp"
#include "engines/common/arithmetic.hpp"
#include "engines/common/weight.hpp"
#include "engines/neighbourhood/any_type.cuh"
#include "engines/neighbourhood/gpu_weights.hpp"
#include "smemkit/device/launch.cuh"

namespace smemkit {
namespace {

constexpr int kCopyThreads = 256;

struct Parcel {
  static constexpr int kWords = 1000;
  uint32_t words[kWords];
};

__global__ void deliver_kernel(uint32_t* to, const __grid_constant__ Parcel parcel, int words) {
  for (int word = threadIdx.x; word < words; word += kCopyThreads) to[word] = parcel.words[word];
}

__global__ void convert_kernel(void* to, DType working, const void* from, DType dtype,
                               const __grid_constant__ Indexer<1> offset, int count) {
  const int index = blockIdx.x * kCopyThreads + threadIdx.x;
  if (index >= count) return;
  const auto weight = load_as<double>(from, dtype, offset(index).of[0]);
  store_as(to, working, index, working == DType::kFloat32 ? weight_as<float>(weight) : weight);
}

}  // namespace

GpuWeights::GpuWeights(const View& weights, const AxisNumbers& call_axes, DType working,
                       const Queue& queue)
    : weights_(weights), working_(working), queue_(queue) {
  const Dims strides = row_major_strides(weights.shape());
  for (const int axis : call_axes) steps_.push_back(axis < 0 ? 0 : strides[axis]);
  if (!weights.device().is_cuda()) values_ = read_weights(weights);
}

GpuWeights::GpuWeights(std::span<const double> values, const PerAxis& steps, const Queue& queue)
    : GpuWeights(View(values.data(), {values.size()}), {}, DType::kFloat64, queue) {
  steps_ = steps;
}

WeightAt GpuWeights::reader() const {
  return [this](int64_t plane, int64_t row, int64_t col) {
    const auto step = [&](std::size_t axis) { return axis < steps_.size() ? steps_[axis] : 0; };
    return values_[plane * step(2) + row * step(1) + col * step(0)];
  };
}

void GpuWeights::write(char* to, std::size_t first, std::size_t count) const {
  if (working_ == DType::kFloat64) {
    std::memcpy(to, &values_[first], count * sizeof(double));
    return;
  }
  for (std::size_t index = 0; index < count; ++index) {
    const auto value = weight_as<float>(values_[first + index]);
    std::memcpy(to + index * sizeof(float), &value, sizeof(float));
  }
}

void GpuWeights::attach_to(BoxProgram& program) {
  if (on_host() && values_.size() * size_of(working_) <= sizeof(program.inline_weights)) {
    write(program.inline_weights, 0, values_.size());
  } else {
    program.weights = on_device();
  }
}

const void* GpuWeights::on_device() {
  if (memory_) return memory_->data();
  const std::size_t value_bytes = size_of(working_);
  char* memory = memory_.emplace(count() * value_bytes, queue_.device, queue_.stream).data<char>();
  if (!on_host()) {
    device::launch(convert_kernel,
                   {static_cast<unsigned>(ceil_div(count(), kCopyThreads)), kCopyThreads, 0,
                    queue_.stream.handle},
                   memory, working_, weights_.data(), weights_.dtype(),
                   Indexer<1>(merged(axes_of({&weights_}))), count());
  }
  const std::size_t per_parcel = sizeof(Parcel) / value_bytes;
  for (std::size_t first = 0; first < values_.size(); first += per_parcel) {
    const std::size_t values = std::min(per_parcel, values_.size() - first);
    Parcel parcel{};
    write(reinterpret_cast<char*>(parcel.words), first, values);
    device::launch(deliver_kernel, {1, kCopyThreads, 0, queue_.stream.handle},
                   reinterpret_cast<uint32_t*>(memory + first * value_bytes), parcel,
                   static_cast<int>(values * value_bytes / 4));
  }
  return memory;
}

}  // namespace smemkit
