// A private temporary folder that goes, with all that is in it, when its owner does.
#pragma once

#include <filesystem>
#include <string_view>

namespace smemkit::driver {

// Whether `text` passes unchanged through nvcc, which splits values at commas and starts its tools
// through a shell.
bool is_plain(std::string_view text);

class ScratchFolder {
 public:
  // Its path is absolute and plain. Throws CannotCheck.
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace smemkit::driver
