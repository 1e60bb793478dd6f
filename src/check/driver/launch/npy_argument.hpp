// A .npy file as an argument of `--launch`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace smemkit::driver {

struct NpyArgument {
  std::string type;  // of its elements, in CUDA C++
  uint64_t length = 0;
};

// Writes the elements to `raw`, in the file's order and this machine's byte order.
// Throws CannotCheck.
NpyArgument unpack_npy(const std::string& path, const std::filesystem::path& raw);

}  // namespace smemkit::driver
