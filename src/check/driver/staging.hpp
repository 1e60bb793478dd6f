// nvcc starts its tools through a shell, and cannot read UTF-16. So a path that is not plain, and
// a source in UTF-16, reach it under a stand-in inside the scratch folder.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace smemkit::driver {

class Staging {
 public:
  explicit Staging(std::filesystem::path scratch) : scratch_(std::move(scratch)) {}

  struct Source {
    std::filesystem::path file;
    std::filesystem::path include_folder;  // for its #include "..." lines; empty if not needed
  };
  // Both give plain, absolute paths, and throw CannotCheck for what cannot be read.
  Source stage_source(const std::string& given);
  std::filesystem::path stage_folder(const std::string& given);

  // Has the paths under the link `stand_in` shown as under `folder`.
  void add_stand_in(const std::filesystem::path& stand_in, const std::filesystem::path& folder);

  // A file that the compiler named, as the user knows it: as it was given, or else relative to
  // the working folder if it is inside it.
  std::string user_path(const std::string& compiler_path) const;
  // `text` with each path that was handed to the compiler replaced by the one the user gave.
  std::string restore_paths(std::string text) const;

 private:
  std::filesystem::path new_stand_in();

  std::filesystem::path scratch_;
  int stand_in_count_ = 0;
  std::map<std::string, std::string> given_;  // by staged path; a folder's two end in '/'
};

}  // namespace smemkit::driver
