#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "io/pages.hpp"
#include "smemkit/view.hpp"

namespace smemkit::io {

/// An array that was read from a file.
struct LoadedArray {
  Pages memory;
  /// Read-only, in this machine's byte order; column-major if the file is in Fortran order.
  View view;
};

/// Reads the first array of the .npy file, pipe or device at `path` ("-" is standard input),
/// converting it to `dtype` if one is given. A large file that needs no conversion is mapped, not
/// copied. A bad file throws a `std::invalid_argument` that names it and the cause.
/// A copy of more than `memory_bytes` lies in a temporary file.
LoadedArray read_npy(const std::string& path, std::optional<DType> dtype = {},
                     std::size_t memory_bytes = SIZE_MAX);

}  // namespace smemkit::io
