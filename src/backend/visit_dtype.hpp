#pragma once

#include <cstdint>
#include <type_traits>

#include "smemkit/api.hpp"
#include "smemkit/dtype.hpp"

namespace smemkit {

/// Calls `visitor(std::type_identity<T>{})` with the C++ type of a real `dtype`. A bool is visited
/// as uint8_t, and the two 16-bit floats as `Half` and `BHalf`.
#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
template <class Half, class BHalf, class Visitor>
SMEMKIT_HOST_DEVICE decltype(auto) visit_real(DType dtype, Visitor&& visitor) {
  switch (dtype) {
    case DType::kInt8:
      return visitor(std::type_identity<int8_t>{});
    case DType::kInt16:
      return visitor(std::type_identity<int16_t>{});
    case DType::kInt32:
      return visitor(std::type_identity<int32_t>{});
    case DType::kInt64:
      return visitor(std::type_identity<int64_t>{});
    case DType::kBool:
    case DType::kUInt8:
      return visitor(std::type_identity<uint8_t>{});
    case DType::kUInt16:
      return visitor(std::type_identity<uint16_t>{});
    case DType::kUInt32:
      return visitor(std::type_identity<uint32_t>{});
    case DType::kUInt64:
      return visitor(std::type_identity<uint64_t>{});
    case DType::kFloat16:
      return visitor(std::type_identity<Half>{});
    case DType::kBFloat16:
      return visitor(std::type_identity<BHalf>{});
    case DType::kFloat32:
      return visitor(std::type_identity<float>{});
    default:
      return visitor(std::type_identity<double>{});
  }
}

}  // namespace smemkit
