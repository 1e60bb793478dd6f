#include "check/driver/scratch_folder.hpp"

#include <fmt/core.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "check/driver/errors.hpp"

namespace smemkit::driver {

namespace fs = std::filesystem;

bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("/._-+=").find(c) != std::string_view::npos;
  });
}

void require_executable_folder(const fs::path& scratch) {
  struct statvfs volume{};
  if (statvfs(scratch.c_str(), &volume) != 0 || (volume.f_flag & ST_NOEXEC) == 0) return;
  throw CannotCheck(fmt::format("the temporary folder {} is mounted noexec, so a program that is "
                                "built there cannot run",
                                scratch.parent_path().string()),
                    "set TMPDIR to a folder that allows programs");
}

std::optional<std::string> lack_of_space(const fs::path& scratch, uintmax_t wanted_bytes) {
  std::error_code error;
  const fs::space_info space = fs::space(scratch, error);
  // Some file systems give no sizes.
  if (error || space.capacity == 0 || space.available >= wanted_bytes) return std::nullopt;
  return fmt::format("the temporary folder {} has only {} KiB free", scratch.parent_path().string(),
                     space.available / 1024);
}

ScratchFolder::ScratchFolder() {
  std::error_code error;
  fs::path parent = fs::canonical(fs::temp_directory_path(error), error);
  if (error || !is_plain(parent.native())) parent = "/tmp";
  std::string pattern = parent / "smemkit-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw CannotCheck(fmt::format("cannot make a temporary folder in {}: {}", parent.string(),
                                  std::strerror(errno)),
                      "set TMPDIR to a folder that you can write to");
  }
  path_ = pattern;
  if (const auto lack = lack_of_space(path_, kLeastFreeBytes)) {
    fs::remove(path_, error);
    throw CannotCheck(*lack, kMoreSpaceHelp);
  }
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace smemkit::driver
