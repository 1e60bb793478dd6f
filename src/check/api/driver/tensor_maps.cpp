// Tensor maps.
#include <algorithm>
#include <cstring>

#include "check/api/driver/frame.hpp"
#include "check/sim/tensor_map.hpp"

using namespace smemkit;
using namespace smemkit::api;

namespace {

// By CUtensorMapDataType.
constexpr uint8_t kPtxElementTypes[] = {0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 8, 11, 12, 13, 14, 15};

}  // namespace

// The limits are those that cuda.h gives.
CUresult cuTensorMapEncodeTiled(CUtensorMap* result, CUtensorMapDataType type, cuuint32_t rank,
                                void* data, const cuuint64_t* extents,
                                const cuuint64_t* strides_bytes, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion,
                                CUtensorMapFloatOOBfill fill) {
  return serve(Needs::kNothing, [&](Device& gpu) {
    const auto address = reinterpret_cast<uintptr_t>(data);
    require(result != nullptr && extents != nullptr && box != nullptr && steps != nullptr &&
            rank - 1 < sim::TensorMap::kMaxRank && (rank == 1 || strides_bytes != nullptr));
    const bool is_narrow = type >= CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN8B;
    const bool has_wide_atoms = swizzle > CU_TENSOR_MAP_SWIZZLE_128B;
    require(type < std::size(kPtxElementTypes) && swizzle <= CU_TENSOR_MAP_SWIZZLE_128B_ATOM_64B);
    require(gpu.architecture().major >= 10 || !(is_narrow || has_wide_atoms),
            "elements of under a byte and swizzles with wider atoms need sm_100 or later");
    if (has_wide_atoms) gpu.refuse("tensor map whose swizzle moves more than 16 bytes at once");
    require(address % 16 == 0, "a tensor's address must be a multiple of 16");
    if (interleave != CU_TENSOR_MAP_INTERLEAVE_NONE) gpu.refuse("interleaved tensor map");
    sim::TensorMap map{.rank = static_cast<uint8_t>(rank),
                       .fills_with_nan = fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
                       .address = address};
    map.replace(sim::TensorMap::Field::kElement, 0, kPtxElementTypes[type]);
    map.replace(sim::TensorMap::Field::kSwizzle, 0, swizzle);
    require(!map.fills_with_nan || ptx::is_float(map.type),
            "a tensor of integers cannot be filled with NaN");
    for (uint32_t axis = 0; axis < rank; ++axis) {
      require(extents[axis] - 1 < uint64_t{1} << 32, "a tensor's extents must be from 1 to 2^32");
      require(box[axis] - 1 < 256, "a tensor map's box must have sides from 1 to 256");
      require(steps[axis] - 1 < 8, "a tensor map's element strides must be from 1 to 8");
      map.extents[axis] = extents[axis];
      map.strides_bytes[axis] = axis == 0 ? 0 : strides_bytes[axis - 1];
      map.steps[axis] = steps[axis];
      map.sides[axis] = box[axis];
      require(map.strides_bytes[axis] % 16 == 0 && map.strides_bytes[axis] < uint64_t{1} << 40,
              "a tensor's strides, in bytes, must be multiples of 16 below 2^40");
    }
    const uint32_t line_bytes = map.line_bytes();
    const bool is_swizzled = swizzle != CU_TENSOR_MAP_SWIZZLE_NONE;
    require(line_bytes % 16 == 0,
            "the first side of a tensor map's box must be a multiple of 16 bytes");
    require(!is_swizzled || line_bytes <= map.swizzle_bytes,
            "the first side of a tensor map's box may not exceed the swizzle's bytes");
    require(
        !map.has_gaps || (box[0] == 128 && extents[0] % 128 == 0 && address % 32 == 0),
        "padded elements need a box of 128, an extent that is a multiple of 128, and an address "
        "that is a multiple of 32");
    *result = {};
    std::memcpy(result->opaque, &map, sizeof map);
  });
}
