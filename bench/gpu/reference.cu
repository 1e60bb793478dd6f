#include <algorithm>

#include "any_element.cuh"
#include "reference.hpp"
#include "smemkit/device/block_reduce.cuh"
#include "smemkit/device/launch.cuh"

namespace smemkit::bench {
namespace {

constexpr int kThreads = 256;
constexpr int kPoisonByte = 0x7f;
using Span = Reference::Span;

struct Faults {
  unsigned long long count;
  unsigned long long position;
  double got;
  double expected;

  __device__ void note(int64_t at, double value, double right) {
    if (atomicAdd(&count, 1) != 0) return;
    position = at;
    got = value;
    expected = right;
  }
};

struct Fold {
  double value;
  double squares;
  double terms;
};

struct Output {
  const void* data;
  DType dtype;
  int64_t size;
  double rounding;  // Of one result, relative to its size.
  double summing;   // Of a sum, relative to the norm of its terms.
};

__device__ int64_t sampled_position(unsigned sample, int64_t size) {
  return sample < 2 ? sample * (size - 1) : scramble(sample) % size;
}

struct Join {
  bool greatest;

  __device__ Fold operator()(Fold a, Fold b) const {
    return {greatest ? fmax(a.value, b.value) : a.value + b.value,
            greatest ? 0 : a.squares + b.squares, a.terms + b.terms};
  }
};

/// Block (sample, part) folds one part of one sample's terms.
__global__ void fold_kernel(const __grid_constant__ Reference reference, int64_t out_size,
                            Fold* parts) {
  __shared__ device::BlockReduceStorage<Fold, kThreads> storage;
  const int64_t position = sampled_position(blockIdx.x, out_size);
  int64_t first[kMaxRank];
  int64_t count[kMaxRank];
  int64_t terms = 1;
  for (int64_t k = reference.rank - 1, rest = position; k >= 0; --k) {
    const Reference::Axis& axis = reference.axes[k];
    const int64_t results = axis.span == Span::kWhole ? 1 : axis.extent;
    const int64_t index = rest % results;
    rest /= results;
    first[k] = axis.span == Span::kWindow ? index - axis.window / 2 : 0;
    count[k] = axis.span == Span::kWindow   ? axis.window
               : axis.span == Span::kPrefix ? index + 1
                                            : axis.extent;
    terms *= count[k];
  }
  const Join join{reference.op == ReduceOp::kMax};
  Fold fold{join.greatest ? -INFINITY : 0.0, 0, 0};
  for (int64_t term = blockIdx.y * kThreads + threadIdx.x; term < terms;
       term += gridDim.y * kThreads) {
    int64_t offset = 0;
    int64_t other_offset = 0;
    bool inside = true;
    for (int64_t k = reference.rank - 1, rest = term; k >= 0; --k) {
      const Reference::Axis& axis = reference.axes[k];
      const int64_t step = k == 0 ? rest : count[k] == 1 ? 0 : rest % count[k];
      if (k > 0 && count[k] > 1) rest /= count[k];
      const int64_t index = source_index(first[k] + step, axis.extent, reference.mode);
      inside = inside && index >= 0;
      offset += index * axis.stride;
      other_offset += index * axis.other_stride;
    }
    double value = inside ? element(reference.in, reference.dtype, offset) : 0;
    if (reference.other != nullptr)
      value += element(reference.other, reference.dtype, other_offset);
    if (reference.weights != nullptr) value *= reference.weights[term];
    fold = join(fold, {value, value * value, 1});
  }
  fold = device::block_reduce(fold, join, storage);
  if (threadIdx.x == 0) parts[blockIdx.x * gridDim.y + blockIdx.y] = fold;
}

__global__ void compare_kernel(const Fold* parts, unsigned part_count, ReduceOp op, Output out,
                               Faults* faults) {
  const int64_t position = sampled_position(blockIdx.x, out.size);
  parts += blockIdx.x * part_count;
  Fold fold = parts[0];
  for (unsigned part = 1; part < part_count; ++part)
    fold = Join{op == ReduceOp::kMax}(fold, parts[part]);
  const double scale = op == ReduceOp::kMean ? 1 / fold.terms : 1;
  double expected = fold.value * scale;
  if (out.dtype == DType::kInt8) expected = static_cast<int8_t>(llrint(expected));
  const double got = element(out.data, out.dtype, position);
  const double tolerance =
      out.rounding * fabs(expected) + out.summing * (sqrt(fold.squares) + fabs(fold.value)) * scale;
  if (!(fabs(got - expected) <= tolerance)) faults->note(position, got, expected);
}

__global__ void poison_kernel(Output out, int element_bytes, Faults* faults) {
  for (int64_t index = int64_t{blockIdx.x} * kThreads + threadIdx.x; index < out.size;
       index += int64_t{gridDim.x} * kThreads) {
    const auto* bytes = static_cast<const uint8_t*>(out.data) + index * element_bytes;
    bool poisoned = true;
    for (int k = 0; poisoned && k < element_bytes; ++k) poisoned = bytes[k] == kPoisonByte;
    if (poisoned) faults->note(index, element(out.data, out.dtype, index), NAN);
  }
}

__global__ void difference_kernel(const float* a, const float* b, int64_t size, double tolerance,
                                  Faults* faults) {
  for (int64_t index = int64_t{blockIdx.x} * kThreads + threadIdx.x; index < size;
       index += int64_t{gridDim.x} * kThreads) {
    if (!(fabsf(a[index] - b[index]) <= tolerance)) faults->note(index, a[index], b[index]);
  }
}

template <class Search>
std::string search_for_faults(Search search) {
  const Array memory({DType::kUInt8, {sizeof(Faults)}}, Device::cuda());
  auto* on_device = static_cast<Faults*>(memory.view().mutable_data());
  device::throw_if_failed(cudaMemset(on_device, 0, sizeof(Faults)), "checking a result");
  search(on_device);
  Faults faults{};
  device::throw_if_failed(cudaMemcpy(&faults, on_device, sizeof(Faults), cudaMemcpyDeviceToHost),
                          "checking a result");
  if (faults.count == 0) return {};
  return std::to_string(faults.count) + " wrong, such as element " +
         std::to_string(faults.position) + ": " + std::to_string(faults.got) + " for " +
         std::to_string(faults.expected);
}

}  // namespace

Reference::Reference(const View& input)
    : in(input.data()), dtype(input.dtype()), rank(input.rank()) {
  for (int k = 0; k < rank; ++k)
    axes[k] = {.extent = input.shape()[k], .stride = input.strides()[k]};
}

void poison(const View& out) {
  device::throw_if_failed(
      cudaMemset(out.mutable_data(), kPoisonByte, out.size() * size_of(out.dtype())),
      "poisoning an output");
}

std::string find_poison(const View& out) {
  // Any one byte could be a right result.
  if (size_of(out.dtype()) == 1) return {};
  return search_for_faults([&](Faults* faults) {
    device::launch(poison_kernel, {4096, kThreads},
                   Output{out.data(), out.dtype(), out.size(), 0, 0},
                   static_cast<int>(size_of(out.dtype())), faults);
  });
}

std::string find_fault(const View& out, const Reference& reference) {
  if (std::string fault = find_poison(out); !fault.empty()) return fault;
  Output output{out.data(), out.dtype(), out.size(), 0, 0};
  int64_t terms = 1;
  int windowed_axes = 0;
  for (const Reference::Axis& axis : std::span(reference.axes, reference.rank)) {
    terms *= axis.span == Span::kWindow ? axis.window : axis.extent;
    windowed_axes += axis.window > 1;
  }
  if (out.dtype() == DType::kFloat64) output.summing = 1e-12;
  if (out.dtype() == DType::kFloat32) output.summing = 2e-5;
  if (out.dtype() == DType::kFloat16 || out.dtype() == DType::kBFloat16) {
    output.rounding = out.dtype() == DType::kFloat16 ? 0x1p-10 : 0x1p-7;
    // Averages along several axes may be rounded after each. The least float16 is 6e-8.
    output.summing = windowed_axes > 1 ? 4 * output.rounding : 1e-3;
  }
  const auto samples =
      static_cast<unsigned>(std::clamp<int64_t>((int64_t{1} << 29) / terms, 8, 1 << 16));
  const unsigned parts = std::max(4096 / samples, 1U);
  const Array memory({DType::kFloat64, {samples, parts, sizeof(Fold) / 8}}, Device::cuda());
  auto* folds = static_cast<Fold*>(memory.view().mutable_data());
  return search_for_faults([&](Faults* faults) {
    device::launch(fold_kernel, {{samples, parts}, kThreads}, reference, output.size, folds);
    device::launch(compare_kernel, {samples, 1}, folds, parts, reference.op, output, faults);
  });
}

std::string find_difference(const View& a, const View& b, double tolerance) {
  return search_for_faults([&](Faults* faults) {
    device::launch(difference_kernel, {4096, kThreads}, static_cast<const float*>(a.data()),
                   static_cast<const float*>(b.data()), a.size(), tolerance, faults);
  });
}

}  // namespace smemkit::bench
