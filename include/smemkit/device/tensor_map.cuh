#pragma once

#include <cudaTypedefs.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <string>

#include "smemkit/device/barrier_ring.cuh"
#include "smemkit/device/cuda_error.hpp"
#include "smemkit/device/tile_io.cuh"

// Copies by the tensor memory accelerator (sm_90): one thread moves a box of a matrix between
// global memory and the swizzled 128-byte lines of an `OperandTile`.
namespace smemkit::device {

/// Equally spaced matrices.
struct MatrixBatch {
  int64_t count = 1;
  int64_t stride = 0;  ///< In elements.
};

/// The first element of a box.
struct BoxCorner {
  int row;
  int col;
  int matrix = 0;
};

/// What a load does to float32 elements.
enum class LoadRounding { kNone, kToTf32 };

/// How much the L2 cache fetches on a miss. Memory delivers long rows faster in the larger pieces.
enum class LoadFetch { k128Bytes, k256Bytes };

/// Tells the L2 cache how long to keep what a load brings in.
class CachePolicy {
 public:
  /// Data that is read once leaves the cache first. Data that many blocks read is best loaded with
  /// no policy: under this one, products took up to 60% longer on an H100.
  __device__ explicit CachePolicy(bool is_read_once) {
    if (is_read_once) {
      asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(bits_));
    } else {
      asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(bits_));
    }
  }

  [[nodiscard]] __device__ uint64_t bits() const { return bits_; }

 private:
  uint64_t bits_;
};

/// Describes matrices to the copy engine. Make it on the host, and pass it to the kernel in a
/// `const __grid_constant__` parameter. A box is `box_rows` lines of 128 bytes, and its shared
/// memory is aligned to 1024 bytes. Past a matrix's edge, loads give zeros and stores are dropped.
class TensorMap {
 public:
  TensorMap() = default;

  /// Throws unless the data and both strides are multiples of 16 bytes, the strides are positive
  /// and under 2^40 bytes, the extents are under 2^31, and `box_rows` is at most 256.
  template <class T>
  TensorMap(const MatrixView<T>& matrix, int box_rows, MatrixBatch batch = {},
            LoadRounding rounding = LoadRounding::kNone, LoadFetch fetch = LoadFetch::k128Bytes) {
    static_assert(sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8);
    const auto stride_bytes = [](int64_t extent, int64_t stride) {
      return extent == 1 ? cuuint64_t{16} : static_cast<cuuint64_t>(stride) * sizeof(T);
    };
    const cuuint64_t extents[] = {static_cast<cuuint64_t>(matrix.cols),
                                  static_cast<cuuint64_t>(matrix.rows),
                                  static_cast<cuuint64_t>(batch.count)};
    const cuuint64_t strides[] = {stride_bytes(matrix.rows, matrix.row_stride),
                                  stride_bytes(batch.count, batch.stride)};
    const cuuint32_t box[] = {128 / sizeof(T), static_cast<cuuint32_t>(box_rows), 1};
    const cuuint32_t steps[] = {1, 1, 1};
    const auto promotion = fetch == LoadFetch::k256Bytes ? CU_TENSOR_MAP_L2_PROMOTION_L2_256B
                                                         : CU_TENSOR_MAP_L2_PROMOTION_L2_128B;
    const CUresult status =
        encoder()(&map_, data_type(sizeof(T), rounding), 3,
                  const_cast<void*>(static_cast<const void*>(matrix.data)), extents, strides, box,
                  steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, promotion,
                  CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    if (status == CUDA_SUCCESS) return;
    throw Error(Error::Kind::kInvalidArgument,
                "TensorMap: the driver refused " + std::to_string(matrix.rows) + " x " +
                    std::to_string(matrix.cols) + " elements with row stride " +
                    std::to_string(matrix.row_stride) + " (error " + std::to_string(status) +
                    "); expected data and strides that are multiples of 16 bytes, and boxes of "
                    "at most 256 rows");
  }

  /// Starts fetching the map itself, which shortens the first copy.
  __device__ void prefetch() const {
    asm volatile("prefetch.tensormap [%0];" ::"l"(&map_) : "memory");
  }

  /// Starts a copy of a box to `shared`, which reports its bytes to `filled`.
  __device__ void load(void* shared, BoxCorner corner, StageBarrier& filled) const {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
        " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(address_of(shared)),
        "l"(&map_), "r"(corner.col), "r"(corner.row), "r"(corner.matrix), "r"(filled.address())
        : "memory");
  }

  /// The same, under a cache policy.
  __device__ void load(void* shared, BoxCorner corner, StageBarrier& filled,
                       CachePolicy policy) const {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
        ".L2::cache_hint [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(address_of(shared)),
        "l"(&map_), "r"(corner.col), "r"(corner.row), "r"(corner.matrix), "r"(filled.address()),
        "l"(policy.bits())
        : "memory");
  }

  /// As `load`, to the same place and barrier in each block of the cluster whose bit is set in
  /// `blocks`, with one read of global memory. For sm_90a.
  __device__ void multicast(void* shared, BoxCorner corner, StageBarrier& filled,
                            uint16_t blocks) const {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
        ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(address_of(shared)),
        "l"(&map_), "r"(corner.col), "r"(corner.row), "r"(corner.matrix), "r"(filled.address()),
        "h"(blocks)
        : "memory");
  }

  /// Starts a copy of a box from `shared`. Its writers first call `fence_copy_engine()` and
  /// then meet at a barrier; `wait_box_stores` says when they may write there again.
  __device__ void store(const void* shared, BoxCorner corner) const {
    asm volatile(
        "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];"
        "cp.async.bulk.commit_group;" ::"l"(&map_),
        "r"(corner.col), "r"(corner.row), "r"(corner.matrix), "r"(address_of(shared))
        : "memory");
  }

 private:
  __device__ static uint32_t address_of(const void* shared) {
    return static_cast<uint32_t>(__cvta_generic_to_shared(shared));
  }

  static CUtensorMapDataType data_type(std::size_t element_bytes, LoadRounding rounding) {
    if (element_bytes == 1) return CU_TENSOR_MAP_DATA_TYPE_UINT8;
    if (element_bytes == 2) return CU_TENSOR_MAP_DATA_TYPE_UINT16;
    if (element_bytes == 8) return CU_TENSOR_MAP_DATA_TYPE_UINT64;
    return rounding == LoadRounding::kToTf32 ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32
                                             : CU_TENSOR_MAP_DATA_TYPE_UINT32;
  }

  // Found through the runtime, so that a program needs no driver just to load.
  static PFN_cuTensorMapEncodeTiled_v12000 encoder() {
    static const auto function = [] {
      void* found = nullptr;
      throw_if_failed(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &found, 12000,
                                                       cudaEnableDefault, nullptr),
                      "looking for the tensor-map encoder");
      if (found == nullptr) throw Error(Error::Kind::kDevice, "the driver has no tensor maps");
      return reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(found);
    }();
    return function;
  }

  CUtensorMap map_{};
};

/// Waits until at most the newest `kPending` of this thread's stores still read shared memory.
template <int kPending>
__device__ __forceinline__ void wait_box_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kPending) : "memory");
}

}  // namespace smemkit::device
