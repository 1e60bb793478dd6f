// Which source files belong to a library, as far as their paths tell.
#pragma once

#include <string>
#include <vector>

namespace smemkit::diag {

struct Library {
  std::string name;  // "CUTLASS"
  std::string root;  // the start of the path, up to and with the library's folder
  // Whether the file lays out and orders its own accesses, as a block scan does. An accessor or a
  // number type only does what its caller says.
  bool decides_accesses = false;
};

// The `pattern` of a warning that comes of how Triton's compiler deals elements out to threads.
inline constexpr const char* kTritonLayout = "Triton's layout";

// The libraries whose folders hold the absolute `path`, best known first.
std::vector<Library> libraries_of(const std::string& path);

}  // namespace smemkit::diag
