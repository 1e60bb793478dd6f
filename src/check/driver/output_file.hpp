// A report file that appears whole or not at all.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

namespace smemkit::driver {

class OutputFile {
 public:
  // Throws CannotCheck now, before a long run, if `path` cannot be written or is one of `inputs`.
  // "-" is the standard output.
  OutputFile(const std::string& path, const std::vector<std::string>& inputs);

  // Throws CannotCheck.
  void write(const std::function<void(std::ostream&)>& contents) const;

  bool is_same_as(const OutputFile& other) const { return path_ == other.path_; }

 private:
  std::filesystem::path path_;
  bool is_stream_ = false;  // a device or a pipe, which cannot be replaced
};

}  // namespace smemkit::driver
