#include "check/driver/scratch_folder.hpp"

#include <fmt/core.h>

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
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace smemkit::driver
