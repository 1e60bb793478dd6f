#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "support/file.hpp"

namespace smemkit::support {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
inline constexpr char kNpyNativeOrder = std::endian::native == std::endian::little ? '<' : '>';

struct NpyType {
  std::string_view name;
  std::string_view code;
  std::size_t bytes = 0;
};

inline constexpr std::array<NpyType, 14> kNpyTypes{{
    {"bool", "b1", 1},
    {"int8", "i1", 1},
    {"int16", "i2", 2},
    {"int32", "i4", 4},
    {"int64", "i8", 8},
    {"uint8", "u1", 1},
    {"uint16", "u2", 2},
    {"uint32", "u4", 4},
    {"uint64", "u8", 8},
    {"float16", "f2", 2},
    {"float32", "f4", 4},
    {"float64", "f8", 8},
    {"complex64", "c8", 8},
    {"complex128", "c16", 16},
}};

/// What the start of a .npy file says about the data after it.
struct NpyFormat {
  NpyType type;
  std::vector<int64_t> shape;
  bool fortran_order = false;
  /// The file's byte order is not this machine's.
  bool swapped = false;
  /// The number of elements.
  std::size_t size = 1;
};

/// Reads a header of format 1.0, 2.0 or 3.0, leaving `file` at the data. Refuses anything else,
/// other types than those above, more than 2^56 elements, and a header of over 1 MiB.
NpyFormat read_npy_format(File& file);

}  // namespace smemkit::support
