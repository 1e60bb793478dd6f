// A private temporary folder that goes, with all that is in it, when its owner does.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace smemkit::driver {

// Whether `text` passes unchanged through nvcc, which splits values at commas and starts its tools
// through a shell.
bool is_plain(std::string_view text);

// Throws CannotCheck if no program in `scratch` may be run.
void require_executable_folder(const std::filesystem::path& scratch);

// "the temporary folder /tmp has only 12 KiB free", if it has less than `wanted_bytes`.
std::optional<std::string> lack_of_space(const std::filesystem::path& scratch,
                                         uintmax_t wanted_bytes);
inline constexpr uintmax_t kLeastFreeBytes = uintmax_t{64} << 10;  // below this, writes may be lost
inline constexpr const char* kMoreSpaceHelp =
    "free some space there, or set TMPDIR to another folder";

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
