#pragma once

#include <cstddef>
#include <string>

#include "smemkit/view.hpp"
#include "support/file.hpp"

namespace smemkit::io {

/// NumPy pads the header so that the data starts at a multiple of this.
inline constexpr std::size_t kNpyAlignmentBytes = 64;

/// What the start of a .npy file says about the data after it.
struct NpyHeader {
  ArraySpec spec;
  bool fortran_order = false;
  /// The file's byte order is not this machine's.
  bool swapped = false;
  /// The number of elements.
  std::size_t size = 1;
};

/// Reads a header of format 1.0, 2.0 or 3.0, leaving `file` at the data. Refuses anything else,
/// types that smemkit lacks, more than 8 axes or 2^56 elements, and a header of over 1 MiB.
NpyHeader read_npy_header(support::File& file);

/// The format 1.0 header of a row-major array in this machine's byte order; not for bfloat16.
std::string format_npy_header(const ArraySpec& spec);

}  // namespace smemkit::io
