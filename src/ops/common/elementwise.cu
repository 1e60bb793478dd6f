#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "ops/common/arithmetic.hpp"
#include "ops/common/elementwise.hpp"
#include "ops/common/grid.hpp"
#include "ops/common/indexer.hpp"
#include "smemkit/device/launch.cuh"

namespace smemkit {
namespace {

constexpr int kThreads = 256;
constexpr int kArrays = 3;  // The output, then one or two inputs.

/// 16 bytes of elements: one thread's share.
template <class T>
struct alignas(16) Chunk {
  static constexpr int kLength = 16 / sizeof(T);
  T at[kLength];
};

template <class T, class Add>
__device__ __forceinline__ uint4 add_as(uint4 a, uint4 b, Add add) {
  Chunk<T> sum;
  Chunk<T> other;
  memcpy(static_cast<void*>(&sum), &a, 16);
  memcpy(static_cast<void*>(&other), &b, 16);
#pragma unroll
  for (int k = 0; k < Chunk<T>::kLength; ++k) sum.at[k] = add(sum.at[k], other.at[k]);
  memcpy(&a, static_cast<const void*>(&sum), 16);
  return a;
}

// Memory is the limit, so a switch on the type costs nothing and saves a kernel per type.
__device__ __forceinline__ uint4 add_chunks(uint4 a, uint4 b, DType dtype) {
  const auto plus = [](auto x, auto y) { return x + y; };
  switch (dtype) {
    case DType::kBool:
      return add_as<uint32_t>(a, b, [](uint32_t x, uint32_t y) { return x | y; });
    case DType::kInt8:
    case DType::kUInt8:
      return add_as<uint32_t>(a, b, [](uint32_t x, uint32_t y) {
        constexpr uint32_t kTop = 0x80808080U;  // Added apart, so that no carry leaves its byte.
        return ((x & ~kTop) + (y & ~kTop)) ^ ((x ^ y) & kTop);
      });
    case DType::kInt16:
    case DType::kUInt16:
      return add_as<uint16_t>(a, b, plus);
    case DType::kInt32:
    case DType::kUInt32:
      return add_as<uint32_t>(a, b, plus);
    case DType::kFloat16:
      return add_as<__half2>(a, b, plus);
    case DType::kBFloat16:
      return add_as<__nv_bfloat162>(a, b, plus);
    case DType::kFloat32:
      return add_as<float>(a, b, plus);
    case DType::kFloat64:
      return add_as<double>(a, b, plus);
    default:
      return add_as<uint64_t>(a, b, plus);
  }
}

/// For arrays that are aligned, contiguous and whole chunks long. Without `b` it copies.
__global__ void __launch_bounds__(kThreads)
    contiguous_kernel(uint4* out, const uint4* a, const uint4* b, int64_t chunks, DType dtype) {
  const int64_t index = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (index >= chunks) return;
  const uint4 value = a[index];
  out[index] = b == nullptr ? value : add_chunks(value, b[index], dtype);
}

/// The arrays as rows along their last axis.
struct StridedArrays {
  void* data[kArrays];
  bool contiguous[kArrays];
  int64_t col_strides[kArrays];
  Indexer<1> row_offsets[kArrays];
  Divisor cols;
  int64_t size;
  int lead;  // Elements by which chunks start early, so that the output's are aligned.
};

/// A thread's chunk: elements `begin` to `end` of it exist, and `begin` is at (row, col).
struct ChunkPlace {
  int64_t position;
  int64_t row;
  int64_t col;
  int begin;
  int end;
};

/// Reads or writes a chunk of one array: in one access if it can, else by element.
template <class T, bool kStore>
__device__ __forceinline__ void transfer(const StridedArrays& arrays, int array, ChunkPlace place,
                                         uint4& bits) {
  constexpr int kLength = Chunk<T>::kLength;
  T* data = static_cast<T*>(arrays.data[array]);
  const bool contiguous = arrays.contiguous[array];
  const int64_t stride = arrays.col_strides[array];
  int64_t left = contiguous ? kLength : arrays.cols.value() - place.col;
  T* element = contiguous ? data + place.position
                          : data + arrays.row_offsets[array](place.row).of[0] + place.col * stride;
  const bool straight = left >= kLength && place.end - place.begin == kLength;
  if (straight && stride == 1 && reinterpret_cast<uintptr_t>(element) % 16 == 0) {
    if constexpr (kStore) {
      *reinterpret_cast<uint4*>(element) = bits;
    } else {
      bits = *reinterpret_cast<const uint4*>(element);
    }
    return;
  }
  Chunk<T> chunk;
  memcpy(&chunk, &bits, 16);
  if (straight && !kStore) {
#pragma unroll
    for (int k = 0; k < kLength; ++k) chunk.at[k] = element[k * stride];
  } else {
    int row_left = static_cast<int>(min(left, int64_t{kLength}));
#pragma unroll
    for (int k = 0; k < kLength; ++k) {
      if (k < place.begin || k >= place.end) continue;
      if (row_left == 0) {
        element = data + arrays.row_offsets[array](++place.row).of[0];
        row_left = static_cast<int>(min(arrays.cols.value(), int64_t{kLength}));
      }
      if constexpr (kStore) {
        *element = chunk.at[k];
      } else {
        chunk.at[k] = *element;
      }
      element += stride;
      --row_left;
    }
  }
  memcpy(&bits, &chunk, 16);
}

template <class T>
__global__ void __launch_bounds__(kThreads)
    strided_kernel(const __grid_constant__ StridedArrays arrays, DType dtype) {
  constexpr int kLength = Chunk<T>::kLength;
  const int64_t first = (int64_t{blockIdx.x} * kThreads + threadIdx.x) * kLength - arrays.lead;
  if (first >= arrays.size) return;
  ChunkPlace place{max(first, int64_t{0})};
  place.row = arrays.cols.divide(place.position);
  place.col = place.position - place.row * arrays.cols.value();
  place.begin = static_cast<int>(place.position - first);
  place.end = static_cast<int>(min(arrays.size - first, int64_t{kLength}));

  uint4 a{};
  transfer<T, false>(arrays, 1, place, a);
  if (arrays.data[2] != nullptr) {
    uint4 b{};
    transfer<T, false>(arrays, 2, place, b);
    a = add_chunks(a, b, dtype);
  }
  transfer<T, true>(arrays, 0, place, a);
}

StridedArrays describe(const std::array<void*, kArrays>& data, int element_bytes, Axes axes) {
  if (axes.empty()) axes.push_back({1, {1, 1, 1}});
  StridedArrays arrays{};
  arrays.size = size_of(axes);
  const Axis cols = axes.back();
  axes.pop_back();
  arrays.cols = Divisor(cols.extent);
  for (int array = 0; array < kArrays; ++array) {
    Axes rows = axes;
    for (Axis& axis : rows) axis = {axis.extent, {axis.strides[array]}};
    rows = merged(rows);
    arrays.data[array] = data[array];
    arrays.col_strides[array] = cols.strides[array];
    arrays.row_offsets[array] = Indexer<1>(rows);
    arrays.contiguous[array] =
        cols.strides[array] == 1 &&
        (rows.empty() || (rows.size() == 1 && rows[0].strides[0] == cols.extent));
  }
  arrays.lead = static_cast<int>(reinterpret_cast<uintptr_t>(data[0]) % 16) / element_bytes;
  return arrays;
}

void run(const std::array<void*, kArrays>& data, int element_bytes, DType dtype, const Axes& axes,
         Stream stream) {
  const StridedArrays arrays = describe(data, element_bytes, simplified(axes, 0));
  const int64_t chunks = ceil_div((arrays.size + arrays.lead) * element_bytes, 16);
  const device::LaunchConfig config{grid_of(ceil_div(chunks, kThreads)), kThreads, 0,
                                    stream.handle};

  bool plain = arrays.size * element_bytes % 16 == 0;
  for (int array = 0; array < kArrays && data[array] != nullptr; ++array) {
    plain = plain && arrays.contiguous[array] && reinterpret_cast<uintptr_t>(data[array]) % 16 == 0;
  }
  if (plain) {
    device::launch(contiguous_kernel, config, static_cast<uint4*>(data[0]),
                   static_cast<const uint4*>(data[1]), static_cast<const uint4*>(data[2]), chunks,
                   dtype);
    return;
  }
  const auto kernel = element_bytes == 1   ? strided_kernel<uint8_t>
                      : element_bytes == 2 ? strided_kernel<uint16_t>
                      : element_bytes == 4 ? strided_kernel<uint32_t>
                      : element_bytes == 8 ? strided_kernel<uint64_t>
                                           : strided_kernel<uint4>;
  device::launch(kernel, config, arrays, dtype);
}

}  // namespace

void copy_elements(void* out, const void* in, int element_bytes, const Axes& axes, Stream stream) {
  run({out, const_cast<void*>(in), nullptr}, element_bytes, DType::kUInt8, axes, stream);
}

void add_elements(void* out, const void* a, const void* b, DType dtype, const Axes& axes,
                  Stream stream) {
  run({out, const_cast<void*>(a), const_cast<void*>(b)}, static_cast<int>(size_of(dtype)), dtype,
      axes, stream);
}

}  // namespace smemkit
