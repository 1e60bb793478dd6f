// A report file that appears whole or not at all.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

namespace smemkit::driver {

class ReportFile {
 public:
  // Throws CannotCheck now, before a long run, if `path` cannot be written or is one of `inputs`.
  // "-" is the standard output.
  ReportFile(const std::string& path, const std::vector<std::string>& inputs);

  // Throws CannotCheck.
  void write(const std::function<void(std::ostream&)>& contents) const;

  bool is_same_as(const ReportFile& other) const { return path_ == other.path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace smemkit::driver
