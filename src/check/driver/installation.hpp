// Where the tool's other parts lie. The build tree, an installation and the wheel have one layout.
#pragma once

#include <filesystem>

namespace smemkit::driver {

// The folder that holds bin, lib and include.
inline std::filesystem::path installation_root() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

}  // namespace smemkit::driver
